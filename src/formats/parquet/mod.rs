//! Parquet: one row a document.

mod read;
mod sentences;
mod write;

pub use read::rows;
pub use sentences::Sentences;
pub use write::{Joiner, Rows};

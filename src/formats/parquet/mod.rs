//! Arrow and Parquet: one row a document.

mod arrays;
mod documents;
mod read;
mod sentences;
mod write;

pub use documents::{Documents, Rows};
pub use read::{rows, rows_of};
pub use sentences::Sentences;
#[doc(hidden)]
pub use write::{Joiner, Segment};

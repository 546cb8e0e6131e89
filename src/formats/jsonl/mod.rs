//! JSON Lines: one object a document.

mod fields;
mod object;
mod write;

pub use fields::{Condition, Fields};
pub(crate) use object::unescape;
pub use write::{write_end, write_sentences, write_start};

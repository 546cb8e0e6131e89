//! CoNLL-U, the format of Universal Dependencies.

mod read;
mod write;

pub(crate) use read::{Sentence, blocks, comment_value, marker_id};
pub use write::{write, write_part};

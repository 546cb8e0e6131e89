//! CoNLL-U, the format of Universal Dependencies.

mod misc;
mod read;
mod write;

pub(crate) use read::{Row, Sentence, blocks, comment_value, marker_id, recognises};
pub use write::{write, write_lost_start, write_newdoc, write_part};

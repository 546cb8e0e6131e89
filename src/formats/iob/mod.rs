//! Columns with a word on each line and an IOB label, as in CoNLL-2000, CoNLL-2003 and Universal NER.

mod read;
mod write;

pub(crate) use read::{DOCUMENT_START, File, Table, is_document_start};
pub(crate) use write::{Label, labels};
pub use write::{write_part, write_start};

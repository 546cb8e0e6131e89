//! What goes into the pipeline and what comes out.
//!
//! Documents arrive in parts. A [`Batcher`] cuts them into passages, which are parsed each on its
//! own, and packs those into batches. A [`Parsed`] is a batch with its trees.

mod batch;
mod columns;
mod parsed;
mod segmenter;

pub(crate) use batch::Passage;
pub use batch::{Batch, Batcher};
pub(crate) use columns::{Analysis, Annotation, Break, PassageWords, SentenceRecord, Strings, Words};
pub use parsed::{Chunk, MultiwordToken, Parsed, Part, Sentence, Word};

use std::sync::Arc;

/// A longer sentence is cut, and each piece is flagged.
pub const MAX_SENTENCE_WORDS: usize = 512;
/// A longer form is cut. Each piece ends a sentence, which is flagged.
pub const MAX_FORM_BYTES: usize = 2048;

/// How much of a document's structure its bytes already give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Markup {
    /// Running text. A blank line ends a paragraph, and a single newline is a space.
    #[default]
    Text,
    /// One sentence a line.
    Sentences,
    /// One sentence a line, already split into words at spaces.
    Tokens,
    /// CoNLL-U, whose sentences, words, comments and MISC are kept.
    Conllu,
}

/// What offsets count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode code points, as Python indexes strings.
    #[default]
    CodePoints,
    /// UTF-8 bytes, as Rust and Go do.
    Bytes,
    /// UTF-16 units, as Java and JavaScript do.
    Utf16,
}

impl OffsetUnit {
    /// `code_points`, `bytes` or `utf16`.
    pub fn name(self) -> &'static str {
        ["code_points", "bytes", "utf16"][self as usize]
    }

    /// The length of UTF-8 text in this unit.
    pub(crate) fn count(self, text: &[u8]) -> usize {
        let code_points = || text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        match self {
            _ if self == OffsetUnit::Bytes || text.is_ascii() => text.len(),
            OffsetUnit::Utf16 => code_points() + text.iter().filter(|&&byte| byte >= 0xF0).count(),
            _ => code_points(),
        }
    }
}

/// What to compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The unit of every offset.
    pub offsets: OffsetUnit,
    /// Whether to give each word its entity label.
    pub entities: bool,
    /// Whether to give each word the probability that its head is right.
    pub probabilities: bool,
}

/// A document's id, as its source gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Id {
    /// A string.
    Text(String),
    /// Any other JSON value, such as a number, exactly as it was written.
    Json(String),
}

impl Id {
    /// The string, or the JSON text.
    pub fn as_str(&self) -> &str {
        let (Id::Text(text) | Id::Json(text)) = self;
        text
    }
}

/// Where a document came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The name that starts its sentences' ids, such as its file's.
    pub source: Arc<str>,
    /// How many documents came before it in the source.
    pub documents_before: u64,
    /// How many lines came before it in the source.
    pub lines_before: u64,
}

/// A point in a source, between two documents or within one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub(crate) documents_before: u64,
    pub(crate) lines_before: u64,
    /// How many of that document's passages, problems and ends are done.
    pub(crate) steps: u64,
}

/// All that is known of a document but its text. It passes through untouched.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Its id, if it has one.
    pub id: Option<Id>,
    /// A JSON object, or empty.
    pub metadata: String,
    /// How to read its bytes.
    pub markup: Markup,
    /// Where it came from.
    pub origin: Origin,
}

/// Why a document, or a paragraph or sentence of it, was not parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The line in the document's source, from 1.
    pub line: u64,
    /// What is wrong.
    pub cause: String,
}

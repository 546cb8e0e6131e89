//! What goes into the pipeline and what comes out.
//!
//! Documents arrive in parts. A [`Batcher`] cuts them into passages, which are parsed each on its
//! own, and packs those into batches. A [`Parsed`] is a batch with its trees.

mod batch;
mod columns;
mod kept;
mod options;
mod parsed;
pub(crate) mod scheme;
mod segmenter;
mod sentence;
mod spans;

pub(crate) use batch::Passage;
pub use batch::{Batch, Batcher};
pub(crate) use columns::{Analysis, Annotation, Break, PassageWords, SentenceRecord, Strings, Words};
pub use options::{Annotations, Layer, OffsetUnit, Options};
pub use parsed::{Parsed, Part};
pub use sentence::{MultiwordToken, Phrase, Sentence, Triple, Word};
pub(crate) use spans::{Span, Spans, consecutive, number_of, spans_within};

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
    /// One word a line, with other columns beside it, as in IOB files.
    Iob,
}

impl Markup {
    /// Whether it has a word on each line, and so no running text.
    pub(crate) fn is_columns(self) -> bool {
        matches!(self, Markup::Conllu | Markup::Iob)
    }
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
#[doc(hidden)]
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

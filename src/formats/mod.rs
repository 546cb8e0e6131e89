//! The formats that corpora come in and results go out in.

pub mod brackets;
pub mod conllu;
mod ids;
pub mod iob;
pub mod jsonl;
mod numbers;
pub mod parquet;
pub mod pictures;
mod reader;
pub mod source;
pub mod tables;

pub use ids::{source_name, write_sentence_id};
pub use reader::Reader;
pub(crate) use source::read_to_string;

use crate::Markup;
use ids::{write_comment_id, write_comment_json, write_document_id, write_document_number, write_generated_id};
use numbers::{write_number, write_probability};

/// How a source holds its documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum InputFormat {
    /// Running text, one document a file
    Text,
    /// One document a line
    Lines,
    /// One sentence a line
    Sentences,
    /// One sentence a line, already split at spaces
    Tokens,
    /// One JSON object a line, each a document
    Jsonl,
    /// CoNLL-U; sentences, words, comments and MISC are kept
    Conllu,
    /// One word a line, with a tag and labels beside it
    Iob,
    /// One row a document
    Parquet,
}

impl InputFormat {
    /// Whether it can hold tags or trees.
    pub fn has_annotation(self) -> bool {
        self.markup().is_columns()
    }

    /// How the text of its documents is read.
    pub fn markup(self) -> Markup {
        match self {
            InputFormat::Sentences => Markup::Sentences,
            InputFormat::Tokens => Markup::Tokens,
            InputFormat::Conllu => Markup::Conllu,
            InputFormat::Iob => Markup::Iob,
            InputFormat::Text | InputFormat::Lines | InputFormat::Jsonl | InputFormat::Parquet => Markup::Text,
        }
    }

    /// Whether a whole source is one document.
    pub fn is_one_document(self) -> bool {
        match self {
            InputFormat::Text | InputFormat::Sentences | InputFormat::Tokens | InputFormat::Iob => true,
            InputFormat::Lines | InputFormat::Jsonl | InputFormat::Conllu | InputFormat::Parquet => false,
        }
    }

    /// The extensions of files that have it, in lower case.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            InputFormat::Text => &["txt", "text"],
            InputFormat::Lines | InputFormat::Sentences | InputFormat::Tokens => &[],
            InputFormat::Jsonl => &["jsonl", "ndjson", "json"],
            InputFormat::Conllu => &["conllu", "conll"],
            InputFormat::Iob => &["iob", "iob2", "bio"],
            InputFormat::Parquet => &["parquet", "pq"],
        }
    }
}

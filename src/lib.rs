//! Turns text into Universal Dependencies trees, fast.
//!
//! A [`Parser`] works on the calling thread:
//!
//! ```
//! use chunkpass::{Model, Parser};
//!
//! let mut parser = Parser::new(Model::open("en-fast")?);
//! let parsed = parser.parse("They hid the letter on the shelf.");
//! for sentence in parsed.sentences() {
//!     let object = sentence.words().find(|word| word.deprel() == "obj").unwrap();
//!     assert_eq!((object.form(), object.span()), ("letter", 13..19));
//!     assert_eq!(sentence.word(object.head().unwrap()).lemma(), "hide");
//! }
//! # Ok::<(), chunkpass::Error>(())
//! ```
//!
//! For a corpus, a [`Batcher`] packs documents into batches and a [`Pipeline`] parses them on all
//! cores, in constant memory.
//!
//! What these pages leave out serves our own programs, and may change in any release.

// The stages, in the order that text passes through them.
mod splitter;

mod tagger;

mod chunker;

mod inside;
mod outside;

mod collator;

mod shallow;

// What they are made of.
mod arcs;
mod document;
mod error;
#[cfg(test)]
mod fixtures;
mod kernels;
mod memo;
mod model;
mod store;
mod text;
mod transitions;

// What drives them.
pub mod counts;
mod engine;
pub mod eval;
pub mod formats;
mod parser;
mod pipeline;
mod plot;
pub mod service;
#[doc(hidden)]
pub mod sweep;
pub mod training;

pub use document::{
    Annotations, Batch, Batcher, Header, Id, Layer, MAX_FORM_BYTES, MAX_SENTENCE_WORDS, Markup, MultiwordToken,
    OffsetUnit, Options, Origin, Parsed, Part, Phrase, Position, Problem, Sentence, Triple, Word,
};
pub use engine::Engine;
pub use error::Error;
pub use kernels::Kernel;
pub use model::{About, DataFile, Model, Tag};
pub use parser::Parser;
pub use pipeline::{Activity, Cores, Pipeline, Stage, Ticket};
pub use shallow::{Chunker, Pattern, TagSet};

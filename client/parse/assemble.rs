//! Joins the encoded parts of documents, in order.

use super::{
    encode::{Body, Encoded},
    format::OutputFormat,
    store::Piece,
    tally::Tally,
    text::Text,
};
use chunkpass::{
    OffsetUnit, Part,
    formats::{
        jsonl,
        parquet::{Documents, Rows},
    },
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What the parts of the open document have brought so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct OpenDocument {
    pub words: u64,
    pub errors: u64,
    /// Parquet rows.
    rows: usize,
}

/// One for each file.
pub struct Assembler {
    format: OutputFormat,
    /// Whether they were asked for.
    offsets: bool,
    text: Text,
    documents: Documents,
    full: Vec<Rows>,
    tally: Tally,
}

impl Assembler {
    /// A `fresh` output starts with its heading, if it has one.
    pub fn new(format: OutputFormat, (unit, offsets): (OffsetUnit, bool), fresh: bool) -> Self {
        let mut text = Text::default();
        text.write(|out| out.push_str(if fresh { format.heading() } else { "" }));
        Assembler { format, offsets, text, documents: Documents::new(unit), full: vec![], tally: Tally::default() }
    }

    /// Adds a part with so many `words`, which `document` does not count yet, though it does its
    /// errors. Returns its size before compression.
    pub fn add(
        &mut self,
        encoded: &Encoded,
        part: Part,
        share: Range<usize>,
        words: u64,
        document: &mut OpenDocument,
    ) -> u64 {
        let before = self.text.len();
        // A record of which nothing could be read is an error, not an empty document.
        let rejected = document.words + words == 0 && (document.errors > 0 || !part.is_last());
        match &encoded.body {
            Body::Arrow(sentences) if rejected => {
                self.documents.extend(part, sentences, share);
                if part.is_last() {
                    self.documents.drop_row();
                }
            }
            _ if rejected => {}
            // Counts take no room until the end, so there is no checkpoint within their output.
            _ if matches!(self.format, OutputFormat::Count | OutputFormat::Frequencies) => {
                self.tally.add(part, self.format)
            }
            Body::Arrow(sentences) => {
                let size = self.documents.extend(part, sentences, share);
                if part.ends_section() {
                    self.full.extend(self.documents.end_row(part, document.rows, document.errors));
                    document.rows += 1;
                }
                return size;
            }
            Body::Text(text) => {
                // Only JSONL has an object for a document without words, and commas between its parts.
                let is_jsonl = self.format == OutputFormat::Jsonl;
                if document.words == 0 && (words > 0 || is_jsonl) {
                    self.text.write(|out| self.format.write_start(part, self.offsets, document.errors > 0, out));
                } else if is_jsonl && words > 0 {
                    self.text.write(|out| out.push(','));
                }
                self.text.share(text, share);
                if is_jsonl && part.is_last() {
                    self.text.write(|out| jsonl::write_end(document.errors, out));
                }
            }
        }
        (self.text.len() - before) as u64
    }

    /// Adds what ends the output.
    pub fn finish(&mut self) {
        self.text.write(|out| std::mem::take(&mut self.tally).write(self.format, out));
    }

    /// The pieces that are ready. With `whole`, all that was added.
    pub fn take(&mut self, whole: bool) -> Vec<Piece> {
        if self.format == OutputFormat::Parquet {
            return self.full.drain(..).chain(whole.then(|| self.documents.take())).map(Piece::Rows).collect();
        }
        self.text.take().map(Piece::Bytes).collect()
    }
}

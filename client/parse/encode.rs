//! Turns results into the bytes of an output: what can be done by the batch on any thread, then the
//! rest in order.

use super::{
    flags::{Compression, OutputFormat},
    tally::Tally,
};
use chunkpass::{
    OffsetUnit, Parsed, Part,
    formats::{
        brackets, conllu, iob, jsonl, parquet,
        pictures::{html, tree},
        tables,
    },
};
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use std::{
    io::{self, Write},
    ops::Range,
};

/// One thread compresses for all the others, so it takes the fastest usual level.
const ZSTD_LEVEL: i32 = 1;

/// A batch whose sentences are encoded.
pub struct Encoded {
    pub parsed: Parsed,
    body: Body,
    /// Each part's share of the body.
    pub shares: Vec<Range<usize>>,
}

enum Body {
    Text(String),
    Arrow(parquet::Sentences),
}

/// `offsets` is their unit, for the formats that have them only on request.
pub fn encode(parsed: Parsed, format: OutputFormat, offsets: Option<OffsetUnit>) -> Encoded {
    let bytes_a_word = match format {
        OutputFormat::Conllu | OutputFormat::Triples => 80,
        OutputFormat::Jsonl => 200,
        _ => 0,
    };
    let (mut text, layers, mut start) =
        (String::with_capacity(parsed.word_count() * bytes_a_word), parsed.options().layers(), 0);
    let shares = parsed.parts().map(|part| {
        match format {
            OutputFormat::Conllu => conllu::write_part(part, offsets, &mut text),
            OutputFormat::Jsonl => jsonl::write_sentences(part, &mut text),
            OutputFormat::Brackets => brackets::write_part(part, &layers, offsets.is_some(), &mut text),
            OutputFormat::Iob => iob::write_part(part, &layers, offsets.is_some(), &mut text),
            OutputFormat::Tree => tree::write_part(part, &mut text),
            OutputFormat::Html => html::write_part(part, &mut text),
            OutputFormat::Triples => tables::write_triples(part, &mut text),
            OutputFormat::Matches(context) => tables::write_matches(part, context, &mut text),
            OutputFormat::Parquet | OutputFormat::Count | OutputFormat::Frequencies => {}
        }
        let end = if format == OutputFormat::Parquet { start + part.sentences().len() } else { text.len() };
        std::mem::replace(&mut start, end)..end
    });
    let shares = shares.collect();
    let body =
        if format == OutputFormat::Parquet { Body::Arrow(parquet::Sentences::of(&parsed)) } else { Body::Text(text) };
    Encoded { parsed, body, shares }
}

/// What the parts of the open document have brought so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct OpenDocument {
    pub words: u64,
    pub errors: u64,
    /// Parquet rows.
    rows: usize,
}

enum Compressor {
    Zstd(zstd::Encoder<'static, Vec<u8>>),
    Gzip(GzEncoder<Vec<u8>>),
}

/// Joins parts into documents, and compresses them.
pub struct Assembler {
    format: OutputFormat,
    compression: Compression,
    text: String,
    compressor: Option<Compressor>,
    rows: Option<parquet::Rows>,
    tally: Tally,
}

impl Assembler {
    /// A `fresh` output starts with its heading, if it has one.
    pub fn new(format: OutputFormat, compression: Compression, offsets: OffsetUnit, fresh: bool) -> io::Result<Self> {
        let rows = (format == OutputFormat::Parquet).then(|| parquet::Rows::new(offsets)).transpose()?;
        let heading = match format {
            OutputFormat::Triples if fresh => tables::TRIPLES_HEADING,
            OutputFormat::Html if fresh => html::HEADING,
            OutputFormat::Matches(_) if fresh => tables::MATCHES_HEADING,
            _ => "",
        };
        Ok(Assembler { format, compression, text: heading.into(), compressor: None, rows, tally: Tally::default() })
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
    ) -> io::Result<u64> {
        let (header, before) = (part.header(), self.text.len());
        // A record of which nothing could be read is an error, not an empty document.
        let rejected = document.words + words == 0 && (document.errors > 0 || !part.is_last());
        match (&encoded.body, &mut self.rows) {
            (Body::Arrow(sentences), Some(rows)) if rejected => {
                rows.documents.extend(part, sentences, share);
                if part.is_last() {
                    rows.documents.drop_row();
                }
            }
            _ if rejected => {}
            // Counts take no room until the end, so there is no checkpoint within their output.
            _ if matches!(self.format, OutputFormat::Count | OutputFormat::Frequencies) => {
                self.tally.add(part, self.format)
            }
            (Body::Arrow(sentences), Some(rows)) => {
                rows.documents.extend(part, sentences, share);
                if part.ends_section() {
                    rows.end_row(part, document.rows, document.errors)?;
                    document.rows += 1;
                }
                let forms: usize =
                    part.sentences().flat_map(|sentence| sentence.words()).map(|word| word.form().len()).sum();
                return Ok(
                    60 * words + (3 * forms + if part.ends_section() { 32 + header.metadata.len() } else { 0 }) as u64
                );
            }
            (Body::Text(text), _) if self.format == OutputFormat::Jsonl => {
                match document.words {
                    0 => jsonl::write_start(header, part.options(), &mut self.text),
                    _ => self.text.push_str(if words > 0 { "," } else { "" }),
                }
                self.text.push_str(&text[share]);
                if part.is_last() {
                    jsonl::write_end(document.errors, &mut self.text);
                }
            }
            (Body::Text(text), _) => {
                if self.format == OutputFormat::Conllu && document.words == 0 && document.errors > 0 {
                    conllu::write_lost_start(part, &mut self.text);
                }
                self.text.push_str(&text[share]);
            }
            (Body::Arrow(_), None) => unreachable!("a run has one format"),
        }
        Ok((self.text.len() - before) as u64)
    }

    /// Adds what ends the output.
    pub fn finish(&mut self) {
        std::mem::take(&mut self.tally).write(self.format, &mut self.text);
    }

    /// The bytes that are ready. With `whole`, all that was added, ending a frame or Parquet segment.
    pub fn take(&mut self, whole: bool) -> io::Result<Vec<u8>> {
        if let Some(rows) = &mut self.rows {
            return if whole { rows.take_segment() } else { Ok(vec![]) };
        }
        let capacity = self.text.len();
        let text = std::mem::replace(&mut self.text, String::with_capacity(capacity)).into_bytes();
        let compressor = match (self.compressor.take(), self.compression) {
            (Some(open), _) => open,
            (None, Compression::None) => return Ok(text),
            (None, Compression::Gzip) => Compressor::Gzip(GzEncoder::new(vec![], flate2::Compression::new(2))),
            (None, Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(vec![], ZSTD_LEVEL)?;
                encoder.include_checksum(true)?;
                Compressor::Zstd(encoder)
            }
        };
        let ready = match self.compressor.insert(compressor) {
            Compressor::Zstd(encoder) => encoder
                .write_all(&text)
                .and_then(|()| if whole { encoder.do_finish() } else { Ok(()) })
                .map(|()| encoder.get_mut()),
            Compressor::Gzip(encoder) => encoder
                .write_all(&text)
                .and_then(|()| if whole { encoder.try_finish() } else { Ok(()) })
                .map(|()| encoder.get_mut()),
        };
        let ready = std::mem::take(ready?);
        self.compressor.take_if(|_| whole);
        Ok(ready)
    }
}

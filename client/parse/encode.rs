//! Turns a batch's results into text or Arrow arrays, on a collator's thread.

use super::format::OutputFormat;
use chunkpass::{Parsed, formats::parquet};
use std::{ops::Range, sync::Arc};

/// A batch whose sentences are encoded.
pub struct Encoded {
    pub parsed: Parsed,
    pub body: Body,
    /// Each part's share of the body.
    pub shares: Vec<Range<usize>>,
}

pub enum Body {
    Text(Arc<String>),
    Arrow(parquet::Sentences),
}

pub fn encode(parsed: Parsed, format: OutputFormat, offsets: bool) -> Encoded {
    let (mut text, mut start) = (String::with_capacity(parsed.word_count() * format.bytes_a_word()), 0);
    let shares = parsed.parts().map(|part| {
        format.write_part(part, offsets, &mut text);
        let end = if format == OutputFormat::Parquet { start + part.sentences().len() } else { text.len() };
        std::mem::replace(&mut start, end)..end
    });
    let shares = shares.collect();
    let body = if format == OutputFormat::Parquet {
        Body::Arrow(parquet::Sentences::of(&parsed))
    } else {
        Body::Text(text.into())
    };
    Encoded { parsed, body, shares }
}

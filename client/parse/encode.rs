//! Turns a batch's results into text or Arrow arrays, on a collator's thread.

use super::flags::OutputFormat;
use chunkpass::{
    OffsetUnit, Parsed,
    formats::{
        brackets, conllu, iob, jsonl, parquet,
        pictures::{html, tree},
        tables,
    },
};
use std::ops::Range;

/// A batch whose sentences are encoded.
pub struct Encoded {
    pub parsed: Parsed,
    pub body: Body,
    /// Each part's share of the body.
    pub shares: Vec<Range<usize>>,
}

pub enum Body {
    Text(String),
    Arrow(parquet::Sentences),
}

/// `offsets` is their unit, for the formats that have them only on request.
pub fn encode(parsed: Parsed, format: OutputFormat, offsets: Option<OffsetUnit>) -> Encoded {
    let bytes_a_word = match format {
        OutputFormat::Conllu | OutputFormat::Triples => 80,
        OutputFormat::Jsonl => 200,
        OutputFormat::Html => 700,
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

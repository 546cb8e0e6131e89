//! Labelled stretches of a batch's words: phrases, entities and matches.

use std::ops::Range;

/// Indices into the batch's words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub head: u32,
    pub kind: u16,
}

#[derive(Default)]
pub struct Spans {
    /// In order of start, with a span before those inside it.
    pub list: Vec<Span>,
    pub kinds: Vec<String>,
}

impl Span {
    pub fn shifted(self, words: u32) -> Span {
        Span { start: self.start + words, end: self.end + words, head: self.head + words, ..self }
    }
}

impl Spans {
    pub fn kind(&self, span: &Span) -> &str {
        &self.kinds[usize::from(span.kind)]
    }
}

/// The spans that start among some words.
pub fn spans_within<'a>(spans: &'a [Span], words: &Range<usize>) -> &'a [Span] {
    let from = |word: usize| spans.partition_point(|span| (span.start as usize) < word);
    &spans[from(words.start)..from(words.end)]
}

/// The index of a name in a short list, to which it is added if need be. A full list gives its last.
pub fn number_of(names: &mut Vec<String>, name: &str) -> u16 {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.extend((names.len() < usize::from(u16::MAX)).then(|| name.into()));
        names.len() - 1
    }) as u16
}

/// Ranges of these lengths, one after another from 0.
pub fn consecutive(lengths: impl Iterator<Item = usize>) -> Vec<std::ops::Range<u32>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length as u32)..*end)).collect()
}

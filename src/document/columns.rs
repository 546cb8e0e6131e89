//! The flat columns that the stages fill. Nothing here is allocated by the word.

use super::{Problem, Spans, kept::Kept};
use crate::text::push_short;
use std::ops::Range;

/// A list of strings in one buffer.
#[derive(Clone, Debug, Default)]
pub struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(all: I) -> Self {
        let mut strings = Strings::default();
        all.into_iter().for_each(|string| strings.push(string.as_ref()));
        strings
    }
}

impl Strings {
    /// `text` is the strings one after another, and `ends` says where each ends.
    pub fn new(text: String, ends: Vec<u32>) -> Self {
        Strings { text, ends }
    }

    /// What [`Self::new`] takes.
    pub fn parts(&self) -> (&str, &[u32]) {
        (&self.text, &self.ends)
    }

    #[inline]
    pub fn push(&mut self, string: &str) {
        self.push_with(|text| text.push_str(string));
    }

    /// Adds the string that `write` appends.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut String)) {
        write(&mut self.text);
        self.ends.push(self.text.len() as u32);
    }

    /// A column that was not filled this far reads as empty.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let (text, bytes) = self.locate(index);
        &text[bytes]
    }

    /// The whole buffer, and where in it a string lies.
    #[inline]
    pub fn locate(&self, index: usize) -> (&str, Range<usize>) {
        let Some(&end) = self.ends.get(index) else { return ("", 0..0) };
        (&self.text, self.ends.get(index.wrapping_sub(1)).map_or(0, |&start| start as usize)..end as usize)
    }

    /// Some of the strings, one after another.
    #[inline]
    pub fn joined(&self, indices: Range<usize>) -> &str {
        &self.text[self.locate(indices.start).1.start..self.locate(indices.end - 1).1.end]
    }

    /// Sets a string beyond the last, for a column that few words have.
    pub fn set(&mut self, index: usize, string: &str) {
        self.ends.resize(index, self.text.len() as u32);
        self.push(string);
    }
}

/// Whether a sentence ends after a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Break {
    /// No: the word's token goes on.
    InToken,
    /// No, says the input; but a sentence over the limit may be cut here.
    GivenNo,
    /// The model decides.
    Open,
    /// Yes.
    End,
    /// Yes, since a form over the limit was cut here.
    Cut,
}

pub struct Multiword {
    pub words: Range<u32>,
    pub span: Range<u32>,
}

#[derive(Default)]
pub struct PassageWords {
    pub words: Range<u32>,
    /// Comment lines that came with it, each ending in a newline.
    pub comments: String,
    /// Lines are counted from the passage's first.
    pub problems: Vec<Problem>,
}

/// The splitter's columns.
#[derive(Default)]
pub struct Words {
    /// One for each passage of the batch.
    pub passages: Vec<PassageWords>,
    pub forms: Strings,
    /// Offsets from the start of the passage.
    pub spans: Vec<Range<u32>>,
    pub space_after: Vec<bool>,
    pub breaks: Vec<Break>,
    /// The MISC that came with a word.
    pub misc: Strings,
    pub multiword: Vec<Multiword>,
    pub multiword_forms: Strings,
    pub multiword_misc: Strings,
    /// Empty unless the input's annotation is kept.
    pub kept: Kept,
}

impl Words {
    /// With room for the words of so much running text.
    pub fn with_capacity(bytes: usize) -> Self {
        let count = bytes / 4;
        Words {
            forms: Strings::new(String::with_capacity(bytes + 16), Vec::with_capacity(count)),
            spans: Vec::with_capacity(count),
            space_after: Vec::with_capacity(count),
            breaks: Vec::with_capacity(count),
            ..Words::default()
        }
    }

    pub fn len(&self) -> u32 {
        self.spans.len() as u32
    }

    #[inline]
    pub fn push(&mut self, form: &str, span: Range<u32>, space_after: bool, after: Break) {
        self.push_within((form, 0..form.len()), span, space_after, after);
    }

    /// The same for a form that is a stretch of some text.
    #[inline(always)]
    pub fn push_within(&mut self, form: (&str, Range<usize>), span: Range<u32>, space_after: bool, after: Break) {
        self.forms.push_with(|text| push_short::<16>(text, form));
        self.spans.push(span);
        self.space_after.push(space_after);
        self.breaks.push(after);
    }

    /// Makes one token of some words.
    pub fn join(&mut self, words: Range<u32>, form: &str, span: Range<u32>, misc: &str) {
        self.multiword.push(Multiword { words, span });
        self.multiword_forms.push(form);
        self.multiword_misc.push(misc);
    }
}

#[derive(Clone)]
pub struct SentenceRecord {
    pub words: Range<u32>,
    /// Its index in the batch.
    pub passage: u32,
    /// Counted from 1 in its passage.
    pub number: u32,
    /// Whether it is a piece of something over a limit.
    pub cut: bool,
}

/// The columns of the later stages; those that were not asked for are empty.
/// Heads count from 1 in the sentence, with 0 for the root.
#[derive(Default)]
pub struct Annotation {
    pub sentences: Vec<SentenceRecord>,
    pub lemmas: Strings,
    pub tags: Vec<u16>,
    pub heads: Vec<u16>,
    pub deprels: Vec<u16>,
    /// The head of each word's chunk.
    pub chunk_heads: Vec<u16>,
    /// The relation of each word's triple, if it has one.
    pub relations: Strings,
    pub phrases: Spans,
    pub entities: Spans,
    pub matches: Spans,
    /// Of each word's head.
    pub probabilities: Vec<f32>,
}

/// All that was found in a batch's passages.
#[derive(Default)]
pub struct Analysis {
    pub words: Words,
    pub annotation: Annotation,
}

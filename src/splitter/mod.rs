//! The first stage: splits passages into tokens, and tokens into words.

mod addresses;
pub mod boundaries;
mod given;
pub mod graphemes;
pub mod lexicon;
pub mod multiword;

use crate::{
    Model, Problem,
    document::{Batch, Break, MAX_FORM_BYTES, Markup, OffsetUnit, Passage, PassageWords, Words},
    memo::Memo,
    text::{is_invisible, is_spacing, nfc},
};
use boundaries::Scratch;
use given::Keeping;
use graphemes::Graphemes;
use multiword::Expansion;
use std::{borrow::Cow, ops::Range};

/// One thread's buffers.
pub struct Splitter {
    graphemes: Graphemes,
    scratch: Scratch,
    expansions: Memo<u16>,
    ends: Vec<usize>,
    folded: String,
}

impl Default for Splitter {
    fn default() -> Self {
        let (graphemes, scratch, ends, folded) = Default::default();
        Splitter { graphemes, scratch, expansions: Memo::new(1 << 15), ends, folded }
    }
}

impl Splitter {
    pub fn split(&mut self, model: &Model, batch: &Batch) -> Words {
        let mut words = Words::default();
        for passage in &batch.passages {
            self.split_passage(model, batch, passage, &mut words);
        }
        words
    }

    pub fn split_passage(&mut self, model: &Model, batch: &Batch, passage: &Passage, words: &mut Words) {
        let (first, text, options) = (words.len(), batch.text(passage), &batch.options);
        let keeping = Keeping::of(model, options);
        let read = match passage.markup {
            Markup::Conllu => given::read_conllu(text, options, keeping, words),
            Markup::Iob => given::read_iob(text, options, keeping, words),
            _ if model.reads_tags() => {
                Err(Problem { line: 1, cause: "this model reads tagged words: give it CoNLL-U or IOB".into() })
            }
            _ if options.keep_annotation => {
                Err(Problem { line: 1, cause: "only CoNLL-U and IOB have annotation to keep".into() })
            }
            markup => {
                self.split_text(model, text, markup, options.offsets, words);
                Ok(String::new())
            }
        };
        let (comments, problems) =
            read.map_or_else(|problem| (String::new(), vec![problem]), |comments| (comments, vec![]));
        if let Some(last) = words.breaks[first as usize..].last_mut() {
            *last = Break::End;
        }
        words.passages.push(PassageWords { words: first..words.len(), comments, problems });
    }

    fn split_text(&mut self, model: &Model, text: &str, markup: Markup, unit: OffsetUnit, words: &mut Words) {
        self.graphemes.read(text);
        let (boundaries, starts) = (&model.boundaries, &self.graphemes.starts);
        let mut out = Tokens { text, ascii: text.is_ascii(), spaces: boundaries.spaces, unit, counted: (0, 0), words };
        let between = if markup == Markup::Text { Break::Open } else { Break::GivenNo };
        let (mut runs, mut judge) = (self.graphemes.runs().peekable(), boundaries);
        while let Some(mut run) = runs.next() {
            self.ends.clear();
            if markup == Markup::Tokens {
                self.ends.push(run.end);
            } else {
                boundaries.join(&self.graphemes, &mut run, &mut runs, &mut judge);
                boundaries.split(&self.graphemes, run.clone(), &mut self.scratch, &mut judge, &mut self.ends);
            }
            let mut start = run.start;
            for &end in &self.ends {
                let mut bytes = starts[start] as usize..starts[end] as usize;
                while bytes.len() > MAX_FORM_BYTES {
                    let fit = starts[start..end].partition_point(|&at| at as usize <= bytes.start + MAX_FORM_BYTES);
                    start += fit - 1;
                    let whole = Some(starts[start] as usize).filter(|&at| at > bytes.start);
                    let cut = whole.unwrap_or_else(|| {
                        (0..=bytes.start + MAX_FORM_BYTES).rfind(|&at| text.is_char_boundary(at)).unwrap_or(bytes.end)
                    });
                    out.push(bytes.start..cut, |_, _| None, false, Break::Cut);
                    bytes.start = cut;
                }
                let expand = |text: &str, bytes| {
                    let look_up = |token: &str| model.multiword.look_up(token, &mut self.folded);
                    let rule =
                        if markup == Markup::Tokens { 0 } else { self.expansions.get((text, bytes), 0, look_up) };
                    model.multiword.expansions.get(usize::from(rule).checked_sub(1)?)
                };
                out.push(bytes, expand, end == run.end, between);
                start = end;
            }
        }
    }
}

/// Turns stretches of a passage into words.
struct Tokens<'a> {
    text: &'a str,
    ascii: bool,
    spaces: bool,
    unit: OffsetUnit,
    /// A byte of the text, and its offset.
    counted: (usize, u32),
    words: &'a mut Words,
}

impl Tokens<'_> {
    /// Bytes must be asked for in order.
    #[inline]
    fn offset(&mut self, byte: usize) -> u32 {
        if self.ascii {
            return byte as u32;
        }
        self.counted = (byte, self.counted.1 + self.unit.count(&self.text.as_bytes()[self.counted.0..byte]) as u32);
        self.counted.1
    }

    #[inline]
    fn push<'m>(
        &mut self,
        mut bytes: Range<usize>,
        expand: impl FnOnce(&str, Range<usize>) -> Option<&'m Expansion>,
        mut space_after: bool,
        after: Break,
    ) {
        let mut form = Cow::Borrowed(&self.text[bytes.clone()]);
        if !self.ascii && !form.is_ascii() {
            let visible = self.text[bytes.clone()].trim_end_matches(is_invisible);
            if visible.is_empty() {
                return;
            }
            space_after |= visible.len() < bytes.len();
            bytes.end = bytes.start + visible.len();
            form = nfc(visible);
        }
        if self.spaces && form.contains(is_spacing) {
            form = form.split(is_spacing).filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ").into();
        }
        let span = self.offset(bytes.start)..self.offset(bytes.end);
        let expansion = match &form {
            Cow::Borrowed(_) => expand(self.text, bytes.clone()),
            Cow::Owned(form) => expand(form, 0..form.len()),
        };
        match expansion.filter(|_| !form.contains(' ')).and_then(|expansion| expansion.apply(&form)) {
            None => self.words.push(&form, span, space_after, after),
            Some(parts) => {
                let (first, last) = (self.words.len(), parts.len() - 1);
                let spans = self.word_spans(&parts, &self.text[bytes], span.start);
                for (index, part) in parts.iter().enumerate() {
                    let span = spans.as_ref().map_or(span.clone(), |spans| spans[index].clone());
                    self.words.push(
                        &nfc(part),
                        span,
                        space_after && index == last,
                        if index == last { after } else { Break::InToken },
                    );
                }
                self.words.join(first..self.words.len(), &form, span, "");
            }
        }
    }

    /// The offsets of each word, if the words spell the token as the text has it.
    fn word_spans(&self, words: &[String], mut token: &str, mut offset: u32) -> Option<Vec<Range<u32>>> {
        let spans = words.iter().map(|word| {
            let mut ends = token.char_indices().map(|(at, _)| at).chain([token.len()]);
            let length =
                if token.starts_with(word) { word.len() } else { ends.find(|&end| nfc(&token[..end]) == *word)? };
            let start = offset;
            offset += self.unit.count(&token.as_bytes()[..length]) as u32;
            token = &token[length..];
            Some(start..offset)
        });
        spans.collect()
    }
}

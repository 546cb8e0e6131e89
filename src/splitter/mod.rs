//! The first stage: splits passages into tokens, and tokens into words.

mod addresses;
pub mod boundaries;
mod features;
mod given;
pub mod graphemes;
pub mod lexicon;
pub mod multiword;

use crate::{
    Model, Problem,
    document::{Batch, Break, MAX_FORM_BYTES, Markup, OffsetUnit, Passage, PassageWords, Words},
    memo::{Key, Memo},
    text::{is_invisible, is_spacing, nfc},
};
use boundaries::{Scratch, Token};
use encoding_rs::Encoding;
use given::Keeping;
use graphemes::Graphemes;
use multiword::Expansion;
use std::{borrow::Cow, ops::Range};

/// One thread's buffers.
#[derive(Default)]
pub struct Splitter {
    graphemes: Graphemes,
    scratch: Scratch,
    tokens: Vec<Token>,
    expansions: Memo<u16>,
    keys: Vec<Key>,
    folded: String,
}

impl Splitter {
    pub fn split(&mut self, model: &Model, batch: &Batch) -> Words {
        let mut words = Words::with_capacity(batch.bytes());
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
        let Splitter { graphemes, scratch, tokens, expansions, keys, folded } = self;
        graphemes.read(text);
        tokens.clear();
        if markup == Markup::Tokens {
            tokens.extend(graphemes.runs().map(Token::ending_run));
        } else {
            model.boundaries.tokenize(graphemes, scratch, &mut &model.boundaries, tokens);
        }
        let starts = &graphemes.starts;
        let bytes_of = |token: &Token| starts[token.graphemes.start] as usize..starts[token.graphemes.end] as usize;
        keys.clear();
        keys.extend(
            tokens.iter().map(|token| Key::new((text, bytes_of(token)), 0)).inspect(|&key| expansions.expect(key)),
        );

        let mut out = Tokens::new(text, model.boundaries.spaces, unit, words);
        let between = if markup == Markup::Text { Break::Open } else { Break::GivenNo };
        for (token, &key) in tokens.iter().zip(&*keys) {
            let (mut bytes, mut key) = (bytes_of(token), key);
            while bytes.len() > MAX_FORM_BYTES {
                let cut = cut_of(text, &starts[token.graphemes.clone()], bytes.start);
                out.push(bytes.start..cut, |_| None, false, Break::Cut);
                bytes.start = cut;
                key = Key::new((text, bytes.clone()), 0);
            }
            // A stretch of the text always has the same form, so it can stand for that.
            let expand = |form: &str| {
                let rule = expansions.get(key, || model.multiword.look_up(form, folded));
                model.multiword.expansions.get(usize::from(rule).checked_sub(1).filter(|_| markup != Markup::Tokens)?)
            };
            out.push(bytes, expand, token.ends_run, between);
        }
    }
}

/// Where the longest form from the byte `from` ends: at the start of a grapheme if one is near enough.
fn cut_of(text: &str, starts: &[u32], from: usize) -> usize {
    let limit = from + MAX_FORM_BYTES;
    let whole = starts[starts.partition_point(|&at| at as usize <= limit) - 1] as usize;
    if whole > from { whole } else { (0..=limit).rfind(|&at| text.is_char_boundary(at)).unwrap_or(limit) }
}

/// Turns stretches of a passage into words.
struct Tokens<'a> {
    text: &'a str,
    spaces: bool,
    unit: OffsetUnit,
    /// A stretch of ASCII, and the offset of its start.
    ascii: Range<usize>,
    offset: u32,
    words: &'a mut Words,
}

impl<'a> Tokens<'a> {
    fn new(text: &'a str, spaces: bool, unit: OffsetUnit, words: &'a mut Words) -> Self {
        Tokens { text, spaces, unit, ascii: 0..Encoding::ascii_valid_up_to(text.as_bytes()), offset: 0, words }
    }

    /// Bytes must be asked for in order.
    #[inline]
    fn offset(&mut self, byte: usize) -> u32 {
        if byte > self.ascii.end {
            let bytes = self.text.as_bytes();
            self.offset += (self.ascii.len() + self.unit.count(&bytes[self.ascii.end..byte])) as u32;
            self.ascii = byte..byte + Encoding::ascii_valid_up_to(&bytes[byte..]);
        }
        self.offset + (byte - self.ascii.start) as u32
    }

    #[inline(always)]
    fn push<'m>(
        &mut self,
        bytes: Range<usize>,
        mut expand: impl FnMut(&str) -> Option<&'m Expansion>,
        space_after: bool,
        after: Break,
    ) {
        if bytes.end <= self.ascii.end && !self.spaces && expand(&self.text[bytes.clone()]).is_none() {
            let span = self.offset(bytes.start)..self.offset(bytes.end);
            self.words.push_within((self.text, bytes), span, space_after, after);
        } else {
            self.push_any(bytes, expand, space_after, after);
        }
    }

    #[inline(never)]
    fn push_any<'m>(
        &mut self,
        mut bytes: Range<usize>,
        expand: impl FnOnce(&str) -> Option<&'m Expansion>,
        mut space_after: bool,
        after: Break,
    ) {
        let mut form = Cow::Borrowed(&self.text[bytes.clone()]);
        if !form.is_ascii() {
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
        match expand(&form).filter(|_| !form.contains(' ')).and_then(|expansion| expansion.apply(&form)) {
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

//! Cuts a document into passages: paragraphs, given sentences, or bounded pieces of them.
//!
//! Where a passage ends depends on the text alone, never on how its bytes arrived.

use super::{Markup, OffsetUnit};
use crate::{formats::iob::is_document_start, text::is_invisible};
use unicode_segmentation::GraphemeCursor;

/// A longer paragraph or line is parsed in pieces, cut at a sentence end if one is clear.
const MAX_PASSAGE_BYTES: usize = 32 << 10;
/// A longer CoNLL-U or IOB sentence is refused.
const MAX_COLUMNS_BYTES: usize = 1 << 20;

/// A passage's place in its document.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// Counted from 1.
    pub number: u64,
    pub lines_before: u64,
    pub offset: u64,
    pub starts_paragraph: bool,
    /// Whether it starts, or ends, where no sentence does.
    pub cut_before: bool,
    pub cut_after: bool,
    /// Whether the next passage follows without spacing.
    pub joins_next: bool,
}

pub enum Segment<'a> {
    Passage(&'a str, Place),
    /// A cause, and the number of lines before the one at fault.
    Unreadable(String, u64),
}

pub struct Segmenter {
    markup: Markup,
    unit: OffsetUnit,
    /// The place of the next byte.
    place: Place,
    /// Newlines since the last passage.
    newlines: u64,
    /// How far the open passage is known to hold no end, and whether it has more than comments so far.
    searched: usize,
    has_words: bool,
}

impl Segmenter {
    pub fn new(markup: Markup, unit: OffsetUnit) -> Self {
        let place = Place { number: 1, ..Place::default() };
        Segmenter { markup, unit, place, newlines: 0, searched: 0, has_words: false }
    }

    /// Passes on the segments that are complete, and returns how many bytes it is done with. The
    /// rest must start the next call's `bytes`.
    pub fn cut(&mut self, bytes: &[u8], last: bool, mut emit: impl FnMut(Segment)) -> usize {
        let limit = if self.markup.is_columns() { MAX_COLUMNS_BYTES } else { MAX_PASSAGE_BYTES };
        let bytes = if last { bytes } else { &bytes[..whole_characters(bytes)] };
        let mut rest = bytes;
        loop {
            let gap = invisible_prefix(rest, true);
            self.newlines += self.advance(&rest[..gap]);
            rest = &rest[gap..];
            let window = &rest[..rest.len().min(limit)];
            let (length, cut) = match self.find_end(window) {
                Some(length) => (length, false),
                None if rest.len() > limit => {
                    let (length, at_sentence_end) = last_good_cut(&window[..whole_characters(window)]);
                    (length, !at_sentence_end || self.markup != Markup::Text)
                }
                None if last && !rest.is_empty() => (rest.len(), false),
                None => return bytes.len() - rest.len(),
            };
            let (passage, after) = rest.split_at(length);
            self.place.starts_paragraph = self.place.number == 1 || self.newlines >= 2;
            self.place.cut_after = cut;
            self.place.joins_next = !after.is_empty() && invisible_prefix(&after[..after.len().min(4)], true) == 0;
            match simdutf8::compat::from_utf8(passage) {
                _ if self.markup.is_columns() && self.place.cut_before => {}
                Ok(text) if self.markup == Markup::Iob && is_document_start(text) => {}
                _ if self.markup.is_columns() && cut => {
                    let cause = format!("the sentence is over the limit of {limit} bytes; a blank line must end each");
                    emit(Segment::Unreadable(cause, self.place.lines_before));
                }
                Ok(text) => {
                    emit(Segment::Passage(text, self.place));
                    self.place.number += 1;
                }
                Err(error) => {
                    let line = self.place.lines_before + count_lines(&passage[..error.valid_up_to()]);
                    emit(Segment::Unreadable("invalid UTF-8".into(), line));
                }
            }
            self.advance(passage);
            self.place.cut_before = self.place.cut_after;
            (self.newlines, self.searched, self.has_words, rest) = (0, 0, false, after);
        }
    }

    /// For when the bytes that the next call starts with are fewer than were left.
    pub fn forget_search(&mut self) {
        self.searched = 0;
    }

    /// Moves the place past `bytes`, and returns how many newlines they hold.
    fn advance(&mut self, bytes: &[u8]) -> u64 {
        let lines = count_lines(bytes);
        self.place.lines_before += lines;
        self.place.offset += self.unit.count(bytes) as u64;
        lines
    }

    /// The newline that ends the passage.
    fn find_end(&mut self, window: &[u8]) -> Option<usize> {
        self.has_words |=
            self.markup != Markup::Conllu || self.place.cut_before || window.first().is_some_and(|&byte| byte != b'#');
        while let Some(found) = memchr::memchr(b'\n', &window[self.searched..]) {
            let newline = self.searched + found;
            let next_line = &window[newline + 1..];
            match next_line.get(invisible_prefix(next_line, false)) {
                _ if matches!(self.markup, Markup::Sentences | Markup::Tokens) => {}
                Some(b'\n') if self.has_words => {}
                Some(&first) => {
                    self.has_words |= !matches!(first, b'#' | b'\n');
                    self.searched = newline + 1;
                    continue;
                }
                None => {
                    self.searched = newline;
                    return None;
                }
            }
            return Some(newline);
        }
        self.searched = window.len();
        None
    }
}

fn count_lines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// The length without a last character that is not whole yet.
fn whole_characters(bytes: &[u8]) -> usize {
    let needed = |back: usize| bytes[bytes.len() - back].leading_ones() as usize;
    let last_start = (1..=bytes.len().min(3)).find(|&back| needed(back) != 1);
    bytes.len() - last_start.filter(|&back| needed(back) > back).unwrap_or(0)
}

/// How many bytes at the start show nothing.
fn invisible_prefix(bytes: &[u8], across_lines: bool) -> usize {
    let mut length = 0;
    while let Some(&byte) = bytes.get(length) {
        let next = match byte {
            b'\n' if !across_lines => None,
            ..0x80 => Some(char::from(byte)),
            _ => bytes[length..bytes.len().min(length + 4)]
                .utf8_chunks()
                .next()
                .and_then(|chunk| chunk.valid().chars().next()),
        };
        match next {
            Some(c) if is_invisible(c) => length += c.len_utf8(),
            _ => break,
        }
    }
    length
}

/// Where to end a piece of an over-long passage, and whether a sentence clearly ends there.
fn last_good_cut(window: &[u8]) -> (usize, bool) {
    let Ok(text) = std::str::from_utf8(window) else {
        return (
            memchr::memrchr2(b'\n', b' ', window).filter(|&at| at > window.len() / 2).unwrap_or(window.len()),
            false,
        );
    };
    let ends =
        || text.char_indices().rev().map(|(at, c)| (at + c.len_utf8(), c)).take_while(|&(end, _)| end > text.len() / 2);
    // A stop after five small letters is hardly ever an abbreviation's.
    let clear_end = ends().find(|&(end, stop)| {
        let (before, after) = (&text[..end - stop.len_utf8()], &text[end..]);
        let opens = || after.trim_start().starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase());
        let after_word = || before.chars().rev().take(5).all(|c| c.is_alphabetic() && !c.is_uppercase());
        match stop {
            '。' | '！' | '？' | '।' | '؟' => opens(),
            '.' | '!' | '?' => after.starts_with(char::is_whitespace) && opens() && after_word(),
            _ => false,
        }
    });
    if let Some((end, _)) = clear_end {
        return (end, true);
    }
    let before_space = |end: usize| text[end..].starts_with(char::is_whitespace);
    let between_graphemes =
        |end| end < text.len() && GraphemeCursor::new(end, text.len(), true).is_boundary(text, 0) == Ok(true);
    let cut = (ends().find(|&(end, c)| matches!(c, '.' | '!' | '?') && before_space(end)))
        .or_else(|| ends().find(|&(end, c)| !c.is_whitespace() && before_space(end)))
        .or_else(|| ends().take(64).find(|&(end, _)| between_graphemes(end)));
    (cut.map_or(text.len(), |(end, _)| end), false)
}

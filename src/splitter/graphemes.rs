//! A passage as a row of graphemes, which is all that the splitter's rules and classifier see.

use crate::text::{fold, is_invisible, is_spacing, nfc, stands_alone};
use std::ops::Range;
use unicode_segmentation::UnicodeSegmentation;

/// The spaces that stand before and after the text, so that a window never runs off it.
pub const PADDING: usize = 6;

/// A grapheme that is not ASCII is known to the rules by its kind alone.
pub mod kind {
    pub const LOWER: u8 = 0x80;
    pub const UPPER: u8 = 0x81;
    pub const HAN: u8 = 0x82;
    pub const HIRAGANA: u8 = 0x83;
    pub const KATAKANA: u8 = 0x84;
    pub const LETTER: u8 = 0x85;
    pub const DIGIT: u8 = 0x86;
    pub const EMOJI: u8 = 0x87;
    pub const OTHER: u8 = 0x88;
}

/// Each column has an entry for each grapheme. A run of spacing is one space.
#[derive(Default)]
pub struct Graphemes {
    /// The character if it is ASCII, or else a [`kind`].
    pub codes: Vec<u8>,
    /// The first character of its NFC, folded.
    pub folded: Vec<char>,
    /// Where it starts in the text.
    pub starts: Vec<u32>,
}

/// The kind of a letter or digit, ASCII or not; any other code as it is.
#[inline]
pub const fn kind_of(code: u8) -> u8 {
    const KINDS: [u8; 256] = {
        let (mut kinds, mut code) = ([0; 256], 0);
        while code < 256 {
            kinds[code] = match code as u8 {
                b'a'..=b'z' => kind::LOWER,
                b'A'..=b'Z' => kind::UPPER,
                b'0'..=b'9' => kind::DIGIT,
                other => other,
            };
            code += 1;
        }
        kinds
    };
    KINDS[code as usize]
}

#[inline]
pub fn is_alphanumeric(code: u8) -> bool {
    (kind::LOWER..=kind::DIGIT).contains(&kind_of(code))
}

impl Graphemes {
    pub fn read(&mut self, text: &str) {
        self.codes.clear();
        self.folded.clear();
        self.starts.clear();
        (0..PADDING).for_each(|_| self.push(b' ', ' ', 0));
        let (bytes, mut at) = (text.as_bytes(), 0);
        while at < bytes.len() {
            // Plain ASCII with single spaces is copied as it is, up to the last space before anything else.
            let plain = plain_prefix(&bytes[at..]);
            let plain = if at + plain == bytes.len() {
                plain
            } else {
                memchr::memrchr(b' ', &bytes[at..at + plain]).map_or(0, |space| space + 1)
            };
            self.codes.extend_from_slice(&bytes[at..at + plain]);
            self.folded.extend(
                bytes[at..at + plain]
                    .iter()
                    .map(|&byte| char::from(if byte.is_ascii_digit() { b'0' } else { byte.to_ascii_lowercase() })),
            );
            self.starts.extend(at as u32..(at + plain) as u32);
            at += plain;

            let run = text[at..].split(is_spacing).next().unwrap_or_default();
            let visible = run.trim_start_matches(is_invisible);
            let start = at + run.len() - visible.len();
            let visible = visible.trim_end_matches(is_invisible);
            if visible.chars().all(stands_alone) {
                visible.char_indices().for_each(|(offset, c)| self.push_first(c, false, start + offset));
            } else {
                visible
                    .grapheme_indices(true)
                    .for_each(|(offset, grapheme)| self.push_grapheme(grapheme, start + offset));
            }
            self.push_space(start + visible.len());
            at = text.len() - text[at + run.len()..].trim_start_matches(is_spacing).len();
        }
        (1..PADDING).for_each(|_| self.push(b' ', ' ', text.len()));
    }

    /// The stretches between spaces.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let spaces = memchr::memchr_iter(b' ', &self.codes);
        spaces.scan(0, |start, space| Some(std::mem::replace(start, space + 1)..space)).filter(|run| !run.is_empty())
    }

    fn push(&mut self, code: u8, folded: char, start: usize) {
        self.codes.push(code);
        self.folded.push(folded);
        self.starts.push(start as u32);
    }

    fn push_space(&mut self, start: usize) {
        if self.codes.last() != Some(&b' ') {
            self.push(b' ', ' ', start);
        }
    }

    fn push_grapheme(&mut self, grapheme: &str, start: usize) {
        let is_emoji = grapheme.len() > 3 && grapheme.contains(['\u{FE0F}', '\u{20E3}']);
        self.push_first(nfc(grapheme).chars().next().unwrap_or_default(), is_emoji, start);
    }

    #[inline]
    fn push_first(&mut self, first: char, is_emoji: bool, start: usize) {
        let folded = fold(first);
        let code = match first {
            // It stays in the word, with the grapheme before it.
            _ if is_invisible(first) => return,
            '\u{2600}'..='\u{27BF}' | '\u{1F000}'..='\u{1FAFF}' => kind::EMOJI,
            _ if is_emoji => kind::EMOJI,
            _ if first.is_ascii() => first as u8,
            _ if folded.is_ascii_punctuation() => folded as u8,
            '\u{3041}'..='\u{309F}' => kind::HIRAGANA,
            '\u{30A1}'..='\u{30FA}' | '\u{30FC}' => kind::KATAKANA,
            '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{323AF}' => kind::HAN,
            'а'..='я' => kind::LOWER,
            _ if first.is_lowercase() => kind::LOWER,
            _ if first.is_uppercase() => kind::UPPER,
            // Raised and lowered signs are part of a word, not numbers of their own.
            '¹' | '²' | '³' | '\u{2070}'..='\u{209C}' => kind::LETTER,
            _ if first.is_numeric() => kind::DIGIT,
            _ if first.is_alphabetic() => kind::LETTER,
            _ => kind::OTHER,
        };
        self.push(code, folded, start);
    }
}

/// How many bytes at the start are printable ASCII with no two spaces together.
fn plain_prefix(bytes: &[u8]) -> usize {
    let is_odd = |(&byte, &next): (&u8, &u8)| !(b' '..=b'~').contains(&next) | ((byte == b' ') & (next == b' '));
    let Some((b'!'..=b'~', rest)) = bytes.split_first() else { return 0 };
    // Whole blocks first, without a branch inside, so that they vectorise.
    let blocks = bytes.as_chunks::<32>().0.iter().zip(rest.as_chunks::<32>().0);
    let from = 32 * blocks.take_while(|(a, b)| !a.iter().zip(*b).fold(false, |odd, pair| odd | is_odd(pair))).count();
    1 + from + bytes[from..].iter().zip(&rest[from..]).take_while(|&pair| !is_odd(pair)).count()
}

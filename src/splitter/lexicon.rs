//! The tokens that training saw, for scripts without spaces, where they say much about where tokens end.

use super::graphemes::Graphemes;
use crate::model::Table;
use crate::text::mix;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The longest token that is listed, in graphemes.
const LONGEST: usize = 8;
/// Training deals its paragraphs into so many folds.
pub const FOLDS: usize = 16;

/// From the hash of a token, or of a token's start, to the folds in which it is a whole token.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lexicon(Table);

fn keys(letters: &[char]) -> impl Iterator<Item = u64> {
    letters.iter().take(LONGEST).scan(1, |key, &letter| {
        *key = mix(*key, letter.into());
        Some(*key)
    })
}

impl Lexicon {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, token: &[char], fold: usize) {
        for (length, key) in (1..).zip(keys(token)) {
            self.0.insert(key, self.0.get(key).unwrap_or(0) | u16::from(length == token.len()) << fold);
        }
    }

    /// For each grapheme of a run, a bit for each length of known token that starts there. Training
    /// leaves its own paragraph's fold out of `folds`, so that it meets unknown words as parsing will.
    pub fn find(&self, text: &Graphemes, run: Range<usize>, folds: u16, known: &mut Vec<u8>) {
        known.clear();
        known.extend(run.clone().map(|start| {
            let found = keys(&text.folded[start..run.end]).map_while(|key| self.0.get(key));
            found.enumerate().map(|(index, seen)| u8::from(seen & folds != 0) << index).sum::<u8>()
        }));
    }
}

/// What is known around the place `at`, in a token from `start`: the lengths of the longest tokens that end there, start
/// there and pass over it; and which lengths the open token could have, counted from here.
#[inline]
pub fn around(known: &[u8], start: usize, at: usize) -> [u64; 4] {
    let (mut ending, mut passing) = (0, 0);
    for back in 1..=at.min(LONGEST) {
        let lengths = u64::from(known[at - back]);
        ending = if lengths >> (back - 1) & 1 == 1 { back as u64 } else { ending };
        passing = passing.max(if lengths >> back != 0 { 64 - u64::from(lengths.leading_zeros()) } else { 0 });
    }
    let open = u64::from(known[start]) >> (at - start - 1).min(LONGEST);
    [
        ending.min(4),
        u64::from(8 - known[at].leading_zeros()).min(4),
        passing.min(5),
        (open & 3) + 4 * u64::from(open > 3),
    ]
}

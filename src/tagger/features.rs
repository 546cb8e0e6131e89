//! The embedding rows whose sum is a word's input vector.

use crate::{
    Tag,
    text::{fold_into, hash, shape, suffix},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How many rows a form has: the word, three suffixes, a prefix, a shape, and in some models its last letter.
pub const FORM_FEATURES: usize = 7;
/// Of those, the ones that say so much of a word that a network could learn it by them.
pub const TELLING_AFFIXES: std::ops::Range<usize> = 2..5;
/// The rows for spacing come first, then the one for unknown words.
pub const UNKNOWN_WORD: u32 = 4;

/// The row for whether spacing comes before and after a word.
#[inline]
pub fn spacing_row(before: bool, after: bool) -> u32 {
    2 * u32::from(before) + u32::from(after)
}

/// Maps a form to its rows.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Features {
    stored: Stored,
    rows: FxHashMap<u64, u32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    /// The hashes of the folded words that have a row of their own.
    words: Vec<u64>,
    /// How many rows the affixes, shapes and given tags share.
    buckets: std::num::NonZeroU32,
    #[serde(default)]
    last_letter: bool,
}

impl From<Stored> for Features {
    fn from(stored: Stored) -> Self {
        Features { rows: stored.words.iter().copied().zip(UNKNOWN_WORD + 1..).collect(), stored }
    }
}

impl From<Features> for Stored {
    fn from(features: Features) -> Self {
        features.stored
    }
}

impl Features {
    /// `words` are already folded.
    pub fn new<'a>(words: impl Iterator<Item = &'a str>, buckets: std::num::NonZeroU32, last_letter: bool) -> Self {
        Stored { words: words.map(|word| hash(word, 0)).collect(), buckets, last_letter }.into()
    }

    /// With a row for each of `words` that has none, after the rows of the other words.
    pub fn extended<'a>(&self, words: impl Iterator<Item = &'a str>) -> Self {
        let mut stored = self.stored.clone();
        stored.words.extend(words.map(|word| hash(word, 0)).filter(|word| !self.rows.contains_key(word)));
        stored.into()
    }

    /// Where the rows of the words end, commonest first, and the shared ones begin.
    pub fn first_bucket(&self) -> usize {
        UNKNOWN_WORD as usize + 1 + self.stored.words.len()
    }

    /// The number of rows in the embedding table.
    pub fn rows(&self) -> usize {
        self.first_bucket() + self.stored.buckets.get() as usize
    }

    fn bucket(&self, text: &str, kind: u64) -> u32 {
        let bucket = ((hash(text, kind) >> 32) * u64::from(self.stored.buckets.get())) >> 32;
        self.first_bucket() as u32 + bucket as u32
    }

    pub fn of_tag(&self, tag: &Tag) -> [u32; 3] {
        [self.bucket(&tag.upos, 6), self.bucket(&tag.xpos, 7), self.bucket(&tag.feats, 8)]
    }

    pub fn of_deprel(&self, deprel: &str) -> u32 {
        self.bucket(deprel, 9)
    }

    pub fn of(&self, form: &str, scratch: &mut String) -> [u32; FORM_FEATURES] {
        let bucket = |text: &str, kind| self.bucket(text, kind);
        // A shape keeps up to three characters of a run of one class, and eight in all.
        scratch.clear();
        let (mut previous, mut run, mut kept) = ('\0', 0, 0);
        for class in form.chars().map(shape) {
            run = if class == previous { run + 1 } else { 1 };
            previous = class;
            if run <= 3 && kept < 8 {
                scratch.push(class);
                kept += 1;
            }
        }
        let shape = bucket(scratch, 1);

        let scratch = fold_into(form, scratch);
        let word = self.rows.get(&hash(scratch, 0)).copied().unwrap_or(UNKNOWN_WORD);
        let prefix = &scratch[..scratch.char_indices().nth(3).map_or(scratch.len(), |(end, _)| end)];
        let ending = |length| bucket(suffix(scratch, length), length as u64);
        [word, ending(2), ending(3), ending(4), bucket(prefix, 5), shape, bucket(suffix(scratch, 1), 10)]
    }

    /// How many of a form's rows count.
    #[inline]
    pub fn used(&self) -> usize {
        FORM_FEATURES - usize::from(!self.stored.last_letter)
    }

    /// The same rows as if the word were not in the vocabulary.
    pub fn as_unknown(mut rows: [u32; FORM_FEATURES]) -> [u32; FORM_FEATURES] {
        rows[0] = UNKNOWN_WORD;
        rows
    }
}

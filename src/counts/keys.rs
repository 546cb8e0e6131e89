//! What is counted, and under which key.
//!
//! A key is a 48-bit hash, above a slot of 16 bits. The slot is 0, or the hash of a context word, so
//! that all the contexts of one pair of words sort together.

use crate::{
    Parsed,
    text::{fold_into, hash},
};

/// The longest surface n-gram.
pub const LONGEST: usize = 5;
/// In place of a word's hash: any word.
pub const ANY: u64 = 0;
pub const SLOT_BITS: u32 = 16;
/// The slot of the entry that names a pair's commonest context.
pub const COMMONEST: u64 = (1 << SLOT_BITS) - 1;

/// Where a context word lies, relative to a pair.
#[derive(Clone, Copy)]
pub enum Place {
    Before,
    Between,
    After,
}

impl Place {
    pub const ALL: [Place; 3] = [Place::Before, Place::Between, Place::After];

    fn of(word: usize, a: usize, b: usize) -> Place {
        Place::ALL[usize::from(word > a) + usize::from(word > b)]
    }
}

/// Case, digits and the style of quotes make no difference.
#[inline]
pub fn word_hash(form: &str, folded: &mut String) -> u64 {
    if form.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return hash(form, 0);
    }
    hash(fold_into(form, folded), 0)
}

#[inline]
pub fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash.wrapping_add(0x2545_F491_4F6C_DD1D).rotate_left(29) ^ value) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn key(kind: u64, rightwards: bool, words: &[u64]) -> u64 {
    words.iter().fold(mix(kind, rightwards.into()), |key, &word| mix(key, word)) << SLOT_BITS
}

#[inline]
fn with_context(key: u64, word: u64) -> u64 {
    key | (word >> (64 - SLOT_BITS)).clamp(1, COMMONEST - 1)
}

/// Adjacent words.
#[inline]
pub fn ngram(words: &[u64]) -> u64 {
    key(1, false, words)
}

/// Two words with one to three between them.
#[inline]
pub fn near(first: u64, last: u64) -> u64 {
    key(2, false, &[first, last])
}

/// The pair under which the third word of a trigram is counted.
#[inline]
pub fn surface_context(first: u64, second: u64, place: Place) -> u64 {
    key(3 + place as u64, false, &[first, second])
}

/// A word in a tree.
#[inline]
pub fn node(word: u64) -> u64 {
    key(6, false, &[word])
}

#[inline]
pub fn arc(head: u64, modifier: u64, rightwards: bool) -> u64 {
    key(7, rightwards, &[head, modifier])
}

/// Two adjacent modifiers on one side of a head, which may be [`ANY`].
#[inline]
pub fn siblings(head: u64, inner: u64, outer: u64, rightwards: bool) -> u64 {
    key(8, rightwards, &[head, inner, outer])
}

/// A chain of two arcs, whose middle may be [`ANY`]. The direction is the upper arc's.
#[inline]
pub fn grandchild(grandparent: u64, head: u64, modifier: u64, rightwards: bool) -> u64 {
    key(9, rightwards, &[grandparent, head, modifier])
}

/// The arc under which a word that is linked to it is counted: the head's head, the head's next
/// modifier inwards, or a modifier's modifier.
#[inline]
pub fn syntactic_context(head: u64, modifier: u64, rightwards: bool, place: Place) -> u64 {
    key(10 + place as u64, rightwards, &[head, modifier])
}

/// All that one surface n-gram counts for.
#[inline]
pub(super) fn of_ngram(words: &[u64], mut emit: impl FnMut(u64)) {
    emit(ngram(words));
    if let [first, _, .., last] = *words {
        emit(near(first, last));
    }
    if let [a, b, c] = *words {
        emit(with_context(surface_context(b, c, Place::Before), a));
        emit(with_context(surface_context(a, c, Place::Between), b));
        emit(with_context(surface_context(a, b, Place::After), c));
    }
}

/// A syntactic n-gram, as positions among some words.
#[derive(Clone, Copy)]
pub(super) enum Fragment {
    Node(usize),
    /// A head and its modifier.
    Arc(usize, usize),
    /// A head, and an inner and an outer modifier.
    Siblings(usize, usize, usize),
    /// From the top down.
    Chain(usize, usize, usize),
}

impl Fragment {
    /// Every one in a tree, whose root is its own head.
    #[inline]
    pub fn all(heads: &[usize], mut visit: impl FnMut(Fragment)) {
        // For each head, its latest modifier.
        let mut latest = vec![None; heads.len()];
        for (word, &head) in heads.iter().enumerate() {
            visit(Fragment::Node(word));
            if head == word {
                continue;
            }
            visit(Fragment::Arc(head, word));
            match latest[head].replace(word) {
                Some(before) if word < head => visit(Fragment::Siblings(head, word, before)),
                Some(before) if before > head => visit(Fragment::Siblings(head, before, word)),
                _ => {}
            }
            if heads[head] != head {
                visit(Fragment::Chain(heads[head], head, word));
            }
        }
    }

    #[inline]
    pub fn keys(self, words: &[u64], mut emit: impl FnMut(u64)) {
        let context = |head: usize, modifier: usize, word: usize| {
            with_context(
                syntactic_context(words[head], words[modifier], modifier > head, Place::of(word, head, modifier)),
                words[word],
            )
        };
        match self {
            Fragment::Node(word) => emit(node(words[word])),
            Fragment::Arc(head, modifier) => emit(arc(words[head], words[modifier], modifier > head)),
            Fragment::Siblings(head, inner, outer) => {
                [words[head], ANY]
                    .into_iter()
                    .for_each(|above| emit(siblings(above, words[inner], words[outer], outer > head)));
                emit(context(head, outer, inner));
            }
            Fragment::Chain(top, middle, bottom) => {
                [words[middle], ANY]
                    .into_iter()
                    .for_each(|between| emit(grandchild(words[top], between, words[bottom], middle > top)));
                emit(context(top, middle, bottom));
                emit(context(middle, bottom, top));
            }
        }
    }
}

/// The n-grams of a batch, ready for a [`Counter`](super::Counter).
pub struct Keys {
    pub(super) keys: Vec<u64>,
    pub(super) words: u64,
    /// Whether some are surface n-grams, and some syntactic.
    pub(super) kinds: [bool; 2],
}

impl Keys {
    /// The surface n-grams within each sentence if `surface`, and the syntactic ones if the batch has trees.
    pub fn of(parsed: &Parsed, surface: bool) -> Self {
        let (mut keys, mut folded, mut words, mut heads) =
            (Vec::with_capacity(18 * parsed.word_count()), String::new(), vec![], vec![]);
        for sentence in parsed.sentences() {
            words.clear();
            words.extend(sentence.words().map(|word| word_hash(word.form(), &mut folded)));
            for length in (1..=LONGEST).filter(|_| surface) {
                words.windows(length).for_each(|words| of_ngram(words, |key| keys.push(key)));
            }
            heads.clear();
            heads
                .extend(sentence.words().filter_map(|word| Some(word.head()?.checked_sub(1).unwrap_or(word.id() - 1))));
            Fragment::all(&heads, |fragment| fragment.keys(&words, |key| keys.push(key)));
        }
        Keys { keys, words: parsed.word_count() as u64, kinds: [surface && !words.is_empty(), !heads.is_empty()] }
    }
}

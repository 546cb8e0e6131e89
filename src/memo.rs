//! A bounded cache of what was worked out for each form.

use crate::kernels::prefetch;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_128;

/// A form this long is its own key, with two more bytes for its context.
const KEY_BYTES: usize = 14;
/// It starts small, so that one sentence costs little.
const SLOTS: Range<usize> = 1 << 10..1 << 16;
/// How many keys ahead a slot is fetched. Waiting for memory would cost more than all the rest.
const AHEAD: usize = 24;

/// A form in some context. No form is empty or holds NUL, so no key is zero.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Key(u128);

impl Key {
    /// For the form at `bytes` of `text`.
    #[inline]
    pub fn new((text, bytes): (&str, Range<usize>), context: u16) -> Key {
        let form = match text.as_bytes()[bytes.start..].first_chunk::<16>() {
            // Reading past the form and masking has no branch on its length.
            Some(sixteen) if bytes.len() <= KEY_BYTES => u128::from_le_bytes(*sixteen) & ((1 << (8 * bytes.len())) - 1),
            _ => Key::of_any(&text.as_bytes()[bytes]),
        };
        Key(form | u128::from(context) << (8 * KEY_BYTES))
    }

    /// A long form is known by a hash, after a byte that UTF-8 never has.
    fn of_any(form: &[u8]) -> u128 {
        match form.len() {
            ..=KEY_BYTES => form.iter().rfold(0, |key, &byte| key << 8 | u128::from(byte)),
            _ => xxh3_128(form) >> 16 | 0xff,
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Slot<V>(Key, Option<V>);

/// Direct-mapped, so a corpus of endless new words costs no more memory.
pub struct Memo<V> {
    slots: Vec<Slot<V>>,
    misses: usize,
}

impl<V: Copy> Default for Memo<V> {
    fn default() -> Self {
        Memo { slots: vec![Slot(Key::default(), None); SLOTS.start], misses: 0 }
    }
}

impl<V: Copy> Memo<V> {
    #[inline]
    fn index(&self, Key(key): Key) -> usize {
        let mixed =
            (key as u64 ^ ((key >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// Starts to fetch the slot of a key that will be asked for.
    #[inline]
    pub fn expect(&self, key: Key) {
        prefetch(&self.slots[self.index(key)]);
    }

    #[inline]
    pub fn get(&mut self, key: Key, compute: impl FnOnce() -> V) -> V {
        match self.slots[self.index(key)] {
            Slot(known, Some(value)) if known == key => value,
            _ => self.insert(key, compute()),
        }
    }

    /// The same for one of the `keys`, which are asked for in order.
    #[inline]
    pub fn next(&mut self, keys: &[Key], at: usize, compute: impl FnOnce() -> V) -> V {
        keys.get(at + AHEAD).into_iter().for_each(|&key| self.expect(key));
        self.get(keys[at], compute)
    }

    pub fn clear(&mut self) {
        self.slots.fill(Slot(Key::default(), None));
    }

    fn insert(&mut self, key: Key, value: V) -> V {
        self.misses += 1;
        if 2 * self.misses > self.slots.len() && self.slots.len() < SLOTS.end {
            // An index is the top of a hash, so each slot's key belongs to one of its eight copies.
            self.slots = self.slots.iter().flat_map(|&slot| [slot; 8]).collect();
        }
        let index = self.index(key);
        self.slots[index] = Slot(key, Some(value));
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_what_would_be_computed_as_it_grows_and_overflows() {
        let (mut rng, mut memo, mut computed) = (fastrand::Rng::with_seed(1), Memo::default(), 0);
        for _ in 0..400_000 {
            let (most, context) = (1 << rng.u32(1..18), rng.u16(..2));
            let number = rng.usize(..most);
            let form = format!("{number}{}", "é".repeat(number % 11));
            // What follows the form, if anything does, is no part of its key.
            let text = form.clone() + &"x".repeat(rng.usize(..20));
            let value = memo.get(Key::new((&text, 0..form.len()), context), || {
                computed += 1;
                (number, context)
            });
            assert_eq!(value, (number, context));
        }
        assert_eq!(memo.slots.len(), SLOTS.end);
        assert!(computed < 120_000, "{computed}");
    }
}

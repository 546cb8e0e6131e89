//! A fixed-size cache of what was worked out for short forms.

use std::ops::Range;

/// A form this long, and two more bytes, make one 128-bit key.
const KEY_BYTES: usize = 14;

/// Direct-mapped, so a corpus of endless new words costs no memory.
pub struct Memo<V> {
    slots: Vec<(u128, V)>,
}

impl<V: Copy + Default> Memo<V> {
    /// `slots` is a power of two.
    pub fn new(slots: usize) -> Self {
        Memo { slots: vec![(0, V::default()); slots] }
    }

    /// The value for the form at `bytes` of `text` in some `context`. No form is empty or holds NUL.
    #[inline]
    pub fn get(&mut self, (text, bytes): (&str, Range<usize>), context: u16, compute: impl FnOnce(&str) -> V) -> V {
        let key = match text.as_bytes()[bytes.start..].first_chunk::<16>() {
            // Reading past the form and masking has no branch on its length.
            Some(sixteen) if bytes.len() <= KEY_BYTES => u128::from_le_bytes(*sixteen) & ((1 << (8 * bytes.len())) - 1),
            _ => return compute(&text[bytes]),
        } | u128::from(context) << (8 * KEY_BYTES);
        let mixed =
            (key as u64 ^ ((key >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (mixed >> (64 - self.slots.len().trailing_zeros())) as usize;
        let slot = &mut self.slots[index];
        if slot.0 != key {
            *slot = (key, compute(&text[bytes]));
        }
        slot.1
    }
}

//! Copying and searching short stretches of text, where a branch for each would be guessed wrong.

use std::ops::Range;

/// Appends `bytes` of `text`. Up to `N` are copied as `N` and cut back.
#[inline(always)]
pub fn push_short<const N: usize>(out: &mut String, (text, bytes): (&str, Range<usize>)) {
    match text.get(bytes.start..bytes.start + N) {
        Some(more) if bytes.len() <= N => {
            let end = out.len() + bytes.len();
            out.push_str(more);
            out.truncate(end);
        }
        _ => out.push_str(&text[bytes]),
    }
}

/// Where the tabs are, found 64 bytes at a time. They are too close for a library's search to pay.
#[inline]
pub fn tabs(row: &[u8]) -> impl Iterator<Item = usize> {
    let (mut next, mut found) = (0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            found = tab_bits(row.get(next..).filter(|rest| !rest.is_empty())?);
            next += 64;
        }
        let tab = next - 64 + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(tab)
    })
}

/// A bit for each of the first 64 bytes.
#[inline]
fn tab_bits(bytes: &[u8]) -> u64 {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    let Some(last) = bytes.len().checked_sub(8) else {
        return bytes.iter().rfold(0, |bits, &byte| bits << 1 | u64::from(byte == b'\t'));
    };
    // Near the end, the last eight bytes are read again.
    (0..8).map(|eighth| last.min(8 * eighth)).fold(0, |bits, at| {
        let eight = bytes[at..].first_chunk().map_or(0, |&eight| u64::from_le_bytes(eight));
        let others = eight ^ u64::from_le_bytes([b'\t'; 8]);
        // The high bit of each byte that was a tab, which the product gathers.
        let high = !(((others & LOW) + LOW) | others | LOW);
        bits | ((high >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) << at
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn tabs_are_found_at_every_place_and_length() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in (0..200).cycle().take(4000) {
            let rarity = rng.u8(1..100);
            let row: Vec<u8> = (0..length).map(|_| if rng.u8(..rarity) == 0 { b'\t' } else { rng.u8(..) }).collect();
            assert!(super::tabs(&row).eq((0..length).filter(|&at| row[at] == b'\t')), "{row:?}");
        }
    }
}

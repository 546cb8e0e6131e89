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

/// Where the tabs are among the first `length` bytes, found 64 bytes at a time. They are too close for a library's search to pay.
#[inline]
pub fn tabs(text: &[u8], length: usize) -> impl Iterator<Item = usize> {
    let (mut next, mut found) = (0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            let left = length.checked_sub(next).filter(|&left| left > 0)?;
            found = tab_bits(&text[next..]) & u64::MAX >> 64_usize.saturating_sub(left);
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
    let flags = |bytes: &[u8; 64]| bytes.map(|byte| u8::from(byte == b'\t'));
    let flags = bytes.first_chunk().map(flags).unwrap_or_else(|| {
        let mut padded = [0; 64];
        padded[..bytes.len()].copy_from_slice(bytes);
        flags(&padded)
    });
    // The product gathers eight flags in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight))
}

#[cfg(test)]
mod tests {
    #[test]
    fn tabs_are_found_at_every_place_and_length() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in (0..200).cycle().take(4000) {
            let rarity = rng.u8(1..100);
            let row: Vec<u8> =
                (0..length + rng.usize(..80)).map(|_| if rng.u8(..rarity) == 0 { b'\t' } else { rng.u8(..) }).collect();
            assert!(super::tabs(&row, length).eq((0..length).filter(|&at| row[at] == b'\t')), "{row:?}");
        }
    }
}

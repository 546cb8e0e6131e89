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

/// Where the tabs are, found eight bytes at a time. They are too close for a library's search to pay.
#[inline]
pub fn tabs(row: &[u8]) -> impl Iterator<Item = usize> {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    let (mut next, mut start, mut found) = (0, 0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            let rest = row.get(next..).filter(|rest| !rest.is_empty())?;
            let eight = rest.first_chunk().map_or_else(
                || rest.iter().rfold(0, |eight, &byte| eight << 8 | u64::from(byte)),
                |&bytes| u64::from_le_bytes(bytes),
            );
            let others = eight ^ u64::from_le_bytes([b'\t'; 8]);
            (found, start, next) = (!(((others & LOW) + LOW) | others | LOW), next, next + 8);
        }
        let tab = start + found.trailing_zeros() as usize / 8;
        found &= found - 1;
        Some(tab)
    })
}

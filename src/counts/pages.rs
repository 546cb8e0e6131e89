//! Sorted entries packed into pages, for tables and for the runs that are merged into them.
//!
//! A page starts with its first key. Each entry is then the rise in the hash, doubled, plus 1 if a
//! slot follows; the slot; and the count. All but the slot are varints, and a count of 0 ends the page.

use super::keys::SLOT_BITS;
use std::io::{self, BufRead, Write};

/// Two cache lines, which hold about 25 entries.
pub const PAGE_BYTES: usize = 128;
pub type Page = [u8; PAGE_BYTES];
/// A key and its count.
pub type Entry = (u64, u64);

/// In each byte of a varint, the bit that says that another follows.
const MORE: u64 = u64::from_le_bytes([0x80; 8]);
/// 56 bits are spread over eight bytes by moving these bits up by so much, in turn.
const GROUPS: [(u64, u32); 3] = [(0x00FF_FFFF_F000_0000, 4), (0x0FFF_C000_0FFF_C000, 2), (0x3F80_3F80_3F80_3F80, 1)];

pub fn first_key(page: &Page) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|i| page[i]))
}

/// The entries of a page. Any bytes give some entries, and no panic.
#[inline]
pub fn entries(page: &Page) -> impl Iterator<Item = Entry> {
    let (mut hash, mut at) = (first_key(page) >> SLOT_BITS, 8);
    std::iter::from_fn(move || {
        let rise = read_varint(page, &mut at)?;
        hash = hash.wrapping_add(rise >> 1);
        // Without a branch: slots come at random.
        let slot = u64::from(u16::from_le_bytes([*page.get(at)?, *page.get(at + 1).unwrap_or(&0)])) * (rise & 1);
        at += 2 * (rise & 1) as usize;
        Some((hash << SLOT_BITS | slot, read_varint(page, &mut at).filter(|&count| count > 0)?))
    })
}

#[inline]
fn read_varint(page: &Page, at: &mut usize) -> Option<u64> {
    // Lengths vary at random, so nearly every varint is read without a branch on its bytes.
    if let Some(eight) = page
        .get(*at..)
        .and_then(<[u8]>::first_chunk)
        .map(|&bytes| u64::from_le_bytes(bytes))
        .filter(|eight| !eight & MORE != 0)
    {
        let length = (!eight & MORE).trailing_zeros() / 8 + 1;
        *at += length as usize;
        let value = eight & !MORE & u64::MAX >> (64 - 8 * length);
        return Some(GROUPS.iter().rfold(value, |value, &(high, gap)| value & !(high << gap) | (value >> gap) & high));
    }
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *page.get(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// Returns where it ends. It may overwrite some bytes after that.
#[inline(always)]
fn write_varint(page: &mut [u8], mut at: usize, mut value: u64) -> usize {
    if value < 1 << 56 {
        let length = (value | 1).ilog2() / 7 + 1;
        let spread = GROUPS.iter().fold(value, |value, &(high, gap)| value & !high | (value & high) << gap);
        page[at..][..8].copy_from_slice(&(spread | MORE & ((1 << (8 * length - 8)) - 1)).to_le_bytes());
        return at + length as usize;
    }
    while value >= 0x80 {
        page[at] = value as u8 | 0x80;
        (at, value) = (at + 1, value >> 7);
    }
    page[at] = value as u8;
    at + 1
}

pub struct PageWriter<W> {
    out: W,
    /// With room for an entry that turns out not to fit.
    page: [u8; PAGE_BYTES + 32],
    used: usize,
    hash: u64,
}

impl<W: Write> PageWriter<W> {
    pub fn new(out: W) -> Self {
        PageWriter { out, page: [0; PAGE_BYTES + 32], used: 0, hash: 0 }
    }

    /// Keys must rise. Returns whether the entry starts a page.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> io::Result<bool> {
        let before = self.used;
        if before > 0 {
            self.append(entry);
            if self.used <= PAGE_BYTES {
                return Ok(false);
            }
            self.used = before;
            self.close_page()?;
        }
        self.page[..8].copy_from_slice(&entry.0.to_le_bytes());
        (self.used, self.hash) = (8, entry.0 >> SLOT_BITS);
        self.append(entry);
        Ok(true)
    }

    #[inline(always)]
    fn append(&mut self, (key, count): Entry) {
        let (hash, slot) = (key >> SLOT_BITS, key as u16);
        let rise = hash - std::mem::replace(&mut self.hash, hash);
        let mut used = write_varint(&mut self.page, self.used, 2 * rise + u64::from(slot != 0));
        self.page[used..][..2].copy_from_slice(&slot.to_le_bytes());
        used += 2 * usize::from(slot != 0);
        // Nearly every count is one byte.
        self.page[used] = count as u8;
        self.used = if count < 0x80 { used + 1 } else { write_varint(&mut self.page, used, count) };
    }

    fn close_page(&mut self) -> io::Result<()> {
        self.page[self.used..].fill(0);
        self.out.write_all(&self.page[..PAGE_BYTES])
    }

    pub fn finish(mut self) -> io::Result<W> {
        if self.used > 0 {
            self.close_page()?;
        }
        Ok(self.out)
    }
}

/// Appends the entries of the next page, and returns whether there was one.
pub fn read_page(input: &mut impl BufRead, out: &mut Vec<Entry>) -> io::Result<bool> {
    if input.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let mut page = [0; PAGE_BYTES];
    input.read_exact(&mut page)?;
    out.extend(entries(&page));
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_of_every_size_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut written: Vec<Entry> =
            (0..5000).map(|_| (rng.u64(..) >> rng.u32(..64), (rng.u64(..) >> rng.u32(..64)).max(1))).collect();
        written.sort_unstable();
        written.dedup_by_key(|entry| entry.0);
        let mut writer = PageWriter::new(vec![]);
        written.iter().for_each(|&entry| _ = writer.push(entry).unwrap());
        assert_eq!(writer.finish().unwrap().as_chunks().0.iter().flat_map(entries).collect::<Vec<_>>(), written);
    }
}

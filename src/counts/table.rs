//! A count table's file: a header, the pages, and an index of them. It is read through a memory map.

use super::{
    keys::{COMMONEST, SLOT_BITS},
    pages::{self, Entry, PAGE_BYTES, Page, PageWriter},
};
use crate::{
    Error,
    formats::source::Mapped,
    store::{self, FileKind},
};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};
use xxhash_rust::xxh3::Xxh3Default;

const TABLE_FILE: FileKind = FileKind { name: "count table", marker: b"chunkpass count\n", version: 1 };
/// The index tells keys apart by this many leading bits at most.
const INDEX_BITS: u32 = 20;

/// What a table holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The words of text that were counted. Imported n-grams add none.
    pub words: u64,
    /// The different n-grams.
    pub entries: u64,
    /// The highest cutoff that it, or a table merged into it, had.
    pub min_count: u64,
    /// Whether it has runs of words.
    pub surface: bool,
    /// Whether it has parts of trees.
    pub syntactic: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    summary: Summary,
    /// Of the pages.
    checksum: u64,
    /// For each of a power of two of prefixes, and one more, how many pages start before it.
    pages_before: Vec<u64>,
}

/// Counts of n-grams, by their hashes.
pub struct CountTable {
    path: PathBuf,
    map: Mapped,
    index: Index,
    pages: usize,
    fingerprint: u64,
}

/// Sealed like other files, and padded to a page.
fn header() -> Vec<u8> {
    TABLE_FILE.seal(&ByteBuf::from(vec![0; PAGE_BYTES - 30]))
}

impl CountTable {
    /// Whether a file starts as a table does.
    pub fn recognises(path: &Path) -> bool {
        let mut start = [0; 16];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && CountTable::recognises_bytes(&start)
    }

    /// Whether a stream starts as a table does.
    #[doc(hidden)]
    pub fn recognises_bytes(bytes: &[u8]) -> bool {
        bytes.starts_with(TABLE_FILE.marker)
    }

    /// Reads the file through once, to check it. After that, only the pages in use take memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| Error::file(path, error))?;
        if !CountTable::recognises(path) {
            return Err(Error::file(path, "this is not a chunkpass count table"));
        }
        CountTable::read(path, &file).map_err(|cause| Error::file(path, cause))
    }

    fn read(path: &Path, file: &File) -> Result<Self, String> {
        let (mut map, damaged) =
            (Mapped::random(file).map_err(|error| error.to_string())?, "the count table is damaged or cut short");
        let (start, rest) = map.as_slice().split_at_checked(PAGE_BYTES).ok_or(damaged)?;
        TABLE_FILE.unseal::<ByteBuf>(start)?;
        let (rest, length) = rest.split_last_chunk().ok_or(damaged)?;
        let pages = usize::try_from(u64::from_le_bytes(*length))
            .ok()
            .and_then(|length| rest.len().checked_sub(length))
            .ok_or(damaged)?;
        let index: Index = TABLE_FILE.unseal(&rest[pages..]).map_err(|_| damaged)?;
        let (fingerprint, mut checksum) = (store::checksum(&rest[pages..]), Hashing(io::sink(), Xxh3Default::new()));
        let length = map.as_slice().len();
        map.release(0..length);
        io::copy(&mut page_reader(file.try_clone(), pages).map_err(|error| error.to_string())?, &mut checksum)
            .map_err(|error| error.to_string())?;
        let (before, pages) = (&index.pages_before, pages / PAGE_BYTES);
        let fits = before.len() > 2
            && (before.len() - 1).is_power_of_two()
            && before.is_sorted()
            && before.last() == Some(&(pages as u64));
        (fits && checksum.1.digest() == index.checksum)
            .then_some(CountTable { path: path.into(), map, index, pages, fingerprint })
            .ok_or(damaged.into())
    }

    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it holds.
    pub fn summary(&self) -> Summary {
        self.index.summary
    }

    /// The checksum of its content, in hexadecimal.
    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.fingerprint)
    }

    /// Its pages in order, read from its file and not through the map, so that they take no memory.
    pub(super) fn stream(&self) -> io::Result<impl BufRead + use<>> {
        page_reader(File::open(&self.path), self.pages * PAGE_BYTES)
    }

    /// The last entry whose key is no greater.
    fn floor(&self, key: u64) -> Option<Entry> {
        let (pages, before): (&[Page], _) = (self.map.as_slice()[PAGE_BYTES..].as_chunks().0, &self.index.pages_before);
        let prefix = (key >> (64 - (before.len() - 1).trailing_zeros())) as usize;
        let (first, end) = (before[prefix] as usize, before[prefix + 1] as usize);
        let page = (first + pages[first..end].partition_point(|page| pages::first_key(page) <= key)).checked_sub(1)?;
        pages::entries(&pages[page]).take_while(|entry| entry.0 <= key).last()
    }

    pub(crate) fn get(&self, key: u64) -> u64 {
        self.floor(key).filter(|entry| entry.0 == key).map_or(0, |entry| entry.1)
    }

    /// The slot of a pair's commonest context word, and its count.
    pub(crate) fn commonest(&self, pair: u64) -> (u16, u64) {
        match self.floor(pair | COMMONEST).filter(|entry| entry.0 >> SLOT_BITS == pair >> SLOT_BITS) {
            Some((key, packed)) if key == pair | COMMONEST => (packed as u16, packed >> SLOT_BITS),
            only => only.map_or((0, 0), |(key, count)| (key as u16, count)),
        }
    }
}

fn page_reader(file: io::Result<File>, bytes: usize) -> io::Result<impl BufRead> {
    let mut file = file?;
    file.seek(SeekFrom::Start(PAGE_BYTES as u64))?;
    Ok(BufReader::with_capacity(1 << 16, file.take(bytes as u64)))
}

struct Hashing<W>(W, Xxh3Default);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&written| self.1.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub struct TableWriter<'a> {
    pages: PageWriter<BufWriter<Hashing<&'a File>>>,
    summary: Summary,
    /// For each prefix, the pages that start with it.
    starts: Vec<u64>,
    /// The commonest entry of those with the latest hash, and whether there are several.
    commonest: (Entry, bool),
}

impl<'a> TableWriter<'a> {
    pub fn new(mut file: &'a File, summary: Summary) -> io::Result<Self> {
        file.write_all(&header())?;
        let pages = PageWriter::new(BufWriter::with_capacity(1 << 18, Hashing(file, Xxh3Default::new())));
        Ok(TableWriter {
            pages,
            summary: Summary { entries: 0, ..summary },
            starts: vec![0; 1 << INDEX_BITS],
            commonest: ((0, 0), false),
        })
    }

    /// Keys must rise, and counts be above 0.
    #[inline]
    pub fn push(&mut self, entry: Entry) -> io::Result<()> {
        let (best, _) = self.commonest;
        self.commonest = if entry.0 >> SLOT_BITS == best.0 >> SLOT_BITS && best.1 > 0 {
            (if entry.1 > best.1 { entry } else { best }, true)
        } else {
            self.end_pair()?;
            (entry, false)
        };
        self.summary.entries += 1;
        self.write(entry)
    }

    #[inline]
    fn end_pair(&mut self) -> io::Result<()> {
        let ((key, count), true) = self.commonest else { return Ok(()) };
        self.write((key | COMMONEST, count.min(u64::MAX >> SLOT_BITS) << SLOT_BITS | key & COMMONEST))
    }

    #[inline(always)]
    fn write(&mut self, entry: Entry) -> io::Result<()> {
        if self.pages.push(entry)? {
            self.starts[(entry.0 >> (64 - INDEX_BITS)) as usize] += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Summary> {
        self.end_pair()?;
        let Hashing(mut file, checksum) = self.pages.finish()?.into_inner()?;
        let bits = self.starts.iter().sum::<u64>().max(2).ilog2().min(INDEX_BITS);
        let mut pages_before = vec![0];
        for starts in self.starts.chunks(1 << (INDEX_BITS - bits)) {
            pages_before.push(pages_before[pages_before.len() - 1] + starts.iter().sum::<u64>());
        }
        let index = TABLE_FILE.seal(&Index { summary: self.summary, checksum: checksum.digest(), pages_before });
        file.write_all(&index)?;
        file.write_all(&(index.len() as u64).to_le_bytes())?;
        Ok(self.summary)
    }
}

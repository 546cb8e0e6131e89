//! Reads a regular file through a memory map, in constant memory.
#![allow(unsafe_code)]

use memmap2::Mmap;
use std::{
    fs::File,
    io::{self, BufRead, Read},
};

/// How much is handed out at a time, and how far the reader gets before pages are released.
const SLICE_BYTES: usize = 256 << 10;
const RELEASE_BYTES: usize = 2 << 20;

pub struct Mapped {
    map: Mmap,
    read: usize,
    released: usize,
}

impl Mapped {
    /// For reading from start to end.
    pub fn new(file: &File) -> io::Result<Self> {
        let mapped = Mapped::random(file)?;
        #[cfg(unix)]
        mapped.map.advise(memmap2::Advice::Sequential)?;
        Ok(mapped)
    }

    /// For reading here and there.
    pub fn random(file: &File) -> io::Result<Self> {
        // SAFETY: an input's bytes are copied out before anything checks them, any bytes are valid
        // pages of a count table, and a temporary file has no name by which to change it. Another
        // program that shortens a file ends ours with SIGBUS; `--no-mmap` is for that.
        let map = unsafe { Mmap::map(file) }?;
        Ok(Mapped { map, read: 0, released: 0 })
    }

    pub fn as_slice(&self) -> &[u8] {
        &self.map
    }

    /// Takes some pages out of this process's memory. If the system declines, they merely stay.
    pub fn release(&mut self, bytes: std::ops::Range<usize>) {
        assert!(bytes.end <= self.map.len());
        // SAFETY: the map is shared and read-only, so a released page would be read again
        // unchanged; and `&mut self` shows that no slice of it is borrowed.
        #[cfg(unix)]
        let _ =
            unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, bytes.start, bytes.len()) };
    }
}

impl BufRead for Mapped {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.read - self.released >= RELEASE_BYTES {
            self.release(self.released..self.released + RELEASE_BYTES);
            self.released += RELEASE_BYTES;
        }
        Ok(&self.map[self.read..self.map.len().min(self.read + SLICE_BYTES)])
    }

    fn consume(&mut self, bytes: usize) {
        self.read += bytes;
    }
}

impl Read for Mapped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

//! A line that arrives in pieces. A very long one waits in a temporary file, not in memory.

use super::mapped::Mapped;
use std::{
    fs::File,
    io::{self, Write},
};

const MAX_IN_MEMORY_BYTES: usize = 8 << 20;
const MAX_LINE_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct OpenLine {
    /// What is not in the file.
    pub bytes: Vec<u8>,
    length: usize,
    file: Option<File>,
    failure: Option<String>,
}

pub enum Line {
    InMemory(Vec<u8>),
    Mapped(Mapped),
}

impl OpenLine {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// After a failure, the rest of the line is dropped.
    pub fn push(&mut self, piece: &[u8]) {
        self.length = self.length.saturating_add(piece.len());
        if self.length > MAX_LINE_BYTES {
            self.failure = Some("the line is over the limit of 1 GiB".into());
        } else if self.failure.is_none() {
            self.bytes.extend_from_slice(piece);
            if self.length > MAX_IN_MEMORY_BYTES {
                self.failure = self.spill().err().map(cannot_keep);
            }
        }
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        self.file.insert(file).write_all(&std::mem::take(&mut self.bytes))
    }

    pub fn finish(self) -> Result<Line, String> {
        match (self.failure, self.file) {
            (Some(cause), _) => Err(cause),
            (None, Some(file)) => Mapped::new(&file).map(Line::Mapped).map_err(cannot_keep),
            (None, None) => Ok(Line::InMemory(self.bytes)),
        }
    }
}

fn cannot_keep(error: io::Error) -> String {
    format!("cannot keep this long line in a temporary file: {error}")
}

impl Line {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Line::InMemory(bytes) => bytes,
            Line::Mapped(mapped) => mapped.as_slice(),
        }
    }

    /// Lets the system take back the pages that were read.
    pub fn release(&mut self) {
        if let Line::Mapped(mapped) = self {
            mapped.release(0..mapped.as_slice().len());
        }
    }
}

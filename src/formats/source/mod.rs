//! From a file or pipe to UTF-8: mapping, decompressing and decoding.

mod line;
mod mapped;

pub(super) use line::{Line, OpenLine};
pub(crate) use mapped::Mapped;

use crate::{Error, Problem};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

/// A stream of bytes.
pub type Bytes = Box<dyn BufRead + Send>;

const BUFFER_BYTES: usize = 128 << 10;

/// A file's bytes as they are stored. With `map`, a regular file is mapped into memory.
pub fn open(path: &Path, map: bool) -> io::Result<Bytes> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    // Files that the system makes up as they are read have no length.
    Ok(if map && metadata.is_file() && metadata.len() > 0 { Box::new(Mapped::new(&file)?) } else { buffered(file) })
}

/// Any reader as [`Bytes`].
pub fn buffered(reader: impl Read + Send + 'static) -> Bytes {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, reader))
}

/// Undoes zstd or gzip, which their first bytes give away, and transcodes from the encoding that
/// a byte order mark or else `encoding` names. UTF-8 passes through unchecked.
pub fn decode(mut stored: Bytes, encoding: Option<&'static Encoding>) -> io::Result<Bytes> {
    let mut start = vec![];
    stored.by_ref().take(4).read_to_end(&mut start)?;
    let whole = Cursor::new(start.clone()).chain(stored);
    let unsupported = |name| Err(io::Error::other(format!("this is {name} data; only zstd and gzip are decompressed")));
    let plain: Box<dyn Read + Send> = match start[..] {
        [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => {
            let mut decoder = zstd::Decoder::with_buffer(whole)?;
            decoder.window_log_max(if usize::BITS == 64 { 31 } else { 30 })?;
            Box::new(Decompressor("zstd", decoder))
        }
        [0x1F, 0x8B, ..] => Box::new(Decompressor("gzip", flate2::bufread::MultiGzDecoder::new(whole))),
        [0xFD, b'7', b'z', b'X'] => return unsupported("xz"),
        [b'B', b'Z', b'h', b'1'..=b'9'] => return unsupported("bzip2"),
        [b'P', b'K', 3, 4] => return unsupported("zip"),
        [b'P', b'A', b'R', b'1'] => return Err(io::Error::other("this is Parquet; name a file, with --from parquet")),
        _ => Box::new(whole),
    };
    let encoding = encoding.filter(|&encoding| encoding != encoding_rs::UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(buffered(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(plain)))
}

/// Says in its errors what went wrong with which format.
struct Decompressor<R>(&'static str, R);

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            io::ErrorKind::UnexpectedEof => io::Error::other(format!("the {} data is truncated", self.0)),
            _ => io::Error::other(format!("the {} data is damaged ({error})", self.0)),
        })
    }
}

/// A whole text file, plain or compressed.
pub(crate) fn read_to_string(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::with_capacity(path.metadata().map_or(0, |file| file.len().min(1 << 30) as usize));
    let read = open(path, false).and_then(|stored| decode(stored, None)?.read_to_end(&mut bytes));
    read.map_err(|error| Error::file(path, error))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() as u64;
        Error::at(path, Problem { line, cause: "invalid UTF-8".into() })
    })
}

//! Compresses each segment of an output on a thread of its own, so that several are in work at once.

use super::{flags::Compression, format::OutputFormat, store::Piece};
use chunkpass::{Cores, Stage, formats::parquet::Segment};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use flate2::write::GzEncoder;
use std::{
    io::{self, Write},
    mem::take,
    sync::Arc,
};

/// The fastest usual levels: at higher ones, compressing would cost as much as parsing.
const ZSTD_LEVEL: i32 = 1;
const GZIP_LEVEL: u32 = 2;
/// Plain batches that may wait for the disk.
const WAITING_PIECES: usize = 4;

enum Compressor {
    Zstd(zstd::Encoder<'static, Vec<u8>>),
    Gzip(GzEncoder<Vec<u8>>),
    Parquet(Box<Segment>),
}

/// Where a segment's pieces go in, and where they come out as they are stored.
pub fn channel(
    format: OutputFormat,
    compression: Compression,
    cores: &Arc<Cores>,
) -> io::Result<(Sender<Piece>, Receiver<Piece>)> {
    let compressor = match compression {
        _ if format == OutputFormat::Parquet => Compressor::Parquet(Segment::new()?.into()),
        Compression::None => return Ok(bounded(WAITING_PIECES)),
        Compression::Gzip => Compressor::Gzip(GzEncoder::new(vec![], flate2::Compression::new(GZIP_LEVEL))),
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(vec![], ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            Compressor::Zstd(encoder)
        }
    };
    // A segment's size bounds both.
    let ((sender, plain), (compressed, receiver), cores) = (unbounded(), unbounded(), Arc::clone(cores));
    std::thread::Builder::new().name(Stage::Compress.name().into()).spawn(move || {
        if let Err(error) = compressor.run(&plain, &compressed, &cores) {
            let _ = compressed.send(Piece::Failed(error));
        }
    })?;
    Ok((sender, receiver))
}

impl Compressor {
    fn run(mut self, plain: &Receiver<Piece>, compressed: &Sender<Piece>, cores: &Cores) -> io::Result<()> {
        let send = |piece| compressed.send(piece).map_err(|_| io::Error::other("stopped"));
        let end = loop {
            let ready = match plain.recv() {
                Ok(end @ Piece::End(_)) => break Some(end),
                Ok(piece) => cores.work(Stage::Compress, || self.add(piece))?,
                // A run that stops still ends its frame; Parquet without a footer is of no use.
                Err(_) if matches!(self, Compressor::Parquet(_)) => return Ok(()),
                Err(_) => break None,
            };
            if !ready.is_empty() {
                send(Piece::Bytes(ready.into()))?;
            }
        };
        send(Piece::Bytes(cores.work(Stage::Compress, || self.finish())?.into()))?;
        end.map_or(Ok(()), send)
    }

    /// Returns the bytes that are ready.
    fn add(&mut self, piece: Piece) -> io::Result<Vec<u8>> {
        match (self, piece) {
            (Compressor::Zstd(encoder), Piece::Bytes(text)) => {
                encoder.write_all(&text).map(|()| take(encoder.get_mut()))
            }
            (Compressor::Gzip(encoder), Piece::Bytes(text)) => {
                encoder.write_all(&text).map(|()| take(encoder.get_mut()))
            }
            (Compressor::Parquet(segment), Piece::Rows(rows)) => segment.write(rows).map(|()| vec![]),
            _ => unreachable!("a run has one format"),
        }
    }

    fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Compressor::Zstd(encoder) => encoder.finish(),
            Compressor::Gzip(encoder) => encoder.finish(),
            Compressor::Parquet(segment) => segment.finish(),
        }
    }
}

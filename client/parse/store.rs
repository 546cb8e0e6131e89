//! Writes the segments of the outputs, in order, and passes on the checkpoint that ends each.

use super::{
    format::OutputFormat,
    plan::Plan,
    workspace::{Checkpoint, draft},
};
use crate::files::open_at;
use anyhow::{Context, Result};
use bytes::Bytes;
use chunkpass::{
    Activity, Cores, Stage,
    formats::parquet::{Joiner, Rows},
};
use crossbeam_channel::{Receiver, Sender};
use std::{
    fs::File,
    io::{self, Write},
};

/// A stretch of output that can be read whatever follows it: a frame, or a row group.
pub struct Segment {
    /// The output and the number of its file, unless this is only a checkpoint.
    pub file: Option<(usize, u32)>,
    pub pieces: Receiver<Piece>,
}

pub enum Piece {
    Bytes(Bytes),
    /// On their way to be compressed.
    Rows(Rows),
    Failed(io::Error),
    End(Box<End>),
}

pub struct End {
    /// It lacks the file that is written here, and that file's length.
    pub checkpoint: Checkpoint,
    pub ends_file: bool,
}

enum Sink {
    /// A file in the workspace. Each Parquet segment in it follows its length.
    Draft(File),
    Stream(Box<dyn Write + Send>),
    ParquetStream(Box<Joiner<Box<dyn Write + Send>>>),
}

pub struct Store<'a> {
    plan: &'a Plan,
    cores: &'a Cores,
    checkpoints: Option<Sender<Checkpoint>>,
    sink: Option<Sink>,
    /// The length of the open file.
    length: u64,
}

impl<'a> Store<'a> {
    /// The first file goes on after `length` bytes.
    pub fn new(plan: &'a Plan, cores: &'a Cores, length: u64, checkpoints: Option<Sender<Checkpoint>>) -> Self {
        Store { plan, cores, checkpoints, sink: None, length }
    }

    /// Runs until no more segments come.
    pub fn run(mut self, segments: Receiver<Segment>) -> Result<()> {
        for Segment { file, pieces } in segments {
            if let Some((output, piece)) = file.filter(|_| self.sink.is_none()) {
                self.sink = Some(self.open(output, piece)?);
            }
            let written = pieces.into_iter().try_for_each(|piece| match piece {
                Piece::Bytes(bytes) => self.write(bytes),
                Piece::End(end) => self.end(*end),
                Piece::Failed(error) => Err(error),
                Piece::Rows(_) => unreachable!("rows are compressed first"),
            });
            let (output, piece) = file.unwrap_or_default();
            written.with_context(|| self.cannot_write(output, piece))?;
        }
        Ok(())
    }

    fn cannot_write(&self, output: usize, piece: u32) -> String {
        format!("cannot write {}", self.plan.file(output, piece).display())
    }

    fn open(&self, output: usize, piece: u32) -> Result<Sink> {
        if let Some(workspace) = &self.plan.workspace {
            return Ok(Sink::Draft(open_at(&draft(workspace, output, piece), self.length)?));
        }
        let stream: Box<dyn Write + Send> = match &self.plan.outputs[output].path {
            Some(path) => {
                Box::new(File::options().append(true).open(path).with_context(|| self.cannot_write(output, piece))?)
            }
            None => Box::new(io::stdout()),
        };
        Ok(match self.plan.format {
            OutputFormat::Parquet => Sink::ParquetStream(Box::new(Joiner::new(stream)?)),
            _ => Sink::Stream(stream),
        })
    }

    fn write(&mut self, mut bytes: Bytes) -> io::Result<()> {
        if self.plan.format == OutputFormat::Parquet && matches!(self.sink, Some(Sink::Draft(_))) {
            bytes = [&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat().into();
        }
        self.length += bytes.len() as u64;
        // A pipe can block for any time, so no core is held for it.
        match self.sink.as_mut().expect("a segment with bytes names its file") {
            Sink::Draft(file) => self.cores.work(Stage::Write, || file.write_all(&bytes)),
            Sink::Stream(stream) => self
                .cores
                .time(Stage::Write, Activity::Output, || stream.write_all(&bytes).and_then(|()| stream.flush())),
            Sink::ParquetStream(joiner) => self.cores.time(Stage::Write, Activity::Output, || joiner.append(bytes)),
        }
    }

    fn end(&mut self, End { mut checkpoint, ends_file }: End) -> io::Result<()> {
        if let Some(Sink::Draft(file)) = &self.sink {
            checkpoint.files.push(file.try_clone()?);
        }
        if ends_file {
            self.length = 0;
            if let Some(Sink::ParquetStream(joiner)) = self.sink.take() {
                joiner.finish()?;
            }
        }
        checkpoint.progress.stored_bytes = self.length;
        // If the workspace's thread has stopped, its error says why.
        let send = |checkpoints: &Sender<_>| checkpoints.send(checkpoint).map_err(|_| io::Error::other("stopped"));
        self.cores.time(Stage::Write, Activity::Output, || self.checkpoints.as_ref().map_or(Ok(()), send))
    }
}

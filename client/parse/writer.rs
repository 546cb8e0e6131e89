//! Takes results in order, divides them into files and segments, and marks the points from which a run can be resumed.

use super::{
    assemble::Assembler,
    compress,
    encode::Encoded,
    flags::Parse,
    format::OutputFormat,
    plan::Plan,
    report::Report,
    store::{End, Piece, Segment},
    workspace::{Checkpoint, Progress},
};
use crate::files::open_at;
use anyhow::{Context, Result, anyhow, bail};
use chunkpass::{Activity, Cores, OffsetUnit, Part, Stage, formats::parquet};
use crossbeam_channel::{Sender, bounded};
use std::{fs::File, io::Write, sync::Arc};

/// Text between checkpoints, before compression. A run ends by waiting for the disk to take the last stretch, so it is short.
const SEGMENT_BYTES: u64 = 8 << 20;

pub struct Writer<'a> {
    plan: &'a Plan,
    cores: &'a Arc<Cores>,
    /// Their unit, and whether they were asked for.
    offsets: (OffsetUnit, bool),
    strict: bool,
    pub report: Report,
    /// Of `stored_bytes`, it knows only how many an earlier run left in the open file.
    pub progress: Progress,
    segments: Sender<Segment>,
    errors: Option<File>,
    /// For the open file, and for its open segment.
    assembler: Option<Assembler>,
    pieces: Option<Sender<Piece>>,
    segment_bytes: u64,
}

impl<'a> Writer<'a> {
    pub fn new(
        flags: &Parse,
        plan: &'a Plan,
        cores: &'a Arc<Cores>,
        report: Report,
        progress: Progress,
        segments: Sender<Segment>,
    ) -> Result<Self> {
        let errors = flags.errors.as_ref().map(|path| open_at(path, progress.errors_bytes)).transpose()?;
        Ok(Writer {
            plan,
            cores,
            offsets: (flags.options(plan.format).offsets, flags.offsets.is_some()),
            strict: flags.strict,
            report,
            progress,
            segments,
            errors,
            assembler: None,
            pieces: None,
            segment_bytes: 0,
        })
    }

    /// Writes a batch of the current input.
    pub fn write(&mut self, encoded: &Encoded) -> Result<()> {
        let mut parts = encoded.parsed.parts().zip(encoded.shares.iter().cloned()).peekable();
        while parts.peek().is_some() {
            self.open()?;
            // Parts are added on a core, up to one after which something must be written.
            let pause = self.cores.work(Stage::Write, || {
                parts.by_ref().find_map(|(part, share)| self.add(encoded, part, share).transpose())
            });
            match pause.transpose()? {
                Some(Pause::Checkpoint) => self.flush(true).and_then(|()| self.end_segment(false, None))?,
                Some(Pause::Split) => self.end_file().and_then(|file| self.end_segment(true, Some(file)))?,
                Some(Pause::Strict) => {
                    self.flush(false)?;
                    bail!("stopped at the first error, as --strict asks");
                }
                None => self.flush(false)?,
            }
        }
        self.report.show(&self.progress.counts);
        Ok(())
    }

    /// Ends the current input, and its output unless the next input shares that.
    pub fn end_input(&mut self) -> Result<()> {
        let (output, next) = (self.output(), self.progress.input + 1);
        let ends_output = next == self.plan.inputs.len() || self.plan.output_of(next) != output;
        let mut finished = None;
        if ends_output {
            // A split output needs no empty last piece.
            if self.assembler.is_some() || self.progress.piece == 0 || self.progress.stored_bytes > 0 {
                self.open()?;
                finished = Some(self.end_file()?);
            }
            // Input of which nothing could be read gives no file, and so never replaces a good one.
            let (now, before) = (self.progress.counts, self.progress.counts_before);
            finished.take_if(|_| now.documents == before.documents && now.errors > before.errors);
            (self.progress.piece, self.progress.counts_before) = (0, now);
        }
        (self.progress.input, self.progress.position) = (self.progress.input + 1, None);
        if ends_output { self.end_segment(true, finished) } else { Ok(()) }
    }

    fn output(&self) -> usize {
        self.plan.output_of(self.progress.input)
    }

    fn open(&mut self) -> Result<()> {
        let (format, output, fresh) = (self.plan.format, self.output(), self.progress.stored_bytes == 0);
        self.assembler.get_or_insert_with(|| Assembler::new(format, self.offsets, fresh));
        if self.pieces.is_none() {
            let (sender, pieces) = compress::channel(format, self.plan.outputs[output].compression, self.cores)?;
            self.send(&self.segments, Segment { file: Some((output, self.progress.piece)), pieces })?;
            self.pieces = Some(sender);
        }
        Ok(())
    }

    /// If the store's thread has stopped, its error says why.
    fn send<T>(&self, to: &Sender<T>, message: T) -> Result<()> {
        self.cores.time(Stage::Write, Activity::Output, || to.send(message)).map_err(|_| anyhow!("stopped"))
    }

    fn add(&mut self, encoded: &Encoded, part: Part, share: std::ops::Range<usize>) -> Result<Option<Pause>> {
        let Progress { input, document, counts, errors_bytes, .. } = &mut self.progress;
        for problem in part.problems() {
            let line = self.report.problem(&self.plan.inputs[*input].place(), part.header(), &problem);
            if let Some(file) = &mut self.errors {
                file.write_all(line.as_bytes()).context("cannot write the --errors file")?;
                *errors_bytes += line.len() as u64;
            }
            (document.errors, counts.errors) = (document.errors + 1, counts.errors + 1);
            if self.strict {
                return Ok(Some(Pause::Strict));
            }
        }
        let words = part.sentences().map(|sentence| sentence.words().len() as u64).sum();
        let assembler = self.assembler.as_mut().expect("the output is open");
        let bytes = assembler.add(encoded, part, share, words, document);
        document.words += words;
        self.report.count(part, words, document, counts);
        if part.is_last() {
            *document = Default::default();
        }
        self.progress.position = Some(part.position());
        self.progress.plain_bytes += bytes;
        self.segment_bytes += bytes;
        let due = if self.plan.format == OutputFormat::Parquet { parquet::Segment::BYTES } else { SEGMENT_BYTES };
        Ok(match self.plan.split_bytes {
            Some(limit) if part.is_last() && bytes > 0 && self.progress.plain_bytes >= limit => Some(Pause::Split),
            _ => (part.ends_section() && self.segment_bytes >= due).then_some(Pause::Checkpoint),
        })
    }

    fn flush(&mut self, whole: bool) -> Result<()> {
        let ready = self.assembler.as_mut().map_or(vec![], |assembler| assembler.take(whole));
        ready.into_iter().try_for_each(|piece| self.send(self.pieces.as_ref().expect("a segment is open"), piece))
    }

    /// Returns its output and number.
    fn end_file(&mut self) -> Result<(usize, u32)> {
        self.assembler.iter_mut().for_each(Assembler::finish);
        self.flush(true)?;
        let Progress { piece, stored_bytes, plain_bytes, .. } = &mut self.progress;
        (self.assembler, *piece, *stored_bytes, *plain_bytes) = (None, *piece + 1, 0, 0);
        Ok((self.output(), self.progress.piece - 1))
    }

    /// Sends a checkpoint after all that was flushed.
    fn end_segment(&mut self, ends_file: bool, finished: Option<(usize, u32)>) -> Result<()> {
        let errors = self
            .errors
            .as_ref()
            .filter(|file| file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0));
        let files = errors.map(File::try_clone).transpose()?.into_iter().collect();
        let checkpoint = Checkpoint { progress: self.progress.clone(), files, finished };
        let sender = match self.pieces.take() {
            Some(open) => open,
            None => {
                let (sender, pieces) = bounded(1);
                self.send(&self.segments, Segment { file: None, pieces }).map(|()| sender)?
            }
        };
        self.segment_bytes = 0;
        self.send(&sender, Piece::End(End { checkpoint, ends_file }.into()))
    }
}

enum Pause {
    Checkpoint,
    Split,
    Strict,
}

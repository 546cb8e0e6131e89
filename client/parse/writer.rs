//! Writes results in order, and marks the points from which a run can be resumed.

use super::{
    encode::{Assembler, Encoded},
    flags::{OutputFormat, Parse},
    plan::Plan,
    report::Report,
    workspace::{Checkpoint, Progress, draft},
};
use anyhow::{Context, Result, bail, ensure};
use chunkpass::{Activity, Cores, OffsetUnit, Part, Stage, formats::parquet::Joiner};
use crossbeam_channel::Sender;
use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::Path,
};

/// Output between checkpoints, before compression. A run ends by waiting for the disk to take the
/// last stretch, so it is short; but a Parquet row group should be larger.
const CHECKPOINT_BYTES: u64 = 8 << 20;
const PARQUET_CHECKPOINT_BYTES: u64 = 32 << 20;

enum Sink {
    /// A file in the workspace. Each Parquet segment in it follows its length.
    Draft(File),
    Stream(Box<dyn Write + Send>),
    ParquetStream(Box<Joiner<Box<dyn Write + Send>>>),
}

pub struct Writer<'a> {
    plan: &'a Plan,
    cores: &'a Cores,
    offsets: OffsetUnit,
    strict: bool,
    pub report: Report,
    pub progress: Progress,
    checkpoints: Option<Sender<Checkpoint>>,
    errors: Option<File>,
    open: Option<(Assembler, Sink)>,
    since_checkpoint: u64,
}

/// Opens a file to go on after its first `length` bytes.
fn open_at(path: &Path, length: u64) -> Result<File> {
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(length == 0)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    if length > 0 {
        ensure!(
            file.metadata()?.len() >= length,
            "cannot resume: {} is shorter than it was; --force without --resume starts again",
            path.display()
        );
        file.set_len(length)?;
        file.seek(SeekFrom::End(0))?;
    }
    Ok(file)
}

impl<'a> Writer<'a> {
    pub fn new(
        flags: &Parse,
        plan: &'a Plan,
        cores: &'a Cores,
        report: Report,
        progress: Progress,
        checkpoints: Option<Sender<Checkpoint>>,
    ) -> Result<Self> {
        let errors = flags.errors.as_ref().map(|path| open_at(path, progress.errors_bytes)).transpose()?;
        Ok(Writer {
            plan,
            cores,
            offsets: flags.options(plan.format).offsets,
            strict: flags.strict,
            report,
            progress,
            checkpoints,
            errors,
            open: None,
            since_checkpoint: 0,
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
                Some(Pause::Checkpoint) => self.checkpoint(false)?,
                Some(Pause::Split) => self.checkpoint(true)?,
                Some(Pause::Strict) => {
                    self.flush(self.plan.format != OutputFormat::Parquet)?;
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
        let mut ended = Ended::default();
        if ends_output {
            // A split output needs no empty last piece.
            if self.open.is_some() || self.progress.piece == 0 || self.progress.stored_bytes > 0 {
                self.open()?;
                ended = self.end_segment(true)?;
            }
            // Input of which nothing could be read gives no file, and so never replaces a good one.
            let (now, before) = (self.progress.counts, self.progress.counts_before);
            ended.1.take_if(|_| now.documents == before.documents && now.errors > before.errors);
            (self.progress.piece, self.progress.counts_before) = (0, now);
        }
        (self.progress.input, self.progress.position) = (self.progress.input + 1, None);
        if ends_output { self.record(ended) } else { Ok(()) }
    }

    fn output(&self) -> usize {
        self.plan.output_of(self.progress.input)
    }

    fn open(&mut self) -> Result<()> {
        if self.open.is_none() {
            let (index, output) = (self.output(), &self.plan.outputs[self.output()]);
            let sink = if let Some(workspace) = &self.plan.workspace {
                Sink::Draft(open_at(&draft(workspace, index, self.progress.piece), self.progress.stored_bytes)?)
            } else {
                let stream: Box<dyn Write + Send> = match &output.path {
                    Some(path) => {
                        Box::new(File::options().append(true).open(path).with_context(|| self.cannot_write())?)
                    }
                    None => Box::new(io::stdout()),
                };
                if self.plan.format == OutputFormat::Parquet {
                    Sink::ParquetStream(Box::new(Joiner::new(stream)?))
                } else {
                    Sink::Stream(stream)
                }
            };
            self.open = Some((
                Assembler::new(self.plan.format, output.compression, self.offsets, self.progress.stored_bytes == 0)?,
                sink,
            ));
        }
        Ok(())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.plan.file(self.output(), self.progress.piece).display())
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
        let (assembler, _) = self.open.as_mut().expect("the output is open");
        let bytes = assembler.add(encoded, part, share, words, document)?;
        document.words += words;
        self.report.count(part, words, document, counts);
        if part.is_last() {
            *document = Default::default();
        }
        self.progress.position = Some(part.position());
        self.progress.plain_bytes += bytes;
        self.since_checkpoint += bytes;
        let due = if self.plan.format == OutputFormat::Parquet { PARQUET_CHECKPOINT_BYTES } else { CHECKPOINT_BYTES };
        Ok(match self.plan.split_bytes {
            Some(limit) if part.is_last() && bytes > 0 && self.progress.plain_bytes >= limit => Some(Pause::Split),
            _ => (part.ends_section() && self.since_checkpoint >= due).then_some(Pause::Checkpoint),
        })
    }

    fn flush(&mut self, whole: bool) -> Result<()> {
        let (cores, parquet) = (self.cores, self.plan.format == OutputFormat::Parquet);
        let Some((assembler, sink)) = &mut self.open else { return Ok(()) };
        let mut bytes = cores.work(Stage::Write, || assembler.take(whole))?;
        if bytes.is_empty() {
            return Ok(());
        } else if parquet && matches!(sink, Sink::Draft(_)) {
            bytes.splice(..0, (bytes.len() as u64).to_le_bytes());
        }
        self.progress.stored_bytes += bytes.len() as u64;
        // A pipe can block for any time, so no core is held for it.
        let written = match sink {
            Sink::Draft(file) => cores.work(Stage::Write, || file.write_all(&bytes)),
            Sink::Stream(stream) => {
                cores.time(Stage::Write, Activity::Output, || stream.write_all(&bytes).and_then(|()| stream.flush()))
            }
            Sink::ParquetStream(joiner) => cores.time(Stage::Write, Activity::Output, || joiner.append(bytes)),
        };
        written.with_context(|| self.cannot_write())
    }

    fn checkpoint(&mut self, ends_file: bool) -> Result<()> {
        let ended = self.end_segment(ends_file)?;
        self.record(ended)
    }

    /// Writes all that was added, as something that can be read whatever follows.
    fn end_segment(&mut self, ends_file: bool) -> Result<Ended> {
        self.open.iter_mut().filter(|_| ends_file).for_each(|(assembler, _)| assembler.finish());
        self.flush(true)?;
        self.since_checkpoint = 0;
        let file = match &self.open {
            Some((_, Sink::Draft(file))) => Some(file.try_clone()?),
            _ => None,
        };
        let finished = ends_file.then(|| (self.output(), self.progress.piece));
        if ends_file {
            if let Some((_, Sink::ParquetStream(joiner))) = self.open.take() {
                joiner.finish().with_context(|| self.cannot_write())?;
            }
            (self.progress.piece, self.progress.stored_bytes, self.progress.plain_bytes) =
                (self.progress.piece + 1, 0, 0);
        }
        Ok((file, finished))
    }

    fn record(&mut self, (file, finished): Ended) -> Result<()> {
        let Some(checkpoints) = &self.checkpoints else { return Ok(()) };
        let errors = self
            .errors
            .as_ref()
            .filter(|file| file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0));
        let files = file.into_iter().chain(errors.map(File::try_clone).transpose()?).collect();
        let checkpoint = Checkpoint { progress: self.progress.clone(), files, finished };
        // If the workspace's thread has stopped, its error says why.
        Ok(self.cores.time(Stage::Write, Activity::Output, || {
            checkpoints.send(checkpoint).map_err(|_| io::Error::other("stopped"))
        })?)
    }
}

/// The draft that was written to, and its output and piece if it is finished.
type Ended = (Option<File>, Option<(usize, u32)>);

enum Pause {
    Checkpoint,
    Split,
    Strict,
}

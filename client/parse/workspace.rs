//! The hidden directory that holds a run's unfinished outputs and the record of how far it has come.
//!
//! The record is written only after the data that it counts is on the disk, and a file gets its name
//! only after the record lists it as finished. So a run can be killed at any point.

use super::{
    assemble::OpenDocument,
    flags::Parse,
    format::OutputFormat,
    plan::{Pieces, Plan},
    report::Counts,
};
use crate::files::check_replaceable;
use anyhow::{Context, Result, bail, ensure};
use chunkpass::{Position, formats::parquet::Joiner};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::UNIX_EPOCH,
};

const RECORD_FORMAT: u64 = 1;
/// The attribute by which a finished output remembers its run, where the file system has such.
const FINISHED_ATTRIBUTE: &str = "user.chunkpass.run";

/// How far a run has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// An index into the inputs, and the place in that one.
    pub input: usize,
    pub position: Option<Position>,
    pub document: OpenDocument,
    /// The number of the output's open file, its length, and its size before compression.
    pub piece: u32,
    pub stored_bytes: u64,
    pub plain_bytes: u64,
    /// The length of the `--errors` file.
    pub errors_bytes: u64,
    pub counts: Counts,
    /// The same when the open output began.
    #[serde(default)]
    pub counts_before: Counts,
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u64,
    /// The inputs, model and flags.
    run: Value,
    forced: bool,
    progress: Progress,
    /// Outputs and pieces that are whole, and may not have their names yet.
    finished: Vec<(usize, u32)>,
}

/// Progress to be recorded once `files` are on the disk.
pub struct Checkpoint {
    pub progress: Progress,
    pub files: Vec<File>,
    pub finished: Option<(usize, u32)>,
}

pub enum Start {
    From(Box<Workspace>),
    /// `--resume` found the whole run done, with so many errors.
    Finished(u64),
}

pub struct Workspace {
    directory: PathBuf,
    plan: Arc<Plan>,
    /// The numbered files that were there before.
    old_pieces: Pieces,
    record: Record,
    _lock: File,
}

pub fn draft(directory: &Path, output: usize, piece: u32) -> PathBuf {
    directory.join(format!("{output}-{piece}"))
}

impl Workspace {
    pub fn open(directory: &Path, plan: &Arc<Plan>, flags: &Parse, [model, chunker]: [String; 2]) -> Result<Start> {
        let mut run = flags.identity();
        (run["model"], run["input"]) = (model.into(), inputs_hash(plan).into());
        run["chunker"] = flags.chunker.as_ref().map(|_| chunker).into();
        let earlier = read_record(&directory.join("record.json"))
            .or_else(|error| if flags.force && !flags.resume { Ok(None) } else { Err(error) })?;
        let (old_pieces, is_new) = (plan.list_pieces(), earlier.is_none());
        let record = match earlier {
            Some(earlier) if flags.resume => {
                let changed = earlier.run.as_object().into_iter().flatten().filter(|(key, value)| run[key] != **value);
                let changed: Vec<_> = changed
                    .map(|(key, _)| {
                        if matches!(&**key, "chunker" | "input" | "model" | "search") {
                            format!("the {key}")
                        } else {
                            format!("--{key}")
                        }
                    })
                    .collect();
                ensure!(
                    changed.is_empty(),
                    "cannot resume: {} changed since the run began; --force without --resume starts again",
                    changed.join(" and ")
                );
                earlier
            }
            Some(earlier) if earlier.has_progress() && !flags.force => {
                bail!(
                    "{} holds an unfinished run: add --resume to go on with it, or --force to start again",
                    directory.display()
                )
            }
            _ => match finished_errors(plan, &run) {
                Some(errors) if flags.resume => return Ok(Start::Finished(errors)),
                _ => Record {
                    format: RECORD_FORMAT,
                    run,
                    forced: flags.force,
                    progress: Progress::default(),
                    finished: vec![],
                },
            },
        };
        let Progress { input, position, .. } = record.progress;
        let untouched = plan.inputs.get(input).map_or(plan.outputs.len(), |_| {
            plan.output_of(input) + usize::from(position.is_some() || record.progress.piece > 0)
        });
        let mut existing = (untouched..plan.outputs.len()).flat_map(|output| plan.existing(output, &old_pieces));
        if let Some(path) = existing.next().filter(|_| !record.forced && !flags.force) {
            let why = if flags.resume { ", and is not known to come from this input, model and options" } else { "" };
            bail!("{} exists{why}; add --force to replace it", path.display());
        }

        flags.errors.iter().try_for_each(|path| check_replaceable(path, flags.force || !is_new))?;

        let lock = fs::create_dir_all(directory)
            .and_then(|()| File::create(directory.join("lock")))
            .with_context(|| format!("cannot write {}", directory.display()))?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another run is writing to {}", directory.display());
        }
        let workspace =
            Workspace { directory: directory.into(), plan: Arc::clone(plan), old_pieces, record, _lock: lock };
        workspace.publish_finished()?;
        Ok(Start::From(Box::new(workspace)))
    }

    pub fn progress(&self) -> Progress {
        self.record.progress.clone()
    }

    /// Records checkpoints until no more come. It has a thread of its own, so that parsing never
    /// waits for the disk, and takes those that pile up meanwhile together.
    pub fn keep(mut self, checkpoints: crossbeam_channel::Receiver<Checkpoint>) -> Result<()> {
        let mut waiting = vec![];
        loop {
            self.commit(waiting).with_context(|| format!("cannot write {}", self.directory.display()))?;
            self.publish_finished()?;
            let Ok(next) = checkpoints.recv() else { break };
            waiting = [next].into_iter().chain(checkpoints.try_iter().take(checkpoints.len())).collect();
        }
        let complete = self.record.progress.input == self.plan.inputs.len();
        if complete {
            let mark =
                json!([finished_hash(&self.plan, &self.record.run), self.record.progress.counts.errors]).to_string();
            // Without it, `--resume` after the end only refuses.
            let _ = xattr::set(self.plan.file(self.plan.outputs.len() - 1, 0), FINISHED_ATTRIBUTE, mark.as_bytes());
        }
        if complete || !self.record.has_progress() {
            fs::remove_dir_all(&self.directory)
                .with_context(|| format!("cannot remove {}", self.directory.display()))?;
        }
        Ok(())
    }

    fn commit(&mut self, checkpoints: Vec<Checkpoint>) -> io::Result<()> {
        self.record.finished.clear();
        for Checkpoint { progress, files, finished } in checkpoints {
            files.iter().try_for_each(File::sync_data)?;
            self.record.finished.extend(finished);
            self.record.progress = progress;
        }
        let mut file = File::create(self.directory.join("next"))?;
        file.write_all(&serde_json::to_vec(&self.record)?)?;
        file.sync_data()?;
        fs::rename(self.directory.join("next"), self.directory.join("record.json"))
    }

    fn publish_finished(&self) -> Result<()> {
        for &(output, piece) in &self.record.finished {
            let (draft, path) = (draft(&self.directory, output, piece), self.plan.file(output, piece));
            if draft.exists() {
                self.publish(&draft, output, piece).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn publish(&self, draft: &Path, output: usize, piece: u32) -> io::Result<()> {
        let path = self.plan.file(output, piece);
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        // An earlier run may have had more pieces.
        let stale = self.old_pieces.get(&path).into_iter().flatten();
        stale.filter(|old| **old != path && old.exists()).try_for_each(fs::remove_file)?;
        if self.plan.format != OutputFormat::Parquet {
            return fs::rename(draft, path);
        }
        let (joined, mut segments) = (self.directory.join("joined"), BufReader::new(File::open(draft)?));
        let file = File::create(&joined)?;
        let mut joiner = Joiner::new(&file)?;
        while !segments.fill_buf()?.is_empty() {
            let (mut length, mut segment) = ([0; 8], vec![]);
            segments.read_exact(&mut length)?;
            segments.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut segment)?;
            joiner.append(segment)?;
        }
        joiner.finish()?;
        file.sync_data()?;
        fs::rename(joined, path)?;
        fs::remove_file(draft)
    }
}

impl Record {
    fn has_progress(&self) -> bool {
        self.progress.input > 0 || self.progress.position.is_some()
    }
}

fn read_record(path: &Path) -> Result<Option<Record>> {
    let damaged = || format!("{} is damaged; --force without --resume starts again", path.display());
    let record: Value = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => serde_json::from_slice(&read.with_context(|| path.display().to_string())?).with_context(damaged)?,
    };
    ensure!(
        record["format"].as_u64() <= Some(RECORD_FORMAT),
        "{} comes from a newer release; upgrade chunkpass",
        path.display()
    );
    serde_json::from_value(record).map(Some).with_context(damaged)
}

/// Each input's name, length and time of change.
fn inputs_hash(plan: &Plan) -> String {
    let stamp = |metadata: &fs::Metadata| {
        Some(format!("{} {}", metadata.len(), metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
    };
    run_hash(&plan.inputs.iter().map(|input| json!([input.name, input.metadata.as_ref().and_then(stamp)])).collect())
}

fn run_hash(run: &Value) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(run.to_string().as_bytes()))
}

fn finished_errors(plan: &Plan, run: &Value) -> Option<u64> {
    let mark = xattr::get(plan.file(plan.outputs.len() - 1, 0), FINISHED_ATTRIBUTE).ok()??;
    let (hash, errors): (String, u64) = serde_json::from_slice(&mark).ok()?;
    (hash == finished_hash(plan, run)).then_some(errors)
}

/// A run, with the name and length of every file that it wrote.
fn finished_hash(plan: &Plan, run: &Value) -> String {
    let pieces = plan.list_pieces();
    let files = (0..plan.outputs.len()).flat_map(|output| plan.existing(output, &pieces));
    let stamp = |path: PathBuf| {
        json!([path.file_name().map(|name| name.to_string_lossy()), path.metadata().ok().map(|found| found.len())])
    };
    run_hash(&files.map(stamp).chain([run.clone()]).collect())
}

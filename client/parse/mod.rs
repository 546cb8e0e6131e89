//! `chunkpass parse`
//!
//! A [`plan`] pairs inputs with outputs. The [`feeder`]'s thread reads and submits batches, and the
//! [`writer`] takes their results in order. Its segments pass through threads that [`compress`] them to the
//! [`store`]'s thread, while the [`workspace`]'s makes them durable.

mod assemble;
mod compress;
mod encode;
mod feeder;
mod flags;
mod format;
mod plan;
mod report;
mod shard;
mod store;
mod tally;
mod text;
mod workspace;
mod writer;

pub use flags::{Compression, Parse, Search};

use crate::{files::check_replaceable, is_closed_pipe};
use anyhow::{Result, anyhow};
use chunkpass::{Activity, Cores, Error, Stage};
use crossbeam_channel::bounded;
use plan::Plan;
use report::Report;
use std::{process::ExitCode, sync::Arc, thread, time::Instant};
use store::Store;
use workspace::{Progress, Start, Workspace};
use writer::Writer;

/// Checkpoints that may wait for the disk. Each holds open files.
const WAITING_CHECKPOINTS: usize = 32;

impl Parse {
    pub fn run(self) -> Result<ExitCode> {
        let started = Instant::now();
        let (plan, cores) = (Arc::new(Plan::new(&self)?), Arc::new(Cores::new(self.threads)));
        let ((engine, options), flags) = (feeder::start(&self, &plan, &cores)?, Arc::new(self));

        let (mut progress, mut checkpoints, mut keeper) = (Progress::default(), None, None);
        if let Some(directory) = &plan.workspace {
            let workspace = match Workspace::open(directory, &plan, &flags, feeder::fingerprints(&engine, &options))? {
                Start::From(workspace) => workspace,
                Start::Finished(errors) => {
                    crate::say(format_args!(
                        "nothing to resume: this run has finished, with {}",
                        crate::some(errors, "error")
                    ));
                    return Ok(exit_code(errors));
                }
            };
            let (sender, receiver) = bounded(WAITING_CHECKPOINTS);
            (progress, checkpoints) = (workspace.progress(), Some(sender));
            keeper = Some(thread::spawn(move || workspace.keep(receiver)));
        } else if let Some(path) = &flags.errors {
            check_replaceable(path, flags.force)?;
        }

        let (report, stages) = (Report::new(&flags, &plan, started), feeder::stages(&engine));
        let (sender, tickets) = bounded(engine.capacity());
        // Never joined: when writing fails, it may be waiting for a pipe.
        thread::spawn({
            let (flags, plan, cores, progress, bar) =
                (flags.clone(), plan.clone(), cores.clone(), progress.clone(), report.bar.clone());
            move || feeder::feed(&flags, &plan, (engine, options), &cores, &progress, &bar, &sender)
        });
        // Compressing takes less than half of all the work.
        let ((segments, to_store), mut errors) = (bounded(cores.count() / 2), 0);
        let store = thread::spawn({
            let (plan, cores, length) = (plan.clone(), cores.clone(), progress.stored_bytes);
            move || Store::new(&plan, &cores, length, checkpoints).run(to_store)
        });
        let written = Writer::new(&flags, &plan, &cores, report, progress, segments).and_then(|mut writer| {
            while writer.progress.input < plan.inputs.len() {
                let next = || tickets.recv().map_err(|_| Error::Internal)?.map(|ticket| ticket.wait()).transpose();
                let written = match cores.time(Stage::Write, Activity::Input, next)? {
                    Some(encoded) => writer.write(&encoded),
                    None => writer.end_input(),
                };
                errors = writer.progress.counts.errors;
                written?;
            }
            Ok((writer.report, writer.progress.counts))
        });
        // A thread fails when a later one has, so the last one's error is the cause.
        let written = store.join().map_err(|_| anyhow!(Error::Internal))?.and(written);
        if let Some(keeper) = keeper {
            keeper.join().map_err(|_| anyhow!(Error::Internal))??;
        }

        let (report, counts) = match written {
            Err(error) if is_closed_pipe(&error) => return Ok(exit_code(errors)),
            other => other?,
        };
        report.bar.finish_and_clear();
        if !flags.quiet {
            report.summary(&counts);
        }
        if flags.stats {
            report.stats(&cores, stages);
        }
        Ok(exit_code(counts.errors))
    }
}

fn exit_code(errors: u64) -> ExitCode {
    if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

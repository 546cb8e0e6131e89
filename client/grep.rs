//! `chunkpass grep`: a run of `parse` whose output is the matches.

use crate::parse::{Parse, Search};
use anyhow::{Result, ensure};
use std::process::ExitCode;

/// Search raw or parsed text for words, lemmas, tags, phrases and arcs
#[derive(clap::Args)]
#[command(
    mut_arg("to", |arg| arg.hide(true)),
    mut_arg("annotate", |arg| arg.hide(true)),
    mut_arg("probabilities", |arg| arg.hide(true))
)]
pub struct Grep {
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    job: Parse,
}

impl Grep {
    pub fn run(self) -> Result<ExitCode> {
        let Grep { search, mut job } = self;
        ensure!(
            job.to.is_none() && job.annotate.is_empty() && !job.probabilities,
            "--to, --annotate and --probabilities are flags of `chunkpass parse`"
        );
        job.search = Some(search);
        job.run()
    }
}

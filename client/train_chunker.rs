//! `chunkpass train-chunker`

use crate::{
    files::{check_output, check_replaceable},
    say,
};
use anyhow::{Context, Result, ensure};
use chunkpass::{
    Model, TagSet,
    training::chunkers::{self, Chunked, Method, Reading, Settings},
};
use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

/// Learn a chunker for phrases or entities, from IOB files or a treebank
#[derive(clap::Args)]
pub struct TrainChunker {
    /// The kind of chunker
    #[arg(long, default_value = "recurrent")]
    method: Method,
    /// IOB files, or CoNLL-U whose trees give the phrases
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    train: Vec<PathBuf>,
    /// A file to report scores on after each epoch
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// The file to write, for `--chunker`
    #[arg(short, long, value_name = "CHUNKER")]
    output: PathBuf,
    /// The column of IOB labels, from 1 [default: the last that has any]
    #[arg(long, value_name = "N")]
    column: Option<NonZeroUsize>,
    /// Which tags it reads [default: upos, unless an IOB file has others]
    #[arg(long)]
    tags: Option<TagSet>,
    /// The types of phrase to learn, with commas between [default: all]
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    types: Option<Vec<String>>,
    /// Learn rules for noun phrases, verb groups, subjects and objects, from a treebank
    #[arg(long, conflicts_with = "types")]
    roles: bool,
    /// Start the recurrent chunker from this model's tagger [default: from scratch]
    #[arg(long, value_name = "NAME|PATH")]
    init: Option<PathBuf>,
    /// Passes over the data [default: 12 for window, 16 for recurrent]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    epochs: Option<u32>,
    /// Replace CHUNKER if it exists
    #[arg(long)]
    force: bool,
    /// Fixes every random choice
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl TrainChunker {
    pub fn run(self) -> Result<()> {
        ensure!(!self.roles || self.method == Method::Rules, "--roles goes with --method rules");
        ensure!(self.init.is_none() || self.method == Method::Recurrent, "--init goes with --method recurrent");
        let has_epochs = matches!(self.method, Method::Window | Method::Recurrent);
        ensure!(
            has_epochs || (self.dev.is_none() && self.epochs.is_none()),
            "--dev and --epochs go with --method window or recurrent; score others with `chunkpass eval`"
        );
        check_output(&self.output, self.train.iter().chain(&self.dev).chain(&self.init))?;
        check_replaceable(&self.output, self.force)?;
        let model = Arc::new(Model::open(self.init.clone().unwrap_or(Model::DEFAULT.into()))?);
        let reading = Reading {
            column: self.column.map(|column| column.get() - 1),
            tags: self.tags,
            kinds: self.types,
            roles: self.roles,
        };
        let data = Chunked::open(&self.train, &reading, &model)?;
        let dev = self
            .dev
            .map(|path| Chunked::open(&[path], &Reading { tags: data.tag_set(), ..reading }, &model))
            .transpose()?;
        let settings =
            Settings { method: self.method, epochs: self.epochs, init: self.init.map(|_| &*model), seed: self.seed };
        chunkers::train(&data, dev.as_ref(), settings, &self.output, say).context("no chunker was written")
    }
}

//! `chunkpass eval`

use anyhow::Result;
use chunkpass::{Model, eval::Treebank};
use std::{io::Write, path::PathBuf};

/// Print the CoNLL 2018 scores of a parse against gold trees
#[derive(clap::Args)]
pub struct Eval {
    /// The gold CoNLL-U file
    gold: PathBuf,
    /// A system's CoNLL-U for the same text [default: parse GOLD's text]
    system: Option<PathBuf>,
    /// A built-in model's name, or a model file
    #[arg(long, value_name = "NAME|PATH", default_value = Model::DEFAULT, conflicts_with = "system")]
    model: PathBuf,
    /// Parse GOLD's words and sentences, not its running text
    #[arg(long, conflicts_with = "system")]
    gold_words: bool,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let gold = Treebank::open(&self.gold)?;
        let system = match &self.system {
            Some(path) => Treebank::open(path)?,
            None if self.gold_words => gold.parse_words(Model::open(&self.model)?),
            None => gold.parse_text(Model::open(&self.model)?),
        };
        Ok(write!(std::io::stdout(), "{}", gold.score(&system)?)?)
    }
}

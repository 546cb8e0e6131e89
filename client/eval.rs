//! `chunkpass eval`

use anyhow::{Result, ensure};
use chunkpass::{
    Chunker, Model,
    eval::{Gold, System},
};
use std::{io::Write, num::NonZeroUsize, path::PathBuf};

/// Score trees as CoNLL 2018 does, or IOB labels as conlleval does
#[derive(clap::Args)]
pub struct Eval {
    /// The gold CoNLL-U or IOB file
    gold: PathBuf,
    /// A system's file for the same text [default: parse GOLD's text]
    system: Option<PathBuf>,
    /// A built-in model's name, or a model file
    #[arg(long, value_name = "NAME|PATH", default_value = Model::DEFAULT, conflicts_with = "system")]
    model: PathBuf,
    /// Parse GOLD's words and sentences, not its running text
    #[arg(long, conflicts_with = "system")]
    gold_words: bool,
    /// Score this chunker's phrases
    #[arg(long, value_name = "NAME|PATH", conflicts_with_all = ["system", "entities"], help_heading = "IOB")]
    chunker: Option<PathBuf>,
    /// Score the model's entities
    #[arg(long, conflicts_with = "system", help_heading = "IOB")]
    entities: bool,
    /// The column of gold labels, from 1 [default: the last that has the system's types]
    #[arg(long, value_name = "N", help_heading = "IOB")]
    column: Option<NonZeroUsize>,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let model = || Model::open(&self.model);
        let table = match Gold::open(&self.gold)? {
            Gold::Trees(gold) => {
                ensure!(
                    self.chunker.is_none() && !self.entities && self.column.is_none(),
                    "--chunker, --entities and --column are for IOB files, and this is CoNLL-U"
                );
                let system = match &self.system {
                    Some(path) => chunkpass::eval::Treebank::open(path)?,
                    None if self.gold_words => gold.parse_words(model()?),
                    None => gold.parse_text(model()?),
                };
                gold.score(&system)?.to_string()
            }
            Gold::Labels(gold) => {
                let model = model()?;
                let system = match (&self.system, &self.chunker) {
                    (Some(path), _) => System::File(path),
                    (_, Some(chunker)) => {
                        let chunker = Chunker::open(chunker, &model)?;
                        System::Phrases(model.into(), chunker.into())
                    }
                    _ if self.entities => System::Entities(model.into()),
                    _ => System::Inferred(model.into()),
                };
                gold.score(self.column.map(|column| column.get() - 1), system)?.to_string()
            }
        };
        Ok(std::io::stdout().write_all(table.as_bytes())?)
    }
}

//! `chunkpass info`

use anyhow::Result;
use chunkpass::{Chunker, Model, counts::CountTable};
use std::{io::Write, path::PathBuf};

/// Show a model's language, licence, data, scores and recipe, or what a chunker or a count table holds
#[derive(clap::Args)]
pub struct Info {
    /// A model or a chunker, by name or file, or a count table
    #[arg(value_name = "NAME|PATH", default_value = Model::DEFAULT)]
    name: PathBuf,
    /// The model whose tags a grammar names
    #[arg(long, value_name = "NAME|PATH", default_value = Model::DEFAULT)]
    model: PathBuf,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let text = if CountTable::recognises(&self.name) {
            let table = CountTable::open(&self.name)?;
            format!("count table {}\n{}\n", table.fingerprint(), crate::count::describe(table.summary()))
        } else if Chunker::recognises(&self.name) {
            Chunker::open(&self.name, &Model::open(&self.model)?)?.to_string()
        } else {
            let (about, fingerprint) = Model::describe(&self.name)?;
            format!("model     {fingerprint}\n{about}")
        };
        Ok(std::io::stdout().write_all(text.as_bytes())?)
    }
}

//! `chunkpass eval`

use crate::files::whole_file;
use anyhow::{Context, Result, ensure};
use chunkpass::{
    Chunker, Model,
    eval::{Comparison, Gold, System, Treebank},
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
    /// Also list errors by gold tag and by arc length
    #[arg(long, help_heading = "Trees")]
    errors: bool,
    /// Compare with a second system's file, by a paired bootstrap test
    #[arg(long, value_name = "FILE", help_heading = "Trees")]
    against: Option<PathBuf>,
    /// Compare with a second model
    #[arg(long, value_name = "NAME|PATH", conflicts_with = "against", help_heading = "Trees")]
    against_model: Option<PathBuf>,
    /// Write an SVG plot of each system's errors by gold tag
    #[arg(long, value_name = "FILE", help_heading = "Trees")]
    plot: Option<PathBuf>,
    /// Replace the plot if it exists
    #[arg(long, requires = "plot", help_heading = "Trees")]
    force: bool,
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
        let table = match Gold::open(&self.gold)? {
            Gold::Trees(gold) => {
                ensure!(
                    self.chunker.is_none() && !self.entities && self.column.is_none(),
                    "--chunker, --entities and --column are for IOB files, and this is CoNLL-U"
                );
                self.trees(&gold)?
            }
            Gold::Labels(gold) => {
                let compares = self.against.is_some() || self.against_model.is_some();
                ensure!(
                    !(self.errors || compares || self.plot.is_some()),
                    "--errors, --against and --plot are for CoNLL-U files, and this is none"
                );
                let model = Model::open(&self.model)?;
                let system = match (&self.system, &self.chunker) {
                    (Some(path), _) => System::File(path),
                    (_, Some(chunker)) => {
                        let chunker = Chunker::open(chunker, &model)?;
                        System::Phrases(model.into(), chunker.into())
                    }
                    _ if self.entities => {
                        chunkpass::Annotations::ENTITIES.check_entities(&model.entity_types())?;
                        System::Entities(model.into())
                    }
                    _ => System::Inferred(model.into()),
                };
                gold.score(self.column.map(|column| column.get() - 1), system)?.to_string()
            }
        };
        Ok(std::io::stdout().write_all(table.as_bytes())?)
    }

    fn trees(&self, gold: &Treebank) -> Result<String> {
        let inputs =
            [&self.gold, &self.model].into_iter().chain(&self.system).chain(&self.against).chain(&self.against_model);
        let plot = self.plot.as_ref().map(|plot| whole_file(plot, inputs, self.force)).transpose()?;
        ensure!(
            self.plot
                .as_ref()
                .is_none_or(|plot| plot.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("svg"))),
            "the plot is an SVG; name it .svg"
        );
        let read = |path: &PathBuf| anyhow::Ok((path.display().to_string(), Treebank::open(path)?));
        let parse = |name: &PathBuf| {
            let model = Model::open(name)?;
            let system =
                if self.gold_words || model.reads_tags() { gold.parse_words(model) } else { gold.parse_text(model) };
            anyhow::Ok((name.display().to_string(), system?))
        };
        let first = self.system.as_ref().map_or_else(|| parse(&self.model), read);
        let systems =
            [first].into_iter().chain(self.against.iter().map(read)).chain(self.against_model.iter().map(parse));
        let systems = systems.collect::<Result<Vec<_>>>()?;
        let mut text = gold.score(&systems[0].1)?.to_string();
        if self.errors || self.plot.is_some() || systems.len() > 1 {
            let comparison = Comparison::new(gold, &systems)?;
            text.extend(self.errors.then(|| comparison.error_tables()).into_iter().chain(comparison.bootstrap()));
            if let Some(path) = &plot {
                std::fs::write(path, comparison.plot()).with_context(|| path.display().to_string())?;
            }
        }
        Ok(text)
    }
}

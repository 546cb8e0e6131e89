//! The experiment of Anderson and Vilares (2018): what each threshold of the rule sets costs in
//! accuracy and buys in speed, beside the same outside parser over whole sentences.

mod report;
mod speed;

use crate::{
    Error, Model,
    chunker::Chunks,
    eval::{Comparison, percent},
    training::{self, Progress, Recipe, Run},
};
use rustc_hash::FxHashSet;
use speed::Speed;
use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Arc,
};

/// What to run.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// One whose chunker is `bio` or `rules`.
    pub recipe: Recipe,
    /// The data. Its `resume` keeps the models in `folder` that this recipe and data made.
    pub run: Run,
    /// The treebank to report on.
    pub test: PathBuf,
    /// Invalid chunks for each valid one.
    pub thresholds: Vec<f32>,
    /// The cores that the whole is timed on.
    pub cores: NonZeroUsize,
    /// Where the models go.
    pub folder: PathBuf,
}

/// A sweep's figures, to be written as a table and as plots.
pub struct Results {
    baseline: Row,
    rows: Vec<Row>,
    cores: NonZeroUsize,
}

struct Row {
    threshold: f32,
    rules: usize,
    chunker_f: f64,
    /// Words for each chunk.
    compression: f64,
    /// For the inside arcs, the outside arcs and all: UAS and LAS, then the baseline's on the same words.
    accuracy: [[f64; 4]; 3],
    dev_las: f64,
    speed: Speed,
}

impl Sweep {
    /// The baseline's file, then each threshold's.
    pub fn model_paths(&self) -> Vec<PathBuf> {
        let names = self.thresholds.iter().map(|threshold| format!("threshold-{threshold}.model"));
        ["baseline.model".into()].into_iter().chain(names).map(|name| self.folder.join(name)).collect()
    }

    /// Trains every model, and then scores and times them. `report` gets each model's path with its progress.
    pub fn run(&self, mut report: impl FnMut(&Path, Progress)) -> Result<Results, Error> {
        let (stages, mut untagged) = (self.recipe.stages()?, None);
        let test = training::read_scored(&self.test, &mut untagged)?;
        if !stages.has_rules() {
            return Err(Error::Training("a sweep needs a recipe whose chunker is bio or rules".into()));
        }
        untagged.filter(|_| stages.reads_tags()).map_or(Ok(()), Err)?;
        let changes = [("stages.chunker", "none".into())]
            .into_iter()
            .chain(self.thresholds.iter().map(|threshold| ("chunks.threshold", format!("{threshold:?}"))));
        let (mut recipes, mut models) = (vec![], vec![]);
        for ((key, value), path) in changes.zip(self.model_paths()) {
            let mut recipe = self.recipe.clone();
            recipe.set(key, &value)?;
            recipe.set("name", &path.file_stem().unwrap_or_default().to_string_lossy())?;
            recipe.stages()?;
            recipes.push((recipe, path));
        }
        for (recipe, path) in &recipes {
            models.push(Arc::new(self.model(recipe, path, |progress| report(path, progress))?));
        }

        let parse = |model: &Arc<Model>| Ok((String::new(), test.parse_words(model.clone())?));
        let systems = models.iter().map(parse).collect::<Result<Vec<_>, Error>>()?;
        let (comparison, speeds) =
            (Comparison::new(&test, &systems)?, speed::measure(&models, test.conllu(), self.cores)?);
        let mut rows = vec![];
        for (index, (model, speed)) in models.iter().zip(speeds).enumerate() {
            let (chunks, roles) = (&systems[index].1.chunks, training::gold_roles(model, &test)?);
            let mut inside = vec![true; roles.len()];
            chunks.iter().for_each(|chunk| inside[chunk.head as usize] = false);
            let accuracy = [Some(true), Some(false), None].map(|side| {
                let words = || (0..inside.len()).filter(|&word| side.is_none_or(|side| inside[word] == side));
                [(index, 0), (index, 1), (0, 0), (0, 1)].map(|(system, metric)| {
                    percent(words().filter(|&word| comparison.right(system)[word][metric]).count(), words().count())
                })
            });
            // As in conlleval, single words are outside any chunk. A chunk's head gives its type.
            let gold =
                Chunks::from_roles(std::iter::once(0..roles.len() as u32), |word| (roles[word as usize], true)).chunks;
            let [gold, found] = [&gold, chunks].map(|chunks| {
                chunks
                    .iter()
                    .filter(|chunk| chunk.words.len() > 1)
                    .map(|chunk| (chunk.words.clone(), chunk.head))
                    .collect::<FxHashSet<_>>()
            });
            rows.push(Row {
                threshold: index.checked_sub(1).map_or(0.0, |index| self.thresholds[index]),
                rules: model.chunk_rules.rules.len(),
                chunker_f: percent(2 * gold.intersection(&found).count(), gold.len() + found.len()),
                compression: systems[index].1.words_per_chunk(),
                accuracy,
                dev_las: model.about.scores.last().map_or(0.0, |las| las.2),
                speed,
            });
        }
        Ok(Results { baseline: rows.remove(0), rows, cores: self.cores })
    }

    fn model(&self, recipe: &Recipe, path: &Path, report: impl FnMut(Progress)) -> Result<Model, Error> {
        let checkpoint = path.with_extension("model.checkpoint");
        let run = Run { resume: self.run.resume && checkpoint.exists(), checkpoint, ..self.run.clone() };
        if self.run.resume && path.exists() {
            let model = Model::open(path)?;
            let is_ours = training::made(&model.about, recipe, &run)?;
            return is_ours
                .then_some(model)
                .ok_or(Error::file(path, "the model was made with another recipe, seed or data"));
        }
        let model = training::train(recipe, &run, report)?;
        model.save(path)?;
        std::fs::remove_file(&run.checkpoint).map_err(|error| Error::file(&run.checkpoint, error))?;
        Ok(model)
    }
}

//! Trains a model from CoNLL-U files.
//!
//! The same recipe and data give the same model on any number of threads, whether or not the run
//! was resumed.

mod batches;
pub mod chunkers;
mod corpus;
mod gold_chunks;
mod lemmas;
mod lexicon;
mod losses;
mod matrix;
mod objective;
mod optimizer;
mod recipe;
mod recurrent;
mod splitter;
mod tape;
mod votes;
mod weights;

pub use objective::LOSS_NAMES;
pub use recipe::Recipe;

use crate::{
    About, Error, Model,
    eval::{Scores, Treebank},
    formats::read_to_string,
    model::{
        MODEL_FILE,
        network::{Network, Shape},
    },
    store::{self, FileKind},
    text::hash,
};
use corpus::Corpus;
use fastrand::Rng;
use objective::Objective;
use optimizer::Optimizer;
use rayon::prelude::*;
use std::{path::PathBuf, sync::Arc};
use weights::{Dense, Weights, numbered};

const CHECKPOINT_FILE: FileKind = FileKind { name: "checkpoint", marker: b"chunkpass train\n", version: 1 };

/// The files of a training run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The treebank.
    pub train: Vec<PathBuf>,
    /// Model-labelled text.
    pub silver: Vec<PathBuf>,
    /// The treebank to report scores on.
    pub dev: PathBuf,
    /// Where the state of the run is kept.
    pub checkpoint: PathBuf,
    /// Whether to go on from the checkpoint.
    pub resume: bool,
}

/// How a run is going.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Progress<'a> {
    /// The data was read, and the run starts after `steps_done`.
    Started { words: usize, tags: usize, deprels: usize, steps_done: u64, steps: u64 },
    /// A step was taken. The losses are sums over its words, in the order of [`LOSS_NAMES`].
    Stepped { words: usize, losses: [f64; LOSS_NAMES.len()] },
    /// A checkpoint was written, and its int8 model parsed the dev file's running text.
    Scored { steps_done: u64, scores: &'a Scores, words_per_chunk: f64 },
}

/// Trains on all the threads of rayon's pool.
pub fn train(recipe: &Recipe, run: &Run, mut report: impl FnMut(Progress)) -> Result<Model, Error> {
    let schedule = &recipe.training;
    let dev = Treebank::open(&run.dev)?;
    let (mut corpus, identity) = read_corpus(recipe, run)?;
    let labels = corpus.labels(recipe.vocabulary.min_tag_count)?;
    let (classes, shapes) = (labels.classes(), recipe.network.shapes(labels.classes()));
    let features = lexicon::features(&corpus, &recipe.vocabulary);
    let mut optimizer = if run.resume {
        read_checkpoint(run, identity)?
    } else {
        Optimizer::new(Weights::random(
            &shapes.list(|&shape| shape),
            features.rows(),
            &mut Rng::with_seed(recipe.seed.into()),
        ))
    };
    let (words, steps_done) = (corpus.words.len(), optimizer.steps);
    report(Progress::Started {
        words,
        tags: classes.tags,
        deprels: classes.deprels + 1,
        steps_done,
        steps: schedule.steps,
    });

    let objective = Objective::new(recipe, &corpus, &features, numbered(&shapes), classes);
    let (boundaries, (multiword, lemmas)) = rayon::join(
        || splitter::train(&corpus, recipe.seed.into()),
        || (lexicon::multiword_rules(&corpus), lemmas::learn(&corpus, &labels.tags)),
    );
    let mut model = Model {
        about: About {
            name: recipe.name.clone(),
            language: recipe.language.clone(),
            licence: recipe.licence.clone(),
            recipe: recipe.to_toml(),
        },
        labels: Arc::new(labels),
        boundaries,
        multiword,
        features,
        embeddings: vec![],
        sizes: recipe.network.clone(),
        network: optimizer.weights.int8_network(&shapes).map_err(diverged)?,
        chunk_confidence: recipe.chunks.confidence,
        lemmas,
        sharpness: 16,
        checksum: 0,
    };

    let batches = batches::batches(&corpus, schedule.batch_words, recipe.seed.into());
    for (step, batch) in (0..schedule.steps).zip(batches).skip(steps_done as usize) {
        let weights = &optimizer.weights;
        let layers: Vec<_> = weights.layers.par_iter().map(|layer| Dense::new(layer, schedule.rounds(step))).collect();
        let gradient = |(paragraphs, seed): &batches::Shard| {
            objective.gradient(&weights.embeddings, &layers, paragraphs, &mut Rng::with_seed(*seed))
        };
        let shards: Vec<_> = batch.par_iter().with_max_len(1).map(gradient).collect();
        optimizer.step(&shards, schedule.rate(step), schedule.weight_decay);

        let losses = std::array::from_fn(|part| shards.iter().map(|shard| shard.losses[part]).sum());
        report(Progress::Stepped { words: shards.iter().map(|shard| shard.features.len()).sum(), losses });
        if optimizer.steps.is_multiple_of(schedule.checkpoint_steps.get().into()) || optimizer.steps == schedule.steps {
            let current = with_weights(&mut model, &optimizer.weights, &shapes)?;
            let checkpoint = CHECKPOINT_FILE.seal(&(identity, &optimizer));
            store::write_atomically(&run.checkpoint, &checkpoint)
                .map_err(|error| Error::file(&run.checkpoint, error))?;
            let system = dev.parse_text(current);
            report(Progress::Scored {
                steps_done: optimizer.steps,
                scores: &dev.score(&system)?,
                words_per_chunk: system.words_per_chunk(),
            });
        }
    }
    // A model that learned from a teacher is as sure as it is of agreeing with the teacher, which is too sure.
    let mut errors = vec![];
    for sharpness in 4..=20 {
        model.sharpness = sharpness;
        errors.push((dev.probability_error(with_weights(&mut model, &optimizer.weights, &shapes)?), sharpness));
    }
    model.sharpness = errors.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(16, |(_, sharpness)| sharpness);
    with_weights(&mut model, &optimizer.weights, &shapes)
}

/// The data, and a hash of it and the recipe, by which a checkpoint is matched to its run.
fn read_corpus(recipe: &Recipe, run: &Run) -> Result<(Corpus, u64), Error> {
    let (mut corpus, mut identity) = (Corpus::new(), hash(&recipe.to_toml(), 0));
    for (paths, weight, silver) in [(&run.train, recipe.training.treebank_weight.get(), false), (&run.silver, 1, true)]
    {
        for path in paths {
            let text = read_to_string(path)?;
            corpus.add(path, &text, weight, silver)?;
            identity = hash(&text, identity ^ u64::from(silver));
        }
    }
    Ok((corpus, identity))
}

fn read_checkpoint(run: &Run, identity: u64) -> Result<Optimizer, Error> {
    let path = &run.checkpoint;
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    match CHECKPOINT_FILE.unseal::<(u64, Optimizer)>(&bytes).map_err(|cause| Error::file(path, cause))? {
        (stored, optimizer) if stored == identity => Ok(optimizer),
        _ => Err(Error::file(path, "the checkpoint was made with another recipe, seed or data")),
    }
}

/// The model with these weights, read back from its file so that scores are those that users get.
fn with_weights(model: &mut Model, weights: &Weights, shapes: &Network<Shape>) -> Result<Model, Error> {
    model.embeddings = weights.int8_embeddings();
    model.network = weights.int8_network(shapes).map_err(diverged)?;
    Model::from_bytes(&MODEL_FILE.seal(model)).map_err(Error::Training)
}

fn diverged(cause: &str) -> Error {
    Error::Training(format!("{cause}; try a lower learning_rate"))
}

#[cfg(test)]
mod tests;

//! Trains a model from CoNLL-U files.
//!
//! The same recipe and data give the same model on any number of threads, whether or not the run
//! was resumed.

pub mod chunkers;
mod data;
mod network;
mod objective;
mod recipe;
mod tables;
mod untrained;

pub(crate) use data::read_scored;
pub use objective::LOSS_NAMES;
pub use recipe::Recipe;

use crate::{
    About, Error, Model,
    chunker::Role,
    eval::{Scores, Treebank},
    model::MODEL_FILE,
    store::{self, FileKind},
};
use data::{Data, batches, corpus::Corpus};
use fastrand::Rng;
use network::{
    optimizer::Optimizer,
    weights::{Dense, Weights},
};
use objective::Objective;
use rayon::prelude::*;
use recipe::{schedule::Plateau, sizing};
use serde::{Deserialize, Serialize};
use std::{path::PathBuf, sync::Arc};

const CHECKPOINT_FILE: FileKind = FileKind { name: "checkpoint", marker: b"chunkpass train\n", version: 1 };

/// The files of a training run.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The treebank.
    pub train: Vec<PathBuf>,
    /// Model-labelled text.
    pub silver: Vec<PathBuf>,
    /// The treebank that is scored. Without one, some of `train` is held out.
    pub dev: Option<PathBuf>,
    /// A model to start from, by name or path.
    pub init: Option<PathBuf>,
    /// The table for a recipe with count features.
    pub counts: Option<PathBuf>,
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
    /// The data was read, and the run starts after `steps_done`. It may stop before `steps`.
    Started { about: &'a About, tags: usize, deprels: usize, steps_done: u64, steps: u64 },
    /// A step was taken. The losses are sums over its words, in the order of [`LOSS_NAMES`].
    Stepped { words: usize, losses: [f64; LOSS_NAMES.len()] },
    /// A checkpoint was written, and its int8 model parsed the dev data: its running text, if it can.
    Scored { steps_done: u64, steps: u64, scores: &'a Scores, words_per_chunk: f64 },
}

/// How far a run is.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    identity: u64,
    optimizer: Optimizer,
    plateau: Plateau,
}

/// Trains on all the threads of rayon's pool.
pub fn train(recipe: &Recipe, run: &Run, mut report: impl FnMut(Progress)) -> Result<Model, Error> {
    // A fault in the recipe need not wait for the data.
    run.init.is_none().then(|| recipe.stages()).transpose()?;
    let mut data = Data::read(run)?;
    let settings = sizing::settings(recipe, &data.corpus, data.init.as_ref())?;
    let (mut model, weights) = untrained::model(&settings, &mut data, run)?;
    let mut state = match run.resume {
        true => read_checkpoint(run, model.about.identity)?,
        false => Checkpoint {
            identity: model.about.identity,
            optimizer: Optimizer::new(weights),
            plateau: Plateau::default(),
        },
    };
    let (schedule, steps_done, labels) = (&settings.training, state.optimizer.steps, &model.labels);
    let (tags, deprels, steps) = (labels.tags.len(), labels.deprels.len(), state.plateau.last_step(schedule));
    report(Progress::Started { about: &model.about, tags, deprels, steps_done, steps });

    let tables = with_weights(&mut model, &state.optimizer.weights)?;
    let objective = Objective::new(&settings, &data.corpus, &tables);
    let shares = objective.shares();
    for (step, batch) in
        (0..).zip(batches::batches(&data.corpus, schedule.batch_words, settings.seed.into())).skip(steps_done as usize)
    {
        let Checkpoint { optimizer, plateau, .. } = &mut state;
        if step >= plateau.last_step(schedule) {
            break;
        }
        let weights = &optimizer.weights;
        let layers: Vec<_> =
            weights.layers.par_iter().map(|layer| Dense::new(layer, plateau.rounds(schedule, step))).collect();
        let gradient = |(paragraphs, seed): &batches::Shard| {
            objective.gradient(weights, &layers, paragraphs, &mut Rng::with_seed(*seed))
        };
        let shards: Vec<_> = batch.par_iter().with_max_len(1).map(gradient).collect();
        optimizer.step(&shards, plateau.rate(schedule, step), schedule.weight_decay, &shares);
        let losses = std::array::from_fn(|part| shards.iter().map(|shard| shard.losses[part]).sum());
        report(Progress::Stepped { words: shards.iter().map(|shard| shard.words).sum(), losses });

        let steps_done = optimizer.steps;
        if steps_done.is_multiple_of(schedule.checkpoint_steps) || steps_done == plateau.last_step(schedule) {
            let (from_text, from_words) = score(&data.dev, with_weights(&mut model, &optimizer.weights)?)?;
            plateau.observe(schedule, steps_done, from_words.0.get("LAS").map_or(0.0, |score| score.f1()));
            let (steps, (scores, words_per_chunk)) = (plateau.last_step(schedule), from_text.unwrap_or(from_words));
            store::write_atomically(&run.checkpoint, &CHECKPOINT_FILE.seal(&state))
                .map_err(|error| Error::file(&run.checkpoint, error))?;
            report(Progress::Scored { steps_done, steps, scores: &scores, words_per_chunk });
        }
    }
    finish(model, &state.optimizer.weights, &data.dev)
}

/// Whether `train` would give a model that says this of itself.
pub(crate) fn made(about: &About, recipe: &Recipe, run: &Run) -> Result<bool, Error> {
    let data = Data::read(run)?;
    Ok(about.identity == untrained::identity(&sizing::settings(recipe, &data.corpus, data.init.as_ref())?, &data))
}

/// For each word of a treebank, its role in the chunks that a model's chunker should find.
pub(crate) fn gold_roles(model: &Model, treebank: &Treebank) -> Result<Vec<Role>, Error> {
    let mut corpus = Corpus::new(None);
    corpus.add(treebank.name().as_ref(), treebank.conllu(), false)?;
    corpus.arrange(1, 1);
    corpus.labels(u64::MAX, &model.labels.tags)?;
    corpus.words.iter_mut().filter(|word| word.tag as usize >= model.labels.tags.len()).for_each(|word| word.tag = 0);
    untrained::assign_roles(&mut corpus, &Recipe::of_model(&model.about.recipe)?, model);
    Ok(corpus.words.iter().map(|word| word.role).collect())
}

type Scored = (Scores, f64);

/// The scores and the words a chunk: from running text if the model reads that, and from gold words.
fn score(dev: &Treebank, model: Model) -> Result<(Option<Scored>, Scored), Error> {
    let model = Arc::new(model);
    let scored =
        |system: Result<Treebank, Error>| system.and_then(|system| Ok((dev.score(&system)?, system.words_per_chunk())));
    let (from_text, from_words) = rayon::join(
        || (!model.reads_tags()).then(|| scored(dev.parse_text(model.clone()))),
        || scored(dev.parse_words(model.clone())),
    );
    Ok((from_text.transpose()?, from_words?))
}

/// Calibrates the probabilities of heads, and records the scores.
fn finish(mut model: Model, weights: &Weights, dev: &Treebank) -> Result<Model, Error> {
    // A model that learned from a teacher is as sure as it is of agreeing with the teacher, which is too sure.
    let outcomes = dev.head_outcomes(with_weights(&mut model, weights)?);
    let error = |sharpness: u8| {
        let log_odds = |&(probability, right): &(f64, bool)| {
            (probability / (1.0 - probability)).ln() * if right { 1.0 } else { -1.0 }
        };
        outcomes.iter().map(|outcome| (-log_odds(outcome) * f64::from(sharpness) / 16.0).exp().ln_1p()).sum::<f64>()
    };
    model.sharpness = (4..=20).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(16);

    let (from_text, (from_words, _)) = score(dev, with_weights(&mut model, weights)?)?;
    let f1 = |scores: &Scores, name| scores.get(name).map(|score| (score.f1() * 100.0).round() / 100.0);
    let row = |name| {
        Some((String::from(name), from_text.as_ref().and_then(|(scores, _)| f1(scores, name)), f1(&from_words, name)?))
    };
    let names = ["Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS"];
    model.about.scores = names[if model.reads_tags() { 6 } else { 0 }..].iter().copied().filter_map(row).collect();
    with_weights(&mut model, weights)
}

fn read_checkpoint(run: &Run, identity: u64) -> Result<Checkpoint, Error> {
    let path = &run.checkpoint;
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    match CHECKPOINT_FILE.unseal(&bytes).map_err(|cause| Error::file(path, cause))? {
        checkpoint @ Checkpoint { identity: stored, .. } if stored == identity => Ok(checkpoint),
        Checkpoint { identity: stored, .. } => Err(Error::file(
            path,
            format!(
                "the checkpoint was made with another recipe, seed or data ({stored:016x}, and this run is {identity:016x})"
            ),
        )),
    }
}

/// The model with these weights, read back from its file so that scores are those that users get.
fn with_weights(model: &mut Model, weights: &Weights) -> Result<Model, Error> {
    model.embeddings = weights.int8_embeddings();
    model.network =
        weights.int8_network(&model.sizes.shapes(model.stages, model.labels.classes())).map_err(diverged)?;
    model.counts.iter_mut().for_each(|counts| counts.weights.clone_from(&weights.sparse));
    let loaded = Model::from_bytes(&MODEL_FILE.seal(model)).map_err(Error::Training)?;
    Ok(Model { counts: model.counts.clone(), ..loaded })
}

fn diverged(cause: &str) -> Error {
    Error::Training(format!("{cause}; try a lower learning_rate"))
}

#[cfg(test)]
mod tests;

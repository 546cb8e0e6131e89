//! Trains the recurrent chunker, from scratch or around a model's tagger.

use super::{AfterEpoch, Chunked, Settings};
use crate::{
    Error, Model,
    document::consecutive,
    kernels::{ACTIVATION_STEP, Activations, Bags, Clip, Kernel, STATE_STEP},
    shallow::sequence::{
        Classifier,
        recurrent::{Inputs, Layers, Recurrent},
    },
    tagger::{FORM_FEATURES, Features, spacing_row},
    text::folded,
    training::{
        network::{
            losses,
            matrix::add,
            optimizer::{Optimizer, Shares},
            tape::Tape,
            weights::{Dense, Weights},
        },
        objective::Gradient,
    },
};
use fastrand::Rng;
use rayon::prelude::*;
use std::{collections::BTreeSet, num::NonZeroU32, ops::Range};

const EPOCHS: u32 = 16;
/// What the network has beyond the model that it starts from, or in all.
const EMBEDDING: usize = 64;
const UNITS: usize = 80;
const DEPTH: usize = 3;
const AFFIX_BUCKETS: NonZeroU32 = NonZeroU32::new(1 << 14).unwrap();
/// Sentences in a step, and in each of its shards.
const BATCH: usize = 96;
const SHARD: usize = 16;
/// From scratch. What is known already must be changed more gently.
const RATE: f32 = 0.005;
const TUNING_RATE: f32 = 0.001;
const DROPOUT: f32 = 0.25;
const WORD_DROPOUT: f32 = 0.1;

pub fn train(
    data: &Chunked,
    labels: usize,
    gold: &[u16],
    settings: Settings,
    after_epoch: &mut AfterEpoch,
) -> Result<Classifier, Error> {
    let mut rng = Rng::with_seed(settings.seed);
    let features = settings.init.map_or_else(|| vocabulary(data), |model| model.features.clone());
    let inputs = Inputs { features, tags: data.tags.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect() };
    let (embedding, units, depth) =
        settings.init.map_or((0, 0, 0), |model| (model.sizes.embedding, model.sizes.units, model.sizes.tagger_layers));
    let gates = settings.init.map_or(3, |model| model.sizes.gates);
    let shapes = Layers::new(embedding + EMBEDDING, (units + UNITS, gates), depth.max(DEPTH), labels);
    let (shape_list, mut count) = (shapes.list(|&shape| shape), 0..);
    let layers = shapes.map(|_| count.next().unwrap_or_default());
    let mut optimizer =
        Optimizer::new(Weights::random(&shape_list, (inputs.rows(), embedding + EMBEDDING, 0.2), &mut rng));
    settings.init.into_iter().for_each(|model| start_from(model, &layers, &mut optimizer.weights));

    let rounded = |weights: &Weights| {
        let linears = weights.int8_layers(&shape_list).map_err(|cause| Error::Training(cause.into()))?;
        let (embeddings, layers) = (weights.int8_embeddings(), layers.map(|&index| linears[index].clone()));
        Ok(Classifier::Recurrent(Box::new(Recurrent { inputs: inputs.clone(), embeddings, layers })))
    };
    let (rows, mut sentences, epochs) =
        (inputs.of(&data.tokens()), data.sentences.clone(), settings.epochs.unwrap_or(EPOCHS));
    let steps = (epochs as usize * sentences.len().div_ceil(BATCH)) as f32;
    for epoch in 1..=epochs {
        rng.shuffle(&mut sentences);
        for batch in sentences.chunks(BATCH) {
            let (weights, done) = (&optimizer.weights, optimizer.steps as f32 / steps);
            let dense: Vec<_> = weights.layers.par_iter().map(|layer| Dense::new(layer, done > 0.9)).collect();
            let shards: Vec<_> = batch.chunks(SHARD).map(|sentences| (sentences, rng.fork())).collect();
            let gradient = |(sentences, mut rng): (&[Range<u32>], Rng)| {
                let words = || sentences.iter().flat_map(Range::clone).map(|word| word as usize);
                let bags: Bags = words()
                    .map(|word| with_word_dropout(rows[word], &mut rng).into_iter().take(1 + inputs.features.used()))
                    .collect();
                let sequences = consecutive(sentences.iter().map(Range::len));
                let mut tape = Tape::new(Kernel::default(), &weights.embeddings, &dense);
                let inputs = tape.embed(&bags);
                let node = tape.gru_stack(inputs, &layers.grus, &sequences, (DROPOUT, &mut rng));
                let vectors = tape.dropout(node, DROPOUT, &mut rng);
                let logits = tape.head(vectors, &layers.head, Clip::Rectified);
                losses::classes(&mut tape, logits, 0..labels, words().map(|word| gold[word].into()), 1.0);
                Gradient { words: bags.len(), ..tape.backward() }
            };
            let shards: Vec<_> = shards.into_par_iter().map(gradient).collect();
            let rate = if settings.init.is_some() { TUNING_RATE } else { RATE };
            optimizer.step(
                &shards,
                rate * (20.0 * done + 0.05).min(1.0 - done),
                0.02,
                &Shares::even(1.0, shape_list.len()),
            );
        }
        after_epoch(epoch, &|| rounded(&optimizer.weights))?;
    }
    rounded(&optimizer.weights)
}

fn with_word_dropout(mut rows: [u32; FORM_FEATURES + 1], rng: &mut Rng) -> [u32; FORM_FEATURES + 1] {
    let [_, form @ ..] = &mut rows;
    if rng.f32() < WORD_DROPOUT {
        *form = Features::as_unknown(*form);
    }
    rows
}

fn vocabulary(data: &Chunked) -> Features {
    let words: BTreeSet<String> = data.forms.iter().map(|form| folded(form)).collect();
    Features::new(words.iter().map(String::as_str), AFFIX_BUCKETS, false)
}

/// Puts the model's tagger into the first units of the wider network, which then compute what it does.
fn start_from(model: &Model, layers: &Layers<usize>, weights: &mut Weights) {
    let (width, units) = (model.sizes.embedding, model.sizes.units);
    let old_row = |row: usize| {
        model.embeddings[row * width..][..width].iter().map(|&byte| Activations::decode(byte)).collect::<Vec<_>>()
    };
    for row in 0..weights.embeddings.rows() {
        // A tag's row stands where the spacing's did.
        let old = old_row(if row < model.features.rows() { row } else { spacing_row(true, true) as usize });
        let new = weights.embeddings.row_mut(row);
        new.iter_mut().for_each(|value| *value *= if row < model.features.rows() { 0.1 } else { 2.0 });
        new[..width].fill(0.0);
        add(new, &old);
    }
    for (depth, (old, new)) in model.network.tagger.iter().zip(&layers.grus).enumerate() {
        for side in 0..2 {
            // The backward states follow all the forward ones.
            let moved = |input: usize| if depth > 0 && input >= units { input + UNITS } else { input };
            let pairs = [
                (&old.input[side], new.input[side], ACTIVATION_STEP),
                (&old.recurrent[side], new.recurrent[side], STATE_STEP),
            ];
            for (old, new, step) in pairs {
                let (layer, (inputs, outputs)) = (&mut weights.layers[new], old.shape());
                (0..layer.rows()).for_each(|row| layer.row_mut(row)[..outputs].fill(0.0));
                for (input, output) in (0..inputs).flat_map(|input| (0..outputs).map(move |output| (input, output))) {
                    layer.row_mut(moved(input))[output] = old.weight(input, output) / step;
                }
                add(layer.row_mut(layer.rows() - 1), old.biases());
            }
        }
    }
}

//! What training minimises: the whole network's loss on some paragraphs, and its gradient.

mod graph;
mod standard;
mod tree;

use super::{
    data::corpus::{Corpus, Paragraph, Word},
    network::{
        losses::{self, loss},
        matrix::Matrix,
        optimizer::Shares,
        tape::{Node, Tape},
        weights::{Dense, Weights, numbered},
    },
    recipe::settings::Settings,
};
use crate::{
    Model,
    chunker::{Chunks, bio},
    counts::keys::word_hash,
    document::consecutive,
    kernels::{Bags, Clip, Kernel},
    model::{
        network::{Classes, END_OUTPUTS, Network, ROLE_OUTPUTS},
        stages::ChunkerKind,
    },
    tagger::{FORM_FEATURES, Features, TELLING_AFFIXES, Windows, spacing_row},
};
use fastrand::Rng;
use std::ops::Range;

/// The parts of the loss, in the order of [`Gradient::losses`].
pub const LOSS_NAMES: [&str; 6] = ["tags", "ends", "chunks", "entities", "heads", "labels"];

#[derive(Default)]
pub struct Gradient {
    pub words: usize,
    /// Each part of the loss, summed over the words and weighted.
    pub losses: [f64; 6],
    pub layers: Vec<Matrix>,
    /// The embedding rows that were summed, and the gradient of each sum.
    pub bags: Bags,
    pub inputs: Matrix,
    /// Terms of the gradient of the count features' weights.
    pub sparse: Vec<(u32, f32)>,
}

pub struct Objective<'a> {
    settings: &'a Settings,
    corpus: &'a Corpus,
    /// All but its weights.
    model: &'a Model,
    network: Network<usize>,
    classes: Classes,
    kernel: Kernel,
    /// The embedding rows of each of the corpus's strings, and for a model with counts its hash.
    form_rows: Vec<[u32; FORM_FEATURES]>,
    hashes: Vec<u64>,
    deprel_rows: Vec<u32>,
}

/// One pass over some paragraphs.
struct Pass<'a> {
    objective: &'a Objective<'a>,
    weights: &'a Weights,
    tape: Tape<'a>,
    rng: &'a mut Rng,
    words: Vec<Word>,
    /// The row of each word's whole form, after word dropout.
    word_rows: Vec<u32>,
    sparse: Vec<(u32, f32)>,
}

impl<'a> Objective<'a> {
    pub fn new(settings: &'a Settings, corpus: &'a Corpus, model: &'a Model) -> Self {
        let (mut scratch, classes, strings) = (String::new(), model.labels.classes(), &corpus.strings.strings);
        Objective {
            network: numbered(&model.sizes.shapes(model.stages, classes)),
            kernel: Kernel::default(),
            form_rows: strings.iter().map(|form| model.features.of(form, &mut scratch)).collect(),
            hashes: strings
                .iter()
                .filter(|_| settings.uses_counts())
                .map(|form| word_hash(form, &mut scratch))
                .collect(),
            deprel_rows: model.labels.deprels.iter().map(|deprel| model.features.of_deprel(deprel)).collect(),
            settings,
            corpus,
            model,
            classes,
        }
    }

    /// The layers that choose relations take the whole rate, since a new one starts far behind. A new tag starts
    /// beside its nearest, so those that choose tags and entities take a share between that and the body's.
    pub fn shares(&self) -> Shares {
        let (network, body) = (&self.network, self.settings.training.body_rate);
        let mut shares = Shares::even(body, network.list(|_| ()).len());
        network.tags.iter().chain(&network.entities).for_each(|head| shares.layers[head.output] = body.sqrt());
        let labels = network.inside.iter().chain(&network.outside).map(|attacher| attacher.labels.output);
        labels
            .chain(network.standard.iter().map(|standard| standard.output))
            .for_each(|layer| shares.layers[layer] = 1.0);
        shares
    }

    pub fn gradient(&self, weights: &Weights, layers: &[Dense], paragraphs: &[&Paragraph], rng: &mut Rng) -> Gradient {
        let (network, tape) = (&self.network, Tape::new(self.kernel, &weights.embeddings, layers));
        let mut pass = Pass { objective: self, weights, tape, rng, words: vec![], word_rows: vec![], sparse: vec![] };
        let (bags, sequences) = pass.read(paragraphs);
        let vectors = (!network.tagger.is_empty()).then(|| pass.tagger(&bags, Windows::over(sequences)));
        let [tags, entities] = vectors.map_or([0.0; 2], |vectors| pass.tags_and_entities(vectors));

        // The inside parser learns from every gold chunk.
        let sentences = pass.words.split_inclusive(|word| word.ends_sentence);
        let sentences = consecutive(sentences.map(<[Word]>::len));
        let gold = Chunks::from_roles(sentences.iter().cloned(), |word| (pass.words[word as usize].role, true));
        let (ends, sureness) = vectors.map_or((0.0, vec![]), |vectors| pass.boundaries(vectors, &gold));
        let inside = network
            .inside
            .as_ref()
            .zip(vectors)
            .map_or([0.0; 2], |(attacher, vectors)| pass.inside(attacher, vectors, &gold.chunks));

        // The outside parser gets the words of unsure chunks one by one, as it will when parsing.
        let is_sure =
            |word: u32| sureness.get(word as usize).is_none_or(|&sureness| sureness >= self.settings.chunks.confidence);
        let chunks = Chunks::from_roles(sentences.into_iter(), |word| (pass.words[word as usize].role, is_sure(word)));
        let outside = match (network.outside.as_ref().zip(vectors), &network.standard) {
            (Some((attacher, vectors)), _) => pass.outside(attacher, vectors, &chunks),
            (_, standard) => [standard.as_ref().map_or(0.0, |network| pass.standard(network, &chunks)), 0.0],
        };

        let chunks = loss(&sureness) * f64::from(self.settings.loss.chunks);
        let losses = [tags, ends, chunks, entities, inside[0] + outside[0], inside[1] + outside[1]];
        Gradient { words: pass.words.len(), losses, sparse: pass.sparse, ..pass.tape.backward() }
    }
}

impl Pass<'_> {
    /// Takes in the words. Returns their embedding rows, and the stretches that the tagger reads as one.
    fn read(&mut self, paragraphs: &[&Paragraph]) -> (Bags, Vec<Range<u32>>) {
        let (Objective { settings, corpus, model, form_rows, .. }, rng) = (self.objective, &mut *self.rng);
        let (mut bags, mut sequences, schedule) = (Bags::default(), vec![], &settings.training);
        let cuts = if model.reads_tags() { 1.0 } else { schedule.sentence_cuts };
        for paragraph in paragraphs {
            // Text that was split beforehand has a space after every word.
            let (spaced, mut space_before, mut start) =
                (rng.f32() < schedule.spaced_paragraphs, true, self.words.len() as u32);
            for (index, word) in corpus.words[paragraph.words.clone()].iter().enumerate() {
                let last = index + 1 == paragraph.words.len() || (word.ends_sentence && cuts > 0.0 && rng.f32() < cuts);
                let (space_after, mut form) = (spaced || word.space_after || last, form_rows[word.form as usize]);
                if rng.f32() < schedule.word_dropout {
                    form = Features::as_unknown(form);
                }
                match model.reads_tags() {
                    true => bags.add(model.derived.tag_rows[word.tag as usize]),
                    false => bags.add([spacing_row(space_before, space_after)]),
                }
                let mut drops = |index| {
                    TELLING_AFFIXES.contains(&index)
                        && schedule.affix_dropout > 0.0
                        && rng.f32() < schedule.affix_dropout
                };
                bags.push((0..model.features.used()).filter(|&index| !drops(index)).map(|index| form[index]));
                self.words.push(*word);
                self.word_rows.push(form[0]);
                space_before = space_after;
                if last {
                    sequences.push(std::mem::replace(&mut start, self.words.len() as u32)..start);
                }
            }
        }
        (bags, sequences)
    }

    fn dropout(&mut self, node: Node) -> Node {
        self.tape.dropout(node, self.objective.settings.training.dropout, self.rng)
    }

    fn tagger(&mut self, bags: &Bags, windows: Windows) -> Node {
        let inputs = self.tape.embed(bags);
        let (inputs, Objective { network, settings, .. }) =
            (self.tape.gather(inputs, windows.words, 1), self.objective);
        let vectors =
            self.tape.gru_stack(inputs, &network.tagger, &windows.sequences, (settings.training.dropout, self.rng));
        self.tape.gather(vectors, windows.rows, 1)
    }

    fn tags_and_entities(&mut self, vectors: Node) -> [f64; 2] {
        let Objective { network, classes, settings, .. } = self.objective;
        let Some((tags, entities)) = network.tags.as_ref().zip(network.entities.as_ref()) else { return [0.0; 2] };
        let (vectors, weights) = (self.dropout(vectors), &settings.loss);
        let (tape, words) = (&mut self.tape, &self.words);
        let logits = tape.head(vectors, tags, Clip::Symmetric);
        let tags =
            losses::classes(tape, logits, 0..classes.tags, words.iter().map(|word| word.tag as usize), weights.tags);

        let labelled = (0..).zip(words).filter_map(|(index, word)| Some((index, usize::from(word.entity?))));
        let (rows, gold): (Vec<u32>, Vec<usize>) = labelled.unzip();
        let labelled = tape.gather(vectors, rows, 1);
        let logits = tape.head(labelled, entities, Clip::Rectified);
        let entities = losses::classes(tape, logits, 0..classes.entities, gold.into_iter(), weights.entities);
        [loss(&tags) * f64::from(weights.tags), loss(&entities) * f64::from(weights.entities)]
    }

    /// The loss on sentence ends, and the probability that a neural chunker gives to each word's gold label.
    fn boundaries(&mut self, vectors: Node, gold: &Chunks) -> (f64, Vec<f32>) {
        let Objective { network, model, settings, .. } = self.objective;
        let (vectors, weights) = (self.dropout(vectors), &settings.loss);
        let (tape, words, mut ends, mut sureness) = (&mut self.tape, &self.words, vec![], vec![]);
        if let Some(head) = &network.boundaries {
            let logits = tape.head(vectors, head, Clip::Rectified);
            if !model.reads_tags() {
                ends = losses::classes(
                    tape,
                    logits,
                    END_OUTPUTS,
                    words.iter().map(|word| word.ends_sentence.into()),
                    weights.sentence_ends,
                );
            }
            if model.stages.chunker == ChunkerKind::Roles {
                sureness = losses::classes(
                    tape,
                    logits,
                    ROLE_OUTPUTS,
                    words.iter().map(|word| word.role as usize),
                    weights.chunks,
                );
            }
        }
        if let Some(head) = &network.bio {
            let labels = gold.chunks.iter().flat_map(|chunk| {
                let kind = model.labels.tags[words[chunk.head as usize].tag as usize].chunk_kind();
                chunk.words.clone().map(move |word| {
                    if chunk.words.len() > 1 { bio::label(kind, word == chunk.words.start) } else { 0 }
                })
            });
            let logits = tape.head(vectors, head, Clip::Rectified);
            sureness = losses::classes(tape, logits, 0..bio::LABELS, labels, weights.chunks);
        }
        (loss(&ends) * f64::from(weights.sentence_ends), sureness)
    }

    /// For each chunk, the chunk that holds its gold head. A root has its own.
    fn chunk_heads(&self, chunks: &Chunks) -> Vec<u32> {
        let mut node_of = vec![0; self.words.len()];
        (0..).zip(&chunks.chunks).for_each(|(node, chunk)| node_of[chunk.head as usize] = node);
        chunks
            .chunks
            .iter()
            .map(|chunk| node_of[self.words[chunk.head as usize].head_of(chunk.head) as usize])
            .collect()
    }
}

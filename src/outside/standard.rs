//! Arc-standard parsing with a feed-forward network, after Chen and Manning (2014).
//!
//! The network reads the form, UPOS, XPOS, features and relation of the word in each slot. Their
//! products with the hidden layer are precomputed, so a move costs a sum of rows and one small layer.

use crate::{
    Model, Options,
    arcs::Arcs,
    chunker::Chunks,
    kernels::{Bags, Clip, Kernel, Linear, Rows},
    model::network::FeedForward,
    tagger::{Tagged, UNKNOWN_WORD},
    transitions::{self, ArcStandard, Classifier, Configuration, LEFTMOST, Machine, NONE, RIGHTMOST},
};

pub const SLOTS: usize = 19;
/// The first slots hold words of the stack and buffer, which have no relation yet.
pub const UNATTACHED_SLOTS: usize = 6;
/// The commonest words have products. The others are read as unknown, by their tags.
const WORDS: u32 = 10_000;

/// The embedding row by which this parser knows a form.
#[inline]
pub fn word_row(row: u32) -> u32 {
    if row < WORDS { row } else { UNKNOWN_WORD }
}

/// A machine over the chunk heads, with a configuration for each sentence. A chunk's first and last
/// words stand as its head's children, without relations, so nothing waits for the inside parser.
pub fn start(chunks: &Chunks, words: usize) -> (Machine, Vec<Configuration>) {
    let mut machine = Machine::new(chunks.heads(), words);
    for chunk in &chunks.chunks {
        let edges = [chunk.words.start, chunk.words.end - 1].into_iter().filter(|&word| word != chunk.head);
        edges.for_each(|word| machine.attach([word, chunk.head], 0));
    }
    (machine, chunks.sentences.iter().map(|nodes| Configuration::new(nodes.clone(), NONE)).collect())
}

/// Chen and Manning's eighteen words, and the first word of the chunk at the buffer's front.
#[inline]
pub fn slots(machine: &Machine, configuration: &Configuration) -> [u32; SLOTS] {
    let mut slots = [NONE; SLOTS];
    for index in 0..3 {
        (slots[index], slots[3 + index]) = (machine.stack(configuration, index), machine.buffer(configuration, index));
    }
    for (index, (depth, side)) in [(0, LEFTMOST), (0, RIGHTMOST), (1, LEFTMOST), (1, RIGHTMOST)].into_iter().enumerate()
    {
        let outermost = machine.child(slots[depth], side);
        let children = [outermost, machine.child(slots[depth], side + 1), machine.child(outermost, side)];
        slots[UNATTACHED_SLOTS + 3 * index..][..3].copy_from_slice(&children);
    }
    slots[SLOTS - 1] = machine.child(slots[3], LEFTMOST);
    slots
}

/// For each slot, a row for each word, then each tag, then each relation.
#[derive(Default)]
pub struct Products {
    table: Vec<u8>,
    first_tag: u32,
    first_deprel: u32,
    slot_rows: u32,
}

impl Products {
    pub fn of(model: &Model) -> Self {
        let Some(network) = &model.network.standard else { return Products::default() };
        let (kernel, features, labels) = (Kernel::default(), &model.features, &model.labels);
        let embed = |bags: Bags| kernel.sum_rows(&model.embeddings, model.sizes.embedding, &bags, Clip::Symmetric);
        let words = embed((0..WORDS.min(features.first_bucket() as u32)).map(|row| [row]).collect());
        let tags = embed(labels.tags.iter().map(|tag| features.of_tag(tag)).collect());
        let deprels = embed(labels.deprels.iter().map(|deprel| [features.of_deprel(deprel)]).collect());

        let (first_deprel, slot_rows) = (words.rows() + tags.rows(), words.rows() + tags.rows() + deprels.rows());
        let mut table = Vec::with_capacity(SLOTS * slot_rows * model.sizes.outside);
        for slot in &network.slots {
            // A slot's bias must count once, so it goes with the word.
            let unbiased = slot.without_biases();
            for (layer, inputs) in [(slot, &words), (&unbiased, &tags), (&unbiased, &deprels)] {
                table.extend_from_slice(kernel.hidden(layer, Rows::All(inputs), Clip::Symmetric).bytes());
            }
        }
        Products {
            table,
            first_tag: words.rows() as u32,
            first_deprel: first_deprel as u32,
            slot_rows: slot_rows as u32,
        }
    }
}

struct Network<'a> {
    products: &'a Products,
    output: &'a Linear,
    tagged: &'a Tagged,
    deprels: Vec<u16>,
    kernel: Kernel,
}

impl Classifier for Network<'_> {
    fn deprels(&self) -> &[u16] {
        &self.deprels
    }

    #[inline]
    fn features(&self, machine: &Machine, configuration: &Configuration, bags: &mut Bags) {
        let Products { first_tag, first_deprel, slot_rows, .. } = *self.products;
        for (slot, word) in (0..).zip(slots(machine, configuration)).filter(|&(_, word)| word != NONE) {
            let (form, tag) =
                (word_row(self.tagged.word_rows[word as usize]), u32::from(self.tagged.tags[word as usize]));
            bags.add([slot * slot_rows + form, slot * slot_rows + first_tag + tag]);
            if let deprel @ 1.. = machine.deprel(word) {
                bags.add([slot * slot_rows + first_deprel + u32::from(deprel)]);
            }
        }
        bags.close();
    }

    fn scores(&self, bags: &Bags) -> Vec<f32> {
        let hidden = self.kernel.sum_rows(&self.products.table, self.output.shape().0, bags, Clip::Rectified);
        self.kernel.logits(self.output, &hidden).into_flattened()
    }
}

pub fn parse(
    model: &Model,
    network: &FeedForward<Linear>,
    kernel: Kernel,
    tagged: &Tagged,
    chunks: &Chunks,
    options: &Options,
) -> Arcs {
    let (products, deprels) = (&model.derived.products, (1..model.labels.deprels.len() as u16).collect());
    let (machine, configurations) = start(chunks, tagged.tags.len());
    let classifier = Network { products, output: &network.output, tagged, deprels, kernel };
    transitions::parse::<ArcStandard>(machine, configurations, &classifier, kernel, options.probabilities)
}

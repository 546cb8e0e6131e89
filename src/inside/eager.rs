//! Arc-eager parsing with a linear classifier, as in MaltParser.

use crate::{
    Model, Options,
    arcs::Arcs,
    chunker::{Chunk, Chunks},
    kernels::{Activations, Bags, Clip, Kernel, LANES},
    tagger::Tagged,
    transitions::{self, ArcEager, Classifier, Configuration, LEFTMOST, Machine, NONE, RIGHTMOST},
};
use serde::{Deserialize, Serialize};

/// Features are hashed into this many rows of weights.
pub const ROWS: usize = 1 << 13;
pub const FEATURES: usize = 13;
/// A weight is stored as an activation this many times smaller, so that sums have room.
pub const WEIGHT_SCALE: f32 = 4.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Eager {
    /// The relations that occur within chunks.
    pub deprels: Vec<u16>,
    /// A row of activations for each feature, with a column for each class.
    #[serde(with = "serde_bytes")]
    pub weights: Vec<u8>,
}

/// What the features read of each word.
pub struct Tokens<'a> {
    pub forms: &'a [u32],
    pub tags: &'a [u16],
    /// By tag.
    pub parts_of_speech: &'a [u16],
}

/// A machine over all the words, with a configuration for each chunk of several.
pub fn start(chunks: &[Chunk], words: usize) -> (Machine, Vec<Configuration>) {
    let configurations = chunks
        .iter()
        .filter(|chunk| chunk.words.len() > 1)
        .map(|chunk| Configuration::new(chunk.words.clone(), chunk.head));
    (Machine::new((0..words as u32).collect(), words), configurations.collect())
}

impl Tokens<'_> {
    /// MaltParser's kinds of feature: tags, forms and relations around the stack's top and the buffer's front.
    #[inline]
    pub fn features(&self, machine: &Machine, configuration: &Configuration) -> [u32; FEATURES] {
        let [s0, s1] = [0, 1].map(|depth| machine.stack(configuration, depth));
        let [b0, b1, b2] = [0, 1, 2].map(|ahead| machine.buffer(configuration, ahead));
        let form = |word: u32| self.forms.get(word as usize).map_or(0, |&form| u64::from(form));
        let tag = |word: u32| self.tags.get(word as usize).map_or(0, |&tag| u64::from(tag) + 1);
        // With whether the word is the chunk's head.
        let pos = |word: u32| match word {
            NONE => 0,
            _ => {
                2 * u64::from(self.parts_of_speech[usize::from(self.tags[word as usize])])
                    + 2
                    + u64::from(word == configuration.root)
            }
        };
        let (deprel, pair) = (|word: u32| u64::from(machine.deprel(word)), pos(s0) << 20 | pos(b0));
        let values: [u64; FEATURES] = [
            tag(s0),
            tag(b0),
            tag(s0) << 20 | tag(b0),
            pair,
            pair << 20 | pos(s1),
            pair << 20 | pos(b1),
            (pos(b0) << 20 | pos(b1)) << 20 | pos(b2),
            form(s0) << 20 | pos(b0),
            form(b0) << 20 | pos(s0),
            form(s0),
            form(b0),
            pair << 20 | deprel(machine.child(b0, LEFTMOST)),
            (deprel(s0) << 20 | deprel(machine.child(s0, LEFTMOST))) << 20 | deprel(machine.child(s0, RIGHTMOST)),
        ];
        let row = |feature: usize| (values[feature] << 4 | feature as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        std::array::from_fn(|feature| (row(feature) >> (64 - ROWS.trailing_zeros())) as u32)
    }
}

impl Eager {
    /// The columns of a row of weights.
    pub fn width(&self) -> usize {
        transitions::classes(self.deprels.len()).next_multiple_of(LANES)
    }

    pub fn fits(&self, deprels: usize) -> bool {
        let known = self.deprels.iter().all(|&deprel| (1..=deprels).contains(&deprel.into()));
        known && !self.deprels.is_empty() && self.weights.len() == ROWS * self.width()
    }

    pub fn parse(&self, model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
        let tokens =
            Tokens { forms: &tagged.word_rows, tags: &tagged.tags, parts_of_speech: &model.derived.parts_of_speech };
        let (machine, configurations) = start(&chunks.chunks, tagged.tags.len());
        transitions::parse::<ArcEager>(
            machine,
            configurations,
            &Linear(self, tokens, kernel),
            kernel,
            options.probabilities,
        )
    }
}

struct Linear<'a>(&'a Eager, Tokens<'a>, Kernel);

impl Classifier for Linear<'_> {
    fn deprels(&self) -> &[u16] {
        &self.0.deprels
    }

    #[inline]
    fn features(&self, machine: &Machine, configuration: &Configuration, bags: &mut Bags) {
        bags.push(self.1.features(machine, configuration));
    }

    fn scores(&self, bags: &Bags) -> Vec<f32> {
        let sums = self.2.sum_rows(&self.0.weights, self.0.width(), bags, Clip::Symmetric);
        sums.bytes().iter().map(|&byte| WEIGHT_SCALE * Activations::decode(byte)).collect()
    }
}

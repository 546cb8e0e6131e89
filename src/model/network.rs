//! The layers of a chunk-and-pass network.
//!
//! The structure is generic over what a layer is: a shape before training, an index into the f32
//! weights during it, and an int8 [`Linear`] after.

use crate::kernels::{Activations, Clip, Direction, Kernel, LANES, Linear, MAX_DISTANCE};
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, ops::Range};

/// The widths and depths of a network. Every width is a multiple of 16.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sizes {
    /// The width of a word's input vector.
    pub embedding: usize,
    /// GRU units a direction.
    pub units: usize,
    /// GRU layers over words.
    pub tagger_layers: usize,
    /// GRU layers over chunk heads.
    pub outside_layers: usize,
    /// The hidden width of the tag head.
    pub tag: usize,
    /// The hidden width of the head for chunks and sentence ends.
    pub boundary: usize,
    /// The hidden width of the entity head.
    pub entity: usize,
    /// The width of the inside parser's arc vectors and label layer.
    pub inside: usize,
    /// The width of the outside parser's arc vectors and label layer.
    pub outside: usize,
}

/// How many answers each classifier has.
#[derive(Clone, Copy)]
pub struct Classes {
    pub tags: usize,
    pub entities: usize,
    /// Without `root`, which no classifier predicts.
    pub deprels: usize,
}

/// The outputs of the boundary head that give a word's role in its chunk.
pub const ROLE_OUTPUTS: Range<usize> = 0..3;
/// The outputs of the boundary head for "the sentence goes on" and "it ends here".
pub const END_OUTPUTS: Range<usize> = 3..5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Network<L> {
    pub tagger: Vec<BiGru<L>>,
    pub tags: Head<L>,
    pub boundaries: Head<L>,
    pub entities: Head<L>,
    pub inside: Attacher<L>,
    pub outside_layers: Vec<BiGru<L>>,
    pub outside: Attacher<L>,
}

/// A bidirectional GRU layer. Each array holds the forward direction, then the backward one.
#[derive(Clone, Serialize, Deserialize)]
pub struct BiGru<L> {
    pub input: [L; 2],
    pub recurrent: [L; 2],
}

/// A classifier with one hidden layer.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head<L> {
    pub hidden: L,
    pub output: L,
}

/// Scores the arcs among a group of nodes, and labels those chosen.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attacher<L> {
    /// Gives each node's vector as a dependent, then as a head.
    pub arcs: L,
    /// Only its biases are used: one for each distance from dependent to head.
    pub distances: L,
    /// Reads a dependent beside its head.
    pub labels: Head<L>,
}

/// What a layer looks like before it has weights.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub inputs: usize,
    pub outputs: usize,
    /// Whether it reads a GRU's state, which has a finer scale than other activations.
    pub recurrent: bool,
}

impl Sizes {
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let widths = [self.embedding, self.units, self.tag, self.boundary, self.entity, self.inside, self.outside];
        if !widths.iter().all(|width| width.is_multiple_of(LANES) && (LANES..=1024).contains(width)) {
            return Err("each width must be a multiple of 16, from 16 to 1024");
        }
        // Each layer adds up to ±1 to activations that hold ±4.
        if self.tagger_layers == 0 || self.tagger_layers.saturating_add(self.outside_layers) > 4 {
            return Err("the tagger needs a layer, and there can be 4 layers in all");
        }
        Ok(())
    }

    pub(crate) fn shapes(&self, classes: Classes) -> Network<Shape> {
        let width = 2 * self.units;
        let dense = |inputs, outputs| Shape { inputs, outputs, recurrent: false };
        let gru = |inputs| BiGru {
            input: [dense(inputs, 3 * self.units); 2],
            recurrent: [Shape { recurrent: true, ..dense(self.units, 3 * self.units) }; 2],
        };
        let head = |inputs, hidden, outputs| Head { hidden: dense(inputs, hidden), output: dense(hidden, outputs) };
        let attacher = |size| Attacher {
            arcs: dense(width, 2 * size),
            distances: dense(LANES, 2 * MAX_DISTANCE + 1),
            labels: head(2 * width, size, classes.deprels),
        };
        Network {
            tagger: (0..self.tagger_layers).map(|i| gru(if i == 0 { self.embedding } else { width })).collect(),
            tags: head(width, self.tag, classes.tags),
            boundaries: head(width, self.boundary, END_OUTPUTS.end),
            entities: head(width, self.entity, classes.entities),
            inside: attacher(self.inside),
            outside_layers: vec![gru(width); self.outside_layers],
            outside: attacher(self.outside),
        }
    }
}

impl<L> Network<L> {
    /// Converts every layer, always in the same order.
    pub fn map<M>(&self, mut f: impl FnMut(&L) -> M) -> Network<M> {
        let f = &mut f;
        Network {
            tagger: self.tagger.iter().map(|layer| layer.map(f)).collect(),
            tags: self.tags.map(f),
            boundaries: self.boundaries.map(f),
            entities: self.entities.map(f),
            inside: self.inside.map(f),
            outside_layers: self.outside_layers.iter().map(|layer| layer.map(f)).collect(),
            outside: self.outside.map(f),
        }
    }

    /// Something of every layer, in the order of [`Self::map`].
    pub fn list<M>(&self, mut f: impl FnMut(&L) -> M) -> Vec<M> {
        let mut list = Vec::new();
        self.map(|layer| list.push(f(layer)));
        list
    }
}

impl<L> BiGru<L> {
    fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> BiGru<M> {
        BiGru { input: self.input.each_ref().map(&mut *f), recurrent: self.recurrent.each_ref().map(f) }
    }
}

impl<L> Head<L> {
    fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> Head<M> {
        Head { hidden: f(&self.hidden), output: f(&self.output) }
    }
}

impl<L> Attacher<L> {
    fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> Attacher<M> {
        Attacher { arcs: f(&self.arcs), distances: f(&self.distances), labels: self.labels.map(f) }
    }
}

impl BiGru<Linear> {
    /// Runs over each sequence of rows of `input`, and adds the states to `output`.
    pub fn add_states(&self, kernel: Kernel, input: &Activations, sequences: &[Range<u32>], output: &mut Activations) {
        let mut sequences = sequences.to_vec();
        sequences.sort_unstable_by_key(|sequence| Reverse(sequence.len()));
        for side in 0..2 {
            let direction =
                Direction { input: &self.input[side], recurrent: &self.recurrent[side], backward: side == 1 };
            kernel.gru(direction, input, &sequences, output);
        }
    }

    /// The input plus the states.
    pub fn residual(&self, kernel: Kernel, input: &Activations, sequences: &[Range<u32>]) -> Activations {
        let mut output = input.clone();
        self.add_states(kernel, input, sequences, &mut output);
        output
    }
}

impl Head<Linear> {
    pub fn classify(&self, kernel: Kernel, input: &Activations, clip: Clip) -> Vec<u16> {
        kernel.classify(&self.output, &kernel.hidden(&self.hidden, input, clip))
    }
}

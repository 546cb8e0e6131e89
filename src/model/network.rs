//! The layers of a chunk-and-pass network.
//!
//! The structure is generic over what a layer is: a shape before training, an index into the f32
//! weights during it, and an int8 [`Linear`] after.

use super::stages::{ChunkerKind, InsideKind, OutsideKind, Stages};
use crate::{
    chunker::bio,
    kernels::{ACTIVATION_STEP, Activations, Clip, Inputs, Kernel, LANES, Linear, MAX_DISTANCE, Rows, STATE_STEP},
    outside::standard,
};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The widths and depths of a network. Every width is a multiple of 16.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sizes {
    /// The width of a word's input vector.
    pub embedding: usize,
    /// GRU units a direction.
    pub units: usize,
    /// The products that a unit takes: 3 for a full GRU, or 2 without its reset gate.
    pub gates: usize,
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
    /// The width of the outside parser's arc vectors and label layer, or of its hidden layer.
    pub outside: usize,
    /// The width of the vectors whose products score parts of several arcs.
    pub parts: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        let [embedding, units, tag, boundary, entity, inside, outside, parts] = [LANES; 8];
        Sizes {
            embedding,
            units,
            gates: 3,
            tagger_layers: 1,
            outside_layers: 0,
            tag,
            boundary,
            entity,
            inside,
            outside,
            parts,
        }
    }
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

/// It has the layers that its [`Stages`] use, and no others.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Network<L> {
    pub tagger: Vec<BiGru<L>>,
    pub tags: Option<Head<L>>,
    pub boundaries: Option<Head<L>>,
    pub entities: Option<Head<L>>,
    pub inside: Option<Attacher<L>>,
    pub outside_layers: Vec<BiGru<L>>,
    pub outside: Option<Attacher<L>>,
    /// Gives each node its vectors for the parts of a higher order.
    pub parts: Option<L>,
    pub bio: Option<Head<L>>,
    pub standard: Option<FeedForward<L>>,
}

/// The arc-standard parser's network. Its hidden layer is the sum of a product for each slot.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FeedForward<L> {
    pub slots: Vec<L>,
    pub output: L,
}

/// A bidirectional GRU layer. Each array holds the forward direction, then the backward one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BiGru<L> {
    pub input: [L; 2],
    pub recurrent: [L; 2],
}

/// A classifier with one hidden layer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Head<L> {
    pub hidden: L,
    pub output: L,
}

/// Scores the arcs among a group of nodes, and labels those chosen.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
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
        let widths =
            [self.embedding, self.units, self.tag, self.boundary, self.entity, self.inside, self.outside, self.parts];
        if !widths.iter().all(|width| width.is_multiple_of(LANES) && (LANES..=1024).contains(width)) {
            return Err("each width must be a multiple of 16, from 16 to 1024");
        }
        if !(2..=3).contains(&self.gates) {
            return Err("gates must be 2 or 3");
        }
        // Each layer adds up to ±1 to activations that hold ±4.
        if self.tagger_layers == 0 || self.tagger_layers.saturating_add(self.outside_layers) > 4 {
            return Err("the tagger needs a layer, and there can be 4 layers in all");
        }
        Ok(())
    }

    pub(crate) fn shapes(&self, stages: Stages, classes: Classes) -> Network<Shape> {
        let (width, tags, graph) = (2 * self.units, !stages.reads_tags(), stages.outside.is_graph());
        let attacher = |size| Attacher {
            arcs: Shape::dense(width, 2 * size),
            distances: Shape::dense(LANES, 2 * MAX_DISTANCE + 1),
            labels: Head::new(2 * width, size, classes.deprels),
        };
        let has_inside = stages.inside == InsideKind::Graph && stages.chunker != ChunkerKind::None;
        let has_vectors =
            tags || graph || has_inside || matches!(stages.chunker, ChunkerKind::Roles | ChunkerKind::Bio);
        let part_vectors = stages.outside.order().map_or(0, |order| order.vectors());
        Network {
            tagger: BiGru::stack(
                self.embedding,
                (self.units, self.gates),
                if has_vectors { self.tagger_layers } else { 0 },
            ),
            tags: tags.then(|| Head::new(width, self.tag, classes.tags)),
            boundaries: (tags || stages.chunker == ChunkerKind::Roles)
                .then(|| Head::new(width, self.boundary, END_OUTPUTS.end)),
            entities: tags.then(|| Head::new(width, self.entity, classes.entities)),
            inside: has_inside.then(|| attacher(self.inside)),
            outside_layers: BiGru::stack(width, (self.units, self.gates), if graph { self.outside_layers } else { 0 }),
            outside: graph.then(|| attacher(self.outside)),
            parts: (part_vectors > 0).then(|| Shape::dense(width, part_vectors * self.parts)),
            bio: (stages.chunker == ChunkerKind::Bio).then(|| Head::new(width, self.boundary, bio::LABELS)),
            standard: (stages.outside == OutsideKind::ArcStandard).then(|| FeedForward {
                slots: vec![Shape::dense(self.embedding, self.outside); standard::SLOTS],
                output: Shape::dense(self.outside, crate::transitions::classes(classes.deprels)),
            }),
        }
    }
}

impl Shape {
    /// The value of one unit of its input.
    pub fn input_step(self) -> f32 {
        if self.recurrent { STATE_STEP } else { ACTIVATION_STEP }
    }

    fn dense(inputs: usize, outputs: usize) -> Self {
        Shape { inputs, outputs, recurrent: false }
    }
}

impl BiGru<Shape> {
    /// Layers of which each reads the one before.
    pub fn stack(inputs: usize, (units, gates): (usize, usize), depth: usize) -> Vec<Self> {
        let layer = |index| BiGru {
            input: [Shape::dense(if index == 0 { inputs } else { 2 * units }, gates * units); 2],
            recurrent: [Shape { recurrent: true, ..Shape::dense(units, gates * units) }; 2],
        };
        (0..depth).map(layer).collect()
    }
}

impl Head<Shape> {
    pub fn new(inputs: usize, hidden: usize, outputs: usize) -> Self {
        Head { hidden: Shape::dense(inputs, hidden), output: Shape::dense(hidden, outputs) }
    }
}

impl<L> Network<L> {
    /// Converts every layer, always in the same order.
    pub fn map<M>(&self, mut f: impl FnMut(&L) -> M) -> Network<M> {
        let f = &mut f;
        Network {
            tagger: self.tagger.iter().map(|layer| layer.map(f)).collect(),
            tags: self.tags.as_ref().map(|head| head.map(f)),
            boundaries: self.boundaries.as_ref().map(|head| head.map(f)),
            entities: self.entities.as_ref().map(|head| head.map(f)),
            inside: self.inside.as_ref().map(|attacher| attacher.map(f)),
            outside_layers: self.outside_layers.iter().map(|layer| layer.map(f)).collect(),
            outside: self.outside.as_ref().map(|attacher| attacher.map(f)),
            parts: self.parts.as_ref().map(&mut *f),
            bio: self.bio.as_ref().map(|head| head.map(f)),
            standard: self.standard.as_ref().map(|FeedForward { slots, output }| FeedForward {
                slots: slots.iter().map(&mut *f).collect(),
                output: f(output),
            }),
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
    pub fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> BiGru<M> {
        BiGru { input: self.input.each_ref().map(&mut *f), recurrent: self.recurrent.each_ref().map(f) }
    }
}

impl<L> Head<L> {
    pub fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> Head<M> {
        Head { hidden: f(&self.hidden), output: f(&self.output) }
    }
}

impl<L> Attacher<L> {
    fn map<M>(&self, f: &mut impl FnMut(&L) -> M) -> Attacher<M> {
        Attacher { arcs: f(&self.arcs), distances: f(&self.distances), labels: self.labels.map(f) }
    }
}

impl BiGru<Linear> {
    /// The input plus the states.
    pub fn residual(&self, kernel: Kernel, input: &Activations, sequences: &[Range<u32>]) -> Activations {
        let mut output = input.clone();
        kernel.gru(Inputs::Rows(input, &self.input), &self.recurrent, sequences, &mut output);
        output
    }
}

/// The first layer's states, plus those of each later one.
pub fn run_layers(layers: &[BiGru<Linear>], kernel: Kernel, inputs: Inputs, sequences: &[Range<u32>]) -> Activations {
    let mut states = Activations::zeros(inputs.words(), 2 * layers[0].recurrent[0].shape().0);
    kernel.gru(inputs, &layers[0].recurrent, sequences, &mut states);
    layers[1..].iter().fold(states, |vectors, layer| layer.residual(kernel, &vectors, sequences))
}

impl Head<Linear> {
    /// Each row's outputs, padded to whole vectors.
    pub fn logits(&self, kernel: Kernel, input: &Activations, clip: Clip) -> Vec<[f32; LANES]> {
        kernel.logits(&self.output, &kernel.hidden(&self.hidden, Rows::All(input), clip))
    }

    pub fn classify(&self, kernel: Kernel, input: Rows, clip: Clip) -> Vec<u16> {
        kernel.classify(&self.output, &kernel.hidden(&self.hidden, input, clip))
    }
}

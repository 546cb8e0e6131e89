//! What the inside and outside parsers share: choosing a tree over a group of nodes, and labelling it.

pub mod projective;
mod spanning_tree;

use crate::{
    kernels::{Activations, ArcScores, Clip, Kernel, Linear, Rows},
    model::network::Attacher,
};
use spanning_tree::SpanningTree;
use std::ops::Range;

/// Arcs between the words of a batch.
#[derive(Default)]
pub struct Arcs {
    /// A dependent, then its head.
    pub pairs: Vec<[u32; 2]>,
    pub deprels: Vec<u16>,
    /// Words, and the probability of the head that each got among its group. Empty unless asked for.
    pub probabilities: Vec<(u32, f32)>,
}

/// Finds the best tree of one group after another.
pub struct Decoder {
    kernel: Kernel,
    vectors: Activations,
    scores: ArcScores,
    tree: SpanningTree,
}

impl Decoder {
    pub fn new(attacher: &Attacher<Linear>, kernel: Kernel, nodes: Rows) -> Self {
        let vectors = kernel.hidden(&attacher.arcs, nodes, Clip::Symmetric);
        Decoder { kernel, vectors, scores: ArcScores::new(attacher.distances.biases()), tree: SpanningTree::default() }
    }

    /// Finds the best tree over `group`. Arcs may cross. Without a given `root`, the scores choose one.
    pub fn decode(&mut self, group: Range<u32>, root: Option<usize>) {
        self.kernel.score_arcs(&self.vectors, group.start as usize..group.end as usize, &mut self.scores);
        self.tree.best(self.kernel, &self.scores.best, root, self.scores.rows());
    }

    /// The tree last found, as indices within its group. The root is its own head.
    pub fn heads(&self) -> &[u16] {
        self.tree.heads()
    }

    #[inline]
    pub fn score(&self, dependent: usize, head: usize) -> f32 {
        self.scores.get(dependent, head)
    }

    /// For each node of that group, the probability of the head that `heads` gives it.
    pub fn probabilities(&self, heads: &[u16]) -> impl Iterator<Item = f32> {
        heads.iter().enumerate().map(|(node, &head)| self.scores.probability(self.kernel, node, head.into()))
    }
}

/// The arcs of a tree whose nodes are numbered from `first`.
pub fn pairs_of(heads: &[u16], first: u32) -> impl Iterator<Item = [u32; 2]> {
    (first..)
        .zip(heads)
        .map(move |(dependent, &head)| [dependent, first + u32::from(head)])
        .filter(|[dependent, head]| dependent != head)
}

impl Attacher<Linear> {
    /// The relation of each pair of `nodes`.
    pub fn label(&self, kernel: Kernel, nodes: &Activations, pairs: &[[u32; 2]]) -> Vec<u16> {
        let mut deprels = self.labels.classify(kernel, Rows::Pairs(nodes, pairs), Clip::Rectified);
        // The classifier has no class for `root`, the first relation.
        deprels.iter_mut().for_each(|deprel| *deprel += 1);
        deprels
    }
}

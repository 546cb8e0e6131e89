//! The score of every arc among a group of nodes.

use super::{
    activations::{ACTIVATION_STEP, Activations, ZERO},
    dense::greatest,
    vector::{LANES, ShortSums, Vector, WeightQuads},
};
use std::ops::Range;

/// An arc's score is its dot product times this, which makes training use the activations' range.
pub const ARC_SCALE: f32 = 0.25;
/// Heads further than this from their dependent share one bias.
pub const MAX_DISTANCE: usize = 31;

/// Which of the `2 * MAX_DISTANCE + 1` distance biases an arc takes.
#[inline]
pub fn distance_index(dependent: usize, head: usize) -> usize {
    (head + MAX_DISTANCE).saturating_sub(dependent).min(2 * MAX_DISTANCE)
}

/// A square of scores, kept between groups for its buffers.
#[derive(Default)]
pub struct ArcScores {
    scores: Vec<[f32; LANES]>,
    /// Each dependent's best head.
    pub best: Vec<u16>,
    heads: Vec<WeightQuads>,
    /// The distance biases, continued at both ends so that a vector can be loaded anywhere.
    biases: Vec<f32>,
}

impl ArcScores {
    pub fn new(distance_biases: &[f32]) -> Self {
        let bias = |head| distance_biases[distance_index(MAX_DISTANCE + LANES, head)];
        ArcScores { biases: (0..=2 * MAX_DISTANCE + 2 * LANES).map(bias).collect(), ..Self::default() }
    }

    /// A row for each dependent, padded to whole vectors with minus infinity.
    pub fn rows(&self) -> &[f32] {
        self.scores.as_flattened()
    }

    /// The score of an arc. A node's arc to itself stands for being the root.
    #[inline]
    pub fn get(&self, dependent: usize, head: usize) -> f32 {
        self.scores.as_flattened()[dependent * self.best.len().next_multiple_of(LANES) + head]
    }

    /// The probability of an arc among those of its dependent.
    pub fn probability(&self, kernel: super::Kernel, dependent: usize, head: usize) -> f32 {
        let panels = self.best.len().div_ceil(LANES);
        let mut row = self.scores[dependent * panels..][..panels].as_flattened().to_vec();
        kernel.softmax(&mut row);
        row[head]
    }
}

dispatch! {
    /// Each row of `vectors` holds a node's vector as a dependent, then as a head.
    fn score_arcs(vectors: &Activations, nodes: Range<usize>, arcs: &mut ArcScores) = score_arcs
}

#[inline(always)]
fn score_arcs<V: Vector, const R: usize>(vectors: &Activations, nodes: Range<usize>, arcs: &mut ArcScores) {
    let (count, size) = (nodes.len(), vectors.width / 2);
    let (panels, quads) = (count.div_ceil(LANES), size / 4);

    // The head vectors play the part of weights, so they give up a bit.
    arcs.heads.resize(panels * quads, WeightQuads([[0; 4]; LANES]));
    for (head, node) in nodes.clone().enumerate() {
        let panel = &mut arcs.heads[head / LANES * quads..][..quads];
        for (packed, bytes) in panel.iter_mut().zip(vectors.row(node)[size..].as_chunks::<4>().0) {
            // Halves four bytes at once, then turns their offset of 64 into two's complement.
            let halved = (u32::from_le_bytes(*bytes) >> 1) & 0x7f7f_7f7f;
            let signed = ((halved + 0x4040_4040) ^ 0x8080_8080).to_le_bytes();
            packed.0[head % LANES] = [signed[0] as i8, signed[1] as i8, signed[2] as i8, signed[3] as i8];
        }
    }

    // Halving rounded down, which takes the same amount from each of a dependent's scores on average.
    let scale = V::splat(2.0 * ACTIVATION_STEP * ACTIVATION_STEP * ARC_SCALE);
    arcs.scores.resize(count * panels, [0.0; LANES]);
    for (panel, heads) in arcs.heads.chunks_exact(quads).enumerate() {
        let zero_point = dot::<V>(std::iter::repeat(&[ZERO; 4]), heads);
        let mut padding = [0.0; LANES];
        padding[LANES.min(count - panel * LANES)..].fill(f32::NEG_INFINITY);
        for (dependent, node) in nodes.clone().enumerate() {
            let product = dot::<V>(vectors.row(node).as_chunks().0.iter(), heads).sub(zero_point);
            let first = (panel * LANES + MAX_DISTANCE + LANES).saturating_sub(dependent).min(2 * MAX_DISTANCE + LANES);
            let bias = V::load(&arcs.biases[first..].as_chunks().0[0]).add(V::load(&padding));
            arcs.scores[dependent * panels + panel] = product.mul_add(scale, bias).to_array();
        }
    }
    arcs.best.clear();
    for row in arcs.scores.chunks_exact(panels) {
        arcs.best.push(greatest::<V, _>(row));
    }
}

#[inline(always)]
fn dot<'a, V: Vector>(inputs: impl Iterator<Item = &'a [u8; 4]>, weights: &[WeightQuads]) -> V {
    // The callers take one product from another, so any start will do.
    let mut sums = V::start(&[0; LANES]);
    for (inputs, weights) in inputs.zip(weights) {
        sums = V::close(sums, V::dot(V::open(sums, &ShortSums::default()), *inputs, weights));
    }
    V::from_sums(sums)
}

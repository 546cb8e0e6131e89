//! The stretches of a layer's inputs that a narrow processor can sum in 16 bits.

use super::{
    activations::{MAX_DEPTH, ZERO},
    vector::{LANES, ShortSums, WeightQuads},
};
use std::ops::Range;

/// Weights whose sizes add up to no more than this have a 16-bit product with any inputs.
pub const MAX_RUN_WEIGHT: u16 = 255;

/// Some quads of a panel, and at least one.
#[derive(Clone)]
pub struct Run {
    /// They take away what the weights make of inputs that stand for zero.
    pub offsets: ShortSums,
    pub quads: Range<usize>,
}

impl Run {
    /// For a processor that sums in 32 bits.
    #[inline(always)]
    pub fn whole(quads: usize) -> Run {
        Run { offsets: ShortSums::default(), quads: 0..quads }
    }
}

/// As few runs as will do for panels of so many `quads`, if inputs lie within `depth` of zero.
pub fn of(weights: &[WeightQuads], quads: usize, depth: usize) -> Vec<Run> {
    let most = MAX_RUN_WEIGHT * MAX_DEPTH as u16 / depth.max(1) as u16;
    let (mut runs, mut sizes) = (Vec::<Run>::new(), [0; 2 * LANES]);
    for (k, weights) in (0..quads).cycle().zip(weights) {
        let pairs = weights.0.as_flattened().as_chunks::<2>().0;
        let size = |pair: usize| u16::from(pairs[pair][0].unsigned_abs() + pairs[pair][1].unsigned_abs());
        if k == 0 || (0..sizes.len()).any(|pair| sizes[pair] + size(pair) > most) {
            runs.push(Run { offsets: ShortSums::default(), quads: k..k });
            sizes.fill(0);
        }
        let run = runs.last_mut().expect("the first quad opens one");
        for (pair, offset) in run.offsets.0.as_flattened_mut().iter_mut().enumerate() {
            *offset = offset.wrapping_sub(i16::from(ZERO) * i16::from(pairs[pair][0] + pairs[pair][1]));
            sizes[pair] += size(pair);
        }
        run.quads.end += 1;
    }
    runs
}

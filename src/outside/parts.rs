//! The score of a step in the chart: its arc's, a low-rank product for each part, and what counts say.

use super::{
    chart::{Order, Part, Step},
    evidence::Evidence,
};
use crate::kernels::{LANES, sum_lanes};

/// A part's score is its product times this, as an arc's is.
pub const PART_SCALE: f32 = 0.25;

/// A row for each node of a sentence, which holds its vector for each role in each kind of part.
pub struct PartVectors<'a> {
    pub order: Order,
    pub values: &'a [f32],
    pub rank: usize,
    width: usize,
    /// Where each kind's vectors start in a row.
    starts: [usize; 4],
}

impl<'a> PartVectors<'a> {
    pub fn new(order: Order, values: &'a [f32], rank: usize) -> Self {
        let (mut starts, mut width) = ([0; 4], 0);
        for &part in order.parts() {
            starts[part as usize] = width;
            width += rank * part.vectors();
        }
        PartVectors { order, values, rank, width, starts }
    }

    /// Where the vectors that a part multiplies start, and how many they are.
    #[inline]
    pub fn factors(&self, part: Part, step: Step) -> ([usize; 4], usize) {
        let vector =
            |node: u16, role: usize| usize::from(node) * self.width + self.starts[part as usize] + role * self.rank;
        let third = if part.has_inner() { step.inner } else { step.context };
        let head = vector(step.head, 1 + usize::from(step.modifier > step.head));
        ([vector(step.modifier, 0), head, vector(third, 3), vector(step.context, 4)], part.vectors() - 1)
    }

    #[inline]
    fn score(&self, part: Part, step: Step) -> f32 {
        let ((factors, count), mut sums) = (self.factors(part, step), [0.0; LANES]);
        for block in (0..self.rank).step_by(LANES) {
            let mut product = [1.0; LANES];
            for &factor in &factors[..count] {
                product
                    .iter_mut()
                    .zip(&self.values[factor + block..][..LANES])
                    .for_each(|(product, value)| *product *= value);
            }
            sums.iter_mut().zip(product).for_each(|(sum, product)| *sum += product);
        }
        PART_SCALE * sum_lanes(sums)
    }
}

pub struct Scorer<'a, A> {
    /// By dependent and head.
    pub arcs: A,
    pub parts: PartVectors<'a>,
    pub evidence: Option<Evidence<'a>>,
}

impl<A: Fn(usize, usize) -> f32> Scorer<'_, A> {
    #[inline]
    pub fn score(&mut self, step: Step) -> f32 {
        let parts = self.parts.order.parts_of(step);
        let mut score = (self.arcs)(step.modifier.into(), step.head.into());
        parts.iter().for_each(|&part| score += self.parts.score(part, step));
        score + self.evidence.as_mut().map_or(0.0, |evidence| evidence.score(step, parts))
    }
}

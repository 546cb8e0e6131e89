//! The log likelihood of a whole tree among those in a chart, by the inside-outside algorithm.

use crate::{
    arcs::projective::non_projective,
    outside::{
        chart::{Chart, Step},
        parts::{PART_SCALE, Scorer},
    },
    training::network::matrix::Matrix,
};

/// A step whose gradient is smaller than this is not worth passing back.
const NEGLIGIBLE: f32 = 1e-6;

/// Where the gradients of a [`Scorer`]'s three terms are added.
pub struct Gradient<'a> {
    pub arcs: &'a mut Matrix,
    pub parts: &'a mut [f32],
    pub counts: &'a mut Vec<(u32, f32)>,
}

/// Prunes, and keeps the gold tree. One with crossing arcs is in no chart, and teaches single arcs only.
pub fn has_choice(chart: &mut Chart, gold: &[u16], score: impl Fn(usize, usize) -> f32) -> bool {
    non_projective(gold).is_empty() && chart.prune(gold, score)
}

pub fn loss(
    chart: &mut Chart,
    mut scorer: Scorer<impl Fn(usize, usize) -> f32>,
    gold: &[u16],
    mut gradient: Gradient,
) -> f32 {
    let gold = chart.order.steps(gold);
    let (edges, items) = chart.fill();
    let (mut inside, mut totals) = (vec![f32::NEG_INFINITY; items], Vec::with_capacity(edges.len()));
    inside[0] = 0.0;
    for edge in edges {
        let [left, right] = edge.children.map(|child| inside[child as usize]);
        let (total, sum) =
            (left + right + edge.step.map_or(0.0, |step| scorer.score(step)), &mut inside[edge.item as usize]);
        *sum = if *sum == f32::NEG_INFINITY { total } else { sum.max(total) + (-(*sum - total).abs()).exp().ln_1p() };
        totals.push(total);
    }

    let (whole, mut marginals) = (edges[edges.len() - 1].item as usize, vec![0.0; items]);
    marginals[whole] = 1.0;
    for (edge, total) in edges.iter().zip(totals).rev() {
        let item = edge.item as usize;
        if marginals[item] > NEGLIGIBLE {
            let marginal = marginals[item] * (total - inside[item]).exp();
            edge.children.iter().for_each(|&child| marginals[child as usize] += marginal);
            edge.step
                .filter(|_| marginal > NEGLIGIBLE)
                .into_iter()
                .for_each(|step| gradient.add(&mut scorer, step, marginal));
        }
    }
    gold.iter().for_each(|&step| gradient.add(&mut scorer, step, -1.0));
    inside[whole] - gold.iter().map(|&step| scorer.score(step)).sum::<f32>()
}

impl Gradient<'_> {
    fn add<A>(&mut self, scorer: &mut Scorer<A>, step: Step, amount: f32) {
        self.arcs.row_mut(step.modifier.into())[usize::from(step.head)] += amount;
        let (vectors, parts) = (&scorer.parts, scorer.parts.order.parts_of(step));
        for (factors, count) in parts.iter().map(|&part| vectors.factors(part, step)) {
            // A part of three vectors has ones for a fourth.
            let vector =
                |index: usize| if index < count { &vectors.values[factors[index]..] } else { &[1.0; 1024][..] };
            for (index, &factor) in factors[..count].iter().enumerate() {
                let others = vector((index + 1) % 4).iter().zip(vector((index + 2) % 4)).zip(vector((index + 3) % 4));
                for (sum, ((a, b), c)) in self.parts[factor..][..vectors.rank].iter_mut().zip(others) {
                    *sum += amount * PART_SCALE * a * b * c;
                }
            }
        }
        if let Some(evidence) = &mut scorer.evidence {
            evidence.features(step, parts, |feature| self.counts.push((feature, amount)));
        }
    }
}

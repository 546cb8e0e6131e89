//! What the two transition-based parsers share: the machine, and greedy parsing of many groups in step.

mod machine;
mod systems;

pub use machine::{Configuration, LEFTMOST, Machine, Move, NONE, RIGHTMOST};
pub use systems::{ArcEager, ArcStandard, System};

use crate::{
    arcs::Arcs,
    kernels::{Bags, Kernel, LANES},
};

/// How many configurations are scored together: enough for matrix products, and few enough for the cache.
const IN_STEP: usize = 64;

/// How many classes a classifier has for so many relations: `Shift`, `Reduce`, then `Left` and `Right` of each.
pub fn classes(relations: usize) -> usize {
    2 + 2 * relations
}

/// The class of a move. `relation` counts among the classifier's own, and matters only to a move that makes an arc.
pub fn class_of(step: Move, relation: usize) -> usize {
    step as usize + if step.makes_arc() { 2 * relation } else { 0 }
}

/// The inverse of [`class_of`].
#[inline]
fn move_of(class: usize) -> (Move, usize) {
    (Move::ALL[if class < 2 { class } else { 2 + class % 2 }], class.saturating_sub(2) / 2)
}

/// Scores the moves of many configurations at once.
pub trait Classifier {
    /// The model's number for each of the classifier's relations.
    fn deprels(&self) -> &[u16];
    /// Adds a bag for this configuration.
    fn features(&self, machine: &Machine, configuration: &Configuration, bags: &mut Bags);
    /// A row of logits for each bag, padded to whole vectors.
    fn scores(&self, bags: &Bags) -> Vec<f32>;
}

/// Takes the best allowed move of each configuration, until all have ended.
pub fn parse<S: System>(
    mut machine: Machine,
    waiting: Vec<Configuration>,
    classifier: &impl Classifier,
    kernel: Kernel,
    with_probabilities: bool,
) -> Arcs {
    let deprels = classifier.deprels();
    let (count, width) = (classes(deprels.len()), classes(deprels.len()).next_multiple_of(LANES));
    let mask = |moves: u8, class: usize| class < count && moves & move_of(class).0.bit() != 0;
    let masks: Vec<f32> =
        (0..16).flat_map(|moves| (0..width).map(move |class| if mask(moves, class) { 0.0 } else { -1e30 })).collect();

    let (mut arcs, mut bags, mut allowed) = (Arcs::default(), Bags::default(), vec![]);
    let (mut waiting, mut live) = (waiting.into_iter(), vec![]);
    while live.len() + waiting.len() > 0 {
        live.extend(waiting.by_ref().take(IN_STEP - live.len()));
        bags.clear();
        allowed.clear();
        live.retain_mut(|configuration| {
            let moves = S::next_choice(&mut machine, configuration);
            if moves != 0 {
                classifier.features(&machine, configuration, &mut bags);
                allowed.push(usize::from(moves));
            }
            moves != 0
        });
        for ((configuration, scores), moves) in
            live.iter_mut().zip(classifier.scores(&bags).chunks_exact_mut(width)).zip(&allowed)
        {
            let (step, relation) = move_of(kernel.best_masked(scores, &masks[moves * width..][..width]).into());
            let Some(pair) = S::apply(&mut machine, configuration, step, deprels[relation]) else { continue };
            arcs.pairs.push(pair);
            arcs.deprels.push(deprels[relation]);
            if with_probabilities {
                kernel.softmax(scores);
                arcs.probabilities
                    .push((pair[0], scores[step as usize..count].iter().step_by(2).sum::<f32>().min(1.0)));
            }
        }
    }
    arcs
}

/// Builds a projective gold tree, and passes on each choice with its right move and that move's relation.
/// `heads` and `deprels` are by word, and a root is its own head.
pub fn follow_oracle<S: System>(
    machine: &mut Machine,
    mut configuration: Configuration,
    (heads, deprels): (&[u32], &[u16]),
    mut choice: impl FnMut(&Machine, &Configuration, Move, u16),
) {
    while S::next_choice(machine, &mut configuration) != 0 {
        let step = S::oracle(machine, &configuration, heads);
        let deprel = S::arc(machine, &configuration, step).map_or(0, |[dependent, _]| deprels[dependent as usize]);
        choice(machine, &configuration, step, deprel);
        S::apply(machine, &mut configuration, step, deprel);
    }
}

#[cfg(test)]
mod tests;

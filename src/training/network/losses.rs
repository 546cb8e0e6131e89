//! Cross-entropy over classes and over heads. Each loss adds its gradient to the tape.

use super::{
    matrix::{Matrix, add},
    tape::{Node, Tape},
};
use crate::kernels::{ARC_SCALE, Kernel, LANES, distance_index};
use std::ops::Range;

/// Replaces logits by the gradient of `weight` times the loss, and returns the gold class's probability.
/// The row is padded to whole vectors, and only its first `classes` count.
pub fn cross_entropy(kernel: Kernel, row: &mut [f32], classes: usize, gold: usize, weight: f32) -> f32 {
    row[classes..].fill(f32::MIN);
    kernel.softmax(row);
    let probability = row[gold];
    row[gold] -= 1.0;
    row[classes..].fill(0.0);
    row.iter_mut().for_each(|value| *value *= weight);
    probability
}

/// The summed loss of some probabilities.
pub fn loss(probabilities: &[f32]) -> f64 {
    probabilities.iter().map(|probability| -f64::from(probability.ln())).sum()
}

/// Classifies each row among some `columns` of `logits`. Returns the probability of each gold class.
pub fn classes(
    tape: &mut Tape,
    logits: Node,
    columns: Range<usize>,
    gold: impl Iterator<Item = usize>,
    weight: f32,
) -> Vec<f32> {
    let kernel = tape.kernel;
    let (logits, gradient) = tape.value_and_gradient(logits);
    let mut row = vec![0.0; columns.len().next_multiple_of(LANES)];
    let probabilities = gold.enumerate().map(|(index, gold)| {
        row[..columns.len()].copy_from_slice(&logits.row(index)[columns.clone()]);
        let probability = cross_entropy(kernel, &mut row, columns.len(), gold, weight);
        add(&mut gradient.row_mut(index)[columns.clone()], &row);
        probability
    });
    probabilities.collect()
}

/// Chooses each row's head within its group. `heads` holds rows; a root has its own, and a node
/// that has none is not scored. Returns the probability of each gold head. `more` gets each
/// group's number and scores, and may return the gradient of a further loss on them.
pub fn arcs(
    tape: &mut Tape,
    vectors: Node,
    distances: usize,
    groups: &[Range<u32>],
    heads: &[Option<u32>],
    mut more: impl FnMut(usize, &Matrix) -> Option<Matrix>,
) -> Vec<f32> {
    let (kernel, biases) = (tape.kernel, &tape.layers[distances].biases);
    let (vectors, gradient) = tape.value_and_gradient(vectors);
    let size = vectors.width / 2;
    let (mut probabilities, mut d_biases) = (Vec::new(), vec![0.0; biases.len()]);
    for (number, group) in groups.iter().enumerate() {
        let (first, count) = (group.start as usize, group.len());
        let padded = count.next_multiple_of(LANES);
        let (mut as_dependent, mut as_head) = (Matrix::zeros(count, size), Matrix::zeros(padded, size));
        for node in 0..count {
            let (dependent, head) = vectors.row(first + node).split_at(size);
            as_dependent.row_mut(node).copy_from_slice(dependent);
            as_head.row_mut(node).copy_from_slice(head);
        }
        let mut scores = Matrix::zeros(count, padded).plus_product(kernel, as_dependent.view(), &as_head.transposed());

        for dependent in 0..count {
            for (head, score) in scores.row_mut(dependent)[..count].iter_mut().enumerate() {
                *score = *score * ARC_SCALE + biases[distance_index(dependent, head)];
            }
        }
        let d_more = more(number, &scores);
        for dependent in 0..count {
            let row = scores.row_mut(dependent);
            let Some(gold) = heads[first + dependent] else {
                row.fill(0.0);
                continue;
            };
            probabilities.push(cross_entropy(kernel, row, count, gold as usize - first, 1.0));
            d_more.iter().for_each(|d_more| add(row, d_more.row(dependent)));
            for (head, d_score) in row[..count].iter_mut().enumerate() {
                d_biases[distance_index(dependent, head)] += *d_score;
                *d_score *= ARC_SCALE;
            }
        }

        let d_dependent = as_dependent.zeros_like().plus_product(kernel, scores.view(), &as_head);
        let d_head = as_head.zeros_like().plus_product(kernel, scores.view().transposed(), &as_dependent);
        for node in 0..count {
            let (dependent, head) = gradient.row_mut(first + node).split_at_mut(size);
            add(dependent, d_dependent.row(node));
            add(head, d_head.row(node));
        }
    }
    let d_layer = &mut tape.d_layers[distances];
    add(d_layer.row_mut(d_layer.rows() - 1), &d_biases);
    probabilities
}

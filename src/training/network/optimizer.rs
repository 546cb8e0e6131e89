//! Muon for the layers' matrices, and AdamW for biases and embeddings.
//!
//! Muon steps along the orthogonalised momentum. At equal steps, it left 7% less loss than AdamW alone.

use super::{
    matrix::{Matrix, add},
    weights::Weights,
};
use crate::{
    kernels::{ACTIVATION_LIMIT, Kernel},
    training::objective::Gradient,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const BETAS: [f32; 2] = [0.9, 0.99];
const MOMENTUM: f32 = 0.95;
/// The greatest norm of a step's gradient, as a mean over its words.
const MAX_NORM: f32 = 1.0;
/// Count features must learn before the network has fitted the treebank and left them nothing to explain.
const SPARSE_RATE: f32 = 1.5;
/// Embedding rows are dealt to this many tasks. It is fixed, so that sums do not depend on the threads.
const ROW_TASKS: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Optimizer {
    pub weights: Weights,
    means: Weights,
    squares: Weights,
    pub steps: u64,
}

/// How much of the rate each part takes.
pub struct Shares {
    pub embeddings: f32,
    pub layers: Vec<f32>,
}

impl Shares {
    pub fn even(share: f32, layers: usize) -> Self {
        Shares { embeddings: share, layers: vec![share; layers] }
    }
}

/// The settings of one step.
#[derive(Clone, Copy)]
struct Update {
    /// Turns a sum over words into a clipped mean.
    scale: f32,
    rate: f32,
    /// Corrects Adam's rate for the moments' start at zero.
    unbias: f32,
    shrink: f32,
}

// The tiny terms below keep the moments of dead units from becoming slow subnormals.
impl Update {
    fn adam(self, gradient: &[f32], weights: &mut [f32], means: &mut [f32], squares: &mut [f32]) {
        for (((gradient, weight), mean), square) in gradient.iter().zip(weights).zip(means).zip(squares) {
            let gradient = gradient * self.scale;
            *mean = BETAS[0] * *mean + (1.0 - BETAS[0]) * gradient + 1e-24;
            *square = BETAS[1] * *square + (1.0 - BETAS[1]) * gradient * gradient + 1e-24;
            *weight = *weight * self.shrink - self.rate * self.unbias * *mean / (square.sqrt() + 1e-8);
        }
    }

    fn layer(self, gradient: &Matrix, weights: &mut Matrix, means: &mut Matrix, squares: &mut Matrix) {
        let inputs = gradient.rows() - 1;
        self.adam(gradient.row(inputs), weights.row_mut(inputs), means.row_mut(inputs), squares.row_mut(inputs));

        let mut direction = Matrix::zeros(inputs, gradient.width);
        for ((direction, mean), gradient) in direction.values.iter_mut().zip(&mut means.values).zip(&gradient.values) {
            *mean = MOMENTUM * *mean + gradient * self.scale + 1e-12;
            *direction = MOMENTUM * *mean + gradient * self.scale;
        }
        // This makes the step as large as Adam's usually is, so that one rate serves both.
        let rate = self.rate * 0.2 * (inputs.max(gradient.width) as f32).sqrt();
        for (weight, direction) in weights.values.iter_mut().zip(orthogonalized(direction).values) {
            *weight = *weight * self.shrink - rate * direction;
        }
    }
}

impl Optimizer {
    pub fn new(weights: Weights) -> Self {
        Optimizer { means: weights.zeros_like(), squares: weights.zeros_like(), weights, steps: 0 }
    }

    /// Takes one step against the sum of `shards`.
    pub fn step(&mut self, shards: &[Gradient], rate: f32, weight_decay: f32, shares: &Shares) {
        let sum = |layer: usize| {
            let mut sum = shards[0].layers[layer].clone();
            shards[1..].iter().for_each(|shard| add(&mut sum.values, &shard.layers[layer].values));
            sum
        };
        let layers: Vec<Matrix> = (0..self.weights.layers.len()).into_par_iter().map(sum).collect();
        let words = shards.iter().map(|shard| shard.words).sum::<usize>() as f32;
        let norm = layers.iter().flat_map(|layer| &layer.values).map(|g| g * g).sum::<f32>().sqrt();

        self.steps += 1;
        let warmth = |beta: f32| 1.0 - beta.powf(self.steps as f32);
        let scale = 1.0 / words.max(norm / MAX_NORM);
        let unbias = warmth(BETAS[1]).sqrt() / warmth(BETAS[0]);
        let at = |share: f32| Update { scale, rate: share * rate, unbias, shrink: 1.0 - share * rate * weight_decay };
        let update = at(shares.embeddings);
        let (weights, means, squares) = (&mut self.weights, &mut self.means, &mut self.squares);
        (&layers, &mut weights.layers, &mut means.layers, &mut squares.layers)
            .into_par_iter()
            .with_max_len(1)
            .enumerate()
            .for_each(|(layer, (g, w, m, s))| at(shares.layers[layer]).layer(g, w, m, s));

        let mut sparse = vec![0.0; weights.sparse.len()];
        shards.iter().flat_map(|shard| &shard.sparse).for_each(|&(index, term)| sparse[index as usize] += term);
        for (at, gradient) in sparse.into_iter().enumerate().filter(|&(_, gradient)| gradient != 0.0) {
            let update = Update { rate: SPARSE_RATE * rate, ..update };
            update.adam(&[gradient], &mut weights.sparse[at..], &mut means.sparse[at..], &mut squares.sparse[at..]);
        }

        // A row moves only in the steps that use it, so it moves further.
        let update = Update { rate: 2.0 * update.rate, ..update };
        let (width, rows) = (weights.embeddings.width, weights.embeddings.rows().div_ceil(ROW_TASKS));
        let [w, m, s] = [weights, means, squares].map(|table| table.embeddings.values.par_chunks_mut(rows * width));
        (w, m, s).into_par_iter().enumerate().for_each(|(task, (w, m, s))| {
            for (row, gradient) in row_gradients(shards, task * rows, rows) {
                let at = row * width..(row + 1) * width;
                update.adam(&gradient, &mut w[at.clone()], &mut m[at.clone()], &mut s[at.clone()]);
                w[at].iter_mut().for_each(|weight| *weight = weight.clamp(-ACTIVATION_LIMIT, ACTIVATION_LIMIT));
            }
        });
    }
}

/// The gradient of each used row among the `count` from `first`, with its index among them.
fn row_gradients(shards: &[Gradient], first: usize, count: usize) -> impl Iterator<Item = (usize, Vec<f32>)> {
    let mut sums = vec![Vec::new(); count];
    for shard in shards {
        for (word, rows) in shard.bags.iter().enumerate() {
            for &row in rows {
                if let Some(sum) = sums.get_mut((row as usize).wrapping_sub(first)) {
                    sum.resize(shard.inputs.width, 0.0);
                    add(sum, shard.inputs.row(word));
                }
            }
        }
    }
    sums.into_iter().enumerate().filter(|(_, sum)| !sum.is_empty())
}

/// The matrix with its singular values brought near 1, by five Newton-Schulz steps.
fn orthogonalized(matrix: Matrix) -> Matrix {
    if matrix.width > matrix.rows() {
        return orthogonalized(matrix.transposed()).transposed();
    }
    let kernel = Kernel::default();
    let mut x = matrix.scaled(1.0 / (matrix.values.iter().map(|x| x * x).sum::<f32>().sqrt() + 1e-7));
    for _ in 0..5 {
        let gram = Matrix::zeros(x.width, x.width).plus_product(kernel, x.view().transposed(), &x);
        let polynomial = gram.scaled(-4.775).plus_product(kernel, gram.view(), &gram.scaled(2.0315));
        x = x.scaled(3.4445).plus_product(kernel, x.view(), &polynomial);
    }
    x
}

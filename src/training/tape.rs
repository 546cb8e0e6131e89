//! Reverse-mode differentiation over the few matrix operations that the network uses.

use super::{
    matrix::{Matrix, add},
    recurrent::Recurrence,
    weights::Dense,
};
use crate::{
    kernels::{ACTIVATION_LIMIT, Clip, Kernel},
    model::network::{BiGru, Head},
};
use std::ops::Range;

/// A matrix on the tape.
#[derive(Clone, Copy)]
pub struct Node(usize);

/// How a node was computed.
enum Operation {
    Input,
    Dense(Node, usize),
    Clip(Node, Clip),
    Mask(Node, Vec<f32>),
    Sum(Node, Node),
    Gather(Node, Vec<u32>),
    /// For each direction, the input products, the recurrent layer and the run.
    Gru(Vec<(Node, usize, Recurrence)>),
}

pub struct Tape<'a> {
    pub kernel: Kernel,
    pub layers: &'a [Dense],
    /// The gradient of each layer.
    pub d_layers: Vec<Matrix>,
    values: Vec<Matrix>,
    /// Each is made when first needed, and freed when passed on.
    gradients: Vec<Option<Matrix>>,
    operations: Vec<Operation>,
}

impl<'a> Tape<'a> {
    pub fn new(kernel: Kernel, layers: &'a [Dense]) -> Self {
        let d_layers = layers.iter().map(|layer| Matrix::zeros(layer.inputs() + 1, layer.biases.len())).collect();
        Tape { kernel, layers, d_layers, values: vec![], gradients: vec![], operations: vec![] }
    }

    fn push(&mut self, value: Matrix, operation: Operation) -> Node {
        self.values.push(value);
        self.gradients.push(None);
        self.operations.push(operation);
        Node(self.values.len() - 1)
    }

    /// A node's value and its gradient so far, to which a loss adds its own.
    pub fn value_and_gradient(&mut self, node: Node) -> (&Matrix, &mut Matrix) {
        let value = &self.values[node.0];
        (value, self.gradients[node.0].get_or_insert_with(|| value.zeros_like()))
    }

    /// The first node must be this one: for each word, the clipped sum of its rows of the table.
    pub fn embed<const N: usize>(&mut self, table: &Matrix, features: &[[u32; N]]) -> Node {
        let mut sums = Matrix::zeros(features.len(), table.width);
        for (word, rows) in features.iter().enumerate() {
            rows.iter().for_each(|&row| add(sums.row_mut(word), table.row(row as usize)));
        }
        let sums = self.push(sums, Operation::Input);
        self.clip(sums, Clip::Symmetric)
    }

    /// Zeroes a `share` of the values, and scales the others up to keep the mean.
    pub fn dropout(&mut self, input: Node, share: f32, rng: &mut fastrand::Rng) -> Node {
        let x = &self.values[input.0];
        let mask: Vec<f32> = x.values.iter().map(|_| f32::from(rng.f32() >= share) / (1.0 - share)).collect();
        let values = x.values.iter().zip(&mask).map(|(value, factor)| value * factor).collect();
        self.push(Matrix { width: x.width, values }, Operation::Mask(input, mask))
    }

    pub fn dense(&mut self, input: Node, layer: usize) -> Node {
        let (x, dense) = (&self.values[input.0], &self.layers[layer]);
        let width = dense.biases.len();
        let mut output = Matrix { width, values: Vec::with_capacity(x.rows() * width) };
        dense.forward(self.kernel, &x.values, &mut output.values);
        self.push(output, Operation::Dense(input, layer))
    }

    pub fn clip(&mut self, input: Node, clip: Clip) -> Node {
        let (x, low) = (&self.values[input.0], clip.low());
        let values = x.values.iter().map(|value| value.clamp(low, ACTIVATION_LIMIT)).collect();
        self.push(Matrix { width: x.width, values }, Operation::Clip(input, clip))
    }

    pub fn hidden(&mut self, input: Node, layer: usize, clip: Clip) -> Node {
        let output = self.dense(input, layer);
        self.clip(output, clip)
    }

    /// The logits of a classifier.
    pub fn head(&mut self, input: Node, head: &Head<usize>, clip: Clip) -> Node {
        let hidden = self.hidden(input, head.hidden, clip);
        self.dense(hidden, head.output)
    }

    /// The chosen rows, with each `joined` of them side by side as one row.
    pub fn gather(&mut self, input: Node, rows: Vec<u32>, joined: usize) -> Node {
        let x = &self.values[input.0];
        let mut values = Vec::with_capacity(rows.len() * x.width);
        rows.iter().for_each(|&row| values.extend_from_slice(x.row(row as usize)));
        self.push(Matrix { width: x.width * joined, values }, Operation::Gather(input, rows))
    }

    /// The states of a bidirectional layer. The sequences must cover every row.
    pub fn gru(&mut self, input: Node, layer: &BiGru<usize>, sequences: &[Range<u32>]) -> Node {
        let mut output = Matrix::zeros(self.values[input.0].rows(), 2 * self.layers[layer.recurrent[0]].inputs());
        let directions = (0..2).map(|side| {
            let (products, recurrent) = (self.dense(input, layer.input[side]), layer.recurrent[side]);
            let inputs = &self.values[products.0];
            let run =
                Recurrence::forward(self.kernel, &self.layers[recurrent], inputs, sequences, side == 1, &mut output);
            (products, recurrent, run)
        });
        let operation = Operation::Gru(directions.collect());
        self.push(output, operation)
    }

    /// The input plus the states.
    pub fn residual_gru(&mut self, input: Node, layer: &BiGru<usize>, sequences: &[Range<u32>]) -> Node {
        let states = self.gru(input, layer, sequences);
        self.sum(input, states)
    }

    pub fn sum(&mut self, left: Node, right: Node) -> Node {
        let mut sum = self.values[left.0].clone();
        add(&mut sum.values, &self.values[right.0].values);
        self.push(sum, Operation::Sum(left, right))
    }

    /// Returns the gradients of the input and of each layer.
    pub fn backward(mut self) -> (Matrix, Vec<Matrix>) {
        let (kernel, layers) = (self.kernel, self.layers);
        while let (Some(operation), Some(value), Some(gradient)) =
            (self.operations.pop(), self.values.pop(), self.gradients.pop())
        {
            let gradient = gradient.unwrap_or_else(|| value.zeros_like());
            match operation {
                Operation::Input => return (gradient, self.d_layers),
                Operation::Dense(input, layer) => {
                    Dense::add_weight_gradient(kernel, &self.values[input.0], &gradient, &mut self.d_layers[layer]);
                    layers[layer].add_input_gradient(
                        kernel,
                        &gradient.values,
                        &mut self.value_and_gradient(input).1.values,
                    );
                }
                Operation::Clip(input, clip) => {
                    let (low, d_input) = (clip.low(), self.value_and_gradient(input).1);
                    for ((d_input, d_output), &output) in
                        d_input.values.iter_mut().zip(gradient.values).zip(&value.values)
                    {
                        *d_input += if (output > low) & (output < ACTIVATION_LIMIT) { d_output } else { 0.0 };
                    }
                }
                Operation::Mask(input, mask) => {
                    let d_input = self.value_and_gradient(input).1.values.iter_mut();
                    d_input
                        .zip(gradient.values.iter().zip(mask))
                        .for_each(|(sum, (d_output, factor))| *sum += d_output * factor);
                }
                Operation::Sum(left, right) => {
                    add(&mut self.value_and_gradient(left).1.values, &gradient.values);
                    add(&mut self.value_and_gradient(right).1.values, &gradient.values);
                }
                Operation::Gather(input, rows) => {
                    let d_input = self.value_and_gradient(input).1;
                    for (row, d_row) in rows.into_iter().zip(gradient.values.chunks(d_input.width)) {
                        add(d_input.row_mut(row as usize), d_row);
                    }
                }
                Operation::Gru(directions) => {
                    for (products, layer, run) in directions {
                        // Nothing else reads the products, so their buffer can become their gradient.
                        let mut buffer = std::mem::take(&mut self.values[products.0]);
                        run.backward(kernel, &layers[layer], &gradient, &mut buffer, &mut self.d_layers[layer]);
                        self.gradients[products.0] = Some(buffer);
                    }
                }
            }
        }
        unreachable!("a tape starts with its input")
    }
}

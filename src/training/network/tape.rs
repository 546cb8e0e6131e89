//! Reverse-mode differentiation over the few matrix operations that the network uses.

use super::{
    gru::Recurrence,
    matrix::{Matrix, add},
    weights::Dense,
};
use crate::{
    kernels::{ACTIVATION_LIMIT, Bags, Clip, Kernel},
    model::network::{BiGru, Head},
    training::objective::Gradient,
};
use std::ops::Range;

/// A matrix on the tape.
#[derive(Clone, Copy)]
pub struct Node(usize);

/// How a node was computed.
enum Operation {
    /// With its first row among all the inputs.
    Input(usize),
    Dense(Node, usize),
    Clip(Node, Clip),
    Mask(Node, Mask),
    Sum(Node, Node),
    Gather(Node, Vec<u32>),
    /// For each term, its rows and the rows that they are added to.
    Scatter(Vec<(Node, Vec<[u32; 2]>)>),
    /// For each direction, the input products, the recurrent layer and the run.
    Gru(Vec<(Node, usize, Recurrence)>),
}

/// A random byte for each value, which is dropped if that is below the limit.
struct Mask(Vec<u8>, u8);

impl Mask {
    fn new(share: f32, values: usize, rng: &mut fastrand::Rng) -> Option<Self> {
        let limit = Some((256.0 * share).round() as u8).filter(|&limit| limit > 0)?;
        let mut bytes = vec![0; values];
        rng.fill(&mut bytes);
        Some(Mask(bytes, limit))
    }

    fn factors(&self) -> impl Iterator<Item = f32> {
        let (limit, scale) = (self.1, 256.0 / (256.0 - f32::from(self.1)));
        self.0.iter().map(move |&byte| if byte < limit { 0.0 } else { scale })
    }
}

pub struct Tape<'a> {
    pub kernel: Kernel,
    embeddings: &'a Matrix,
    bags: Bags,
    pub layers: &'a [Dense],
    /// The gradient of each layer.
    pub d_layers: Vec<Matrix>,
    values: Vec<Matrix>,
    /// Each is made when first needed, and freed when passed on.
    gradients: Vec<Option<Matrix>>,
    operations: Vec<Operation>,
}

impl<'a> Tape<'a> {
    pub fn new(kernel: Kernel, embeddings: &'a Matrix, layers: &'a [Dense]) -> Self {
        let d_layers = layers.iter().map(|layer| Matrix::zeros(layer.inputs() + 1, layer.biases.len())).collect();
        Tape {
            kernel,
            embeddings,
            bags: Bags::default(),
            layers,
            d_layers,
            values: vec![],
            gradients: vec![],
            operations: vec![],
        }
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

    /// For each bag, the clipped sum of its embeddings.
    pub fn embed(&mut self, bags: &Bags) -> Node {
        let (mut sums, first) = (Matrix::zeros(bags.len(), self.embeddings.width), self.bags.len());
        for (index, rows) in bags.iter().enumerate() {
            rows.iter().for_each(|&row| add(sums.row_mut(index), self.embeddings.row(row as usize)));
            self.bags.push(rows.iter().copied());
        }
        let sums = self.push(sums, Operation::Input(first));
        self.clip(sums, Clip::Symmetric)
    }

    /// Zeroes a `share` of the values, and scales the others up to keep the mean.
    pub fn dropout(&mut self, input: Node, share: f32, rng: &mut fastrand::Rng) -> Node {
        let (x, mask) = (&self.values[input.0], Mask::new(share, self.values[input.0].values.len(), rng));
        let Some(mask) = mask else { return input };
        let values = x.values.iter().zip(mask.factors()).map(|(value, factor)| value * factor).collect();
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

    /// The first layer's states, plus those of each later one.
    pub fn gru_stack(
        &mut self,
        input: Node,
        layers: &[BiGru<usize>],
        sequences: &[Range<u32>],
        (share, rng): (f32, &mut fastrand::Rng),
    ) -> Node {
        layers.iter().enumerate().fold(input, |vectors, (depth, layer)| {
            let input = self.dropout(vectors, share, rng);
            let states = self.gru(input, layer, sequences);
            if depth == 0 { states } else { self.sum(vectors, states) }
        })
    }

    pub fn sum(&mut self, left: Node, right: Node) -> Node {
        let mut sum = self.values[left.0].clone();
        add(&mut sum.values, &self.values[right.0].values);
        self.push(sum, Operation::Sum(left, right))
    }

    /// So many `rows`, each the sum of the rows of the terms that name it.
    pub fn scatter(&mut self, terms: Vec<(Node, Vec<[u32; 2]>)>, rows: usize) -> Node {
        let mut sums = Matrix::zeros(rows, self.values[terms[0].0.0].width);
        for (term, targets) in &terms {
            targets
                .iter()
                .for_each(|&[from, to]| add(sums.row_mut(to as usize), self.values[term.0].row(from as usize)));
        }
        self.push(sums, Operation::Scatter(terms))
    }

    /// The gradients of the embeddings and of each layer.
    pub fn backward(mut self) -> Gradient {
        let (kernel, layers, mut inputs) =
            (self.kernel, self.layers, Matrix::zeros(self.bags.len(), self.embeddings.width));
        while let (Some(operation), Some(value), Some(gradient)) =
            (self.operations.pop(), self.values.pop(), self.gradients.pop())
        {
            let gradient = gradient.unwrap_or_else(|| value.zeros_like());
            match operation {
                Operation::Input(first) => {
                    inputs.slice_mut(first..first + gradient.rows()).copy_from_slice(&gradient.values)
                }
                Operation::Scatter(terms) => {
                    for (term, targets) in terms {
                        let d_term = self.value_and_gradient(term).1;
                        targets
                            .into_iter()
                            .for_each(|[from, to]| add(d_term.row_mut(from as usize), gradient.row(to as usize)));
                    }
                }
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
                        .zip(gradient.values.iter().zip(mask.factors()))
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
        Gradient { layers: self.d_layers, bags: self.bags, inputs, ..Gradient::default() }
    }
}

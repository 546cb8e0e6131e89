//! One direction of a GRU layer, forwards and back through time.

use super::{
    matrix::{Matrix, add},
    weights::Dense,
};
use crate::kernels::Kernel;
use std::{cmp::Reverse, ops::Range};

/// What the backward pass needs. Rows are ordered by time step and then by sequence, longest
/// first, so that each step is one matrix product without padding.
pub struct Recurrence {
    /// The word that each row reads.
    words: Vec<usize>,
    /// The rows of each step.
    steps: Vec<Range<usize>>,
    /// The state before each row's step, and its product with the recurrent weights.
    states: Matrix,
    products: Matrix,
    /// The columns of the layer's output that this direction fills.
    columns: Range<usize>,
}

impl Recurrence {
    /// `inputs` holds each word's product with the input weights.
    pub fn forward(
        kernel: Kernel,
        recurrent: &Dense,
        inputs: &Matrix,
        sequences: &[Range<u32>],
        backward: bool,
        output: &mut Matrix,
    ) -> Self {
        let units = recurrent.inputs();
        let mut sequences = sequences.to_vec();
        sequences.sort_by_key(|sequence| Reverse(sequence.len()));
        let empty = |width| Matrix { width, values: Vec::with_capacity(inputs.rows() * width) };
        let columns = if backward { units..2 * units } else { 0..units };
        let mut run =
            Recurrence { words: vec![], steps: vec![], states: empty(units), products: empty(inputs.width), columns };

        let mut state = Matrix::zeros(sequences.len(), units);
        for time in 0..sequences.first().map_or(0, |longest| longest.len()) {
            let active = sequences.partition_point(|sequence| sequence.len() > time);
            let first = run.words.len();
            run.steps.push(first..first + active);
            run.states.values.extend_from_slice(state.slice(0..active));
            recurrent.forward(kernel, state.slice(0..active), &mut run.products.values);
            for (index, sequence) in sequences[..active].iter().enumerate() {
                let word = if backward { sequence.end as usize - 1 - time } else { sequence.start as usize + time };
                kernel.gru_step(inputs.row(word), run.products.row(first + index), state.row_mut(index));
                output.row_mut(word)[run.columns.clone()].copy_from_slice(state.row(index));
                run.words.push(word);
            }
        }
        run
    }

    /// Replaces `inputs` by its gradient, and adds to that of the recurrent layer.
    pub fn backward(
        mut self,
        kernel: Kernel,
        recurrent: &Dense,
        d_output: &Matrix,
        inputs: &mut Matrix,
        d_layer: &mut Matrix,
    ) {
        let mut d_state = Matrix::zeros(self.steps.first().map_or(0, |rows| rows.len()), self.states.width);
        for rows in self.steps.into_iter().rev() {
            for (index, row) in rows.clone().enumerate() {
                let (word, d_state) = (self.words[row], d_state.row_mut(index));
                add(d_state, &d_output.row(word)[self.columns.clone()]);
                kernel.gru_step_back(inputs.row_mut(word), self.products.row_mut(row), self.states.row(row), d_state);
            }
            recurrent.add_input_gradient(kernel, self.products.slice(rows.clone()), d_state.slice_mut(0..rows.len()));
        }
        Dense::add_weight_gradient(kernel, &self.states, &self.products, d_layer);
    }
}

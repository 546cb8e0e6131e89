//! The f32 weights that training adjusts, and their rounding to int8.

use super::matrix::{Matrix, add};
use crate::{
    Model, Tag,
    kernels::{Activations, Kernel, LANES, Linear, MAX_RUN_WEIGHT, MAX_WEIGHT, Strided},
    model::network::{Network, Shape},
    tagger::{Features, UNKNOWN_WORD},
};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// Weights are rounded coarsely enough for AVX2 to sum so many inputs in 16 bits. Longer runs were no faster.
const RUN_INPUTS: usize = 48;

/// Also the form of gradients and of the optimiser's moments.
#[derive(Clone, Serialize, Deserialize)]
pub struct Weights {
    pub embeddings: Matrix,
    /// For each layer, a row for each input and a last row of biases. Columns are padded to whole vectors.
    pub layers: Vec<Matrix>,
    /// Those of the count features.
    #[serde(default)]
    pub sparse: Vec<f32>,
}

impl Weights {
    /// The embeddings lie within `spread` of zero.
    pub fn random(shapes: &[Shape], (rows, width, spread): (usize, usize, f32), rng: &mut Rng) -> Self {
        let mut uniform = |values: &mut [f32], limit: f32| values.fill_with(|| (2.0 * rng.f32() - 1.0) * limit);
        let mut embeddings = Matrix::zeros(rows, width);
        uniform(&mut embeddings.values, spread);
        let layers = shapes.iter().map(|shape| {
            let mut layer = Matrix::zeros(shape.inputs + 1, shape.outputs.next_multiple_of(LANES));
            uniform(layer.slice_mut(0..shape.inputs), (1.5 / shape.inputs as f32).sqrt());
            layer
        });
        Weights { embeddings, layers: layers.collect(), sparse: vec![] }
    }

    /// Takes a model's weights. `features` and the classes may have grown since: a new word starts
    /// as the unknown one, a new tag as its nearest, and another new class as unlikely. The parts of another order start afresh.
    pub fn start_from(&mut self, model: &Model, features: &Features, tags: &[Tag], shapes: &Network<Shape>) {
        let (old_words, new_words) = (model.features.first_bucket(), features.first_bucket());
        for row in 0..features.rows() {
            let old = if row < old_words {
                row
            } else {
                row.checked_sub(new_words).map_or(UNKNOWN_WORD as usize, |bucket| old_words + bucket)
            };
            let bytes = &model.embeddings[old * self.embeddings.width..];
            self.embeddings
                .row_mut(row)
                .iter_mut()
                .zip(bytes)
                .for_each(|(value, &byte)| *value = Activations::decode(byte));
        }
        let (mut old, mut numbers) = (model.network.clone(), numbered(shapes));
        if old.parts.as_ref().map(|parts| parts.shape().1) != shapes.parts.map(|parts| parts.outputs) {
            (old.parts, numbers.parts) = (None, None);
        }
        let shapes = shapes.list(|&shape| shape);
        for (number, old) in numbers.list(|&number| number).into_iter().zip(old.list(Linear::clone)) {
            let (layer, shape) = (&mut self.layers[number], Shape { outputs: old.shape().1, ..shapes[number] });
            layer.values.iter_mut().for_each(|weight| *weight *= 0.1);
            for input in 0..shape.inputs {
                (0..shape.outputs)
                    .for_each(|output| layer.row_mut(input)[output] = old.weight(input, output) / shape.input_step());
            }
            layer.row_mut(shape.inputs)[..shape.outputs].copy_from_slice(old.biases());
        }
        if let Some(head) = numbers.tags {
            let (layer, old) = (&mut self.layers[head.output], &model.labels.tags);
            for (new, nearest) in (old.len()..tags.len()).filter_map(|new| Some((new, tags[new].nearest(old)?))) {
                layer.values.chunks_mut(layer.width).for_each(|row| row[new] = row[nearest]);
                layer.row_mut(layer.rows() - 1)[new] -= 1.0;
            }
        }
        model.counts.iter().for_each(|counts| self.sparse.clone_from(&counts.weights));
    }

    pub fn zeros_like(&self) -> Self {
        Weights {
            embeddings: self.embeddings.zeros_like(),
            layers: self.layers.iter().map(Matrix::zeros_like).collect(),
            sparse: vec![0.0; self.sparse.len()],
        }
    }

    pub fn int8_embeddings(&self) -> Vec<u8> {
        self.embeddings.values.iter().copied().map(Activations::encode).collect()
    }

    pub fn int8_layers(&self, shapes: &[Shape]) -> Result<Vec<Linear>, &'static str> {
        let layers = self.layers.iter().zip(shapes).map(|(layer, shape)| {
            let units = column_units(layer);
            let rounded = |output: usize, input| (layer.row(input)[output] / units[output]).round() as i8;
            let weights: Vec<i8> =
                (0..shape.outputs * shape.inputs).map(|i| rounded(i / shape.inputs, i % shape.inputs)).collect();
            let scales = units[..shape.outputs].iter().map(|unit| unit * shape.input_step()).collect();
            Linear::new(&weights, scales, layer.row(shape.inputs)[..shape.outputs].to_vec())
        });
        layers.collect()
    }

    pub fn int8_network(&self, shapes: &Network<Shape>) -> Result<Network<Linear>, &'static str> {
        let layers = self.int8_layers(&shapes.list(|&shape| shape))?;
        Ok(numbered(shapes).map(|&index| layers[index].clone()))
    }
}

/// The network with each layer's index in [`Weights::layers`].
pub fn numbered(shapes: &Network<Shape>) -> Network<usize> {
    let mut count = 0;
    shapes.map(|_| {
        count += 1;
        count - 1
    })
}

/// For each output, the value of one int8 unit.
fn column_units(layer: &Matrix) -> Vec<f32> {
    // Rounding can add a little to a run.
    let (mut units, run_weight) = (vec![1e-8_f32; layer.width], f32::from(MAX_RUN_WEIGHT) - 7.0);
    for run in layer.slice(0..layer.rows() - 1).chunks(RUN_INPUTS * layer.width) {
        let mut sizes = [0, 1].map(|_| vec![0.0; layer.width]);
        for (input, weights) in run.chunks(layer.width).enumerate() {
            for ((unit, size), weight) in units.iter_mut().zip(&mut sizes[input / 2 % 2]).zip(weights) {
                *size += weight.abs();
                *unit = unit.max(weight.abs() / f32::from(MAX_WEIGHT)).max(*size / run_weight);
            }
        }
    }
    units
}

/// A layer made ready for one step of training.
pub struct Dense {
    weights: Matrix,
    transposed: Matrix,
    pub biases: Vec<f32>,
}

impl Dense {
    /// With `rounded`, the layer computes with the weights it will have as int8, and so learns to
    /// make up for the rounding.
    pub fn new(layer: &Matrix, rounded: bool) -> Self {
        let inputs = layer.rows() - 1;
        let mut weights = Matrix { width: layer.width, values: layer.slice(0..inputs).to_vec() };
        if rounded {
            let units = column_units(layer);
            for (weight, unit) in weights.values.iter_mut().zip(units.iter().cycle()) {
                *weight = (*weight / unit).round() * unit;
            }
        }
        Dense { transposed: weights.transposed(), weights, biases: layer.row(inputs).to_vec() }
    }

    pub fn inputs(&self) -> usize {
        self.transposed.width
    }

    /// Appends the outputs for the rows of `input`.
    pub fn forward(&self, kernel: Kernel, input: &[f32], output: &mut Vec<f32>) {
        let start = output.len();
        (0..input.len() / self.inputs()).for_each(|_| output.extend_from_slice(&self.biases));
        kernel.add_product(
            Strided::new(input, self.inputs()),
            &self.weights.values,
            &mut output[start..],
            self.biases.len(),
        );
    }

    pub fn add_input_gradient(&self, kernel: Kernel, d_output: &[f32], d_input: &mut [f32]) {
        kernel.add_product(Strided::new(d_output, self.biases.len()), &self.transposed.values, d_input, self.inputs());
    }

    pub fn add_weight_gradient(kernel: Kernel, input: &Matrix, d_output: &Matrix, d_layer: &mut Matrix) {
        kernel.add_product(
            input.view().transposed(),
            &d_output.values,
            d_layer.slice_mut(0..input.width),
            d_output.width,
        );
        let d_biases = d_layer.row_mut(input.width);
        d_output.values.chunks(d_output.width).for_each(|row| add(d_biases, row));
    }
}

//! A linear layer with int8 weights.

use super::{
    activations::{ACTIVATION_LIMIT, ACTIVATION_STEP, Activations, Clip, ZERO},
    vector::{LANES, Vector, WeightQuads, blocks, blocks_mut},
};
use serde::{Deserialize, Serialize};

/// The largest weight: one more bit would saturate AVX2's 16-bit pair sums.
pub const MAX_WEIGHT: i8 = 63;

/// A layer as the model file holds it.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    /// Two's complement, one output's weights after another's.
    #[serde(with = "serde_bytes")]
    weights: Vec<u8>,
    /// For each output, the value of one weight unit times one input unit.
    scales: Vec<f32>,
    biases: Vec<f32>,
}

/// A layer laid out for the kernels, in panels of sixteen outputs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Linear {
    stored: Stored,
    /// By panel, then by four inputs.
    weights: Vec<WeightQuads>,
    /// For each panel, its scales and its biases corrected for the inputs' zero point.
    affine: Vec<[[f32; LANES]; 2]>,
    inputs: usize,
}

impl From<Linear> for Stored {
    fn from(layer: Linear) -> Self {
        layer.stored
    }
}

impl TryFrom<Stored> for Linear {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let outputs = stored.scales.len();
        let inputs = stored.weights.len().checked_div(outputs).unwrap_or(0);
        let whole = inputs * outputs == stored.weights.len() && stored.biases.len() == outputs;
        if !whole || !inputs.is_multiple_of(LANES) || !(1..=1 << 15).contains(&inputs) {
            return Err("a layer has an impossible shape");
        }
        if stored.weights.iter().any(|&w| (w as i8).unsigned_abs() > MAX_WEIGHT as u8)
            || !stored.scales.iter().chain(&stored.biases).all(|x| x.abs() < 1e9)
        {
            return Err("a layer has weights out of range");
        }
        let panels = outputs.div_ceil(LANES);
        let mut weights = vec![WeightQuads([[0; 4]; LANES]); panels * inputs / 4];
        // Outputs that only pad a panel can never be the best class.
        let mut affine = vec![[[0.0; LANES], [f32::MIN; LANES]]; panels];
        for (output, column) in stored.weights.chunks(inputs).enumerate() {
            let (panel, lane) = (output / LANES, output % LANES);
            for (k, &weight) in column.iter().enumerate() {
                weights[(panel * inputs + k) / 4].0[lane][k % 4] = weight as i8;
            }
            let sum: i32 = column.iter().map(|&w| i32::from(w as i8)).sum();
            let scale = stored.scales[output];
            affine[panel][0][lane] = scale;
            affine[panel][1][lane] = stored.biases[output] - scale * (sum * i32::from(ZERO)) as f32;
        }
        Ok(Linear { stored, weights, affine, inputs })
    }
}

impl Linear {
    /// `weights` holds one output's weights after another's. An output is its scale times the
    /// integer dot product, plus its bias.
    pub fn new(weights: &[i8], scales: Vec<f32>, biases: Vec<f32>) -> Result<Self, &'static str> {
        let weights = weights.iter().map(|&w| w as u8).collect();
        Stored { weights, scales, biases }.try_into()
    }

    /// Inputs and outputs.
    pub fn shape(&self) -> (usize, usize) {
        (self.inputs, self.stored.scales.len())
    }

    /// What one unit of an input adds to an output.
    pub fn weight(&self, input: usize, output: usize) -> f32 {
        f32::from(self.stored.weights[output * self.inputs + input] as i8) * self.stored.scales[output]
    }

    pub fn biases(&self) -> &[f32] {
        &self.stored.biases
    }

    pub fn without_biases(&self) -> Self {
        let stored = Stored { biases: vec![0.0; self.stored.biases.len()], ..self.stored.clone() };
        stored.try_into().expect("the weights were checked before")
    }

    /// The outputs of `C` panels for `R` rows, summed in registers.
    #[inline(always)]
    pub(super) fn tile<V: Vector, const R: usize, const C: usize>(
        &self,
        rows: &[&[u8]; R],
        panel: usize,
    ) -> [[V; C]; R] {
        let quads = self.inputs / 4;
        let weights = &self.weights[panel * quads..][..C * quads];
        let affine = &self.affine[panel..][..C];
        for row in rows {
            assert_eq!(row.len(), self.inputs);
        }
        let mut sums = [[V::zero_sums(); C]; R];
        for k in 0..quads {
            for r in 0..R {
                // SAFETY: each row was checked to hold `4 * quads` bytes.
                let inputs = unsafe { rows[r].as_ptr().cast::<[u8; 4]>().add(k).read() };
                for c in 0..C {
                    // SAFETY: `weights` was cut to `C * quads` entries.
                    let weights = unsafe { weights.get_unchecked(c * quads + k) };
                    sums[r][c] = V::dot(sums[r][c], inputs, weights);
                }
            }
        }
        let mut outputs = [[V::splat(0.0); C]; R];
        for c in 0..C {
            let (scale, bias) = (V::load(&affine[c][0]), V::load(&affine[c][1]));
            for r in 0..R {
                outputs[r][c] = V::from_sums(sums[r][c]).mul_add(scale, bias);
            }
        }
        outputs
    }

    /// Passes each row's outputs to `sink`, in order.
    #[inline(always)]
    fn apply<V: Vector, const R: usize>(&self, input: &Activations, sink: &mut impl Sink) {
        let (count, panels) = (input.rows(), self.affine.len());
        let mut outputs = vec![[0.0; LANES]; R * panels];
        for first in (0..count).step_by(R) {
            let mut rows = [input.row(first); R];
            let used = R.min(count - first);
            for r in 1..used {
                rows[r] = input.row(first + r);
            }
            let mut panel = 0;
            while panel < panels {
                panel += match panels - panel {
                    1 => self.fill::<V, R, 1>(&rows, panel, &mut outputs),
                    2 | 4 => self.fill::<V, R, 2>(&rows, panel, &mut outputs),
                    _ => self.fill::<V, R, 3>(&rows, panel, &mut outputs),
                };
            }
            for r in 0..used {
                sink.take::<V>(first + r, &outputs[r * panels..][..panels]);
            }
        }
    }

    #[inline(always)]
    fn fill<V: Vector, const R: usize, const C: usize>(
        &self,
        rows: &[&[u8]; R],
        panel: usize,
        outputs: &mut [[f32; LANES]],
    ) -> usize {
        let tile = self.tile::<V, R, C>(rows, panel);
        for r in 0..R {
            let outputs = &mut outputs[r * self.affine.len() + panel..][..C];
            for c in 0..C {
                outputs[c] = tile[r][c].to_array();
            }
        }
        C
    }
}

/// What becomes of a row of outputs. A closure would not inherit the CPU features.
trait Sink {
    fn take<V: Vector>(&mut self, row: usize, outputs: &[[f32; LANES]]);
}

struct Requantize(Activations, Clip);

impl Sink for Requantize {
    #[inline(always)]
    fn take<V: Vector>(&mut self, row: usize, outputs: &[[f32; LANES]]) {
        let (steps, zero) = (V::splat(1.0 / ACTIVATION_STEP), V::splat(ZERO.into()));
        for (bytes, output) in blocks_mut(self.0.row_mut(row)).iter_mut().zip(outputs) {
            *bytes = V::load(output).clamp(self.1.low(), ACTIVATION_LIMIT).mul_add(steps, zero).to_bytes();
        }
    }
}

struct Argmax(Vec<u16>);

impl Sink for Argmax {
    #[inline(always)]
    fn take<V: Vector>(&mut self, row: usize, outputs: &[[f32; LANES]]) {
        self.0[row] = first_greatest::<V>(outputs);
    }
}

/// The index of the first of a row's greatest values.
#[inline(always)]
pub(super) fn first_greatest<V: Vector>(row: &[[f32; LANES]]) -> u16 {
    let mut best = V::load(&row[0]);
    for block in &row[1..] {
        best = best.max(V::load(block));
    }
    let best = V::splat(best.max_lane());
    for (index, block) in row.iter().enumerate() {
        let lanes = V::load(block).equal_lanes(best);
        if lanes != 0 {
            return (index * LANES) as u16 + lanes.trailing_zeros() as u16;
        }
    }
    0
}

dispatch! {
    /// Adds `mask` to a row of scores, and returns the first of the greatest.
    fn best_masked(scores: &mut [f32], mask: &[f32]) -> u16 = best_masked
}

#[inline(always)]
fn best_masked<V: Vector, const R: usize>(scores: &mut [f32], mask: &[f32]) -> u16 {
    for (scores, mask) in blocks_mut(scores).iter_mut().zip(blocks(mask)) {
        *scores = V::load(scores).add(V::load(mask)).to_array();
    }
    first_greatest::<V>(blocks(scores))
}

impl Sink for Vec<[f32; LANES]> {
    #[inline(always)]
    fn take<V: Vector>(&mut self, _: usize, outputs: &[[f32; LANES]]) {
        self.extend(outputs);
    }
}

dispatch! {
    /// The layer's outputs, clipped, as the input of another layer.
    fn hidden(layer: &Linear, input: &Activations, clip: Clip) -> Activations = hidden
}

#[inline(always)]
fn hidden<V: Vector, const R: usize>(layer: &Linear, input: &Activations, clip: Clip) -> Activations {
    let mut sink = Requantize(Activations::zeros(input.rows(), layer.shape().1), clip);
    layer.apply::<V, R>(input, &mut sink);
    sink.0
}

dispatch! {
    /// For each row, the first of its greatest outputs.
    fn classify(layer: &Linear, input: &Activations) -> Vec<u16> = classify
}

#[inline(always)]
fn classify<V: Vector, const R: usize>(layer: &Linear, input: &Activations) -> Vec<u16> {
    let mut sink = Argmax(vec![0; input.rows()]);
    layer.apply::<V, R>(input, &mut sink);
    sink.0
}

dispatch! {
    /// Each row's outputs, padded to whole vectors.
    fn logits(layer: &Linear, input: &Activations) -> Vec<[f32; LANES]> = logits
}

#[inline(always)]
fn logits<V: Vector, const R: usize>(layer: &Linear, input: &Activations) -> Vec<[f32; LANES]> {
    let mut sink = Vec::with_capacity(input.rows() * layer.affine.len());
    layer.apply::<V, R>(input, &mut sink);
    sink
}

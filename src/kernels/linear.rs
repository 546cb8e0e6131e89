//! A linear layer with int8 weights.

use super::{
    activations::ZERO,
    vector::{Aligned, LANES, ShortSums, Vector, WeightQuads},
};
use serde::{Deserialize, Serialize};

/// The largest weight: one more bit would saturate AVX2's 16-bit pair sums.
pub const MAX_WEIGHT: i8 = 63;
/// Weights whose sizes add up to no more than this have a 16-bit product with any inputs.
pub const MAX_RUN_WEIGHT: u16 = 255;

/// Some quads of a panel, which a narrow processor can sum in 16 bits.
#[derive(Clone, Default)]
struct Run {
    /// They take away what the weights make of inputs that stand for zero.
    offsets: ShortSums,
    end: usize,
}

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
    affine: Vec<[Aligned; 2]>,
    /// For each panel, the sums of inputs that all stand for zero.
    of_zeros: Vec<[i32; LANES]>,
    /// For each panel, as few as will do.
    runs: Vec<Vec<Run>>,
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
        let mut affine = vec![[0.0, f32::MIN].map(|value| Aligned([value; LANES])); panels];
        let mut of_zeros = vec![[0; LANES]; panels];
        for (output, column) in stored.weights.chunks(inputs).enumerate() {
            let (panel, lane) = (output / LANES, output % LANES);
            for (k, &weight) in column.iter().enumerate() {
                weights[(panel * inputs + k) / 4].0[lane][k % 4] = weight as i8;
            }
            of_zeros[panel][lane] = column.iter().map(|&w| i32::from(w as i8) * i32::from(ZERO)).sum();
            let scale = stored.scales[output];
            affine[panel][0].0[lane] = scale;
            affine[panel][1].0[lane] = stored.biases[output] - scale * of_zeros[panel][lane] as f32;
        }
        let runs = weights.chunks(inputs / 4).map(runs).collect();
        Ok(Linear { stored, weights, affine, of_zeros, runs, inputs })
    }
}

fn runs(panel: &[WeightQuads]) -> Vec<Run> {
    let (mut runs, mut open, mut sizes) = (vec![], Run::default(), [0; 2 * LANES]);
    for quads in panel {
        let pairs = quads.0.as_flattened().as_chunks::<2>().0;
        let size = |pair: usize| u16::from(pairs[pair][0].unsigned_abs() + pairs[pair][1].unsigned_abs());
        if (0..sizes.len()).any(|pair| sizes[pair] + size(pair) > MAX_RUN_WEIGHT) {
            runs.push(open.clone());
            (open.offsets, sizes) = Default::default();
        }
        for (pair, offset) in open.offsets.0.as_flattened_mut().iter_mut().enumerate() {
            *offset -= i16::from(ZERO) * i16::from(pairs[pair][0] + pairs[pair][1]);
            sizes[pair] += size(pair);
        }
        open.end += 1;
    }
    runs.push(open);
    runs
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

    /// How many vectors its outputs fill.
    #[inline(always)]
    pub(super) fn panels(&self) -> usize {
        self.affine.len()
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

    /// The outputs of `C` panels for `R` rows.
    #[inline(always)]
    pub(super) fn tile<V: Vector, const R: usize, const C: usize>(
        &self,
        rows: &[&[u8]; R],
        panel: usize,
    ) -> [[V; C]; R] {
        if !V::NARROW {
            return self.in_registers(rows, panel);
        }
        // Written out, since a loop would first have to fill its result with zeros.
        let first = self.in_registers::<V, R, 1>(rows, panel);
        let second = if C > 1 { self.in_registers::<V, R, 1>(rows, panel + 1) } else { first };
        let third = if C > 2 { self.in_registers::<V, R, 1>(rows, panel + 2) } else { first };
        let mut outputs = [[V::splat(0.0); C]; R];
        for r in 0..R {
            for c in 0..C {
                outputs[r][c] = [first[r][0], second[r][0], third[r][0]][c];
            }
        }
        outputs
    }

    #[inline(always)]
    fn in_registers<V: Vector, const R: usize, const C: usize>(&self, rows: &[&[u8]; R], panel: usize) -> [[V; C]; R] {
        let quads = self.inputs / 4;
        let weights = &self.weights[panel * quads..][..C * quads];
        let affine = &self.affine[panel..][..C];
        for row in rows {
            assert_eq!(row.len(), self.inputs);
        }
        let (of_zeros, mut start) = (&self.of_zeros[panel..][..C], [V::start(&[0; LANES]); C]);
        for c in 0..C {
            start[c] = V::start(&of_zeros[c]);
        }
        let (mut sums, mut first, whole) = ([start; R], 0, [Run { end: quads, ..Run::default() }]);
        for run in if V::NARROW { &self.runs[panel][..] } else { &whole } {
            let mut running = sums;
            for r in 0..R {
                for c in 0..C {
                    running[r][c] = V::open(sums[r][c], &run.offsets);
                }
            }
            for k in std::mem::replace(&mut first, run.end)..run.end {
                for r in 0..R {
                    // SAFETY: each row was checked to hold `4 * quads` bytes, and no run ends after that.
                    let inputs = unsafe { rows[r].as_ptr().cast::<[u8; 4]>().add(k).read() };
                    for c in 0..C {
                        // SAFETY: `weights` was cut to `C * quads` entries.
                        let weights = unsafe { weights.get_unchecked(c * quads + k) };
                        running[r][c] = V::dot(running[r][c], inputs, weights);
                    }
                }
            }
            for r in 0..R {
                for c in 0..C {
                    sums[r][c] = V::close(sums[r][c], running[r][c]);
                }
            }
        }
        let mut outputs = [[V::splat(0.0); C]; R];
        for c in 0..C {
            let (scale, bias) = (V::load(&affine[c][0].0), V::load(&affine[c][1].0));
            for r in 0..R {
                outputs[r][c] = V::from_sums(sums[r][c]).mul_add(scale, bias);
            }
        }
        outputs
    }
}

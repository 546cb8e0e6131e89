//! A linear layer with int8 weights.

use super::{
    activations::{MAX_DEPTH, ZERO},
    runs::{self, Run},
    vector::{Aligned, LANES, Vector, WeightQuads},
};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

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
    panels: Vec<Panel>,
    /// For each depth of input that a narrow processor has met, the runs of one panel after another's.
    runs: [OnceLock<Vec<Run>>; MAX_DEPTH + 1],
    inputs: usize,
}

#[derive(Clone)]
struct Panel {
    scales: Aligned,
    biases: Aligned,
    /// They take away what the weights make of inputs that stand for zero.
    offsets: [i32; LANES],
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
        // Outputs that only pad a panel can never be the best class.
        let padding = Panel { scales: Aligned([0.0; LANES]), biases: Aligned([f32::MIN; LANES]), offsets: [0; LANES] };
        let mut panels = vec![padding; outputs.div_ceil(LANES)];
        let mut weights = vec![WeightQuads([[0; 4]; LANES]); panels.len() * inputs / 4];
        for (output, column) in stored.weights.chunks(inputs).enumerate() {
            let (panel, lane) = (output / LANES, output % LANES);
            for (quads, quad) in weights[panel * inputs / 4..].iter_mut().zip(column.as_chunks::<4>().0) {
                quads.0[lane] = quad.map(|weight| weight as i8);
            }
            let Panel { scales, biases, offsets } = &mut panels[panel];
            offsets[lane] = column.iter().map(|&weight| -i32::from(weight as i8) * i32::from(ZERO)).sum();
            (scales.0[lane], biases.0[lane]) = (stored.scales[output], stored.biases[output]);
        }
        Ok(Linear { stored, weights, panels, runs: Default::default(), inputs })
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

    /// How many vectors its outputs fill.
    #[inline(always)]
    pub fn panels(&self) -> usize {
        self.panels.len()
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

    /// Gives `sink` the outputs for a tile of rows, whose values lie within `depth` of zero.
    #[inline(always)]
    pub(super) fn multiply<V: Vector, const R: usize>(&self, rows: &[&[u8]; R], depth: usize, sink: &mut impl Sink<V>) {
        for row in rows {
            assert_eq!(row.len(), self.inputs);
        }
        let quads = self.inputs / 4;
        if V::NARROW {
            let mut runs = self.runs[depth].get_or_init(|| runs::of(&self.weights, quads, depth)).iter();
            for panel in 0..self.panels() {
                sink.take(panel, self.tile::<V, R, 1>(rows, panel, &mut runs));
            }
            return;
        }
        let (whole, mut panel) = ([Run::whole(quads)], 0);
        while panel < self.panels() {
            let (at, left, runs) = (panel, self.panels() - panel, &mut whole.iter());
            panel += if left == 4 { 2 } else { left.min(3) };
            match panel - at {
                1 => sink.take(at, self.tile::<V, R, 1>(rows, at, runs)),
                2 => sink.take(at, self.tile::<V, R, 2>(rows, at, runs)),
                _ => sink.take(at, self.tile::<V, R, 3>(rows, at, runs)),
            }
        }
    }

    /// The outputs of `C` panels, which are summed in registers.
    #[inline(always)]
    fn tile<V: Vector, const R: usize, const C: usize>(
        &self,
        rows: &[&[u8]; R],
        panel: usize,
        runs: &mut std::slice::Iter<Run>,
    ) -> [[V; C]; R] {
        let quads = self.inputs / 4;
        let (weights, panels) = (&self.weights[panel * quads..][..C * quads], &self.panels[panel..][..C]);
        let mut start = [V::start(&[0; LANES]); C];
        for c in 0..C {
            start[c] = V::start(&panels[c].offsets);
        }
        // Most panels are one run. Outside the loop, that one keeps no sums in memory.
        let mut run = runs.next().expect("a panel has a run");
        let mut sums = add_run::<V, R, C>([start; R], rows, weights, run);
        while run.quads.end < quads {
            run = runs.next().expect("its runs cover it");
            sums = add_run::<V, R, C>(sums, rows, weights, run);
        }
        let mut outputs = [[V::splat(0.0); C]; R];
        for c in 0..C {
            let (scales, biases) = (V::load(&panels[c].scales.0), V::load(&panels[c].biases.0));
            for r in 0..R {
                outputs[r][c] = V::from_sums(sums[r][c]).mul_add(scales, biases);
            }
        }
        outputs
    }
}

/// What becomes of a tile's outputs. A closure would not inherit the CPU features.
pub(super) trait Sink<V> {
    /// Takes some panels of each row.
    fn take<const R: usize, const C: usize>(&mut self, panel: usize, outputs: [[V; C]; R]);
}

#[inline(always)]
fn add_run<V: Vector, const R: usize, const C: usize>(
    mut sums: [[V::Sums; C]; R],
    rows: &[&[u8]; R],
    weights: &[WeightQuads],
    run: &Run,
) -> [[V::Sums; C]; R] {
    let (quads, mut running) = (weights.len() / C, sums);
    for r in 0..R {
        for c in 0..C {
            running[r][c] = V::open(sums[r][c], &run.offsets);
        }
    }
    let mut k = run.quads.start;
    loop {
        for r in 0..R {
            // SAFETY: `multiply` checked that each row holds `4 * quads` bytes, and no run is empty or ends after that.
            let inputs = unsafe { rows[r].as_ptr().cast::<[u8; 4]>().add(k).read() };
            for c in 0..C {
                // SAFETY: `weights` has `C * quads` entries.
                running[r][c] = V::dot(running[r][c], inputs, unsafe { weights.get_unchecked(c * quads + k) });
            }
        }
        k += 1;
        if k == run.quads.end {
            break;
        }
    }
    for r in 0..R {
        for c in 0..C {
            sums[r][c] = V::close(sums[r][c], running[r][c]);
        }
    }
    sums
}

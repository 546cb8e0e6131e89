//! A layer over many rows, and what becomes of its outputs.

use super::{
    activations::{ACTIVATION_LIMIT, ACTIVATION_STEP, Activations, Clip, ZERO},
    linear::Linear,
    vector::{LANES, Vector, blocks, blocks_mut},
};

/// The input of a layer.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All(&'a Activations),
    Chosen(&'a Activations, &'a [u32]),
    /// Two rows side by side as one.
    Pairs(&'a Activations, &'a [[u32; 2]]),
}

impl Rows<'_> {
    #[inline(always)]
    fn len(self) -> usize {
        match self {
            Rows::All(all) => all.rows(),
            Rows::Chosen(_, chosen) => chosen.len(),
            Rows::Pairs(_, pairs) => pairs.len(),
        }
    }
}

/// What becomes of the outputs. A closure would not inherit the CPU features.
trait Sink<V> {
    /// Takes some panels of a tile's rows. Rows past the end repeat the last one.
    fn take<const R: usize, const C: usize>(&mut self, row: usize, panel: usize, outputs: [[V; C]; R]);
    #[inline(always)]
    fn end_tile(&mut self) {}
}

#[inline(always)]
fn apply<V: Vector, const R: usize>(layer: &Linear, input: Rows, sink: &mut impl Sink<V>) {
    let (count, panels) = (input.len(), layer.panels());
    let mut joined = Activations::zeros(if matches!(input, Rows::Pairs(..)) { R } else { 0 }, layer.shape().0);
    for first in (0..count).step_by(R) {
        if let Rows::Pairs(all, pairs) = input {
            for (place, &row) in pairs[first..count.min(first + R)].as_flattened().iter().enumerate() {
                joined.copy_row(place, all, row as usize);
            }
        }
        let mut rows = [&[][..]; R];
        for r in 0..R {
            let row = (first + r).min(count - 1);
            rows[r] = match input {
                Rows::All(all) => all.row(row),
                Rows::Chosen(all, chosen) => all.row(chosen[row] as usize),
                Rows::Pairs(..) => joined.row(r),
            };
        }
        let mut panel = 0;
        while panel < panels {
            let (at, left) = (panel, panels - panel);
            panel += if left == 4 { 2 } else { left.min(3) };
            match panel - at {
                1 => sink.take(first, at, layer.tile::<V, R, 1>(&rows, at)),
                2 => sink.take(first, at, layer.tile::<V, R, 2>(&rows, at)),
                _ => sink.take(first, at, layer.tile::<V, R, 3>(&rows, at)),
            }
        }
        sink.end_tile();
    }
}

dispatch! {
    /// The layer's outputs, clipped, as the input of another layer.
    fn hidden(layer: &Linear, input: Rows<'_>, clip: Clip) -> Activations = hidden
}

#[inline(always)]
fn hidden<V: Vector, const R: usize>(layer: &Linear, input: Rows, clip: Clip) -> Activations {
    let mut sink = Requantize(Activations::zeros(input.len().next_multiple_of(R), layer.shape().1), clip.low());
    apply::<V, R>(layer, input, &mut sink);
    sink.0.bytes.truncate(input.len() * sink.0.width);
    sink.0
}

struct Requantize(Activations, f32);

impl<V: Vector> Sink<V> for Requantize {
    #[inline(always)]
    fn take<const R: usize, const C: usize>(&mut self, row: usize, panel: usize, outputs: [[V; C]; R]) {
        let (panels, low) = (self.0.width / LANES, self.1);
        let bytes = &mut blocks_mut(&mut self.0.bytes)[row * panels + panel..][..(R - 1) * panels + C];
        for r in 0..R {
            let bytes = &mut bytes[r * panels..][..C];
            for c in 0..C {
                bytes[c] = outputs[r][c].clamp(low, ACTIVATION_LIMIT).to_bytes(ACTIVATION_STEP, ZERO);
            }
        }
    }
}

dispatch! {
    /// Each row's outputs, padded to whole vectors.
    fn logits(layer: &Linear, input: &Activations) -> Vec<[f32; LANES]> = logits
}

#[inline(always)]
fn logits<V: Vector, const R: usize>(layer: &Linear, input: &Activations) -> Vec<[f32; LANES]> {
    let mut sink = Logits(vec![[0.0; LANES]; input.rows().next_multiple_of(R) * layer.panels()], layer.panels());
    apply::<V, R>(layer, Rows::All(input), &mut sink);
    sink.0.truncate(input.rows() * layer.panels());
    sink.0
}

struct Logits(Vec<[f32; LANES]>, usize);

impl<V: Vector> Sink<V> for Logits {
    #[inline(always)]
    fn take<const R: usize, const C: usize>(&mut self, row: usize, panel: usize, outputs: [[V; C]; R]) {
        for r in 0..R {
            let logits = &mut self.0[(row + r) * self.1 + panel..][..C];
            for c in 0..C {
                logits[c] = outputs[r][c].to_array();
            }
        }
    }
}

dispatch! {
    /// For each row, the index of its greatest output.
    fn classify(layer: &Linear, input: &Activations) -> Vec<u16> = classify
}

#[inline(always)]
fn classify<V: Vector, const R: usize>(layer: &Linear, input: &Activations) -> Vec<u16> {
    let mut sink = Classes { rows: [Greatest::<V>::new(); R], found: Vec::with_capacity(input.rows() + R) };
    apply::<V, R>(layer, Rows::All(input), &mut sink);
    sink.found.truncate(input.rows());
    sink.found
}

struct Classes<V, const N: usize> {
    rows: [Greatest<V>; N],
    found: Vec<u16>,
}

impl<V: Vector, const N: usize> Sink<V> for Classes<V, N> {
    #[inline(always)]
    fn take<const R: usize, const C: usize>(&mut self, _: usize, panel: usize, outputs: [[V; C]; R]) {
        for r in 0..R {
            for c in 0..C {
                self.rows[r].see(panel + c, outputs[r][c]);
            }
        }
    }

    #[inline(always)]
    fn end_tile(&mut self) {
        let mut classes = [0; N];
        for r in 0..N {
            classes[r] = std::mem::replace(&mut self.rows[r], Greatest::new()).index();
        }
        self.found.extend(classes);
    }
}

/// For each lane, its greatest value so far and the block that had it. It takes no branch, which would be guessed wrong.
#[derive(Clone, Copy)]
struct Greatest<V> {
    values: V,
    blocks: V,
}

impl<V: Vector> Greatest<V> {
    #[inline(always)]
    fn new() -> Self {
        Greatest { values: V::splat(f32::NEG_INFINITY), blocks: V::splat(0.0) }
    }

    #[inline(always)]
    fn see(&mut self, block: usize, values: V) {
        // Only the bits are moved, so a number can pass for a float.
        self.blocks = values.if_greater(self.values, V::splat(f32::from_bits(block as u32)), self.blocks);
        self.values = self.values.max(values);
    }

    #[inline(always)]
    fn index(self) -> u16 {
        let lane = self.values.equal_lanes(V::splat(self.values.max_lane())).trailing_zeros() as usize % LANES;
        (self.blocks.to_array()[lane].to_bits() as usize * LANES + lane) as u16
    }
}

/// The index of one of a row's greatest values.
#[inline(always)]
pub(super) fn greatest<V: Vector>(row: &[[f32; LANES]]) -> u16 {
    let mut greatest = Greatest::<V>::new();
    for (block, values) in row.iter().enumerate() {
        greatest.see(block, V::load(values));
    }
    greatest.index()
}

dispatch! {
    /// The index of one of the greatest of some whole vectors of values.
    fn greatest(values: &[f32]) -> u16 = greatest_of
}

#[inline(always)]
fn greatest_of<V: Vector, const R: usize>(values: &[f32]) -> u16 {
    greatest::<V>(blocks(values))
}

dispatch! {
    /// Adds `mask` to a row of scores, and returns the index of the greatest.
    fn best_masked(scores: &mut [f32], mask: &[f32]) -> u16 = best_masked
}

#[inline(always)]
fn best_masked<V: Vector, const R: usize>(scores: &mut [f32], mask: &[f32]) -> u16 {
    for (scores, mask) in blocks_mut(scores).iter_mut().zip(blocks(mask)) {
        *scores = V::load(scores).add(V::load(mask)).to_array();
    }
    greatest::<V>(blocks(scores))
}

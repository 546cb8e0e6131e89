//! A layer over many rows, and what becomes of its outputs.

use super::{
    activations::{ACTIVATION_LIMIT, ACTIVATION_STEP, Activations, Clip, ZERO},
    linear::{Linear, Sink},
    vector::{Aligned, LANES, Vector, blocks, blocks_mut},
};
use std::borrow::Borrow;

/// The input of a layer.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All(&'a Activations),
    Chosen(&'a Activations, &'a [u32]),
    /// Two rows side by side as one.
    Pairs(&'a Activations, &'a [[u32; 2]]),
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn all(self) -> &'a Activations {
        let (Rows::All(all) | Rows::Chosen(all, _) | Rows::Pairs(all, _)) = self;
        all
    }

    #[inline(always)]
    fn len(self) -> usize {
        match self {
            Rows::All(all) => all.rows(),
            Rows::Chosen(_, chosen) => chosen.len(),
            Rows::Pairs(_, pairs) => pairs.len(),
        }
    }
}

/// The rows of a layer's input, `R` at a time. Rows past the end repeat the last one.
struct Tiles<'a, const R: usize> {
    input: Rows<'a>,
    joined: Activations,
}

impl<'a, const R: usize> Tiles<'a, R> {
    #[inline(always)]
    fn new(input: Rows<'a>) -> Self {
        Tiles {
            input,
            joined: Activations::zeros(if let Rows::Pairs(..) = input { R } else { 0 }, 2 * input.all().width),
        }
    }

    #[inline(always)]
    fn multiply<V: Vector>(&mut self, tile: usize, layer: &Linear, sink: &mut impl Sink<V>) {
        let (first, count, all) = (tile * R, self.input.len(), self.input.all());
        if let Rows::Pairs(_, pairs) = self.input {
            for (place, &row) in pairs[first..count.min(first + R)].as_flattened().iter().enumerate() {
                self.joined.copy_row(place, all, row as usize);
            }
        }
        let mut rows = [&[][..]; R];
        for r in 0..R {
            let row = (first + r).min(count - 1);
            rows[r] = match self.input {
                Rows::All(_) => all.row(row),
                Rows::Chosen(_, chosen) => all.row(chosen[row] as usize),
                Rows::Pairs(..) => self.joined.row(r),
            };
        }
        layer.multiply::<V, R>(&rows, all.depth, sink);
    }
}

dispatch! {
    /// The layer's outputs, clipped, as the input of another layer.
    fn hidden(layer: &Linear, input: Rows<'_>, clip: Clip) -> Activations = hidden
}

#[inline(always)]
fn hidden<V: Vector, const R: usize>(layer: &Linear, input: Rows, clip: Clip) -> Activations {
    let (mut tiles, panels) = (Tiles::<R>::new(input), layer.panels());
    let mut output = Activations::blank(input.len().next_multiple_of(R), layer.shape().1);
    for (tile, bytes) in blocks_mut(&mut output.bytes).chunks_exact_mut(R * panels).enumerate() {
        tiles.multiply::<V>(tile, layer, &mut Requantize { bytes, panels, low: clip.low() });
    }
    output.bytes.truncate(input.len() * output.width);
    output
}

struct Requantize<'a> {
    bytes: &'a mut [[u8; LANES]],
    panels: usize,
    low: f32,
}

impl<V: Vector> Sink<V> for Requantize<'_> {
    #[inline(always)]
    fn take<const R: usize, const C: usize>(&mut self, panel: usize, outputs: [[V; C]; R]) {
        for r in 0..R {
            let bytes = &mut self.bytes[r * self.panels..][..self.panels][panel..][..C];
            for c in 0..C {
                bytes[c] = outputs[r][c].clamp(self.low, ACTIVATION_LIMIT).to_bytes(ACTIVATION_STEP, ZERO);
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
    let mut logits = vec![];
    add_rows::<V, R>(layer, input, &mut logits);
    logits
}

dispatch! {
    /// Appends the same to a table.
    fn add_rows(layer: &Linear, input: &Activations, table: &mut Vec<Aligned>) = add_rows
}

#[inline(always)]
fn add_rows<V: Vector, const R: usize>(
    layer: &Linear,
    input: &Activations,
    table: &mut Vec<impl Copy + From<[f32; LANES]>>,
) {
    let (mut tiles, panels, start) = (Tiles::<R>::new(Rows::All(input)), layer.panels(), table.len());
    table.reserve(input.rows().next_multiple_of(R) * panels);
    for tile in 0..input.rows().div_ceil(R) {
        // A tile at a time, so that the zeros are still in the cache when they are overwritten.
        table.resize(start + (tile + 1) * R * panels, [0.0; LANES].into());
        tiles.multiply::<V>(tile, layer, &mut Logits(&mut table[start + tile * R * panels..], panels));
    }
    table.truncate(start + input.rows() * panels);
}

/// Keeps the outputs as they are, in rows of so many vectors.
pub(super) struct Logits<'a, B>(pub &'a mut [B], pub usize);

impl<V: Vector, B: From<[f32; LANES]>> Sink<V> for Logits<'_, B> {
    #[inline(always)]
    fn take<const R: usize, const C: usize>(&mut self, panel: usize, outputs: [[V; C]; R]) {
        for r in 0..R {
            let logits = &mut self.0[r * self.1..][..self.1][panel..][..C];
            for c in 0..C {
                logits[c] = outputs[r][c].to_array().into();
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
    let (mut tiles, mut found) = (Tiles::<R>::new(Rows::All(input)), vec![0; input.rows().next_multiple_of(R)]);
    let (panels, mut logits) = (layer.panels(), vec![Aligned([0.0; LANES]); R * layer.panels()]);
    for (tile, found) in found.chunks_exact_mut(R).enumerate() {
        tiles.multiply::<V>(tile, layer, &mut Logits(&mut logits, panels));
        for r in 0..R {
            found[r] = greatest::<V, _>(&logits[r * panels..][..panels]);
        }
    }
    found.truncate(input.rows());
    found
}

/// The index of one of a row's greatest values. It takes no branch on them, which would be guessed wrong.
#[inline(always)]
pub(super) fn greatest<V: Vector, B: Borrow<[f32; LANES]>>(row: &[B]) -> u16 {
    // For each lane, its greatest value so far and the block that had it.
    let (mut values, mut blocks) = (V::splat(f32::NEG_INFINITY), V::splat(0.0));
    for (index, block) in row.iter().enumerate() {
        // Only the bits are moved, so a number can pass for a float.
        let (block, index) = (V::load(block.borrow()), V::splat(f32::from_bits(index as u32)));
        (values, blocks) = (values.max(block), block.if_greater(values, index, blocks));
    }
    let lane = values.equal_lanes(V::splat(values.max_lane())).trailing_zeros() as usize % LANES;
    (blocks.to_array()[lane].to_bits() as usize * LANES + lane) as u16
}

dispatch! {
    /// The index of one of the greatest of some whole vectors of values.
    fn greatest(values: &[f32]) -> u16 = greatest_of
}

#[inline(always)]
fn greatest_of<V: Vector, const R: usize>(values: &[f32]) -> u16 {
    greatest::<V, _>(blocks(values))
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
    greatest::<V, _>(blocks(scores))
}

//! An int8 GRU layer over many sequences at once.

use super::{
    activations::{ACTIVATION_STEP, Activations, ZERO},
    gates::cell,
    linear::Linear,
    vector::{LANES, Vector, blocks_mut},
};
use std::ops::Range;

/// One direction of a bidirectional layer.
#[derive(Clone, Copy)]
pub struct Direction<'a> {
    pub input: &'a Linear,
    pub recurrent: &'a Linear,
    pub backward: bool,
}

impl Direction<'_> {
    /// The value of one unit of the recurrent layer's input. States lie within ±1.
    pub const STATE_STEP: f32 = 1.0 / 127.0;
}

dispatch! {
    /// Adds the states to their half of each row of `output`. Give the longest sequences first, so
    /// that all rows of a tile stay in use until the end.
    fn gru(direction: Direction<'_>, input: &Activations, sequences: &[Range<u32>], output: &mut Activations) = gru
}

/// Each row of a tile follows one sequence and then takes the next, so nothing is padded.
#[inline(always)]
fn gru<V: Vector, const R: usize>(
    direction: Direction<'_>,
    input: &Activations,
    sequences: &[Range<u32>],
    output: &mut Activations,
) {
    let units = direction.recurrent.shape().0;
    let mut run = Run {
        direction,
        input,
        output,
        states: vec![V::splat(0.0); R * units / LANES],
        previous: Activations::zeros(R, units),
        next: Activations::zeros(R, units),
    };
    let mut waiting = sequences.iter().filter(|sequence| !sequence.is_empty());
    let mut running = [const { 0..0 }; R];
    loop {
        // Each pair is a row of the tile's state and the word that it reads.
        let (mut work, mut count) = ([(0, 0); R], 0);
        for (row, sequence) in running.iter_mut().enumerate() {
            if sequence.start == sequence.end {
                let Some(next) = waiting.next() else { continue };
                *sequence = next.clone();
                run.states[row * units / LANES..][..units / LANES].fill(V::splat(0.0));
                run.previous.row_mut(row).fill(ZERO);
            }
            let word = if direction.backward { sequence.next_back() } else { sequence.next() };
            work[count] = (row, word.unwrap_or_default() as usize);
            count += 1;
        }
        if count == 0 {
            return;
        } else if count == R {
            run.step::<R>(&work);
        } else {
            let (threes, rest) = work[..count].as_chunks::<3>();
            for three in threes {
                run.step::<3>(three);
            }
            for &one in rest {
                run.step::<1>(&[one]);
            }
        }
        std::mem::swap(&mut run.previous, &mut run.next);
    }
}

struct Run<'a, V> {
    direction: Direction<'a>,
    input: &'a Activations,
    output: &'a mut Activations,
    /// Kept unrounded, so that rounding errors do not pile up along a sequence.
    states: Vec<V>,
    previous: Activations,
    next: Activations,
}

impl<V: Vector> Run<'_, V> {
    #[inline(always)]
    fn step<const N: usize>(&mut self, work: &[(usize, usize); N]) {
        let blocks = self.previous.width / LANES;
        let half = usize::from(self.direction.backward) * blocks;
        let (mut inputs, mut previous) = ([&[][..]; N], [&[][..]; N]);
        for n in 0..N {
            previous[n] = self.previous.row(work[n].0);
            inputs[n] = self.input.row(work[n].1);
        }
        for block in 0..blocks {
            let from_input = self.direction.input.tile::<V, N, 3>(&inputs, 3 * block);
            let from_state = self.direction.recurrent.tile::<V, N, 3>(&previous, 3 * block);
            for n in 0..N {
                let (row, word) = work[n];
                let state = &mut self.states[row * blocks + block];
                *state = cell(from_input[n], from_state[n], *state);
                let steps = V::splat(1.0 / Direction::STATE_STEP);
                blocks_mut(self.next.row_mut(row))[block] = state.mul_add(steps, V::splat(ZERO.into())).to_bytes();
                let output = &mut blocks_mut(self.output.row_mut(word))[half + block];
                let sum = state.mul_add(V::splat(1.0 / ACTIVATION_STEP), V::from_bytes(output));
                *output = sum.clamp(1.0, 255.0).to_bytes();
            }
        }
    }
}

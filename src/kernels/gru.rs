//! An int8 GRU layer over many sequences at once.

use super::{
    activations::{ACTIVATION_STEP, Activations, ZERO},
    gates::{advance, gates},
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

#[inline(always)]
fn gru<V: Vector, const R: usize>(
    direction: Direction<'_>,
    input: &Activations,
    sequences: &[Range<u32>],
    output: &mut Activations,
) {
    match direction.recurrent.shape() {
        (units, outputs) if outputs == 2 * units => gru_with::<V, R, 2>(direction, input, sequences, output),
        _ => gru_with::<V, R, 3>(direction, input, sequences, output),
    }
}

/// Each row of a tile follows one sequence and then takes the next, so nothing is padded.
#[inline(always)]
fn gru_with<V: Vector, const R: usize, const G: usize>(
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
        halfway: vec![[V::splat(0.0); 2]; R * units / LANES],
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
            run.step::<R, G>(&work);
        } else {
            let (threes, rest) = work[..count].as_chunks::<3>();
            for three in threes {
                run.step::<3, G>(three);
            }
            for &one in rest {
                run.step::<1, G>(&[one]);
            }
        }
    }
}

struct Run<'a, V> {
    direction: Direction<'a>,
    input: &'a Activations,
    output: &'a mut Activations,
    /// Kept unrounded, so that rounding errors do not pile up along a sequence.
    states: Vec<V>,
    previous: Activations,
    /// The update gates and the sums of the candidates, by block and then by row.
    halfway: Vec<[V; 2]>,
}

impl<V: Vector> Run<'_, V> {
    #[inline(always)]
    fn step<const N: usize, const G: usize>(&mut self, work: &[(usize, usize); N]) {
        let blocks = self.previous.width / LANES;
        let half = usize::from(self.direction.backward) * blocks;
        let (mut inputs, mut previous) = ([&[][..]; N], [&[][..]; N]);
        for n in 0..N {
            previous[n] = self.previous.row(work[n].0);
            inputs[n] = self.input.row(work[n].1);
        }
        let halfway = &mut self.halfway.as_chunks_mut::<N>().0[..blocks];
        for block in 0..blocks {
            let x = self.direction.input.tile::<V, N, G>(&inputs, G * block);
            let h = self.direction.recurrent.tile::<V, N, G>(&previous, G * block);
            for n in 0..N {
                let [reset, update] = gates(x[n], h[n]);
                halfway[block][n] = [update, reset.mul_add(h[n][G - 1], x[n][G - 1])];
            }
        }
        for n in 0..N {
            let (row, word) = work[n];
            let states = &mut self.states[row * blocks..][..blocks];
            let previous = &mut blocks_mut(self.previous.row_mut(row))[..blocks];
            let output = &mut blocks_mut(self.output.row_mut(word))[half..][..blocks];
            for block in 0..blocks {
                let [update, candidate_sum] = halfway[block][n];
                let state = advance(states[block], update, candidate_sum);
                (states[block], previous[block]) = (state, state.to_bytes(Direction::STATE_STEP, ZERO));
                let (terms, mut sums) = (state.to_bytes(ACTIVATION_STEP, 0), output[block]);
                for lane in 0..LANES {
                    sums[lane] = ((sums[lane] ^ ZERO) as i8).saturating_add(terms[lane] as i8) as u8 ^ ZERO;
                }
                output[block] = sums;
            }
        }
    }
}

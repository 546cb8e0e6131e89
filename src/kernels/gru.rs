//! An int8 GRU layer over many sequences at once.

use super::{
    activations::{ACTIVATION_STEP, Activations, ZERO},
    gates::{advance, gate},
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
        gates: vec![[V::splat(0.0); 2]; R * units / LANES],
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
    gates: Vec<[V; 2]>,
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
        let gates = &mut self.gates.as_chunks_mut::<N>().0[..blocks];
        for block in 0..blocks {
            let x = self.direction.input.tile::<V, N, 3>(&inputs, 3 * block);
            let h = self.direction.recurrent.tile::<V, N, 3>(&previous, 3 * block);
            for n in 0..N {
                let (x, h) = (x[n], h[n]);
                gates[block][n] = [gate(x[1].add(h[1])), gate(x[0].add(h[0])).mul_add(h[2], x[2])];
            }
        }
        for n in 0..N {
            let (row, word) = work[n];
            let states = &mut self.states[row * blocks..][..blocks];
            let previous = &mut blocks_mut(self.previous.row_mut(row))[..blocks];
            let output = &mut blocks_mut(self.output.row_mut(word))[half..][..blocks];
            for block in 0..blocks {
                let [update, candidate_sum] = gates[block][n];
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

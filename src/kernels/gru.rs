//! An int8 GRU layer over many sequences at once.

use super::{
    activations::{ACTIVATION_STEP, Activations, MAX_DEPTH, ZERO},
    dense::Logits,
    gates::{advance, candidate_and_update},
    linear::Linear,
    prefetch,
    vector::{Aligned, LANES, Vector, blocks_mut},
};
use std::{cmp::Reverse, ops::Range};

/// The value of one unit of a recurrent layer's input. States lie within ±1.
pub const STATE_STEP: f32 = 1.0 / 127.0;

/// What a bidirectional layer reads. Each array holds the forward direction, then the backward one.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    /// A row for each word, and the layers that multiply it.
    Rows(&'a Activations, &'a [Linear; 2]),
    /// For each word, its row in tables of those products.
    Tabled(&'a [u32], &'a [Vec<Aligned>; 2]),
}

impl Inputs<'_> {
    pub fn words(self) -> usize {
        match self {
            Inputs::Rows(rows, _) => rows.rows(),
            Inputs::Tabled(rows, _) => rows.len(),
        }
    }
}

dispatch! {
    /// Adds the two directions' states to the two halves of each row of `output`.
    fn gru(inputs: Inputs<'_>, recurrent: &[Linear; 2], sequences: &[Range<u32>], output: &mut Activations) = gru
}

#[inline(always)]
fn gru<V: Vector, const R: usize>(
    inputs: Inputs<'_>,
    recurrent: &[Linear; 2],
    sequences: &[Range<u32>],
    output: &mut Activations,
) {
    // With the longest first, all rows of a tile stay in use until the end.
    let mut sequences = sequences.to_vec();
    sequences.sort_unstable_by_key(|sequence| Reverse(sequence.len()));
    let (units, panels) = (recurrent[0].shape().0, recurrent[0].panels());
    output.depth = MAX_DEPTH.min(output.depth + 1);
    let mut pass = Pass {
        inputs,
        recurrent,
        side: 0,
        output,
        states: vec![V::splat(0.0); R * units / LANES],
        previous: Activations::zeros(R, units),
        products: vec![Aligned([0.0; LANES]); 2 * R * panels],
    };
    for side in 0..2 {
        pass.side = side;
        pass.run::<R>(&sequences);
    }
}

/// One direction's way over the sequences.
struct Pass<'a, V> {
    inputs: Inputs<'a>,
    recurrent: &'a [Linear; 2],
    side: usize,
    output: &'a mut Activations,
    /// Kept unrounded, so that rounding errors do not pile up along a sequence.
    states: Vec<V>,
    previous: Activations,
    /// Those of a tile's inputs, then those of its states.
    products: Vec<Aligned>,
}

impl<V: Vector> Pass<'_, V> {
    /// Each row of a tile follows one sequence and then takes the next, so nothing is padded.
    #[inline(always)]
    fn run<const R: usize>(&mut self, sequences: &[Range<u32>]) {
        let blocks = self.previous.width / LANES;
        let mut waiting = sequences.iter().filter(|sequence| !sequence.is_empty());
        let mut running = [const { 0..0 }; R];
        loop {
            // Each pair is a row of the tile's state and the word that it reads.
            let (mut work, mut count) = ([(0, 0); R], 0);
            for (row, sequence) in running.iter_mut().enumerate() {
                if sequence.start == sequence.end {
                    let Some(next) = waiting.next() else { continue };
                    *sequence = next.clone();
                    self.states[row * blocks..][..blocks].fill(V::splat(0.0));
                    self.previous.row_mut(row).fill(ZERO);
                }
                let word = if self.side == 1 { sequence.next_back() } else { sequence.next() };
                work[count] = (row, word.unwrap_or_default() as usize);
                count += 1;
            }
            if count == 0 {
                return;
            } else if count == R {
                self.step::<R>(&work);
            } else {
                let (threes, rest) = work[..count].as_chunks::<3>();
                for three in threes {
                    self.step::<3>(three);
                }
                for &one in rest {
                    self.step::<1>(&[one]);
                }
            }
        }
    }

    #[inline(always)]
    fn step<const N: usize>(&mut self, work: &[(usize, usize); N]) {
        let (recurrent, blocks) = (&self.recurrent[self.side], self.previous.width / LANES);
        let panels = recurrent.panels();
        let (of_inputs, of_states) = self.products[..2 * N * panels].split_at_mut(N * panels);
        let (mut rows, mut x) = ([&[][..]; N], [&[][..]; N]);
        match self.inputs {
            Inputs::Rows(input, layers) => {
                for n in 0..N {
                    rows[n] = input.row(work[n].1);
                }
                layers[self.side].multiply::<V, N>(&rows, input.depth, &mut Logits(of_inputs, panels));
                for n in 0..N {
                    x[n] = &of_inputs[n * panels..][..panels];
                }
            }
            Inputs::Tabled(entries, tables) => {
                for n in 0..N {
                    x[n] = &tables[self.side][entries[work[n].1] as usize * panels..][..panels];
                    // They arrive while the states are multiplied.
                    x[n].iter().for_each(|vector| prefetch(&vector.0[0]));
                }
            }
        }
        for n in 0..N {
            rows[n] = self.previous.row(work[n].0);
        }
        recurrent.multiply::<V, N>(&rows, MAX_DEPTH, &mut Logits(of_states, panels));

        // Two short loops, since the processor overlaps the turns of a short one.
        for (x, h) in x.into_iter().zip(of_states.chunks_exact_mut(panels)) {
            if panels == 2 * blocks { activate::<V, 2>(x, h) } else { activate::<V, 3>(x, h) }
        }
        for (&(row, word), gates) in work.iter().zip(of_states.chunks_exact(panels)) {
            let gates = &gates.as_chunks::<2>().0[..blocks];
            let states = &mut self.states[row * blocks..][..blocks];
            let previous = &mut blocks_mut(self.previous.row_mut(row))[..blocks];
            let output = &mut blocks_mut(self.output.row_mut(word))[self.side * blocks..][..blocks];
            for block in 0..blocks {
                let state = advance(states[block], V::load(&gates[block][0].0), V::load(&gates[block][1].0));
                (states[block], previous[block]) = (state, state.to_bytes(STATE_STEP, ZERO));
                let (terms, mut sums) = (state.to_bytes(ACTIVATION_STEP, 0), output[block]);
                for lane in 0..LANES {
                    sums[lane] = ((sums[lane] ^ ZERO) as i8).saturating_add(terms[lane] as i8) as u8 ^ ZERO;
                }
                output[block] = sums;
            }
        }
    }
}

/// Replaces the start of `h` by the candidates and the update gates of each block.
#[inline(always)]
fn activate<V: Vector, const G: usize>(x: &[Aligned], h: &mut [Aligned]) {
    let blocks = h.len() / G;
    let x = &x.as_chunks::<G>().0[..blocks];
    for block in 0..blocks {
        let (mut xs, mut hs) = ([V::splat(0.0); G], [V::splat(0.0); G]);
        for g in 0..G {
            (xs[g], hs[g]) = (V::load(&x[block][g].0), V::load(&h[G * block + g].0));
        }
        let [candidate, update] = candidate_and_update(xs, hs);
        (h[2 * block].0, h[2 * block + 1].0) = (candidate.to_array(), update.to_array());
    }
}

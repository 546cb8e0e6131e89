//! The GRU cell and its derivative, shared by parsing and training.
//!
//! A layer's outputs come in threes of vectors: the reset gates, update gates and candidates of
//! sixteen units. In twos, they lack the reset gates. `tanh` is a rational function in both, so parsing approximates nothing.

use super::vector::{Vector, blocks, blocks_mut};

/// `x (27 + x²) / (27 + 9 x²)`, which levels off at ±1 where `x` is ±3, times `scale`, as two factors.
#[inline(always)]
fn tanh_factors<V: Vector>(x: V, scale: f32) -> (V, V) {
    let x = x.limit(3.0);
    (x, V::splat(scale * 8.0 / 3.0).div(x.mul_add(x, V::splat(3.0))).add(V::splat(scale / 9.0)))
}

#[inline(always)]
fn tanh<V: Vector>(x: V) -> V {
    let (x, slope) = tanh_factors(x, 1.0);
    x.mul(slope)
}

#[inline(always)]
fn tanh_slope<V: Vector>(x: V) -> V {
    let square = x.mul(x).min(V::splat(9.0));
    let root = V::splat(9.0).sub(square).div(square.mul_add(V::splat(3.0), V::splat(9.0)));
    root.mul(root)
}

/// The logistic function of `2 x`; the weights absorb the factor.
#[inline(always)]
fn gate<V: Vector>(x: V) -> V {
    let (x, slope) = tanh_factors(x, 0.5);
    x.mul_add(slope, V::splat(0.5))
}

/// The next state, from the update gate and the sum that the candidate is made of.
#[inline(always)]
pub(super) fn advance<V: Vector>(state: V, update: V, candidate_sum: V) -> V {
    let candidate = tanh(candidate_sum);
    update.mul_add(state.sub(candidate), candidate)
}

/// The reset and update gates, from the products of the input and of the previous state.
#[inline(always)]
pub(super) fn gates<V: Vector, const G: usize>(x: [V; G], h: [V; G]) -> [V; 2] {
    [if G == 3 { gate(x[0].add(h[0])) } else { V::splat(1.0) }, gate(x[G - 2].add(h[G - 2]))]
}

#[inline(always)]
fn load<V: Vector, const G: usize>(row: &[f32], block: usize) -> [V; G] {
    let (values, mut vectors) = (&blocks(row)[G * block..][..G], [V::splat(0.0); G]);
    for index in 0..G {
        vectors[index] = V::load(&values[index]);
    }
    vectors
}

dispatch! {
    /// Advances one row of `state`.
    fn gru_step(input: &[f32], recurrent: &[f32], state: &mut [f32]) = step
}

#[inline(always)]
fn step<V: Vector, const R: usize>(input: &[f32], recurrent: &[f32], state: &mut [f32]) {
    if input.len() == 2 * state.len() {
        step_with::<V, 2>(input, recurrent, state)
    } else {
        step_with::<V, 3>(input, recurrent, state)
    }
}

#[inline(always)]
fn step_with<V: Vector, const G: usize>(input: &[f32], recurrent: &[f32], state: &mut [f32]) {
    for (block, state) in blocks_mut(state).iter_mut().enumerate() {
        let (x, h) = (load::<V, G>(input, block), load::<V, G>(recurrent, block));
        let [reset, update] = gates(x, h);
        *state = advance(V::load(state), update, reset.mul_add(h[G - 1], x[G - 1])).to_array();
    }
}

dispatch! {
    /// Reverses [`Self::gru_step`] from the `state` before it. `input` and `recurrent` are replaced by
    /// their gradients, and the new state's `gradient` by the part that reaches the old one directly.
    fn gru_step_back(input: &mut [f32], recurrent: &mut [f32], state: &[f32], gradient: &mut [f32]) = step_back
}

#[inline(always)]
fn step_back<V: Vector, const R: usize>(input: &mut [f32], recurrent: &mut [f32], state: &[f32], gradient: &mut [f32]) {
    if input.len() == 2 * state.len() {
        step_back_with::<V, 2>(input, recurrent, state, gradient);
    } else {
        step_back_with::<V, 3>(input, recurrent, state, gradient);
    }
}

#[inline(always)]
fn step_back_with<V: Vector, const G: usize>(
    input: &mut [f32],
    recurrent: &mut [f32],
    state: &[f32],
    gradient: &mut [f32],
) {
    for (block, (state, gradient)) in blocks(state).iter().zip(blocks_mut(gradient)).enumerate() {
        let (x, h) = (load::<V, G>(input, block), load::<V, G>(recurrent, block));
        let [reset, update] = gates(x, h);
        let candidate_sum = reset.mul_add(h[G - 1], x[G - 1]);

        let d_next = V::load(gradient);
        let d_state = d_next.mul(update);
        let d_candidate = d_next.sub(d_state).mul(tanh_slope(candidate_sum));
        let (d_reset, d_update) = (d_candidate.mul(h[G - 1]), d_next.mul(V::load(state).sub(tanh(candidate_sum))));
        let d_gates = &[d_reset, d_update][3 - G..];

        *gradient = d_state.to_array();
        let (d_x, d_h) = (&mut blocks_mut(input)[G * block..][..G], &mut blocks_mut(recurrent)[G * block..][..G]);
        for gate in 0..G - 1 {
            d_x[gate] = d_gates[gate].mul(V::splat(0.5)).mul(tanh_slope(x[gate].add(h[gate]))).to_array();
            d_h[gate] = d_x[gate];
        }
        (d_x[G - 1], d_h[G - 1]) = (d_candidate.to_array(), d_candidate.mul(reset).to_array());
    }
}

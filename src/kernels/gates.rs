//! The GRU cell and its derivative, shared by parsing and training.
//!
//! A layer's outputs come in threes of vectors: the reset gates, update gates and candidates of
//! sixteen units. In twos, they lack the reset gates. Training too has a rational `tanh`, so parsing approximates nothing.

use super::vector::{Vector, blocks, blocks_mut};

/// `x (27 + x²) / (27 + 9 x²)`, which levels off at ±1 where `x` is ±3. Division is slow, so two share one.
#[inline(always)]
fn tanh_pair<V: Vector>(a: V, b: V) -> [V; 2] {
    let (a, b, three, ninth) = (a.limit(3.0), b.limit(3.0), V::splat(3.0), V::splat(1.0 / 9.0));
    let (under_a, under_b) = (a.mul_add(a, three), b.mul_add(b, three));
    let shared = V::splat(8.0 / 3.0).div(under_a.mul(under_b));
    [a.mul(shared.mul_add(under_b, ninth)), b.mul(shared.mul_add(under_a, ninth))]
}

#[inline(always)]
fn tanh_slope<V: Vector>(x: V) -> V {
    let square = x.mul(x).min(V::splat(9.0));
    let root = V::splat(9.0).sub(square).div(square.mul_add(V::splat(3.0), V::splat(9.0)));
    root.mul(root)
}

/// The logistic function of `2 x`, from the `tanh` of `x`; the weights absorb the factor.
#[inline(always)]
fn gate<V: Vector>(tanh: V) -> V {
    tanh.mul_add(V::splat(0.5), V::splat(0.5))
}

/// The reset gate, from the products of the input and of the previous state.
#[inline(always)]
fn reset<V: Vector, const G: usize>(x: [V; G], h: [V; G]) -> V {
    if G == 3 { gate(tanh_pair(x[0].add(h[0]), V::splat(0.0))[0]) } else { V::splat(1.0) }
}

/// The candidate and the update gate, from the same.
#[inline(always)]
pub(super) fn candidate_and_update<V: Vector, const G: usize>(x: [V; G], h: [V; G]) -> [V; 2] {
    let [candidate, update] = tanh_pair(reset(x, h).mul_add(h[G - 1], x[G - 1]), x[G - 2].add(h[G - 2]));
    [candidate, gate(update)]
}

/// The next state.
#[inline(always)]
pub(super) fn advance<V: Vector>(state: V, candidate: V, update: V) -> V {
    update.mul_add(state.sub(candidate), candidate)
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
        let [candidate, update] = candidate_and_update(load::<V, G>(input, block), load(recurrent, block));
        *state = advance(V::load(state), candidate, update).to_array();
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
        let (reset, [candidate, update]) = (reset(x, h), candidate_and_update(x, h));
        let candidate_sum = reset.mul_add(h[G - 1], x[G - 1]);

        let d_next = V::load(gradient);
        let d_state = d_next.mul(update);
        let d_candidate = d_next.sub(d_state).mul(tanh_slope(candidate_sum));
        let (d_reset, d_update) = (d_candidate.mul(h[G - 1]), d_next.mul(V::load(state).sub(candidate)));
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

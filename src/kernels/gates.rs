//! The GRU cell and its derivative, shared by parsing and training.
//!
//! A layer's outputs come in threes of vectors: the reset gates, update gates and candidates of
//! sixteen units. `tanh` is a rational function in both, so parsing approximates nothing.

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
pub(super) fn gate<V: Vector>(x: V) -> V {
    let (x, slope) = tanh_factors(x, 0.5);
    x.mul_add(slope, V::splat(0.5))
}

/// The next state, from the update gate and the sum that the candidate is made of.
#[inline(always)]
pub(super) fn advance<V: Vector>(state: V, update: V, candidate_sum: V) -> V {
    let candidate = tanh(candidate_sum);
    update.mul_add(state.sub(candidate), candidate)
}

#[inline(always)]
fn triple<V: Vector>(row: &[f32], unit: usize) -> [V; 3] {
    let three = &blocks(row)[3 * unit..][..3];
    [V::load(&three[0]), V::load(&three[1]), V::load(&three[2])]
}

dispatch! {
    /// Advances one row of `state`.
    fn gru_step(input: &[f32], recurrent: &[f32], state: &mut [f32]) = step
}

#[inline(always)]
fn step<V: Vector, const R: usize>(input: &[f32], recurrent: &[f32], state: &mut [f32]) {
    for (unit, state) in blocks_mut(state).iter_mut().enumerate() {
        let (x, h) = (triple::<V>(input, unit), triple::<V>(recurrent, unit));
        let (reset, update) = (gate(x[0].add(h[0])), gate(x[1].add(h[1])));
        *state = advance(V::load(state), update, reset.mul_add(h[2], x[2])).to_array();
    }
}

dispatch! {
    /// Reverses [`Self::gru_step`] from the `state` before it. `input` and `recurrent` are replaced by
    /// their gradients, and the new state's `gradient` by the part that reaches the old one directly.
    fn gru_step_back(input: &mut [f32], recurrent: &mut [f32], state: &[f32], gradient: &mut [f32]) = step_back
}

#[inline(always)]
fn step_back<V: Vector, const R: usize>(input: &mut [f32], recurrent: &mut [f32], state: &[f32], gradient: &mut [f32]) {
    let half = V::splat(0.5);
    for (unit, (state, gradient)) in blocks(state).iter().zip(blocks_mut(gradient)).enumerate() {
        let (x, h) = (triple::<V>(input, unit), triple::<V>(recurrent, unit));
        let (reset_sum, update_sum) = (x[0].add(h[0]), x[1].add(h[1]));
        let (reset, update) = (gate(reset_sum), gate(update_sum));
        let candidate_sum = reset.mul_add(h[2], x[2]);

        let d_next = V::load(gradient);
        let d_state = d_next.mul(update);
        let d_candidate = d_next.sub(d_state).mul(tanh_slope(candidate_sum));
        let change = V::load(state).sub(tanh(candidate_sum));
        let d_update = d_next.mul(change).mul(half).mul(tanh_slope(update_sum)).to_array();
        let d_reset = d_candidate.mul(h[2]).mul(half).mul(tanh_slope(reset_sum)).to_array();

        *gradient = d_state.to_array();
        blocks_mut(input)[3 * unit..][..3].copy_from_slice(&[d_reset, d_update, d_candidate.to_array()]);
        let d_recurrent = [d_reset, d_update, d_candidate.mul(reset).to_array()];
        blocks_mut(recurrent)[3 * unit..][..3].copy_from_slice(&d_recurrent);
    }
}

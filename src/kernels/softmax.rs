//! Probabilities, with the same bits on every machine.

use super::vector::{LANES, Vector, blocks_mut};

dispatch! {
    /// Turns a row of logits, a multiple of sixteen wide, into probabilities.
    fn softmax(row: &mut [f32]) = softmax
}

#[inline(always)]
fn softmax<V: Vector, const R: usize>(row: &mut [f32]) {
    let row = blocks_mut(row);
    let mut max = V::splat(f32::MIN);
    for block in row.iter() {
        max = max.max(V::load(block));
    }
    let (max, mut sum) = (V::splat(max.max_lane()), V::splat(0.0));
    for block in row.iter_mut() {
        let power = exp(V::load(block).sub(max));
        sum = sum.add(power);
        *block = power.to_array();
    }
    let scale = V::splat(1.0 / sum.to_array().iter().sum::<f32>());
    for block in row {
        *block = V::load(block).mul(scale).to_array();
    }
}

dispatch! {
    /// For each row of one vector, its likeliest class and the probability of that.
    fn likeliest(logits: &[[f32; LANES]]) -> Vec<(u16, f32)> = likeliest
}

#[inline(always)]
fn likeliest<V: Vector, const R: usize>(logits: &[[f32; LANES]]) -> Vec<(u16, f32)> {
    let mut found = Vec::with_capacity(logits.len());
    for row in logits {
        let (row, best) = (V::load(row), V::splat(V::load(row).max_lane()));
        found.push((row.equal_lanes(best).trailing_zeros() as u16, 1.0 / sum_lanes(exp(row.sub(best)).to_array())));
    }
    found
}

/// Sums by halves, which vectorises, and in one order on every machine.
#[inline(always)]
pub fn sum_lanes(lanes: [f32; LANES]) -> f32 {
    let mut four = [0.0; 4];
    for i in 0..4 {
        four[i] = (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]);
    }
    (four[0] + four[2]) + (four[1] + four[3])
}

/// `eˣ` for `x ≤ 0`, as the 32nd power of a series. The floor keeps results clear of slow subnormals.
#[inline(always)]
fn exp<V: Vector>(x: V) -> V {
    let x = x.max(V::splat(-24.0)).mul(V::splat(1.0 / 32.0));
    let mut power = V::splat(1.0 / 120.0);
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        power = power.mul_add(x, V::splat(coefficient));
    }
    for _ in 0..5 {
        power = power.mul(power);
    }
    power
}

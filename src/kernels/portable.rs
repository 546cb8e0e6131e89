//! Plain Rust, for any processor.

use super::vector::{LANES, Vector, WeightQuads};
use std::array::from_fn;

#[derive(Clone, Copy)]
pub struct Portable([f32; LANES]);

macro_rules! lanewise {
    ($($name:ident = |$a:ident, $b:ident| $value:expr),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(from_fn(|i| {
                let ($a, $b) = (self.0[i], other.0[i]);
                $value
            }))
        }
    )*};
}

impl Vector for Portable {
    type Sums = [i32; LANES];

    lanewise!(add = |a, b| a + b, sub = |a, b| a - b, mul = |a, b| a * b, div = |a, b| a / b);
    lanewise!(min = |a, b| if a < b { a } else { b }, max = |a, b| if a > b { a } else { b });

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; LANES])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(*values)
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        self.0
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(from_fn(|i| self.0[i].mul_add(factor.0[i], term.0[i])))
    }
    #[inline(always)]
    fn if_greater(self, other: Self, yes: Self, no: Self) -> Self {
        Self(from_fn(|i| if self.0[i] > other.0[i] { yes.0[i] } else { no.0[i] }))
    }
    #[inline(always)]
    fn max_lane(self) -> f32 {
        self.0.into_iter().fold(f32::NEG_INFINITY, f32::max)
    }
    #[inline(always)]
    fn equal_lanes(self, other: Self) -> u32 {
        (0..LANES).map(|i| u32::from(self.0[i] == other.0[i]) << i).sum()
    }
    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        self.0.map(|value| value.to_bits() as u8)
    }
    #[inline(always)]
    fn start(offsets: &[i32; LANES]) -> Self::Sums {
        *offsets
    }
    #[inline(always)]
    fn dot(mut sums: Self::Sums, inputs: [u8; 4], weights: &WeightQuads) -> Self::Sums {
        for i in 0..LANES {
            for k in 0..4 {
                sums[i] += i32::from(inputs[k]) * i32::from(weights.0[i][k]);
            }
        }
        sums
    }
    #[inline(always)]
    fn from_sums(sums: Self::Sums) -> Self {
        Self(sums.map(|sum| sum as f32))
    }
}

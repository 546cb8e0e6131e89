//! NEON with its dot product: four registers a vector.

use super::{
    activations::ZERO,
    vector::{LANES, Vector, WeightQuads},
};
use std::{
    arch::{aarch64::*, asm},
    mem::transmute,
};

#[derive(Clone, Copy)]
pub struct Neon([float32x4_t; 4]);

macro_rules! simd {
    ($expression:expr) => {
        // SAFETY: this type is used only where `dispatch!` has found its features, and each
        // `transmute` is between registers and an array of plain numbers of the same size.
        unsafe { $expression }
    };
}

/// Applies an intrinsic to the first quarters of its arguments, then to the second, and so on.
macro_rules! quarters {
    ($intrinsic:expr, $($four:expr),*) => {
        simd!([$intrinsic($($four[0]),*), $intrinsic($($four[1]),*), $intrinsic($($four[2]),*), $intrinsic($($four[3]),*)])
    };
}

macro_rules! lanewise {
    ($($name:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(quarters!($intrinsic, self.0, other.0))
        }
    )*};
}

/// `vdotq_s32`, which stable Rust lacks.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, inputs: int8x16_t, weights: int8x16_t) -> int32x4_t {
    // SAFETY: it touches these three registers alone, and the function asks for its feature.
    unsafe {
        asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sums, in(vreg) inputs, in(vreg) weights, options(pure, nomem, nostack, preserves_flags));
    }
    sums
}

impl Vector for Neon {
    type Sums = [int32x4_t; 4];

    lanewise!(add = vaddq_f32, sub = vsubq_f32, mul = vmulq_f32, div = vdivq_f32, min = vminq_f32, max = vmaxq_f32);

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([simd!(vdupq_n_f32(value)); 4])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(simd!(transmute::<[f32; LANES], [float32x4_t; 4]>(*values)))
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        simd!(transmute::<[float32x4_t; 4], [f32; LANES]>(self.0))
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(quarters!(vfmaq_f32, term.0, self.0, factor.0))
    }
    #[inline(always)]
    fn if_greater(self, other: Self, yes: Self, no: Self) -> Self {
        let greater = quarters!(vcgtq_f32, self.0, other.0);
        Self(quarters!(vbslq_f32, greater, yes.0, no.0))
    }
    #[inline(always)]
    fn max_lane(self) -> f32 {
        let [a, b, c, d] = self.0;
        simd!(vmaxvq_f32(vmaxq_f32(vmaxq_f32(a, b), vmaxq_f32(c, d))))
    }
    #[inline(always)]
    fn equal_lanes(self, other: Self) -> u32 {
        const BITS: [u32; LANES] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
        let (equal, bits) =
            (quarters!(vceqq_f32, self.0, other.0), simd!(transmute::<[u32; LANES], [uint32x4_t; 4]>(BITS)));
        let [a, b, c, d] = quarters!(vandq_u32, equal, bits);
        simd!(vaddvq_u32(vorrq_u32(vorrq_u32(a, b), vorrq_u32(c, d))))
    }
    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        // Taking every other byte twice over leaves every fourth.
        let [a, b, c, d] = quarters!(vreinterpretq_u8_f32, self.0);
        simd!(transmute::<uint8x16_t, [u8; LANES]>(vuzp1q_u8(vuzp1q_u8(a, b), vuzp1q_u8(c, d))))
    }
    #[inline(always)]
    fn start(_: &[i32; LANES]) -> Self::Sums {
        [simd!(vdupq_n_s32(0)); 4]
    }
    #[inline(always)]
    fn dot(sums: Self::Sums, inputs: [u8; 4], weights: &WeightQuads) -> Self::Sums {
        let inputs = simd!(vreinterpretq_u8_u32(vdupq_n_u32(u32::from_le_bytes(inputs))));
        let signed = [simd!(vreinterpretq_s8_u8(veorq_u8(inputs, vdupq_n_u8(ZERO)))); 4];
        let weights = simd!(transmute::<WeightQuads, [int8x16_t; 4]>(*weights));
        quarters!(sdot, sums, signed, weights)
    }
    #[inline(always)]
    fn from_sums(sums: Self::Sums) -> Self {
        Self(quarters!(vcvtq_f32_s32, sums))
    }
}

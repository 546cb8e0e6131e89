//! AVX-512 with VNNI.

use super::vector::{LANES, Vector, WeightQuads};
use std::{arch::x86_64::*, mem::transmute};

#[derive(Clone, Copy)]
pub struct Avx512(__m512);

macro_rules! simd {
    ($expression:expr) => {
        // SAFETY: this type is used only where `dispatch!` has found its features, and each
        // `transmute` is between a register and an array of plain numbers of the same size.
        unsafe { $expression }
    };
}

macro_rules! lanewise {
    ($($name:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(simd!($intrinsic(self.0, other.0)))
        }
    )*};
}

impl Vector for Avx512 {
    type Sums = __m512i;

    lanewise!(add = _mm512_add_ps, sub = _mm512_sub_ps, mul = _mm512_mul_ps);
    lanewise!(div = _mm512_div_ps, min = _mm512_min_ps, max = _mm512_max_ps);

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(simd!(_mm512_set1_ps(value)))
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(simd!(transmute::<[f32; LANES], __m512>(*values)))
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        simd!(transmute::<__m512, [f32; LANES]>(self.0))
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(simd!(_mm512_fmadd_ps(self.0, factor.0, term.0)))
    }
    #[inline(always)]
    fn if_greater(self, other: Self, yes: Self, no: Self) -> Self {
        Self(simd!(_mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_GT_OQ>(self.0, other.0), no.0, yes.0)))
    }
    #[inline(always)]
    fn max_lane(self) -> f32 {
        simd!(_mm512_reduce_max_ps(self.0))
    }
    #[inline(always)]
    fn equal_lanes(self, other: Self) -> u32 {
        simd!(_mm512_cmpeq_ps_mask(self.0, other.0)).into()
    }
    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        simd!(transmute::<__m128i, [u8; LANES]>(_mm512_cvtepi32_epi8(_mm512_castps_si512(self.0))))
    }
    #[inline(always)]
    fn limit(self, size: f32) -> Self {
        // The smaller magnitude, with the sign of `self`.
        Self(simd!(_mm512_range_ps::<0b0010>(self.0, _mm512_set1_ps(size))))
    }
    #[inline(always)]
    fn start(offsets: &[i32; LANES]) -> __m512i {
        simd!(transmute::<[i32; LANES], __m512i>(*offsets))
    }
    #[inline(always)]
    fn dot(sums: __m512i, inputs: [u8; 4], weights: &WeightQuads) -> __m512i {
        let inputs = simd!(_mm512_set1_epi32(i32::from_le_bytes(inputs)));
        simd!(_mm512_dpbusd_epi32(sums, inputs, transmute::<WeightQuads, __m512i>(*weights)))
    }
    #[inline(always)]
    fn from_sums(sums: __m512i) -> Self {
        Self(simd!(_mm512_cvtepi32_ps(sums)))
    }
}

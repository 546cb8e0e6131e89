//! AVX2 with FMA: two registers a vector.

use super::vector::{LANES, ShortSums, Vector, WeightQuads};
use std::{arch::x86_64::*, mem::transmute};

#[derive(Clone, Copy)]
pub struct Avx2([__m256; 2]);

macro_rules! simd {
    ($expression:expr) => {
        // SAFETY: this type is used only where `dispatch!` has found its features, and each
        // `transmute` is between registers and an array of plain numbers of the same size.
        unsafe { $expression }
    };
}

/// Applies an intrinsic to the low halves of its arguments, then to the high halves.
macro_rules! halves {
    ($intrinsic:expr, $($pair:expr),*) => {
        simd!([$intrinsic($($pair[0]),*), $intrinsic($($pair[1]),*)])
    };
}

macro_rules! lanewise {
    ($($name:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            Self(halves!($intrinsic, self.0, other.0))
        }
    )*};
}

impl Vector for Avx2 {
    type Sums = [__m256i; 2];
    const NARROW: bool = true;

    lanewise!(add = _mm256_add_ps, sub = _mm256_sub_ps, mul = _mm256_mul_ps);
    lanewise!(div = _mm256_div_ps, min = _mm256_min_ps, max = _mm256_max_ps);

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([simd!(_mm256_set1_ps(value)); 2])
    }
    #[inline(always)]
    fn load(values: &[f32; LANES]) -> Self {
        Self(simd!(transmute::<[f32; LANES], [__m256; 2]>(*values)))
    }
    #[inline(always)]
    fn to_array(self) -> [f32; LANES] {
        simd!(transmute::<[__m256; 2], [f32; LANES]>(self.0))
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(halves!(_mm256_fmadd_ps, self.0, factor.0, term.0))
    }
    #[inline(always)]
    fn if_greater(self, other: Self, yes: Self, no: Self) -> Self {
        let greater = halves!(_mm256_cmp_ps::<_CMP_GT_OQ>, self.0, other.0);
        Self(halves!(_mm256_blendv_ps, no.0, yes.0, greater))
    }
    #[inline(always)]
    fn max_lane(self) -> f32 {
        let eight = simd!(_mm256_max_ps(self.0[0], self.0[1]));
        let four = simd!(_mm_max_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight)));
        let two = simd!(_mm_max_ps(four, _mm_movehl_ps(four, four)));
        simd!(_mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two))))
    }
    #[inline(always)]
    fn equal_lanes(self, other: Self) -> u32 {
        let equal = halves!(_mm256_cmp_ps::<_CMP_EQ_OQ>, self.0, other.0);
        let [low, high] = halves!(_mm256_movemask_ps, equal);
        (low | high << 8) as u32
    }
    #[inline(always)]
    fn low_bytes(self) -> [u8; LANES] {
        let (bits, mask) = (halves!(_mm256_castps_si256, self.0), [simd!(_mm256_set1_epi32(0xff)); 2]);
        let [low, high] = halves!(_mm256_and_si256, bits, mask);
        // Packing interleaves the registers by 128 bits; the permutation undoes that.
        let words = simd!(_mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(low, high)));
        let bytes = simd!(_mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words)));
        simd!(transmute::<__m128i, [u8; LANES]>(bytes))
    }
    #[inline(always)]
    fn start(_: &[i32; LANES]) -> Self::Sums {
        [simd!(_mm256_setzero_si256()); 2]
    }
    #[inline(always)]
    fn open(_: Self::Sums, offsets: &ShortSums) -> Self::Sums {
        simd!(transmute::<ShortSums, [__m256i; 2]>(*offsets))
    }
    #[inline(always)]
    fn dot(run: Self::Sums, inputs: [u8; 4], weights: &WeightQuads) -> Self::Sums {
        let inputs = [simd!(_mm256_set1_epi32(i32::from_le_bytes(inputs))); 2];
        let weights = simd!(transmute::<WeightQuads, [__m256i; 2]>(*weights));
        // Two products of 255 and 64 fit in 16 bits, so this never saturates. The sum may wrap on its way.
        let pairs = halves!(_mm256_maddubs_epi16, inputs, weights);
        halves!(_mm256_add_epi16, run, pairs)
    }
    #[inline(always)]
    fn close(before: Self::Sums, run: Self::Sums) -> Self::Sums {
        let ones = [simd!(_mm256_set1_epi16(1)); 2];
        let quads = halves!(_mm256_madd_epi16, run, ones);
        halves!(_mm256_add_epi32, before, quads)
    }
    #[inline(always)]
    fn from_sums(sums: Self::Sums) -> Self {
        Self(halves!(_mm256_cvtepi32_ps, sums))
    }
}

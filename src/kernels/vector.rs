//! What a processor must provide.

use std::borrow::Borrow;

/// The width of a [`Vector`]. Every layer's width is padded to a multiple of it.
pub const LANES: usize = 16;

/// Four consecutive weights for each of sixteen outputs: one cache line, one dot-product instruction.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct WeightQuads(pub [[i8; 4]; LANES]);

/// Two 16-bit sums for each of sixteen outputs: one over the first two weights of each quad, and one over the last two.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct ShortSums(pub [[i16; 2]; LANES]);

/// A vector in memory, aligned so that it never straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Aligned(pub [f32; LANES]);

impl From<[f32; LANES]> for Aligned {
    #[inline(always)]
    fn from(lanes: [f32; LANES]) -> Self {
        Aligned(lanes)
    }
}

impl Borrow<[f32; LANES]> for Aligned {
    #[inline(always)]
    fn borrow(&self) -> &[f32; LANES] {
        &self.0
    }
}

/// Sixteen `f32` lanes. No operation takes NaN.
///
/// The processor-specific types are named only by `dispatch!`, which has checked their features.
/// Every method, and every function generic over this trait, must be `#[inline(always)]` so that it
/// is compiled with those features.
pub trait Vector: Copy {
    /// Sixteen `i32` lanes.
    type Sums: Copy;
    /// Whether it has few registers and sums in 16 bits, and so takes one panel, and one run of that, at a time.
    const NARROW: bool = false;

    fn splat(value: f32) -> Self;
    fn load(values: &[f32; LANES]) -> Self;
    fn to_array(self) -> [f32; LANES];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// The lanes of `yes` where `self` is greater than `other`, and elsewhere those of `no`.
    fn if_greater(self, other: Self, yes: Self, no: Self) -> Self;
    fn max_lane(self) -> f32;
    /// Bit `i` is set where lane `i` is equal.
    fn equal_lanes(self, other: Self) -> u32;
    /// The lowest byte of each lane's bits.
    fn low_bytes(self) -> [u8; LANES];

    /// The sums before any [`Self::dot`]. The `offsets` take away what its weights make of inputs that stand for zero,
    /// so a processor that leaves that part out of its products ignores them.
    fn start(offsets: &[i32; LANES]) -> Self::Sums;
    /// Starts a run of products. A narrow processor starts it from the offsets, which bring it within 16 bits by its end.
    #[inline(always)]
    fn open(sums: Self::Sums, _offsets: &ShortSums) -> Self::Sums {
        sums
    }
    /// Adds to each lane of a run the dot product of `inputs` and its four weights, which lie within -64 to 63.
    fn dot(run: Self::Sums, inputs: [u8; 4], weights: &WeightQuads) -> Self::Sums;
    /// The sums after a run, given those before it.
    #[inline(always)]
    fn close(_before: Self::Sums, run: Self::Sums) -> Self::Sums {
        run
    }
    fn from_sums(sums: Self::Sums) -> Self;

    #[inline(always)]
    fn clamp(self, low: f32, high: f32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }

    /// Clamps to `size` either side of zero.
    #[inline(always)]
    fn limit(self, size: f32) -> Self {
        self.clamp(-size, size)
    }

    /// `self / step + zero`, rounded to a whole number, modulo 256.
    #[inline(always)]
    fn to_bytes(self, step: f32, zero: u8) -> [u8; LANES] {
        // From 2²³ to 2²⁴ a float's last bit is 1, so the sum is rounded into its low bits.
        self.mul_add(Self::splat(1.0 / step), Self::splat(12_582_912.0 + f32::from(zero))).low_bytes()
    }
}

/// A row as whole vectors.
#[inline(always)]
pub fn blocks<T>(row: &[T]) -> &[[T; LANES]] {
    row.as_chunks().0
}

/// A row as whole vectors.
#[inline(always)]
pub fn blocks_mut<T>(row: &mut [T]) -> &mut [[T; LANES]] {
    row.as_chunks_mut().0
}

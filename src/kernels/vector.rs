//! What a processor must provide.

/// The width of a [`Vector`]. Every layer's width is padded to a multiple of it.
pub const LANES: usize = 16;

/// Four consecutive weights for each of sixteen outputs: one cache line, one dot-product instruction.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct WeightQuads(pub [[i8; 4]; LANES]);

/// Sixteen `f32` lanes. No operation takes NaN.
///
/// The processor-specific types are named only by `dispatch!`, which has checked their features.
/// Every method, and every function generic over this trait, must be `#[inline(always)]` so that it
/// is compiled with those features.
pub trait Vector: Copy {
    /// Sixteen `i32` lanes.
    type Sums: Copy;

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
    fn max_lane(self) -> f32;
    /// Bit `i` is set where lane `i` is equal.
    fn equal_lanes(self, other: Self) -> u32;
    /// Rounds lanes within 0 to 255, ties to even.
    fn to_bytes(self) -> [u8; LANES];
    fn from_bytes(bytes: &[u8; LANES]) -> Self;

    fn zero_sums() -> Self::Sums;
    /// Adds to each lane the dot product of `inputs` and its four weights, which lie within -64 to 63.
    fn dot(sums: Self::Sums, inputs: [u8; 4], weights: &WeightQuads) -> Self::Sums;
    fn from_sums(sums: Self::Sums) -> Self;

    #[inline(always)]
    fn clamp(self, low: f32, high: f32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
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

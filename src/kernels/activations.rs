//! The 8-bit vectors that pass between layers.

/// The value of one unit of a byte. Training clips every activation to the range that this gives,
/// so scales never depend on calibration or on the batch.
pub const ACTIVATION_STEP: f32 = 1.0 / 32.0;
/// The largest magnitude of an activation.
pub const ACTIVATION_LIMIT: f32 = 127.0 * ACTIVATION_STEP;
/// Every activation lies within this of zero.
pub(super) const MAX_DEPTH: usize = 4;
/// The byte that stands for zero.
pub(super) const ZERO: u8 = 128;

/// A hidden layer's nonlinearity.
#[derive(Clone, Copy)]
pub enum Clip {
    /// The identity, up to the limit either side.
    Symmetric,
    /// A ReLU, up to the limit.
    Rectified,
}

impl Clip {
    pub fn low(self) -> f32 {
        match self {
            Clip::Symmetric => -ACTIVATION_LIMIT,
            Clip::Rectified => 0.0,
        }
    }
}

/// A row of bytes for each word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activations {
    pub(super) width: usize,
    pub(super) bytes: Vec<u8>,
    /// The values lie within this of zero. Each GRU layer adds one, and the smaller it is, the longer AVX2's runs.
    pub(super) depth: usize,
}

impl Activations {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Activations { width, bytes: vec![ZERO; rows * width], depth: 0 }
    }

    /// To be filled with any values.
    pub(super) fn blank(rows: usize, width: usize) -> Self {
        Activations { depth: MAX_DEPTH, ..Activations::zeros(rows, width) }
    }

    /// The byte nearest to a value.
    pub fn encode(value: f32) -> u8 {
        ((value / ACTIVATION_STEP).round() + f32::from(ZERO)) as u8
    }

    #[inline]
    pub fn decode(byte: u8) -> f32 {
        (f32::from(byte) - f32::from(ZERO)) * ACTIVATION_STEP
    }

    /// A row after another.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn values(&self) -> Vec<f32> {
        self.bytes.iter().copied().map(Activations::decode).collect()
    }

    pub fn rows(&self) -> usize {
        self.bytes.len() / self.width
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.width..][..self.width]
    }

    #[inline(always)]
    pub(super) fn row_mut(&mut self, index: usize) -> &mut [u8] {
        &mut self.bytes[index * self.width..][..self.width]
    }

    /// Copies a row of another matrix to the `place`th stretch of that width in this one.
    #[inline(always)]
    pub(super) fn copy_row(&mut self, place: usize, from: &Activations, row: usize) {
        self.bytes[place * from.width..][..from.width].copy_from_slice(from.row(row));
    }

    /// The chosen rows.
    pub fn gather(&self, rows: &[u32]) -> Self {
        let mut bytes = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| bytes.extend_from_slice(self.row(row as usize)));
        Activations { bytes, ..*self }
    }
}

//! A row-major matrix of `f32`.

use crate::kernels::{Kernel, Strided};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Matrix {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Matrix { width, values: vec![0.0; rows * width] }
    }

    pub fn zeros_like(&self) -> Self {
        Matrix::zeros(self.rows(), self.width)
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[f32] {
        self.slice(index..index + 1)
    }

    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        self.slice_mut(index..index + 1)
    }

    #[inline]
    pub fn slice(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.width..rows.end * self.width]
    }

    #[inline]
    pub fn slice_mut(&mut self, rows: Range<usize>) -> &mut [f32] {
        &mut self.values[rows.start * self.width..rows.end * self.width]
    }

    pub fn transposed(&self) -> Self {
        let rows = self.rows();
        let mut transposed = Matrix::zeros(self.width, rows);
        for row in 0..rows {
            transposed.values[row..].iter_mut().step_by(rows).zip(self.row(row)).for_each(|(to, from)| *to = *from);
        }
        transposed
    }

    pub fn scaled(&self, factor: f32) -> Self {
        Matrix { width: self.width, values: self.values.iter().map(|value| value * factor).collect() }
    }

    /// `self + a b`
    pub fn plus_product(mut self, kernel: Kernel, a: Strided, b: &Matrix) -> Self {
        kernel.add_product(a, &b.values, &mut self.values, b.width);
        self
    }

    pub fn view(&self) -> Strided<'_> {
        Strided::new(&self.values, self.width)
    }
}

#[inline]
pub fn add(sum: &mut [f32], terms: &[f32]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

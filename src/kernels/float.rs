//! The f32 matrix product of training.
//!
//! The matrices are small and their widths are whole vectors, so a product needs no packing.

use super::vector::{LANES, Vector, blocks, blocks_mut};

/// A matrix, or its transpose, over a slice.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    values: &'a [f32],
    row_stride: usize,
    column_stride: usize,
    rows: usize,
    columns: usize,
}

impl<'a> Strided<'a> {
    /// A row-major matrix.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Strided { values, row_stride: columns, column_stride: 1, rows: values.len() / columns, columns }
    }

    pub fn transposed(self) -> Self {
        let Strided { values, row_stride, column_stride, rows, columns } = self;
        Strided { values, row_stride: column_stride, column_stride: row_stride, rows: columns, columns: rows }
    }
}

dispatch! {
    /// `c += a b`, where `b` and `c` are row-major with `width` columns, a multiple of sixteen.
    fn add_product(a: Strided<'_>, b: &[f32], c: &mut [f32], width: usize) = add_product
}

/// How many rows of `b` are used at a time, so that they stay in the first-level cache.
const DEPTH_BLOCK: usize = 96;

#[inline(always)]
fn add_product<V: Vector, const R: usize>(a: Strided<'_>, b: &[f32], c: &mut [f32], width: usize) {
    assert!(width.is_multiple_of(LANES) && b.len() == a.columns * width && c.len() == a.rows * width);
    let mut product = Product { a, b: blocks(b), c: blocks_mut(c), panels: width / LANES, depth: 0..0 };
    for start in (0..a.columns).step_by(DEPTH_BLOCK) {
        product.depth = start..a.columns.min(start + DEPTH_BLOCK);
        let mut panel = 0;
        while panel < product.panels {
            panel += match if V::NARROW { 1 } else { product.panels - panel } {
                1 => product.columns::<V, R, 1>(panel),
                2 | 4 => product.columns::<V, R, 2>(panel),
                _ => product.columns::<V, R, 3>(panel),
            };
        }
    }
}

struct Product<'a> {
    a: Strided<'a>,
    b: &'a [[f32; LANES]],
    c: &'a mut [[f32; LANES]],
    panels: usize,
    depth: std::ops::Range<usize>,
}

impl Product<'_> {
    #[inline(always)]
    fn columns<V: Vector, const R: usize, const C: usize>(&mut self, panel: usize) -> usize {
        let mut row = 0;
        while row < self.a.rows {
            row += match self.a.rows - row {
                left if left >= R => self.tile::<V, R, C>(row, panel),
                4.. => self.tile::<V, 4, C>(row, panel),
                2.. => self.tile::<V, 2, C>(row, panel),
                _ => self.tile::<V, 1, C>(row, panel),
            };
        }
        C
    }

    #[inline(always)]
    fn tile<V: Vector, const R: usize, const C: usize>(&mut self, row: usize, panel: usize) -> usize {
        let (a, panels) = (self.a, self.panels);
        assert!(row + R <= a.rows && panel + C <= panels && self.depth.end <= a.columns);
        let mut sums = [[V::splat(0.0); C]; R];
        for k in self.depth.clone() {
            for r in 0..R {
                // SAFETY: the row and column lie within `a`, whose constructor measured `values`.
                let a = V::splat(unsafe { *a.values.get_unchecked((row + r) * a.row_stride + k * a.column_stride) });
                for c in 0..C {
                    // SAFETY: `add_product` checked that `b` has `a.columns` rows of `panels` blocks.
                    let b = V::load(unsafe { self.b.get_unchecked(k * panels + panel + c) });
                    sums[r][c] = a.mul_add(b, sums[r][c]);
                }
            }
        }
        for r in 0..R {
            let out = &mut self.c[(row + r) * panels + panel..][..C];
            for c in 0..C {
                out[c] = sums[r][c].add(V::load(&out[c])).to_array();
            }
        }
        R
    }
}

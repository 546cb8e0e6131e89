//! Sums of table rows: embeddings, precomputed products and the weights of sparse features.

use super::{
    activations::{Activations, Clip, ZERO},
    prefetch,
    vector::{LANES, Vector},
};

/// How many bags ahead the rows are fetched.
const AHEAD: usize = 12;

/// Groups of a table's rows, each to be summed. A bag holds 128 rows at most.
#[derive(Clone, Default)]
pub struct Bags {
    rows: Vec<u32>,
    ends: Vec<u32>,
}

impl Bags {
    pub fn with_capacity(bags: usize, rows_each: usize) -> Self {
        Bags { rows: Vec::with_capacity(bags * rows_each), ends: Vec::with_capacity(bags) }
    }

    /// Adds to the bag that is open.
    #[inline]
    pub fn add(&mut self, rows: impl IntoIterator<Item = u32>) {
        self.rows.extend(rows);
    }

    #[inline]
    pub fn close(&mut self) {
        self.ends.push(self.rows.len() as u32);
    }

    #[inline]
    pub fn push(&mut self, rows: impl IntoIterator<Item = u32>) {
        self.add(rows);
        self.close();
    }

    /// As [`Self::push`], with the first `count` of the rows.
    #[inline]
    pub fn push_first<const N: usize>(&mut self, rows: [u32; N], count: usize) {
        self.rows.extend_from_slice(&rows);
        self.rows.truncate(self.rows.len() - (N - count));
        self.close();
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.ends.clear();
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn get(&self, bag: usize) -> &[u32] {
        &self.rows[self.ends.get(bag.wrapping_sub(1)).map_or(0, |&start| start as usize)..self.ends[bag] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.len()).map(|bag| self.get(bag))
    }
}

impl<B: IntoIterator<Item = u32>> FromIterator<B> for Bags {
    fn from_iter<I: IntoIterator<Item = B>>(all: I) -> Self {
        let mut bags = Bags::default();
        all.into_iter().for_each(|bag| bags.push(bag));
        bags
    }
}

dispatch! {
    /// The clipped sum of each bag's rows of a table that is laid out as activations are.
    fn sum_rows(table: &[u8], width: usize, bags: &Bags, clip: Clip) -> Activations = sum_rows
}

#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "the compiler vectorises whole numbers by itself")]
fn sum_rows<V: Vector, const R: usize>(table: &[u8], width: usize, bags: &Bags, clip: Clip) -> Activations {
    let (mut sums, low) = (Activations::blank(bags.len(), width), Activations::encode(clip.low()));
    for bag in 0..bags.len() {
        for &row in bags.get((bag + AHEAD).min(bags.len() - 1)) {
            prefetch(&table[row as usize * width]);
        }
        let (rows, sums, mut at) = (bags.get(bag), sums.row_mut(bag), 0);
        while at < width {
            at += match width - at {
                256.. => sum_columns::<256>(&table[at..], width, rows, low, &mut sums[at..]),
                64.. => sum_columns::<64>(&table[at..], width, rows, low, &mut sums[at..]),
                32.. => sum_columns::<32>(&table[at..], width, rows, low, &mut sums[at..]),
                _ => sum_columns::<LANES>(&table[at..], width, rows, low, &mut sums[at..]),
            };
        }
    }
    sums
}

#[inline(always)]
fn sum_columns<const N: usize>(table: &[u8], width: usize, rows: &[u32], low: u8, out: &mut [u8]) -> usize {
    let mut sums = [(1 - rows.len() as i16) * i16::from(ZERO); N];
    for &row in rows {
        let bytes = &table[row as usize * width..][..N];
        for i in 0..N {
            sums[i] = sums[i].wrapping_add(bytes[i].into());
        }
    }
    let out = &mut out[..N];
    for i in 0..N {
        out[i] = sums[i].max(low.into()).min(255) as u8;
    }
    N
}

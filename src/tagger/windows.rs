//! The overlapping windows through which the tagger reads a long paragraph.

use std::ops::Range;

/// The most words that the tagger reads as one sequence.
const WINDOW: u32 = 256;
/// The words at a window's inner edges that are read for context alone.
const MARGIN: u32 = 16;

/// The rows that the tagger runs over. A word in a margin has two.
#[derive(Default)]
pub struct Windows {
    /// The word in each row.
    pub words: Vec<u32>,
    /// The rows of each window.
    pub sequences: Vec<Range<u32>>,
    /// For each word, the row whose result it takes.
    pub rows: Vec<u32>,
}

impl Windows {
    /// Covers `paragraphs`, which are consecutive ranges of words. A paragraph's windows depend on
    /// nothing but its length.
    pub fn over(paragraphs: impl IntoIterator<Item = Range<u32>>) -> Self {
        let mut windows = Windows::default();
        for paragraph in paragraphs {
            let length = paragraph.end - paragraph.start;
            let count = if length <= WINDOW { 1 } else { length.div_ceil(WINDOW - 2 * MARGIN) };
            let edge = |index: u32| (u64::from(length) * u64::from(index) / u64::from(count)) as u32;
            for index in 0..count {
                let core = edge(index)..edge(index + 1);
                let seen = core.start.saturating_sub(MARGIN)..length.min(core.end + MARGIN);
                let first = windows.words.len() as u32;
                windows.words.extend(seen.clone().map(|word| paragraph.start + word));
                windows.sequences.push(first..windows.words.len() as u32);
                windows.rows.extend(core.map(|word| first + word - seen.start));
            }
        }
        windows
    }

    /// Whether any word has two rows.
    pub fn overlap(&self) -> bool {
        self.words.len() > self.rows.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_read_with_its_margins_in_a_bounded_window() {
        for length in (0..1200).step_by(7).chain([256, 257, 448, 449]) {
            let windows = Windows::over([0..3, 3..3 + length]);
            assert!(windows.sequences.iter().all(|rows| rows.len() <= WINDOW as usize));
            assert_eq!(windows.rows.len() as u32, 3 + length);
            for (word, &row) in (0..).zip(&windows.rows).skip(3) {
                assert_eq!(windows.words[row as usize], word);
                let window = windows.sequences.iter().find(|rows| rows.contains(&row)).unwrap();
                assert!(row - window.start >= MARGIN.min(word - 3));
                assert!(window.end - 1 - row >= MARGIN.min(length + 2 - word));
            }
        }
    }
}

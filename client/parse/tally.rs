//! Counts a pattern's matches.

use super::format::OutputFormat;
use chunkpass::{Part, formats::tables::write_cell};
use std::{cmp::Reverse, collections::HashMap};

#[derive(Default)]
pub struct Tally {
    total: u64,
    by_text: HashMap<String, u64>,
}

impl Tally {
    pub fn add(&mut self, part: Part, format: OutputFormat) {
        for sentence in part.sentences() {
            for found in sentence.matches() {
                self.total += 1;
                if format == OutputFormat::Frequencies {
                    *self.by_text.entry(sentence.text_of(found.words)).or_default() += 1;
                }
            }
        }
    }

    pub fn write(self, format: OutputFormat, out: &mut String) {
        if format == OutputFormat::Count {
            *out += &format!("{}\n", self.total);
        } else if format == OutputFormat::Frequencies {
            let mut rows: Vec<_> = self.by_text.into_iter().map(|(text, count)| (Reverse(count), text)).collect();
            rows.sort_unstable();
            out.push_str("match\tcount\n");
            for (Reverse(count), text) in rows {
                write_cell(&text, out);
                *out += &format!("{count}\n");
            }
        }
    }
}

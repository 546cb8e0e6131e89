//! `--shard I/N`: one task's share of the inputs, worked out from their order alone.

use crate::inputs::Input;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? }));
        numbers.filter(|shard| shard.index < shard.count).ok_or("expected I/N with I from 0 to N-1, such as 0/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-of-{}", self.index, self.count)
    }
}

impl Shard {
    /// Files are dealt out in turn. If they are fewer than the shards, those that get one file deal out its documents.
    pub fn select(self, inputs: Vec<Input>) -> Vec<Input> {
        let files = inputs.len();
        if files >= self.count {
            return inputs.into_iter().skip(self.index).step_by(self.count).collect();
        }
        let file = self.index % files;
        let share = ((self.index / files) as u64, (self.count - file).div_ceil(files) as u64);
        inputs.into_iter().skip(file).take(1).map(|input| Input { share, ..input }).collect()
    }
}

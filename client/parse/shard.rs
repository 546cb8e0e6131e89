//! `--shard I/N`: one task's share of the inputs, worked out from their order alone.

use crate::inputs::Input;
use anyhow::{Result, ensure};
use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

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

/// A file that appeared among the inputs would make later shards deal them out otherwise.
pub fn check_listing<'a>(
    named: &[PathBuf],
    written: impl Iterator<Item = &'a Path>,
    directory: Option<&Path>,
) -> Result<()> {
    let directory = directory.and_then(|directory| std::path::absolute(directory).ok());
    for path in written {
        let absolute = std::path::absolute(path)?;
        let is_below = |folder: &PathBuf| {
            absolute.ancestors().skip(1).any(|above| same_file::is_same_file(above, folder).unwrap_or(false))
        };
        let is_listed =
            named.iter().any(is_below) && !directory.as_ref().is_some_and(|directory| absolute.starts_with(directory));
        ensure!(!is_listed, "{} would be among the inputs of other shards; write it elsewhere", path.display());
    }
    Ok(())
}

impl Shard {
    /// Refuses to write a share of an input beside those of another division of it.
    pub fn check_others(self, stem: &Path) -> Result<()> {
        let start = format!("{}.", stem.file_name().unwrap_or_default().display());
        for file in stem.parent().into_iter().flat_map(Path::read_dir).flatten().flatten() {
            let count = |name: &str| {
                name.strip_prefix(&start)?.split_once("-of-")?.1.split(['.', '-']).next()?.parse::<usize>().ok()
            };
            let is_other = file.file_name().to_str().and_then(count).is_some_and(|count| count != self.count);
            ensure!(
                !is_other,
                "{} is from another number of shards; keep to that, or write to another directory",
                file.path().display()
            );
        }
        Ok(())
    }

    /// Files are dealt out in turn. If they are fewer than the shards, those that get one file deal out its documents.
    pub fn select(self, inputs: Vec<Input>) -> Vec<Input> {
        let files = inputs.len();
        if files >= self.count {
            return inputs.into_iter().skip(self.index).step_by(self.count).collect();
        }
        let file = self.index % files;
        let share = ((self.index / files) as u64, (self.count - file).div_ceil(files) as u64);
        if share.0 > 0 && inputs[file].format.is_one_document() {
            crate::say(format_args!(
                "{} is one document, which shard {file} parses; JSONL, Parquet and lines can be shared",
                inputs[file].place()
            ));
        }
        inputs.into_iter().skip(file).take(1).map(|input| Input { share, ..input }).collect()
    }
}

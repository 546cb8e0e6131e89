//! Where each input's results go.

use super::{
    flags::{Compression, Parse},
    format::OutputFormat,
    shard,
};
use crate::{
    files::{check_output, is_stdin},
    inputs::{Input, dissect, input_format},
};
use anyhow::{Result, bail, ensure};
use chunkpass::{Annotations, formats::InputFormat};
use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

pub struct Output {
    /// `None` is standard output.
    pub path: Option<PathBuf>,
    pub compression: Compression,
}

pub struct Plan {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub format: OutputFormat,
    pub split_bytes: Option<u64>,
    /// Where unfinished outputs are kept. Standard output, a pipe or a device has no such place.
    pub workspace: Option<PathBuf>,
}

/// An input's output, without its extensions.
fn stem_in(directory: &Path, input: &Input) -> PathBuf {
    let (name, extension, _) = dissect(Path::new(&input.name));
    directory.join(if input_format(&extension).is_some() { name.with_extension("") } else { name })
}

fn check_names(inputs: &[Input], directory: &Path, format: OutputFormat) -> Result<()> {
    let mut taken = HashMap::new();
    for input in inputs {
        let stem = stem_in(directory, input);
        if let Some(other) = taken.insert(stem.clone(), input.place()) {
            let (stem, extension) = (stem.display(), format.extensions()[0]);
            bail!(
                "{other} and {} would both be written to {stem}.{extension}; rename one, or parse them apart",
                input.place()
            );
        }
    }
    Ok(())
}

impl Plan {
    pub fn new(flags: &Parse) -> Result<Self> {
        let out = flags.output.as_deref().filter(|&path| path != Path::new("-"));
        let (_, extension, compression) = dissect(out.unwrap_or(Path::new("")));
        ensure!(
            !["xz", "bz2", "zip", "lz4"].contains(&&*extension),
            "cannot write .{extension}; outputs are compressed with zstd or gzip"
        );
        let names_file = OutputFormat::of_extension(&extension).is_some() || compression != Compression::None;
        let directory = out.filter(|out| {
            let from_directory = flags.input.files.iter().any(|path| path.is_dir()) && !names_file && !out.exists();
            out.is_dir() || from_directory || out.to_string_lossy().ends_with(std::path::is_separator)
        });
        let format = match &flags.search {
            Some(search) if search.count => OutputFormat::Count,
            Some(search) if search.frequencies => OutputFormat::Frequencies,
            Some(search) => OutputFormat::Matches(search.context),
            None => flags
                .to
                .or(OutputFormat::of_extension(&extension).filter(|_| directory.is_none()))
                .unwrap_or(OutputFormat::Conllu),
        };
        let is_table =
            [None, Some(OutputFormat::Triples)].contains(&OutputFormat::of_extension(&extension)) || extension == "txt";
        ensure!(
            flags.search.is_none() || is_table,
            "matches are written as a table, not as .{extension}; name the output .tsv"
        );
        let mut inputs = flags.input.find(directory)?;
        if let Some(directory) = directory {
            // Shards share a directory, so all of the inputs must have outputs of different names.
            check_names(&inputs, directory, format)?;
        }
        // The files of other shards are inputs too.
        let read: Vec<PathBuf> = inputs.iter().filter_map(|input| input.path.clone()).collect();
        if let Some(shard) = flags.shard {
            shard::check_listing(
                &flags.input.files,
                out.filter(|_| directory.is_none()).into_iter().chain(flags.errors.as_deref()),
                directory,
            )?;
            inputs = shard.select(inputs);
        }
        let mut plan = Plan {
            inputs,
            outputs: vec![],
            format,
            split_bytes: flags.split_size.map(|size| size.as_u64()),
            workspace: None,
        };

        if let Some(directory) = directory {
            plan.mirror_inputs(directory, flags);
            for (shard, input) in flags.shard.into_iter().zip(&plan.inputs).filter(|(_, input)| input.share.1 > 1) {
                shard.check_others(&stem_in(directory, input))?;
            }
            plan.workspace = Some(directory.join(format!(
                ".chunkpass-unfinished{}",
                flags.shard.map_or(String::new(), |shard| format!("-{shard}"))
            )));
        } else {
            let is_stream = |out: &Path| {
                out.metadata().is_ok_and(|found| !found.is_file()) || out.starts_with("/dev/fd") || out == "/dev/stdout"
            };
            // A link is written through, as the shell would.
            let path = out.map(|out| {
                if out.is_symlink() && !is_stream(out) { out.canonicalize().unwrap_or(out.into()) } else { out.into() }
            });
            if let Some(path) = &path {
                check_output(path, &read)?;
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                plan.workspace = (!is_stream(path)).then(|| path.with_file_name(format!(".{name}.unfinished")));
            }
            plan.outputs.push(Output { path, compression: flags.compress.unwrap_or(compression) });
        }
        plan.check(flags, &read)?;
        Ok(plan)
    }

    /// The index of the output that an input's results go to.
    pub fn output_of(&self, input: usize) -> usize {
        input.min(self.outputs.len() - 1)
    }

    /// Gives each input an output of the same relative path.
    fn mirror_inputs(&mut self, directory: &Path, flags: &Parse) {
        for input in &self.inputs {
            let like_input =
                input.path.as_deref().filter(|_| self.format != OutputFormat::Parquet).map(|path| dissect(path).2);
            let compression = flags.compress.or(like_input).unwrap_or(Compression::None);
            let shard = flags.shard.filter(|_| input.share.1 > 1).map_or(String::new(), |shard| format!(".{shard}"));
            let mut path = stem_in(directory, input).into_os_string();
            path.push(format!("{shard}.{}{}", self.format.extensions()[0], ["", ".zst", ".gz"][compression as usize]));
            self.outputs.push(Output { path: Some(path.into()), compression });
        }
    }

    fn check(&self, flags: &Parse, read: &[PathBuf]) -> Result<()> {
        let compressed = self.outputs.iter().any(|output| output.compression != Compression::None);
        ensure!(
            self.format != OutputFormat::Parquet || !compressed,
            "Parquet is compressed within; its file cannot be compressed again"
        );
        ensure!(
            self.workspace.is_some() || !(flags.resume || flags.split_size.is_some()),
            "--resume and --split-size need an output file or directory"
        );
        for input in &self.inputs {
            flags.input.check_fields(input)?;
            let keeps = flags.keeps_annotation(input.format);
            ensure!(
                !keeps || input.format.has_annotation(),
                "{} is not read as CoNLL-U or IOB, so it has no annotation to keep",
                input.place()
            );
            ensure!(
                keeps == flags.keeps_annotation(self.inputs[0].format),
                "some inputs are parsed already and some are not; search them apart, or add --reparse"
            );
            ensure!(
                !(keeps && flags.options(self.format).annotations.contains(Annotations::CHUNKS)),
                "the parser's chunks cannot be had with --keep-annotation"
            );
            let stream = input.metadata.is_none() && input.path.as_ref().is_none_or(|path| path.exists());
            ensure!(!(stream && flags.resume), "--resume needs files, since {} cannot be read again", input.place());
            ensure!(
                !(stream && input.format == InputFormat::Parquet),
                "Parquet can be read from a file only, not from {}",
                input.place()
            );
        }
        let files: HashSet<_> = read.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let (pieces, reads_stdin) = (self.list_pieces(), self.inputs.iter().any(|input| input.path.is_none()));
        for path in (0..self.outputs.len())
            .flat_map(|output| self.existing(output, &pieces))
            .chain(flags.errors.clone().filter(|path| path.is_file()))
        {
            ensure!(
                !((reads_stdin && is_stdin(&path)) || path.canonicalize().is_ok_and(|path| files.contains(&path))),
                "{} is also an input; choose another output",
                path.display()
            );
        }
        if let Some(errors) = &flags.errors {
            check_output(errors, read).or_else(|error| {
                if self.workspace.as_ref().is_some_and(|workspace| workspace.parent() == errors.parent())
                    && !errors.exists()
                {
                    Ok(())
                } else {
                    Err(error)
                }
            })?;
            let same = |output: &Output| {
                output
                    .path
                    .as_ref()
                    .is_some_and(|path| std::path::absolute(path).ok() == std::path::absolute(errors).ok())
            };
            ensure!(
                !self.outputs.iter().any(same),
                "{} is also an output; choose another file for --errors",
                errors.display()
            );
        }
        Ok(())
    }

    /// The name of one file of an output. With `--split-size` they are numbered.
    pub fn file(&self, output: usize, piece: u32) -> PathBuf {
        let path = self.outputs[output].path.clone().unwrap_or("standard output".into());
        if self.split_bytes.is_none() {
            return path;
        }
        let (plain, extension, _) = dissect(&path);
        let stem = if OutputFormat::of_extension(&extension).is_some() { plain.with_extension("") } else { plain };
        let [stem, name] = [&stem, &path].map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        path.with_file_name(format!("{stem}-{piece:05}{}", &name[stem.len()..]))
    }

    /// The files that an output has now, with `listing` what [`Self::list_pieces`] gave.
    pub fn existing(&self, output: usize, listing: &Pieces) -> Vec<PathBuf> {
        let first = self.file(output, 0);
        match self.split_bytes {
            Some(_) => listing.get(&first).cloned().unwrap_or_default(),
            None => [first].into_iter().filter(|path| self.workspace.is_some() && path.exists()).collect(),
        }
    }

    /// The numbered files in the outputs' directories, by the name of piece 0.
    pub fn list_pieces(&self) -> Pieces {
        let outputs = self.outputs.iter().filter(|_| self.split_bytes.is_some());
        let directories: HashSet<&Path> = outputs.filter_map(|output| output.path.as_ref()?.parent()).collect();
        let mut pieces = Pieces::new();
        for directory in directories {
            for entry in Path::new(".").join(directory).read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let Some((stem, rest)) = name.rsplit_once('-') else { continue };
                let suffix = rest.trim_start_matches(|c: char| c.is_ascii_digit());
                if rest.len() - suffix.len() >= 5 {
                    pieces
                        .entry(directory.join(format!("{stem}-00000{suffix}")))
                        .or_default()
                        .push(directory.join(&name));
                }
            }
        }
        pieces.values_mut().for_each(|paths| paths.sort());
        pieces
    }
}

pub type Pieces = HashMap<PathBuf, Vec<PathBuf>>;

//! The flags of `chunkpass parse`.

use super::{format::OutputFormat, shard::Shard};
use crate::inputs::InputFlags;
use bytesize::ByteSize;
use chunkpass::{Annotations, Kernel, OffsetUnit, Options, formats::InputFormat};
use clap::ValueEnum;
use encoding_rs::Encoding;
use std::{num::NonZeroUsize, path::PathBuf};

/// Parse text into trees
#[derive(clap::Args)]
pub struct Parse {
    /// A file, or a directory for one output for each input [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// A built-in model's name or a model file; with --server, one of the server's [default: en-fast]
    #[arg(long, value_name = "NAME|PATH")]
    pub model: Option<PathBuf>,
    /// What to compute, with commas between [default: trees, and what --to and --chunker imply]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = Annotations::NAMED.map(|(name, _)| name))]
    pub annotate: Vec<String>,
    /// What finds phrases: tree, en-cascade, or a file; with --server, one of the server's [default: tree]
    #[arg(long, value_name = "NAME|PATH")]
    pub chunker: Option<PathBuf>,
    /// Take tags, lemmas and trees from CoNLL-U or IOB input, and do not predict them
    #[arg(long, conflicts_with = "probabilities")]
    pub keep_annotation: bool,
    /// Cores to use [default: all]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// avx512, avx2, neon or portable; all give the same results [default: the fastest]
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    pub kernel: Option<Kernel>,
    /// Print the speed, the size of chunks, and each stage's busy time and waits
    #[arg(long)]
    pub stats: bool,
    /// Print errors only: no progress bar and no summary
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    pub input: InputFlags,

    /// [default: by the output's extension, or else conllu]
    #[arg(long, value_name = "FORMAT", help_heading = "Output")]
    pub to: Option<OutputFormat>,
    /// [default: by the output's extension; in a directory, as each input is]
    #[arg(long, value_name = "METHOD", help_heading = "Output")]
    pub compress: Option<Compression>,
    /// What offsets count. CoNLL-U has offsets only if this is given [default: code-points]
    #[arg(long, value_name = "UNIT", help_heading = "Output")]
    pub offsets: Option<Unit>,
    /// Give the probability that each word's head is right
    #[arg(long, help_heading = "Output")]
    pub probabilities: bool,
    /// Start another numbered file after the document that passes this size, before compression
    #[arg(long, value_name = "SIZE", requires = "output", help_heading = "Output")]
    pub split_size: Option<ByteSize>,

    /// Go on with a run that was stopped, or start it if there is none
    #[arg(long, requires = "output", help_heading = "Corpus jobs")]
    pub resume: bool,
    /// Replace finished outputs, and discard an unfinished run unless --resume is given
    #[arg(long, help_heading = "Corpus jobs")]
    pub force: bool,
    /// Keep each error's file, line, id and cause in this JSONL file
    #[arg(long, value_name = "FILE", help_heading = "Corpus jobs")]
    pub errors: Option<PathBuf>,
    /// Do the Ith of N shares of the input, with I from 0
    #[arg(long, value_name = "I/N", help_heading = "Corpus jobs")]
    pub shard: Option<Shard>,
    /// Stop at the first bad record
    #[arg(long, help_heading = "Corpus jobs")]
    pub strict: bool,

    /// Parse on a chunkpass-server: HOST:PORT, or https://HOST:PORT for TLS
    #[arg(long, value_name = "ADDR", help_heading = "Server")]
    pub server: Option<String>,
    /// Use TLS, and trust this PEM certificate in place of the system's
    #[arg(long, value_name = "FILE", requires = "server", help_heading = "Server")]
    pub tls_ca: Option<PathBuf>,
    /// Send the bearer token in this file [default: $CHUNKPASS_TOKEN, if set]
    #[arg(long, value_name = "FILE", requires = "server", help_heading = "Server")]
    pub token_file: Option<PathBuf>,
    /// Compress requests and responses [default: none]
    #[arg(long, value_name = "METHOD", requires = "server", help_heading = "Server")]
    pub wire_compression: Option<Compression>,
    /// How long to try to reconnect after the connection is lost
    #[arg(long, value_name = "N", default_value_t = 60, help_heading = "Server")]
    pub retry_seconds: u32,

    /// Set by `chunkpass grep`.
    #[arg(skip)]
    pub search: Option<Search>,
}

#[derive(clap::Args)]
pub struct Search {
    /// Such as 'gave NP to NP', or '~chase >nsubj cat >obj NOUN'
    pub pattern: String,
    /// Words to show either side of a match
    #[arg(short = 'C', long, value_name = "N", default_value_t = 6)]
    pub context: usize,
    /// Print how many matches there are
    #[arg(short, long, conflicts_with = "split_size")]
    pub count: bool,
    /// Print each different match with its count, commonest first
    #[arg(long, conflicts_with_all = ["split_size", "count"])]
    pub frequencies: bool,
    /// Parse CoNLL-U input again, and do not search its own annotation
    #[arg(long, conflicts_with = "keep_annotation")]
    pub reparse: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Compression {
    None,
    Zstd,
    Gzip,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Unit {
    #[value(alias = "code_points", alias = "codepoints")]
    CodePoints,
    Bytes,
    Utf16,
}

/// A value as the command line spells it.
fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

impl Parse {
    /// Without the chunker and the pattern, which need a model.
    pub fn options(&self, format: OutputFormat) -> Options {
        let mut options = Options::default();
        options.annotations = self.asked();
        options.annotations.extend(self.chunker.as_ref().map(|_| Annotations::PHRASES));
        options.keep_annotation = self.keep_annotation;
        options.annotations |= format.annotations(&options, !self.annotate.is_empty());
        options.probabilities = self.probabilities;
        options.offsets = match self.offsets {
            None | Some(Unit::CodePoints) => OffsetUnit::CodePoints,
            Some(Unit::Bytes) => OffsetUnit::Bytes,
            Some(Unit::Utf16) => OffsetUnit::Utf16,
        };
        options
    }

    /// What `--annotate` names. A format may add to it.
    pub fn asked(&self) -> Annotations {
        self.annotate.iter().filter_map(|name| Annotations::named(name)).collect()
    }

    /// Whether input of this format keeps its annotation.
    pub fn keeps_annotation(&self, format: InputFormat) -> bool {
        self.keep_annotation
            || (format == InputFormat::Conllu && self.search.as_ref().is_some_and(|search| !search.reparse))
    }

    /// Every flag that bears on the output, so that a resumed run can be held to them.
    pub fn identity(&self) -> serde_json::Value {
        serde_json::json!({
            "from": self.input.from.map(name_of),
            "encoding": self.input.encoding.map(Encoding::name),
            "text-field": self.input.text_field,
            "id-field": self.input.id_field,
            "keep-fields": self.input.keep_fields,
            "where": self.input.conditions.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "to": self.to.map(name_of),
            "compress": self.compress.map(name_of),
            "offsets": self.offsets.map(name_of),
            "probabilities": self.probabilities,
            "annotate": (!self.annotate.is_empty()).then_some(&self.annotate),
            "keep-annotation": self.keep_annotation.then_some(true),
            "search": self.search.as_ref().map(|search| serde_json::json!([search.pattern, search.context, search.count, search.frequencies, search.reparse])),
            "shard": self.shard.map(|shard| shard.to_string()),
            "split-size": self.split_size.map(|size| size.as_u64()),
            "errors": self.errors.as_ref().map(|path| path.file_name().unwrap_or_default().to_string_lossy()),
        })
    }
}

//! The formats of output. A new one of text needs its writer in the library, and an arm in each match here.

use chunkpass::{
    Annotations, Options, Part,
    formats::{
        InputFormat, brackets, conllu, iob, jsonl,
        pictures::{html, tree},
        tables,
    },
};
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OutputFormat {
    Conllu,
    Jsonl,
    Parquet,
    Brackets,
    Iob,
    Triples,
    /// Trees drawn for a terminal
    Tree,
    /// A page of arc diagrams
    Html,
    /// With so many words of context.
    #[value(skip)]
    Matches(usize),
    #[value(skip)]
    Count,
    #[value(skip)]
    Frequencies,
}

use OutputFormat::*;

impl OutputFormat {
    /// The first is the one that is written.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Conllu => &["conllu", "conll", "txt", "text"],
            Jsonl => InputFormat::Jsonl.extensions(),
            Parquet => InputFormat::Parquet.extensions(),
            Brackets => &["brackets"],
            Iob => InputFormat::Iob.extensions(),
            Tree => &["tree"],
            Html => &["html", "htm"],
            Triples | Matches(_) | Count | Frequencies => &["tsv", "triples"],
        }
    }

    pub fn of_extension(extension: &str) -> Option<Self> {
        Self::value_variants().iter().copied().find(|format| format.extensions().contains(&extension))
    }

    /// What it needs besides what was asked for, if anything `was_asked`.
    pub fn annotations(self, options: &Options, was_asked: bool) -> Annotations {
        match self {
            Conllu | Jsonl | Parquet if !was_asked => Annotations::TREES,
            Brackets | Iob if options.layers().is_empty() => Annotations::PHRASES,
            Triples => Annotations::TRIPLES,
            Html if !options.keep_annotation => Annotations::CHUNKS | Annotations::ENTITIES,
            Tree | Html => Annotations::TREES,
            Conllu | Jsonl | Parquet | Brackets | Iob | Matches(_) | Count | Frequencies => Annotations::NONE,
        }
    }

    /// What a file starts with.
    pub fn heading(self) -> &'static str {
        match self {
            Triples => tables::TRIPLES_HEADING,
            Html => html::HEADING,
            Matches(_) => tables::MATCHES_HEADING,
            Conllu | Jsonl | Parquet | Brackets | Iob | Tree | Count | Frequencies => "",
        }
    }

    /// Appends what comes before the first part of a document that has words.
    pub fn write_start(self, part: Part, offsets: bool, after_errors: bool, out: &mut String) {
        match self {
            Conllu if after_errors => conllu::write_lost_start(part, out),
            Jsonl => jsonl::write_start(part.header(), part.options(), out),
            Brackets | Tree => conllu::write_newdoc(part.header(), out),
            Iob => iob::write_start(part, offsets, out),
            Html => html::write_start(part.header(), out),
            Conllu | Parquet | Triples | Matches(_) | Count | Frequencies => {}
        }
    }

    /// `offsets` is for the formats that have them only on request.
    pub fn write_part(self, part: Part, offsets: bool, out: &mut String) {
        match self {
            Conllu => conllu::write_part(part, offsets, out),
            Jsonl => jsonl::write_sentences(part, out),
            Brackets => brackets::write_part(part, offsets, out),
            Iob => iob::write_part(part, offsets, out),
            Triples => tables::write_triples(part, out),
            Tree => tree::write_part(part, out),
            Html => html::write_part(part, out),
            Matches(context) => tables::write_matches(part, context, out),
            Parquet | Count | Frequencies => {}
        }
    }

    /// Room enough for most words, so that a batch's text is allocated once.
    pub fn bytes_a_word(self) -> usize {
        match self {
            Conllu | Triples | Tree => 80,
            Jsonl => 200,
            Html => 700,
            Brackets | Iob => 20,
            Parquet | Matches(_) | Count | Frequencies => 0,
        }
    }
}

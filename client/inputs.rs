//! Finds and opens the files that a command is to read.

use crate::parse::Compression;
use anyhow::{Context, Result, bail, ensure};
use chunkpass::formats::{
    InputFormat,
    jsonl::{Condition, Fields},
    parquet, source, source_name,
};
use clap::ValueEnum;
use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressStyle};
use std::{
    collections::HashMap,
    fs::Metadata,
    io,
    path::{Path, PathBuf},
};
use walkdir::{DirEntry, WalkDir};

#[derive(clap::Args)]
pub struct InputFlags {
    /// Files or directories, plain, zstd or gzip; `-` is standard input [default: -]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// [default: by the file's extension, or else text]
    #[arg(long, value_name = "FORMAT", help_heading = "Input")]
    pub from: Option<InputFormat>,
    /// The encoding of input that has no byte order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = encoding, help_heading = "Input")]
    pub encoding: Option<&'static Encoding>,
    /// The field that holds a record's text; a dot leads into a nested object
    #[arg(long, value_name = "FIELD", default_value = "text", help_heading = "Input")]
    pub text_field: String,
    /// The field that holds a record's id [default: id, where there is one]
    #[arg(long, value_name = "FIELD", help_heading = "Input")]
    pub id_field: Option<String>,
    /// The fields to carry as metadata, with commas between; "" for none [default: all]
    #[arg(long, value_name = "FIELDS", value_delimiter = ',', help_heading = "Input")]
    pub keep_fields: Option<Vec<String>>,
    /// Parse only records with FIELD=VALUE, or FIELD!=VALUE; repeat it to ask for both
    #[arg(long = "where", value_name = "CONDITION", help_heading = "Input")]
    pub conditions: Vec<Condition>,
    /// Read files without mapping them, for those that may be shortened meanwhile
    #[arg(long, help_heading = "Input")]
    pub no_mmap: bool,
}

pub struct Input {
    /// `None` is standard input.
    pub path: Option<PathBuf>,
    /// Its path below the directory that was named, without a compression suffix. No two are alike.
    pub name: String,
    pub format: InputFormat,
    /// For a regular file.
    pub metadata: Option<Metadata>,
    /// Which of every so many of its documents to take.
    pub share: (u64, u64),
}

impl Input {
    pub fn place(&self) -> String {
        self.path.as_ref().map_or("stdin".into(), |path| path.display().to_string())
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected a label such as latin1, windows-1251, shift_jis or utf-16le")
}

/// A file's name without a compression suffix, its format's extension in lower case, and its compression.
pub fn dissect(path: &Path) -> (PathBuf, String, Compression) {
    let extension = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (plain, compression) = match extension(path).as_str() {
        "zst" | "zstd" => (path.with_extension(""), Compression::Zstd),
        "gz" | "gzip" => (path.with_extension(""), Compression::Gzip),
        _ => (path.to_owned(), Compression::None),
    };
    let extension = extension(&plain);
    (plain, extension, compression)
}

pub fn input_format(extension: &str) -> Option<InputFormat> {
    InputFormat::value_variants().iter().copied().find(|format| format.extensions().contains(&extension))
}

/// Counts the stored bytes of the inputs.
pub fn progress_bar(inputs: &[Input], hidden: bool) -> ProgressBar {
    let bytes: Option<u64> = inputs.iter().map(|input| Some(input.metadata.as_ref()?.len())).sum();
    let (bar, template) = match bytes {
        _ if hidden => (ProgressBar::hidden(), ""),
        Some(bytes) => (ProgressBar::new(bytes), "{wide_bar} {percent:>3}% {msg}{eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {msg}{bytes} read"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

impl InputFlags {
    /// Every file that is named, and those below each directory that are not hidden, in order of name.
    pub fn find(&self, output_directory: Option<&Path>) -> Result<Vec<Input>> {
        let mut found = vec![];
        for named in &self.files {
            if !named.is_dir() {
                let path = Some(named.clone()).filter(|path| path != Path::new("-"));
                found.push((
                    path.as_ref().and_then(|path| path.file_name()).map_or("stdin".into(), PathBuf::from),
                    path,
                ));
                continue;
            }
            let is_output = |path: &Path| {
                output_directory.is_some_and(|output| same_file::is_same_file(path, output).unwrap_or(false))
            };
            ensure!(!is_output(named), "{} is also an input; choose another output", named.display());
            let walk = WalkDir::new(named).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
            let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
            for entry in walk
                .filter_entry(|entry| !(is_hidden(entry) || (entry.file_type().is_dir() && is_output(entry.path()))))
            {
                // What cannot be listed is reported when it fails to open.
                let path = match &entry {
                    Ok(entry) if !entry.file_type().is_file() => continue,
                    Ok(entry) => entry.path(),
                    Err(error) => error.path().unwrap_or(named),
                };
                found.push((path.strip_prefix(named)?.to_owned(), Some(path.to_owned())));
            }
        }
        found.extend(self.files.is_empty().then(|| ("stdin".into(), None)));
        let Some((_, first)) = found.first() else { bail!("{} has no files", self.files[0].display()) };
        if let Some(first) =
            first.as_ref().filter(|_| found.iter().all(|(_, path)| path.as_ref().is_some_and(|path| !path.exists())))
        {
            first.metadata().with_context(|| first.display().to_string())?;
        }

        let mut names = HashMap::<String, usize>::new();
        let input = |(name, path): (PathBuf, Option<PathBuf>)| {
            let (name, extension, _) = dissect(&name);
            let mut name = name.to_string_lossy().into_owned();
            while let repeats @ 2.. = *names.entry(source_name(&name)).and_modify(|count| *count += 1).or_insert(1) {
                let dot = name.rfind('.').filter(|_| !extension.is_empty()).unwrap_or(name.len());
                name.insert_str(dot, &format!("~{repeats}"));
            }
            let metadata = path.as_ref().and_then(|path| path.metadata().ok()).filter(Metadata::is_file);
            Input {
                path,
                name,
                format: self.from.or(input_format(&extension)).unwrap_or(InputFormat::Text),
                metadata,
                share: (0, 1),
            }
        };
        Ok(found.into_iter().map(input).collect())
    }

    pub fn open(&self, input: &Input, bar: &ProgressBar) -> io::Result<source::Bytes> {
        let stored = match &input.path {
            Some(path) if input.format == InputFormat::Parquet => {
                let bar = bar.clone();
                return parquet::rows(path, &self.fields(), move |bytes| bar.inc(bytes));
            }
            Some(path) => source::open(path, !self.no_mmap)?,
            None => source::buffered(io::stdin()),
        };
        source::decode(Box::new(bar.wrap_read(stored)), self.encoding)
    }

    pub fn check_fields(&self, input: &Input) -> Result<()> {
        let names_fields = self.text_field != "text" || self.id_field.is_some() || !self.conditions.is_empty();
        ensure!(
            matches!(input.format, InputFormat::Jsonl | InputFormat::Parquet) || !names_fields,
            "{} is not read as JSONL or Parquet, so it has no fields; name its format with --from",
            input.place()
        );
        Ok(())
    }

    pub fn fields(&self) -> Fields {
        Fields {
            text: self.text_field.clone(),
            id: self.id_field.clone(),
            keep: self.keep_fields.clone(),
            conditions: self.conditions.clone(),
        }
    }
}

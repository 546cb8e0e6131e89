//! `chunkpass count`

use crate::{
    files::{is_stdin, whole_file},
    inputs::{Input, InputFlags},
    say, some,
};
use anyhow::{Result, ensure};
use bytesize::ByteSize;
use chunkpass::{
    Annotations, Cores, Kernel, Model, Options, Parsed, Pipeline, Problem,
    counts::{CountTable, Counter, Keys, NgramFormat, Summary},
    formats::{InputFormat, Reader, source::Bytes},
};
use indicatif::ProgressBar;
use std::{
    io::{self, Read},
    num::{NonZeroU64, NonZeroUsize},
    path::PathBuf,
    process::ExitCode,
    time::Instant,
};

/// Build a table of n-gram counts from text, trees, public n-gram files or other tables
#[derive(clap::Args)]
pub struct Count {
    /// The table to write. Temporary files are kept beside it
    #[arg(short, long, value_name = "TABLE")]
    output: PathBuf,
    /// Leave out the n-grams that were seen less often
    #[arg(long, value_name = "N", default_value = "1")]
    min_count: NonZeroU64,
    /// Count one kind of n-gram in text and trees [default: both]
    #[arg(long, value_name = "KIND", conflicts_with = "import")]
    only: Option<Kind>,
    /// Read files of n-gram counts, and not text
    #[arg(long, value_name = "FORMAT", conflicts_with_all = ["from", "reparse"])]
    import: Option<NgramFormat>,
    /// Parse CoNLL-U input again, and do not count its own trees
    #[arg(long)]
    reparse: bool,
    /// The model that parses: a built-in one's name, or a file
    #[arg(long, value_name = "NAME|PATH", default_value = Model::DEFAULT)]
    model: PathBuf,
    /// How much to count in memory before it is sorted to disk
    #[arg(long, value_name = "SIZE", default_value = "500MB")]
    memory: ByteSize,
    /// Cores to use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Replace TABLE if it exists
    #[arg(long)]
    force: bool,
    /// Print errors only
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Runs of one to five words. Nothing is parsed
    Surface,
    /// Arcs, siblings and grandparents
    Syntactic,
}

pub fn describe(Summary { words, entries, min_count, surface, syntactic, .. }: Summary) -> String {
    let kinds =
        ["", " surface", " syntactic", " surface and syntactic"][usize::from(surface) + 2 * usize::from(syntactic)];
    let cutoff = if min_count > 1 { format!(", cut off at {min_count}") } else { String::new() };
    format!("{entries}{kinds} entries{cutoff}; {words} words counted")
}

impl Count {
    pub fn run(self) -> Result<ExitCode> {
        let (started, inputs, cores) = (Instant::now(), self.input.find(None)?, Cores::new(self.threads));
        let model = Model::open(&self.model)?;
        let needed = [Some(self.model.clone()), model.count_table().map(|table| table.path().into())];
        let output =
            whole_file(&self.output, inputs.iter().map(|input| &input.path).chain(&needed).flatten(), self.force)?;
        ensure!(!is_stdin(&output), "{} is also an input; choose another output", output.display());
        for input in &inputs {
            self.input.check_fields(input)?;
            let is_table = input.path.as_deref().is_some_and(CountTable::recognises);
            ensure!(!is_table || self.only.is_none(), "--only cannot take a kind out of the table {}", input.place());
        }
        ensure!(self.memory >= ByteSize::mb(1), "--memory must be 1MB or more");
        rayon::ThreadPoolBuilder::new().num_threads(cores.count()).build_global()?;
        let bar = crate::inputs::progress_bar(&inputs, self.quiet);
        let pipeline = Pipeline::new(model, Kernel::default(), cores);

        let (mut counter, mut errors) = (Counter::new(&output, self.memory.as_u64().try_into()?), 0);
        for input in &inputs {
            let mut report = |Problem { line, cause }| {
                errors += 1;
                bar.suspend(|| say(format_args!("{}:{line}: {cause}", input.place())));
            };
            match (&input.path, self.import) {
                (Some(path), _) if CountTable::recognises(path) => {
                    let cutoff = counter.add_table(path)?.min_count;
                    if cutoff > 1 && !self.quiet {
                        say(format_args!(
                            "{} was cut off at {cutoff}, so rare n-grams are counted too low",
                            path.display()
                        ));
                    }
                }
                (_, Some(NgramFormat::Web1t))
                    if is_web1t_extra(input)
                        && !self.input.files.iter().any(|file| Some(file) == input.path.as_ref()) => {}
                (_, Some(format)) => match self.input.open(input, &bar) {
                    Ok(text) => counter.import(text, format, report)?,
                    Err(error) => report(Problem { line: 1, cause: error.to_string() }),
                },
                _ => self.count_text(input, &pipeline, &bar, &mut counter, report)?,
            }
        }
        bar.finish_and_clear();
        ensure!(errors == 0 || !counter.is_empty(), "nothing could be counted, so {} is not written", output.display());
        let summary = counter.finish(self.min_count.get())?;
        if !self.quiet {
            let (size, seconds) =
                (ByteSize(self.output.metadata()?.len()).display().si(), started.elapsed().as_secs_f64());
            say(format_args!("{}; {size}; {} in {seconds:.2} s", describe(summary), some(errors, "error")));
        }
        Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn count_text(
        &self,
        input: &Input,
        pipeline: &Pipeline,
        bar: &ProgressBar,
        counter: &mut Counter,
        mut report: impl FnMut(Problem),
    ) -> Result<()> {
        let (mut options, surface) = (Options::default(), self.only != Some(Kind::Syntactic));
        options.keep_annotation = input.format == InputFormat::Conllu && !self.reparse;
        options.annotations = match self.only {
            Some(Kind::Surface) => Annotations::NONE,
            _ if options.keep_annotation => Annotations::ARCS,
            _ => Annotations::TREES,
        };
        let keys = move |parsed: Parsed| {
            (Keys::of(&parsed, surface), parsed.parts().flat_map(|part| part.problems()).collect())
        };

        let text = self.input.open(input, bar).and_then(unless_table);
        let reader = Reader::new(text, &input.name, input.format, self.input.fields());
        for result in pipeline.map(reader.batches(options), keys) {
            let (keys, problems): (Keys, Vec<Problem>) = result?;
            problems.into_iter().for_each(&mut report);
            counter.add(&keys)?;
        }
        Ok(())
    }
}

/// A table is read through a memory map, so one that comes as a stream would be counted as text.
fn unless_table(mut text: Bytes) -> io::Result<Bytes> {
    let mut start = vec![];
    text.by_ref().take(64).read_to_end(&mut start)?;
    match CountTable::recognises_bytes(&start) {
        true => Err(io::Error::other("a count table cannot be compressed or piped; name the plain file")),
        false => Ok(Box::new(io::Cursor::new(start).chain(text))),
    }
}

/// Web 1T's folders also hold indexes, a total, and the unigrams a second time.
fn is_web1t_extra(input: &Input) -> bool {
    let name = std::path::Path::new(&input.name);
    name.extension().is_some_and(|extension| extension == "idx")
        || name.ends_with("vocab_cs")
        || name.ends_with("total")
}

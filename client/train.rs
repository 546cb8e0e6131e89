//! `chunkpass train`

use crate::{
    files::{check_output, check_replaceable},
    say,
};
use anyhow::{Context, Result, ensure};
use chunkpass::training::{self, LOSS_NAMES, Progress, Recipe, Run};
use indicatif::{ProgressBar, ProgressStyle};
use std::{num::NonZeroUsize, path::PathBuf, time::Instant};

/// Train a model from CoNLL-U files, plain or compressed
#[derive(clap::Args)]
pub struct Train {
    /// A built-in recipe's name, or a TOML file
    #[arg(long, value_name = "NAME|PATH", default_value = "en-fast")]
    recipe: PathBuf,
    /// The treebank to learn from
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    train: Vec<PathBuf>,
    /// Model-labelled text to learn from as well
    #[arg(long, value_name = "FILE", num_args = 1..)]
    silver: Vec<PathBuf>,
    /// The treebank to report scores on
    #[arg(long, value_name = "FILE")]
    dev: PathBuf,
    /// The model file to write. MODEL.checkpoint is kept beside it until the run ends
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Go on from MODEL.checkpoint, to the same model as an unbroken run
    #[arg(long)]
    resume: bool,
    /// Replace MODEL if it exists
    #[arg(long)]
    force: bool,
    /// Replace the recipe's seed
    #[arg(long)]
    seed: Option<u32>,
    /// Cores to use; the model does not depend on it [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Train {
    pub fn run(self) -> Result<()> {
        let mut recipe = Recipe::open(&self.recipe)?;
        recipe.seed = self.seed.unwrap_or(recipe.seed);
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()?;

        let mut checkpoint = self.output.clone().into_os_string();
        checkpoint.push(".checkpoint");
        let run = Run {
            train: self.train,
            silver: self.silver,
            dev: self.dev,
            checkpoint: checkpoint.into(),
            resume: self.resume,
        };
        let inputs = run.train.iter().chain(&run.silver).chain([&run.dev, &self.recipe]);
        check_output(&self.output, inputs)?;
        check_replaceable(&self.output, self.force || self.resume)?;
        ensure!(
            run.resume || !run.checkpoint.exists(),
            "{} is left from an unfinished run: add --resume to go on with it, or delete it",
            run.checkpoint.display()
        );

        let mut report = Report::new();
        training::train(&recipe, &run, |progress| report.show(progress))?.save(&self.output)?;
        std::fs::remove_file(&run.checkpoint).with_context(|| run.checkpoint.display().to_string())?;
        report.bar.finish_and_clear();
        say(format_args!(
            "wrote {} after {:.1} minutes",
            self.output.display(),
            report.started.elapsed().as_secs_f64() / 60.0
        ));
        Ok(())
    }
}

/// Sums up the steps since the last dev scores.
struct Report {
    bar: ProgressBar,
    started: Instant,
    since: Instant,
    words: usize,
    losses: [f64; LOSS_NAMES.len()],
}

impl Report {
    fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} step {pos}/{len}, {eta} left").expect("the template is valid");
        let (bar, now) = (ProgressBar::new(0).with_style(style), Instant::now());
        Report { bar, started: now, since: now, words: 0, losses: Default::default() }
    }

    fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Started { words, tags, deprels, steps_done, steps } => {
                say(format_args!(
                    "read {words} words with {tags} tags and {deprels} relations; {} steps to take",
                    steps - steps_done
                ));
                self.bar.set_length(steps);
                self.bar.set_position(steps_done);
                self.bar.reset_eta();
                self.since = Instant::now();
            }
            Progress::Stepped { words, losses } => {
                self.words += words;
                self.losses.iter_mut().zip(losses).for_each(|(sum, loss)| *sum += loss);
                self.bar.inc(1);
            }
            Progress::Scored { steps_done, scores, words_per_chunk } => {
                let (words, losses) = (std::mem::take(&mut self.words) as f64, std::mem::take(&mut self.losses));
                let speed = words / std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
                let losses: Vec<_> =
                    LOSS_NAMES.iter().zip(losses).map(|(name, loss)| format!("{name} {:.4}", loss / words)).collect();
                let shown = ["Words", "Sentences", "UPOS", "Lemmas", "UAS", "LAS"]
                    .into_iter()
                    .filter_map(|name| scores.get(name));
                let scores: Vec<_> = shown.map(|score| format!("{} {:.2}", score.name, score.f1())).collect();
                self.bar.suspend(|| {
                    say(format_args!("step {steps_done}, {speed:.0} words/s; loss: {}", losses.join(", ")));
                    say(format_args!("  dev: {}; {words_per_chunk:.2} words a chunk", scores.join(", ")));
                });
            }
            _ => {}
        }
    }
}

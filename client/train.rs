//! `chunkpass train`

use crate::{files::whole_file, say};
use anyhow::{Context, Result, ensure};
use chunkpass::training::{self, LOSS_NAMES, Progress, Recipe, Run};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::{num::NonZeroUsize, path::PathBuf, time::Instant};

/// Train a model from CoNLL-U files, plain or compressed
#[derive(clap::Args)]
pub struct Train {
    #[command(flatten)]
    training: Training,
    /// A model to adapt to the treebank: a built-in one's name, or a file
    #[arg(long, value_name = "NAME|PATH")]
    init: Option<PathBuf>,
    /// The model file to write. MODEL.checkpoint is kept beside it until the run ends
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Go on from MODEL.checkpoint, to the same model as an unbroken run
    #[arg(long)]
    resume: bool,
    /// Replace MODEL if it exists
    #[arg(long)]
    force: bool,
}

/// The flags that `train` and `sweep` share.
#[derive(clap::Args)]
pub struct Training {
    /// The treebank to learn from
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    train: Vec<PathBuf>,
    /// Model-labelled text to learn from as well
    #[arg(long, value_name = "FILE", num_args = 1..)]
    silver: Vec<PathBuf>,
    /// The treebank whose score tells when to stop [default: up to a tenth of --train is held out]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// A TOML file, or the name of a built-in recipe such as en-fast or chunk-and-pass
    #[arg(long, value_name = "NAME|PATH", default_value = "default")]
    recipe: PathBuf,
    /// Replace one of the recipe's settings, as in language=pt or stages.outside=sibling; repeat it for more
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Replace the recipe's seed
    #[arg(long)]
    seed: Option<u32>,
    /// The table for a recipe with count features
    #[arg(long, value_name = "TABLE")]
    counts: Option<PathBuf>,
    /// Cores to use; the model does not depend on it [default: all]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl Training {
    pub fn prepare(&self) -> Result<(Recipe, Run)> {
        let mut recipe = Recipe::open(&self.recipe)?;
        for setting in self.set.iter().cloned().chain(self.seed.map(|seed| format!("seed={seed}"))) {
            let (key, value) =
                setting.split_once('=').with_context(|| format!("--set {setting}: expected KEY=VALUE"))?;
            recipe.set(key.trim(), value.trim())?;
        }
        // Universal Dependencies names its files so: pt_bosque-ud-train.conllu.
        let name = self.train[0].file_name().unwrap_or_default().to_string_lossy();
        if let Some((language, _)) =
            name.split_once('_').filter(|(_, rest)| rest.contains("-ud-") && !recipe.has("language"))
        {
            recipe.set("language", &format!("{language:?}"))?;
        }
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from)).build_global()?;
        let (train, silver, dev, counts) =
            (self.train.clone(), self.silver.clone(), self.dev.clone(), self.counts.clone());
        Ok((recipe, Run { train, silver, dev, counts, ..Run::default() }))
    }
}

impl Train {
    pub fn run(self) -> Result<()> {
        let (mut recipe, run) = self.training.prepare()?;
        if !recipe.has("name") {
            recipe
                .set("name", &serde_json::to_string(&self.output.file_stem().unwrap_or_default().to_string_lossy())?)?;
        }
        let mut checkpoint = self.output.clone().into_os_string();
        checkpoint.push(".checkpoint");
        let run = Run { init: self.init, checkpoint: checkpoint.into(), resume: self.resume, ..run };
        let others = run.dev.iter().chain(&run.init).chain(&run.counts).chain([&self.training.recipe]);
        let output =
            whole_file(&self.output, run.train.iter().chain(&run.silver).chain(others), self.force || self.resume)?;
        ensure!(
            run.resume || !run.checkpoint.exists(),
            "{} is left from an unfinished run: add --resume to go on with it, or delete it",
            run.checkpoint.display()
        );

        let (started, mut report) = (Instant::now(), Report::new());
        let model = training::train(&recipe, &run, |progress| report.show(progress))?;
        model.save(output)?;
        std::fs::remove_file(&run.checkpoint).with_context(|| run.checkpoint.display().to_string())?;
        drop(report);
        let (scores, time) = (model.about().score_table(), indicatif::HumanDuration(started.elapsed()));
        say(format_args!("\n{scores}\nwrote {} after {time}", self.output.display()));
        Ok(())
    }
}

/// Sums up the steps since the last dev scores.
pub struct Report {
    bar: ProgressBar,
    since: Instant,
    words: usize,
    losses: [f64; LOSS_NAMES.len()],
}

impl Report {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} step {pos}/{len}, {eta} left").expect("the template is valid");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        Report { bar, since: Instant::now(), words: 0, losses: Default::default() }
    }

    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Started { about, tags, deprels, steps_done, steps } => {
                about.data.iter().for_each(say);
                say(format_args!("{tags} tags and {deprels} relations; up to {} steps to take", steps - steps_done));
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
            Progress::Scored { steps_done, steps, scores, words_per_chunk } => {
                self.bar.set_length(steps);
                let (words, losses) = (std::mem::take(&mut self.words) as f64, std::mem::take(&mut self.losses));
                let speed = words / std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
                let losses: Vec<_> = LOSS_NAMES
                    .iter()
                    .zip(losses)
                    .filter(|(_, loss)| *loss > 0.0)
                    .map(|(name, loss)| format!("{name} {:.4}", loss / words))
                    .collect();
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

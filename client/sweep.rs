//! `chunkpass sweep`

use crate::{
    files::check_replaceable,
    say,
    train::{Report, Training},
};
use anyhow::{Context, Result, ensure};
use chunkpass::{
    Cores,
    training::{Progress, Run},
};
use std::{io::Write, path::PathBuf};

/// Train, score and time a chunked parser at several thresholds, beside one without chunks
#[derive(clap::Args)]
#[command(mut_arg("recipe", |arg| arg.default_value("chunk-and-pass")))]
pub struct Sweep {
    #[command(flatten)]
    training: Training,
    /// The treebank to report on; without it, --dev is needed and is reported on
    #[arg(long, value_name = "FILE", required_unless_present = "dev")]
    test: Option<PathBuf>,
    /// Invalid chunks for each valid one, with commas between
    #[arg(long, value_name = "RATIOS", value_delimiter = ',', default_value = "0.02,0.05,0.09,0.14,0.2,0.3")]
    thresholds: Vec<f32>,
    /// The directory for the models, the tables and the plots
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Keep the models that are in DIR, and go on with the rest
    #[arg(long)]
    resume: bool,
    /// Replace what is in DIR
    #[arg(long, conflicts_with = "resume")]
    force: bool,
}

impl Sweep {
    pub fn run(mut self) -> Result<()> {
        let ((recipe, run), cores) = (self.training.prepare()?, Cores::new(self.training.threads).count().try_into()?);
        let test = self.test.or(run.dev.clone()).context("give --test or --dev")?;
        ensure!(
            self.thresholds.iter().all(|ratio| (0.0..=1.0).contains(ratio)),
            "a threshold is a ratio from 0 to 1, such as 0.09 for 9%"
        );
        self.thresholds.sort_by(f32::total_cmp);
        self.thresholds.dedup();
        let (run, folder) = (Run { resume: self.resume, ..run }, self.output.clone());
        let sweep = chunkpass::sweep::Sweep { recipe, run, test, thresholds: self.thresholds, cores, folder };
        for path in sweep.model_paths().into_iter().chain([self.output.join("results.md")]) {
            check_replaceable(&path, self.force || self.resume)
                .context("to keep the models that are there, add --resume")?;
        }
        std::fs::create_dir_all(&self.output).with_context(|| format!("cannot make {}", self.output.display()))?;

        let mut report = Report::new();
        let results = sweep.run(|path, progress| {
            if let Progress::Started { .. } = progress {
                say(format_args!("training {}", path.display()));
            }
            report.show(progress);
        })?;
        drop(report);
        for (name, text) in results.plots().into_iter().chain([("results.md", results.tables())]) {
            let path = self.output.join(name);
            std::fs::write(&path, text).with_context(|| path.display().to_string())?;
        }
        Ok(std::io::stdout().write_all(results.tables().as_bytes())?)
    }
}

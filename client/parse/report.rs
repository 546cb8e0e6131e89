//! What a run tells its user: progress, errors, the closing summary and `--stats`.

use super::{assemble::OpenDocument, flags::Parse, plan::Plan};
use crate::{inputs::progress_bar, say, some};
use chunkpass::{Activity, Cores, Header, Part, Problem, Stage};
use indicatif::{HumanCount, ProgressBar};
use serde::{Deserialize, Serialize};
use std::{
    io::{self, IsTerminal},
    time::Instant,
};

/// The totals of a run, with those of the runs that it resumes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub documents: u64,
    pub empty_documents: u64,
    pub words: u64,
    pub cut_sentences: u64,
    pub errors: u64,
}

pub struct Report {
    /// Counts the stored bytes of the inputs.
    pub bar: ProgressBar,
    started: Instant,
    /// Since this process started.
    words: u64,
    /// Counted for `--stats` only.
    chunks: Option<u64>,
}

impl Report {
    pub fn new(flags: &Parse, plan: &Plan, started: Instant) -> Self {
        // A bar would get between the lines of someone who types or reads them.
        let typing = plan.inputs.iter().any(|input| input.path.is_none()) && io::stdin().is_terminal();
        let reading = plan.outputs[0].path.is_none() && io::stdout().is_terminal();
        let bar = progress_bar(&plan.inputs, flags.quiet || typing || reading);
        Report { bar, started, words: 0, chunks: flags.stats.then_some(0) }
    }

    /// Prints a problem, and returns its line for `--errors`.
    pub fn problem(&self, file: &str, header: &Header, Problem { line, cause }: &Problem) -> String {
        self.bar.suspend(|| say(format_args!("{file}:{line}: {cause}")));
        let id = header.id.as_ref().map(|id| id.as_str());
        format!("{}\n", serde_json::json!({ "file": file, "line": line, "id": id, "cause": cause }))
    }

    /// Counts a part with so many `words`, which `document` already has.
    pub fn count(&mut self, part: Part, words: u64, document: &OpenDocument, counts: &mut Counts) {
        (self.words, counts.words) = (self.words + words, counts.words + words);
        counts.cut_sentences += part.sentences().filter(|sentence| sentence.is_cut()).count() as u64;
        if let Some(chunks) = &mut self.chunks {
            *chunks += part.sentences().map(|sentence| sentence.chunks().count() as u64).sum::<u64>();
        }
        if part.is_last() && (document.words > 0 || document.errors == 0) {
            counts.documents += 1;
            counts.empty_documents += u64::from(document.words == 0);
        }
    }

    pub fn show(&self, counts: &Counts) {
        if !self.bar.is_hidden() {
            self.bar.set_message(format!("{} words, {} words/s, ", HumanCount(counts.words), HumanCount(self.speed())));
        }
    }

    fn speed(&self) -> u64 {
        (self.words as f64 / self.started.elapsed().as_secs_f64()) as u64
    }

    pub fn summary(&self, counts: &Counts) {
        let cut = if counts.cut_sentences > 0 {
            format!(", {}", some(counts.cut_sentences, "cut sentence"))
        } else {
            String::new()
        };
        let (documents, words, errors) =
            (some(counts.documents, "document"), some(counts.words, "word"), some(counts.errors, "error"));
        let (seconds, empty, speed) = (self.started.elapsed().as_secs_f64(), counts.empty_documents, self.speed());
        say(format_args!("{documents} ({empty} empty), {words}{cut}, {errors} in {seconds:.2} s ({speed} words/s)"));
    }

    pub fn stats(&self, cores: &Cores, stages: &[Stage]) {
        let words_per_chunk = self.words as f64 / self.chunks.unwrap_or(0).max(1) as f64;
        let threads = some(cores.count() as u64, "thread");
        say(format_args!("{} words/s on {threads}, {words_per_chunk:.2} words a chunk", self.speed()));
        say("seconds, summed over each stage's threads:");
        say("stage        busy  wait: input      core    output  busy ns/word");
        for &stage in stages {
            let [busy, input, core, output] = Activity::ALL.map(|activity| cores.spent(stage, activity).as_secs_f64());
            let per_word = 1e9 * busy / self.words.max(1) as f64;
            say(format_args!("{:8}{busy:9.3}{input:13.3}{core:10.3}{output:10.3}{per_word:14.0}", stage.name()));
        }
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

//! The metrics of the CoNLL 2018 shared task for trees, and of CoNLL-2000 for phrases.

mod alignment;
mod comparison;
mod phrases;
mod run;
mod treebank;

pub use comparison::Comparison;
pub(crate) use phrases::Counts as PhraseCounts;
pub use phrases::{Labelled, PhraseScores, System};
pub use treebank::Treebank;
pub(crate) use treebank::is_ud_relation;

use crate::{
    Error,
    formats::{conllu, read_to_string},
};
use std::{fmt, ops::Range, path::Path};

/// A file to score against.
pub enum Gold {
    /// CoNLL-U.
    Trees(Treebank),
    /// IOB columns.
    Labels(Labelled),
}

impl Gold {
    /// Its first row tells which kind it is.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let text = read_to_string(path)?;
        Ok(if conllu::recognises(&text) {
            Gold::Trees(Treebank::read(path, text)?)
        } else {
            Gold::Labels(Labelled { path: path.into(), text })
        })
    }
}

/// The counts behind one metric.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The metric, such as `LAS`.
    pub name: &'static str,
    /// Items that the system got right.
    pub correct: usize,
    /// Items in the gold file.
    pub gold: usize,
    /// Items that the system gave.
    pub system: usize,
    /// Gold words that the system split right, for the metrics that judge annotation.
    pub aligned: Option<usize>,
}

/// Every metric. It displays as the shared task's table.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(pub Vec<Score>);

pub(crate) fn percent(part: usize, whole: usize) -> f64 {
    100.0 * (part as f64 / whole.max(1) as f64)
}

impl Score {
    /// F1, from 0 to 100.
    pub fn f1(&self) -> f64 {
        percent(2 * self.correct, self.gold + self.system)
    }
}

impl Scores {
    /// The metric of that name.
    pub fn get(&self, name: &str) -> Option<&Score> {
        self.0.iter().find(|score| score.name == name)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Metric     | Precision |    Recall |  F1 Score | AligndAcc")?;
        writeln!(f, "{}", ["-----------"; 5].join("+"))?;
        for score @ &Score { name, correct, gold, system, aligned } in &self.0 {
            write!(
                f,
                "{name:11}|{:10.2} |{:10.2} |{:10.2} |",
                percent(correct, system),
                percent(correct, gold),
                score.f1()
            )?;
            aligned.map_or(Ok(()), |aligned| write!(f, "{:10.2}", percent(correct, aligned)))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Treebank {
    /// Scores a system's output against these gold trees. Both must hold the same text.
    pub fn score(&self, system: &Treebank) -> Result<Scores, Error> {
        self.check_same_text(system)?;
        let (golds, words) = (&self.words, &system.words);
        let to_gold = alignment::align(self, system);
        let pairs = || to_gold.iter().enumerate().filter_map(|(s, g)| Some(((*g)?, s)));
        let no_lemma = crate::text::hash("_", 0);
        let judge = |g: usize, s: usize| {
            let (gold, word) = (&golds[g], &words[s]);
            let [upos, xpos, feats, deprel] = std::array::from_fn(|i| gold.labels.hashes[i] == word.labels.hashes[i]);
            let head = gold.head.map(Some) == word.head.map(|head| to_gold[head]);
            ([upos, xpos, feats], (gold.lemma == no_lemma) | (gold.lemma == word.lemma), head, head & deprel)
        };

        // For MLAS, a word is right only if its function words are all right and none is missing.
        let (mut gold_faults, mut system_faults) = (self.function_word_counts(), system.function_word_counts());
        for (g, s) in pairs().filter(|&(g, _)| golds[g].labels.is_function) {
            if let (([true, _, true], _, _, true), Some(gold_head), Some(system_head)) =
                (judge(g, s), golds[g].head, words[s].head)
            {
                gold_faults[gold_head] -= 1;
                system_faults[system_head] -= 1;
            }
        }
        let names = ["Words", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas", "UAS", "LAS", "CLAS", "MLAS", "BLEX"];
        let (mut correct, mut aligned_content) = (names.map(|_| 0), 0);
        for (g, s) in pairs() {
            let (([upos, xpos, feats], lemma, head, arc), is_content) = (judge(g, s), golds[g].labels.is_content);
            let (content, whole) = (is_content & arc, (gold_faults[g] == 0) & (system_faults[s] == 0));
            let (mlas, blex) = (content & upos & feats & whole, content & lemma);
            let right = [true, upos, xpos, feats, upos & xpos & feats, lemma, head, arc, content, mlas, blex];
            correct = std::array::from_fn(|metric| correct[metric] + usize::from(right[metric]));
            aligned_content += usize::from(is_content);
        }
        let content = [golds, words].map(|words| words.iter().filter(|word| word.labels.is_content).count());
        let metrics = names.into_iter().zip(correct).map(|(name, right)| {
            let ([gold, system], aligned) = match name {
                "CLAS" | "MLAS" | "BLEX" => (content, Some(aligned_content)),
                _ => ([golds.len(), words.len()], (name != "Words").then_some(correct[0])),
            };
            Score { name, correct: right, gold, system, aligned }
        });
        let spans = [
            same_spans("Tokens", &self.tokens, &system.tokens),
            same_spans("Sentences", &self.sentences, &system.sentences),
        ];
        Ok(Scores(spans.into_iter().chain(metrics).collect()))
    }

    fn function_word_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.words.len()];
        self.words
            .iter()
            .filter(|word| word.labels.is_function)
            .filter_map(|word| word.head)
            .for_each(|head| counts[head] += 1);
        counts
    }

    fn check_same_text(&self, system: &Treebank) -> Result<(), Error> {
        if self.characters == system.characters {
            return Ok(());
        }
        let shared = self.characters.bytes().zip(system.characters.bytes()).take_while(|(a, b)| a == b).count();
        let [(gold_place, due), (place, found)] =
            [self, system].map(|file| match file.words.iter().find(|word| word.span.end > shared) {
                Some(word) => {
                    (format!("{}:{}", file.name, word.line), format!("{:?}", &file.characters[word.span.clone()]))
                }
                None => (file.name.clone(), "no more words".into()),
            });
        Err(Error::File { place, cause: format!("the texts differ: found {found} where {gold_place} has {due}") })
    }
}

fn same_spans(name: &'static str, gold: &[Range<usize>], system: &[Range<usize>]) -> Score {
    // Both are in order.
    let mut golds = gold.iter().peekable();
    let in_gold = |span: &&Range<usize>| {
        while golds.next_if(|gold| (gold.start, gold.end) < (span.start, span.end)).is_some() {}
        golds.peek() == Some(span)
    };
    Score {
        name,
        correct: system.iter().filter(in_gold).count(),
        gold: gold.len(),
        system: system.len(),
        aligned: None,
    }
}

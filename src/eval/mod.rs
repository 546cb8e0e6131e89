//! The metrics of the CoNLL 2018 shared task for trees, and of CoNLL-2000 for phrases.

mod alignment;
mod errors;
mod phrases;
mod treebank;

pub use errors::Comparison;
pub(crate) use phrases::Counts as PhraseCounts;
pub use phrases::{Labelled, PhraseScores, System};
pub use treebank::Treebank;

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
    /// It is CoNLL-U if its first word has ten columns.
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
        let pairs: Vec<(usize, usize)> = to_gold.iter().enumerate().filter_map(|(s, g)| Some(((*g)?, s))).collect();
        let metric = |name, content_only: bool, right: &dyn Fn(usize, usize) -> bool| {
            let counts = |word: &&treebank::Word| word.labels.is_content || !content_only;
            let aligned = pairs.iter().filter(|(g, _)| counts(&&golds[*g]));
            Score {
                name,
                correct: aligned.clone().filter(|&&(g, s)| right(g, s)).count(),
                gold: golds.iter().filter(counts).count(),
                system: words.iter().filter(counts).count(),
                aligned: Some(aligned.count()),
            }
        };
        let upos = |g: usize, s: usize| golds[g].labels.upos == words[s].labels.upos;
        let xpos = |g: usize, s: usize| golds[g].labels.xpos == words[s].labels.xpos;
        let feats = |g: usize, s: usize| golds[g].labels.feats == words[s].labels.feats;
        let lemma = |g: usize, s: usize| &*golds[g].lemma == "_" || golds[g].lemma == words[s].lemma;
        let head = |g: usize, s: usize| golds[g].head.map(Some) == words[s].head.map(|head| to_gold[head]);
        let arc = |g: usize, s: usize| head(g, s) && golds[g].labels.deprel == words[s].labels.deprel;
        let full = |g, s| arc(g, s) && upos(g, s) && feats(g, s);

        // For MLAS, a word is right only if its function words are all right and none is missing.
        let (mut gold_faults, mut system_faults) = (self.function_word_counts(), system.function_word_counts());
        for &(g, s) in pairs.iter().filter(|&&(g, s)| golds[g].labels.is_function && full(g, s)) {
            if let (Some(gold_head), Some(system_head)) = (golds[g].head, words[s].head) {
                gold_faults[gold_head] -= 1;
                system_faults[system_head] -= 1;
            }
        }
        Ok(Scores(vec![
            same_spans("Tokens", &self.tokens, &system.tokens),
            same_spans("Sentences", &self.sentences, &system.sentences),
            Score { aligned: None, ..metric("Words", false, &|_, _| true) },
            metric("UPOS", false, &upos),
            metric("XPOS", false, &xpos),
            metric("UFeats", false, &feats),
            metric("AllTags", false, &|g, s| upos(g, s) && xpos(g, s) && feats(g, s)),
            metric("Lemmas", false, &lemma),
            metric("UAS", false, &head),
            metric("LAS", false, &arc),
            metric("CLAS", true, &arc),
            metric("MLAS", true, &|g, s| full(g, s) && gold_faults[g] == 0 && system_faults[s] == 0),
            metric("BLEX", true, &|g, s| arc(g, s) && lemma(g, s)),
        ]))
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
    let in_gold = |span: &&Range<usize>| {
        gold.binary_search_by_key(&(span.start, span.end), |gold| (gold.start, gold.end)).is_ok()
    };
    Score {
        name,
        correct: system.iter().filter(in_gold).count(),
        gold: gold.len(),
        system: system.len(),
        aligned: None,
    }
}

//! Precision and recall of labelled spans, as the CoNLL-2000 script conlleval gives them.

use super::percent;
use crate::{
    Chunker, Error, Layer, Markup, Model, Options, Parser, Problem,
    document::{
        Spans,
        scheme::{Scheme, to_iobes},
    },
    formats::{iob, read_to_string},
};
use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The counts of one type of phrase.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counts {
    pub correct: usize,
    pub gold: usize,
    pub found: usize,
}

impl Counts {
    /// Precision, recall and F1.
    pub fn scores(self) -> [f64; 3] {
        [
            percent(self.correct, self.found),
            percent(self.correct, self.gold),
            percent(2 * self.correct, self.found + self.gold),
        ]
    }
}

/// Scores for each type of phrase. It displays as conlleval's report.
#[derive(Clone, Debug, PartialEq)]
pub struct PhraseScores {
    words: usize,
    right_labels: usize,
    kinds: BTreeMap<String, Counts>,
}

/// What is scored against the gold labels of an IOB file.
#[derive(Debug)]
pub enum System<'a> {
    /// The labels of another file with the same words.
    File(&'a Path),
    /// A chunker's phrases. It reads the file's own tags, if it has any and they are enough.
    Phrases(Arc<Model>, Arc<Chunker>),
    /// The model's entities.
    Entities(Arc<Model>),
    /// The file's last column if the one before holds labels too, as conlleval reads it. Else the
    /// model's entities if the labels are of its types, or else its phrases.
    Inferred(Arc<Model>),
}

/// The text of an IOB file.
pub struct Labelled {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

impl Labelled {
    /// `column` is that of the gold labels, from 0; by default the last that has the system's types.
    pub fn score(&self, column: Option<usize>, system: System) -> Result<PhraseScores, Error> {
        let Labelled { path, text } = self;
        let file = iob::File::read(path, text)?;
        // The gold labels are the last that have any of the system's types.
        let gold_of = |kinds: &[String], columns: &[usize]| {
            for &column in column.as_ref().map_or(columns, std::slice::from_ref).iter().rev() {
                let labels = file.labels(Some(column))?;
                if kinds.is_empty() || file.spans(&labels).kinds.iter().any(|kind| kinds.contains(kind)) {
                    return Ok(Some(labels));
                }
            }
            Ok::<_, Error>(None)
        };
        let (columns, mut options) = (file.label_columns(), Options::default());
        let required = |kinds: &[String]| {
            let none =
                || Error::file(path, format!("its labels have none of the system's types: {}", kinds.join(", ")));
            gold_of(kinds, &columns)?.ok_or_else(none)
        };
        let entities = |model: &Model| Scheme::new(&model.labels.entities).kinds;
        let (model, layer) = match system {
            System::File(other_path) => {
                let other_text = read_to_string(other_path)?;
                let other = iob::File::read(other_path, &other_text)?;
                check_same_words(&file, &other)?;
                let found = other.labels(None)?;
                return Ok(PhraseScores::of_labels(&file, &required(&other.spans(&found).kinds)?, &found));
            }
            System::Inferred(model) => {
                let found = file.labels(None)?;
                let earlier = gold_of(&file.spans(&found).kinds, &columns[..columns.len() - 1])?;
                if let Some(gold) = earlier.filter(|_| column != columns.last().copied()) {
                    return Ok(PhraseScores::of_labels(&file, &gold, &found));
                }
                let layer =
                    if gold_of(&entities(&model), &columns)?.is_some() { Layer::Entities } else { Layer::Phrases };
                (model, layer)
            }
            System::Entities(model) => (model, Layer::Entities),
            System::Phrases(model, chunker) => {
                options.keep_annotation = file.tables.iter().all(|table| table.lacks(chunker.needs()).is_none());
                options.chunker = chunker;
                (model, Layer::Phrases)
            }
        };
        let labels = required(&if layer == Layer::Entities { entities(&model) } else { options.chunker.kinds() })?;
        let gold = file.spans(&labels);
        options.annotations = layer.annotation();
        let parsed = Parser::new(model).parse_file(path, text, Markup::Iob, options)?;
        let annotation = &parsed.analysis.annotation;
        Ok(PhraseScores::of_spans(
            &gold,
            if layer == Layer::Entities { &annotation.entities } else { &annotation.phrases },
            labels.len(),
        ))
    }
}

impl PhraseScores {
    fn of_labels(file: &iob::File, gold: &[&str], system: &[&str]) -> Self {
        let right_labels = gold.iter().zip(system).filter(|(gold, system)| gold == system).count();
        PhraseScores { right_labels, ..Self::of_spans(&file.spans(gold), &file.spans(system), gold.len()) }
    }

    /// Labels are compared as IOB2.
    pub(crate) fn of_spans(gold: &Spans, system: &Spans, words: usize) -> Self {
        let mut kinds = BTreeMap::<String, Counts>::new();
        gold.list.iter().for_each(|span| kinds.entry(gold.kind(span).into()).or_default().gold += 1);
        for span in &system.list {
            let same_start =
                gold.list.binary_search_by_key(&span.start, |gold| gold.start).map(|index| &gold.list[index]);
            let counts = kinds.entry(system.kind(span).into()).or_default();
            counts.found += 1;
            counts.correct += usize::from(
                same_start.is_ok_and(|other| other.end == span.end && gold.kind(other) == system.kind(span)),
            );
        }
        fn iob2(spans: &Spans, words: usize) -> impl Iterator<Item = Option<(&str, bool)>> {
            let label = |label: usize| (spans.kinds[label / 4].as_str(), matches!(label % 4, 0 | 3));
            to_iobes(&spans.list, words).into_iter().map(move |number| usize::from(number).checked_sub(1).map(label))
        }
        PhraseScores {
            words,
            right_labels: iob2(gold, words).zip(iob2(system, words)).filter(|(gold, system)| gold == system).count(),
            kinds,
        }
    }

    fn total(&self) -> Counts {
        let sum = |count: fn(&Counts) -> usize| self.kinds.values().map(count).sum();
        Counts {
            correct: sum(|counts| counts.correct),
            gold: sum(|counts| counts.gold),
            found: sum(|counts| counts.found),
        }
    }

    /// Over all types, from 0 to 100.
    pub fn f1(&self) -> f64 {
        self.total().scores()[2]
    }
}

fn check_same_words(gold: &iob::File, system: &iob::File) -> Result<(), Error> {
    fn words<'a>(file: &'a iob::File) -> impl Iterator<Item = (u64, &'a str)> {
        file.tables.iter().flat_map(|table| &table.rows).map(|row| row.0).zip(file.forms()).chain([(u64::MAX, "")])
    }
    match words(gold).zip(words(system)).find(|(due, found)| crate::text::nfc(due.1) != crate::text::nfc(found.1)) {
        None => Ok(()),
        Some((_, (u64::MAX, _))) => {
            Err(Error::file(system.path, format!("it has fewer words than {}", gold.path.display())))
        }
        Some(((_, due), (line, found))) => Err(Error::at(
            system.path,
            Problem { line, cause: format!("the words differ: found {found:?} where the gold file has {due:?}") },
        )),
    }
}

impl fmt::Display for PhraseScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |counts: Counts| {
            let [precision, recall, f1] = counts.scores();
            format!("precision: {precision:6.2}%; recall: {recall:6.2}%; FB1: {f1:6.2}")
        };
        let total @ Counts { correct, gold, found } = self.total();
        writeln!(
            f,
            "processed {} tokens with {gold} phrases; found: {found} phrases; correct: {correct}.",
            self.words
        )?;
        writeln!(f, "accuracy: {:6.2}%; {}", percent(self.right_labels, self.words), line(total))?;
        self.kinds.iter().try_for_each(|(kind, &counts)| writeln!(f, "{kind:>17}: {}  {}", line(counts), counts.found))
    }
}

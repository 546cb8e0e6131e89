//! A batch's results, and views of them by document.

use super::{Analysis, Batch, Header, Options, Origin, Position, Problem, Sentence, SentenceRecord, batch::PartRecord};
use crate::model::Labels;
use std::sync::Arc;

/// A batch with its trees.
pub struct Parsed {
    pub(crate) batch: Batch,
    pub(crate) analysis: Analysis,
    pub(crate) labels: Arc<Labels>,
    /// Whether the labels are numbered as the input gave them, and not as the model has them.
    pub(crate) own_labels: bool,
}

/// The results for a document, or for a stretch of one that spans several batches.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    parsed: &'a Parsed,
    record: &'a PartRecord,
}

impl Parsed {
    /// The documents of the batch, in order. The first and last may continue in other batches.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part<'_>> + DoubleEndedIterator {
        self.batch.parts.iter().map(|record| Part { parsed: self, record })
    }

    /// The sentences of all its documents.
    pub fn sentences(&self) -> impl ExactSizeIterator<Item = Sentence<'_>> {
        self.analysis.annotation.sentences.iter().map(|record| self.sentence(record))
    }

    /// One of its parts, counted from 0.
    ///
    /// # Panics
    /// If there is none.
    #[doc(hidden)]
    pub fn part(&self, index: usize) -> Part<'_> {
        Part { parsed: self, record: &self.batch.parts[index] }
    }

    /// One of its sentences, counted from 0.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    #[doc(hidden)]
    pub fn sentence_at(&self, index: usize) -> Sentence<'_> {
        self.sentence(&self.analysis.annotation.sentences[index])
    }

    /// How many words it holds.
    pub fn word_count(&self) -> usize {
        self.analysis.words.len() as usize
    }

    /// What was asked for.
    pub fn options(&self) -> &Options {
        &self.batch.options
    }

    fn sentence<'a>(&'a self, record: &'a SentenceRecord) -> Sentence<'a> {
        Sentence { parsed: self, record, passage: &self.batch.passages[record.passage as usize] }
    }
}

impl<'a> Part<'a> {
    /// The document's id and metadata.
    pub fn header(self) -> &'a Header {
        &self.record.header
    }

    /// What was asked for.
    pub fn options(self) -> &'a Options {
        self.parsed.options()
    }

    /// Whether the document starts with this part.
    pub fn is_first(self) -> bool {
        self.record.first
    }

    /// Whether the document ends with this part.
    pub fn is_last(self) -> bool {
        self.record.last
    }

    /// Whether the document ends here, or has had another 256 KiB of text. Unlike the other ends of
    /// parts, these depend on the document alone, so they are the places to divide stored results.
    #[doc(hidden)]
    pub fn ends_section(self) -> bool {
        self.record.last || self.record.ends_section
    }

    /// Where to go on, for a run that stops after this part.
    #[doc(hidden)]
    pub fn position(self) -> Position {
        let Origin { documents_before, lines_before, .. } = self.header().origin;
        Position { documents_before, lines_before, steps: self.record.steps }
    }

    /// Its sentences. An empty document has none.
    pub fn sentences(self) -> impl ExactSizeIterator<Item = Sentence<'a>> {
        let all = &self.parsed.analysis.annotation.sentences;
        let from = |passage: usize| all.partition_point(|sentence| (sentence.passage as usize) < passage);
        all[from(self.record.passages.start)..from(self.record.passages.end)]
            .iter()
            .map(|record| self.parsed.sentence(record))
    }

    /// What could not be parsed, in order of line.
    pub fn problems(self) -> Vec<Problem> {
        let mut problems = self.record.problems.clone();
        for passage in self.record.passages.clone() {
            let before = self.header().origin.lines_before + self.parsed.batch.passages[passage].place.lines_before;
            let found = &self.parsed.analysis.words.passages[passage].problems;
            problems.extend(
                found.iter().map(|Problem { line, cause }| Problem { line: before + line, cause: cause.clone() }),
            );
        }
        problems.sort_by_key(|problem| problem.line);
        problems
    }
}

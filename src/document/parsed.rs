//! Results, and views of them by document, sentence and word.

use super::{Analysis, Batch, Header, Options, Origin, Passage, Position, Problem, SentenceRecord, batch::PartRecord};
use crate::model::{Labels, Tag};
use std::{ops::Range, sync::Arc};

/// A batch with its trees.
pub struct Parsed {
    pub(crate) batch: Batch,
    pub(crate) analysis: Analysis,
    pub(crate) labels: Arc<Labels>,
}

/// The results for a document, or for a stretch of one that spans several batches.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    parsed: &'a Parsed,
    record: &'a PartRecord,
}

/// A sentence with its tree.
#[derive(Clone, Copy)]
pub struct Sentence<'a> {
    parsed: &'a Parsed,
    record: &'a SentenceRecord,
    passage: &'a Passage,
}

/// A syntactic word: a line of CoNLL-U.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    sentence: Sentence<'a>,
    /// Its index in the batch's columns.
    index: usize,
}

/// A stretch of text that holds several words, such as *don't*.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MultiwordToken<'a> {
    /// The ids of its words.
    pub words: Range<usize>,
    /// Its text, in NFC.
    pub form: &'a str,
    /// Its offsets in the document.
    pub span: Range<u64>,
    /// The MISC column that CoNLL-U input gave it, or empty.
    pub misc: &'a str,
}

/// A phrase that the parser handled as one node. The chunks of a sentence cover it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chunk {
    /// The ids of its words.
    pub words: Range<usize>,
    /// The id of its head.
    pub head: usize,
    /// As [`Tag::chunk_type`] gives it for the head.
    pub kind: &'static str,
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

    /// How many words it holds.
    pub fn word_count(&self) -> usize {
        self.analysis.annotation.tags.len()
    }

    /// What was asked for.
    pub fn options(&self) -> Options {
        self.batch.options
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

    /// Whether the document starts with this part.
    pub fn is_first(self) -> bool {
        self.record.first
    }

    /// Whether the document ends with this part.
    pub fn is_last(self) -> bool {
        self.record.last
    }

    /// Whether the document ends here, or has had another MiB of text. Unlike the other ends of
    /// parts, these depend on the document alone, so they are the places to divide stored results.
    pub fn ends_section(self) -> bool {
        self.record.last || self.record.ends_section
    }

    /// Where to go on, for a run that stops after this part.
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

impl<'a> Sentence<'a> {
    /// Its words, in order.
    pub fn words(self) -> impl ExactSizeIterator<Item = Word<'a>> + DoubleEndedIterator {
        self.record.words.clone().map(move |index| Word { sentence: self, index: index as usize })
    }

    /// The word with that id.
    ///
    /// # Panics
    /// If there is none.
    pub fn word(self, id: usize) -> Word<'a> {
        assert!((1..=self.record.words.len()).contains(&id), "the sentence has no word {id}");
        Word { sentence: self, index: self.columns().start + id - 1 }
    }

    /// Its tokens that hold several words, in order.
    pub fn multiword_tokens(self) -> impl Iterator<Item = MultiwordToken<'a>> {
        let (columns, words) = (&self.parsed.analysis.words, &self.record.words);
        let first = columns.multiword.partition_point(|token| token.words.start < words.start);
        let tokens = (first..).zip(&columns.multiword[first..]).take_while(|(_, token)| token.words.start < words.end);
        let id = |index: u32| (index - words.start) as usize + 1;
        tokens.map(move |(index, token)| MultiwordToken {
            words: id(token.words.start)..id(token.words.end),
            form: columns.multiword_forms.get(index),
            span: self.in_document(&token.span),
            misc: columns.multiword_misc.get(index),
        })
    }

    /// The chunks that it was parsed with.
    pub fn chunks(self) -> impl Iterator<Item = Chunk> {
        self.parsed.analysis.annotation.chunk_heads[self.columns()].chunk_by(|a, b| a == b).scan(1, move |id, heads| {
            let head = usize::from(heads[0]);
            *id += heads.len();
            Some(Chunk { words: *id - heads.len()..*id, head, kind: self.word(head).tag().chunk_type() })
        })
    }

    /// Its tokens, with one space wherever the document has spacing between them.
    pub fn text(self) -> String {
        let mut text = String::new();
        self.write_text(&mut text);
        text
    }

    pub(crate) fn write_text(self, text: &mut String) {
        let (mut tokens, mut covered) = (self.multiword_tokens().peekable(), 0);
        for word in self.words() {
            if let Some(token) = tokens.next_if(|token| token.words.start == word.id()) {
                text.push_str(token.form);
                covered = token.words.end;
            } else if word.id() >= covered {
                text.push_str(word.form());
            }
            if word.space_after() && word.id() < self.record.words.len() {
                text.push(' ');
            }
        }
    }

    /// Whether it is the first of a paragraph.
    pub fn starts_paragraph(self) -> bool {
        self.record.number == 1 && self.passage.place.starts_paragraph
    }

    /// Whether it is a piece of a sentence, or holds a piece of a form, that was over the limit.
    pub fn is_cut(self) -> bool {
        let place = &self.passage.place;
        self.record.cut || (place.cut_before && self.record.number == 1) || (place.cut_after && self.ends_passage())
    }

    /// The comment lines that CoNLL-U input gave it, each with its `#`.
    pub fn comments(self) -> impl Iterator<Item = &'a str> {
        let comments = &self.parsed.analysis.words.passages[self.record.passage as usize].comments;
        if self.record.number == 1 { comments.lines() } else { "".lines() }
    }

    /// The number of its passage in the document, and its own in the passage. Both count from 1.
    pub(crate) fn number(self) -> (u64, u32) {
        (self.passage.place.number, self.record.number)
    }

    pub(crate) fn columns(self) -> Range<usize> {
        self.record.words.start as usize..self.record.words.end as usize
    }

    fn ends_passage(self) -> bool {
        self.record.words.end == self.parsed.analysis.words.passages[self.record.passage as usize].words.end
    }

    fn in_document(self, span: &Range<u32>) -> Range<u64> {
        // CoNLL-U has no running text, so its offsets count in each sentence's.
        let offset = if self.passage.markup == super::Markup::Conllu { 0 } else { self.passage.place.offset };
        offset + u64::from(span.start)..offset + u64::from(span.end)
    }
}

impl<'a> Word<'a> {
    /// Its position in the sentence, from 1.
    #[inline]
    pub fn id(self) -> usize {
        self.index - self.sentence.record.words.start as usize + 1
    }

    /// Its text, in NFC.
    #[inline]
    pub fn form(self) -> &'a str {
        self.analysis().words.forms.get(self.index)
    }

    /// Its dictionary form.
    #[inline]
    pub fn lemma(self) -> &'a str {
        self.analysis().annotation.lemmas.get(self.index)
    }

    /// Its part of speech and features.
    #[inline]
    pub fn tag(self) -> &'a Tag {
        &self.sentence.parsed.labels.tags[usize::from(self.analysis().annotation.tags[self.index])]
    }

    /// The id of its head, or 0 for the root.
    #[inline]
    pub fn head(self) -> usize {
        self.analysis().annotation.heads[self.index].into()
    }

    /// Its relation to its head.
    #[inline]
    pub fn deprel(self) -> &'a str {
        &self.sentence.parsed.labels.deprels[usize::from(self.analysis().annotation.deprels[self.index])]
    }

    /// Its entity label, such as `B-PER` or `O`, if [`Options::entities`] asked for it.
    #[inline]
    pub fn entity(self) -> Option<&'a str> {
        let label = self.analysis().annotation.entities.get(self.index)?;
        Some(&self.sentence.parsed.labels.entities[usize::from(*label)])
    }

    /// The probability that its head is right, to three decimals, if [`Options::probabilities`] asked for it.
    #[inline]
    pub fn head_probability(self) -> Option<f32> {
        self.analysis().annotation.probabilities.get(self.index).copied()
    }

    /// Its offsets in the document. Words that do not spell their token all have the token's.
    #[inline]
    pub fn span(self) -> Range<u64> {
        self.sentence.in_document(&self.analysis().words.spans[self.index])
    }

    /// Whether spacing, or the end of the document, follows it.
    #[inline]
    pub fn space_after(self) -> bool {
        let sentence = self.sentence;
        let joins_next =
            sentence.passage.place.joins_next && self.index + 1 == sentence.columns().end && sentence.ends_passage();
        self.analysis().words.space_after[self.index] && !joins_next
    }

    /// The MISC column that CoNLL-U input gave it, or empty.
    #[inline]
    pub fn misc(self) -> &'a str {
        self.analysis().words.misc.get(self.index)
    }

    #[inline]
    fn analysis(self) -> &'a Analysis {
        &self.sentence.parsed.analysis
    }
}

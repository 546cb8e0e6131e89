//! Views of a sentence and its words.

use super::{Analysis, Layer, Parsed, Passage, SentenceRecord, Spans, spans_within};
use crate::{
    model::{Labels, Tag},
    text::{push_short, universal},
};
use std::{ops::Range, sync::LazyLock};

static NO_TAG: LazyLock<Tag> = LazyLock::new(|| Tag { upos: "_".into(), xpos: "_".into(), feats: "_".into() });

/// A sentence with its tree.
#[derive(Clone, Copy)]
pub struct Sentence<'a> {
    pub(super) parsed: &'a Parsed,
    pub(super) record: &'a SentenceRecord,
    pub(super) passage: &'a Passage,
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

/// A stretch of words: a phrase, an entity, one of the parser's chunks, or a pattern's match.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Phrase<'a> {
    /// The ids of its words.
    pub words: Range<usize>,
    /// The id of its head.
    pub head: usize,
    /// Its type, such as `NP` or `PER`. A match has none.
    pub kind: &'a str,
    /// Its offsets in the document.
    pub span: Range<u64>,
}

/// A collapsed relation, such as `prep_on(letter, shelf)`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Triple<'a> {
    /// The relation.
    pub relation: &'a str,
    /// The word that governs.
    pub head: Word<'a>,
    /// The word that depends on it.
    pub dependent: Word<'a>,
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

    /// The chunks that it was parsed with. They cover it, and take their type from [`Tag::chunk_type`].
    pub fn chunks(self) -> impl Iterator<Item = Phrase<'a>> {
        let heads = self.parsed.analysis.annotation.chunk_heads.get(self.columns()).unwrap_or_default();
        heads.chunk_by(|a, b| a == b).scan(1, move |id, heads| {
            let head = usize::from(heads[0]);
            *id += heads.len();
            Some(self.phrase(*id - heads.len()..*id, head, self.word(head).tag().chunk_type()))
        })
    }

    /// Its phrases, in order. Where a chunker nests them, a phrase comes before those inside it.
    pub fn phrases(self) -> impl Iterator<Item = Phrase<'a>> {
        self.spans(&self.parsed.analysis.annotation.phrases)
    }

    /// Its named entities, in order.
    pub fn entities(self) -> impl Iterator<Item = Phrase<'a>> {
        self.spans(&self.parsed.analysis.annotation.entities)
    }

    /// The matches of [`Options::pattern`](crate::Options::pattern), in order.
    pub fn matches(self) -> impl Iterator<Item = Phrase<'a>> {
        self.spans(&self.parsed.analysis.annotation.matches)
    }

    /// Its phrases, entities or chunks.
    pub fn layer(self, layer: Layer) -> Box<dyn Iterator<Item = Phrase<'a>> + 'a> {
        match layer {
            Layer::Phrases => Box::new(self.phrases()),
            Layer::Entities => Box::new(self.entities()),
            Layer::Chunks => Box::new(self.chunks()),
        }
    }

    /// Its triples, in the order of their dependents.
    pub fn triples(self) -> impl Iterator<Item = Triple<'a>> {
        self.words().filter_map(move |word| {
            Some(Triple {
                relation: word.collapsed_relation()?,
                head: self.word(word.head().filter(|&head| head > 0)?),
                dependent: word,
            })
        })
    }

    fn spans(self, spans: &'a Spans) -> impl Iterator<Item = Phrase<'a>> {
        let id = move |index: u32| (index - self.record.words.start) as usize + 1;
        spans_within(&spans.list, &self.columns())
            .iter()
            .map(move |span| self.phrase(id(span.start)..id(span.end), id(span.head), spans.kind(span)))
    }

    fn phrase(self, words: Range<usize>, head: usize, kind: &'a str) -> Phrase<'a> {
        Phrase { span: self.word(words.start).span().start..self.word(words.end - 1).span().end, words, head, kind }
    }

    /// Its tokens, with one space wherever the document has spacing between them.
    pub fn text(self) -> String {
        self.text_of(1..self.record.words.len() + 1)
    }

    /// The same for the words with some ids.
    pub fn text_of(self, ids: Range<usize>) -> String {
        let mut text = String::with_capacity(8 * ids.len());
        self.write_words(ids, &mut text);
        text
    }

    pub(crate) fn write_text(self, text: &mut String) {
        self.write_words(1..self.record.words.len() + 1, text);
    }

    pub(crate) fn write_words(self, ids: Range<usize>, text: &mut String) {
        let whole_tokens =
            self.multiword_tokens().filter(|token| ids.start <= token.words.start && token.words.end <= ids.end);
        let (mut tokens, mut covered) = (whole_tokens.peekable(), 0);
        for word in ids.clone().map(|id| self.word(id)) {
            if let Some(token) = tokens.next_if(|token| token.words.start == word.id()) {
                text.push_str(token.form);
                covered = token.words.end;
            } else if word.id() >= covered {
                push_short::<16>(text, word.form_within());
            }
            text.push(' ');
            text.truncate(text.len() - usize::from(!word.space_after() | (word.id() + 1 == ids.end)));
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

    /// The line of its document on which its passage starts.
    pub(crate) fn line(self) -> u64 {
        self.passage.place.lines_before + 1
    }

    /// All its forms, and all its lemmas, with nothing between them.
    pub(crate) fn forms_and_lemmas(self) -> [&'a str; 2] {
        let Analysis { words, annotation } = &self.parsed.analysis;
        [&words.forms, &annotation.lemmas].map(|strings| strings.joined(self.columns()))
    }

    pub(crate) fn labels(self) -> &'a Labels {
        &self.parsed.labels
    }

    pub(crate) fn columns(self) -> Range<usize> {
        self.record.words.start as usize..self.record.words.end as usize
    }

    fn ends_passage(self) -> bool {
        self.record.words.end == self.parsed.analysis.words.passages[self.record.passage as usize].words.end
    }

    fn in_document(self, span: &Range<u32>) -> Range<u64> {
        // Columns have no running text, so their offsets count in each sentence's.
        let offset = if self.passage.markup.is_columns() { 0 } else { self.passage.place.offset };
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

    /// The form as a stretch of a longer text, which can be copied faster.
    #[inline]
    pub(crate) fn form_within(self) -> (&'a str, Range<usize>) {
        self.analysis().words.forms.locate(self.index)
    }

    /// The same for the lemma, which is empty if there is none.
    #[inline]
    pub(crate) fn lemma_within(self) -> (&'a str, Range<usize>) {
        self.analysis().annotation.lemmas.locate(self.index)
    }

    /// Its dictionary form, or `_` if lemmas were not asked for.
    #[inline]
    pub fn lemma(self) -> &'a str {
        if self.has_lemma() { self.analysis().annotation.lemmas.get(self.index) } else { "_" }
    }

    #[inline]
    pub(crate) fn has_lemma(self) -> bool {
        !self.lemma_within().1.is_empty()
    }

    /// Its part of speech and features, all `_` if tags were not asked for.
    #[inline]
    pub fn tag(self) -> &'a Tag {
        self.tag_number().map_or_else(|| &*NO_TAG, |tag| &self.sentence.parsed.labels.tags[tag])
    }

    #[inline]
    pub(crate) fn tag_number(self) -> Option<usize> {
        self.analysis().annotation.tags.get(self.index).map(|&tag| tag.into())
    }

    /// The id of its head, or 0 for the root, if trees were asked for.
    #[inline]
    pub fn head(self) -> Option<usize> {
        self.analysis().annotation.heads.get(self.index).map(|&head| head.into())
    }

    /// Its relation to its head, or `_` if trees were not asked for.
    #[inline]
    pub fn deprel(self) -> &'a str {
        self.deprel_number().map_or("_", |deprel| &self.sentence.parsed.labels.deprels[deprel])
    }

    #[inline]
    pub(crate) fn deprel_number(self) -> Option<usize> {
        self.analysis().annotation.deprels.get(self.index).map(|&deprel| deprel.into())
    }

    /// The same without its subtype.
    #[inline]
    pub fn universal_deprel(self) -> &'a str {
        universal(self.deprel())
    }

    #[inline]
    pub(crate) fn collapsed_relation(self) -> Option<&'a str> {
        Some(self.analysis().annotation.relations.get(self.index)).filter(|relation| !relation.is_empty())
    }

    /// The probability that its head is right, to three decimals, if [`Options::probabilities`](crate::Options::probabilities) asked for it.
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
        self.analysis().words.space_after[self.index] & !joins_next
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

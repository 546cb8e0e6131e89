//! Chunked text, from IOB files or from the phrases of a treebank's trees.

use crate::{
    Annotations, Error, Markup, Model, Options, Parser, Sentence, TagSet,
    document::{Span, Spans, number_of},
    formats::{conllu, iob, read_to_string},
    model::UPOS,
    shallow::{
        sequence::Tokens,
        tree_phrases::{NP, VP},
    },
    text::nfc,
};
use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

/// How to read chunked text.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// In an IOB file, the column of labels, from 0. By default the last that has any.
    pub column: Option<usize>,
    /// The tags to use. By default UPOS, unless an IOB file has others.
    pub tags: Option<TagSet>,
    /// The types of phrase to learn. By default all.
    pub kinds: Option<Vec<String>>,
    /// From a treebank, noun phrases and verb groups with their subjects and objects.
    pub roles: bool,
}

/// Words with their tags and gold phrases.
#[derive(Default)]
pub struct Chunked {
    pub(super) forms: Vec<String>,
    /// Empty strings, if the files have none.
    pub(super) tags: Vec<String>,
    pub(super) tag_set: Option<TagSet>,
    /// As the files have them, or else in IOB2.
    pub(super) labels: Vec<String>,
    pub(super) sentences: Vec<Range<u32>>,
    pub(super) phrases: Spans,
    /// From each subject to its verb group, and from each verb group to its object. The head is the argument's.
    pub(super) roles: [Vec<Span>; 2],
}

impl Chunked {
    /// Each file is CoNLL-U or IOB, as the columns of its first word show.
    pub fn open(paths: &[PathBuf], reading: &Reading, model: &Arc<Model>) -> Result<Self, Error> {
        let mut data = Chunked::default();
        for path in paths {
            let (text, first) = (read_to_string(path)?, data.forms.len());
            let tag_set = if conllu::recognises(&text) {
                data.add_treebank(path, &text, reading, model)?
            } else {
                data.add_iob(path, &text, reading)?
            };
            if first > 0 && tag_set != data.tag_set {
                return Err(Error::file(path, "its tags are not of the kind that the files before it have"));
            }
            data.tag_set = tag_set;
        }
        match reading.kinds.iter().flatten().find(|kind| !data.phrases.kinds.contains(kind)) {
            Some(kind) => Err(Error::Training(format!("the data has no phrase of type {kind}"))),
            None => Ok(data),
        }
    }

    /// Whether it has tags, and which.
    pub fn tag_set(&self) -> Option<TagSet> {
        self.tag_set
    }

    pub(super) fn tokens(&self) -> Tokens<'_> {
        let [forms, tags] = [&self.forms, &self.tags].map(|column| column.iter().map(String::as_str).collect());
        Tokens { forms, tags, sentences: self.sentences.clone() }
    }

    fn add_iob(&mut self, path: &Path, text: &str, reading: &Reading) -> Result<Option<TagSet>, Error> {
        if reading.roles {
            return Err(Error::file(path, "subjects and objects can be learned from a treebank only"));
        }
        let (file, first) = (iob::File::read(path, text)?, self.forms.len());
        let wanted = |label: &str| crate::document::scheme::split(label).is_some_and(|(_, kind)| reading.wants(kind));
        let labels: Vec<_> =
            file.labels(reading.column)?.into_iter().map(|label| if wanted(label) { label } else { "O" }).collect();
        let has_tags = file.tables.iter().all(|table| table.tags().is_some());
        self.forms.extend(file.forms().map(|form| nfc(form).into_owned()));
        self.tags.extend(
            file.tables
                .iter()
                .flat_map(|table| table.column(table.forms + 1))
                .map(|tag| if has_tags { tag.into() } else { String::new() }),
        );
        self.labels.extend(labels.iter().map(|&label| label.into()));
        self.sentences
            .extend(file.sentences().iter().map(|words| first as u32 + words.start..first as u32 + words.end));
        let spans = file.spans(&labels);
        spans.list.iter().for_each(|span| self.add_phrase(span.shifted(first as u32), spans.kind(span)));
        let universal = self.tags[first..].iter().all(|tag| UPOS.contains(&tag.as_str()));
        if reading.tags == Some(TagSet::Upos) && !universal {
            return Err(Error::file(path, "its tags are not UPOS"));
        }
        Ok(has_tags.then(|| reading.tags.unwrap_or(if universal { TagSet::Upos } else { TagSet::Xpos })))
    }

    fn add_treebank(
        &mut self,
        path: &Path,
        text: &str,
        reading: &Reading,
        model: &Arc<Model>,
    ) -> Result<Option<TagSet>, Error> {
        let options = Options { annotations: Annotations::PHRASES, keep_annotation: true, ..Options::default() };
        let parsed = Parser::new(model.clone()).parse_file(path, text, Markup::Conllu, options)?;
        let (first, tag_set, phrases) =
            (self.forms.len() as u32, reading.tags.unwrap_or(TagSet::Upos), &parsed.analysis.annotation.phrases);
        for sentence in parsed.sentences() {
            self.forms.extend(sentence.words().map(|word| word.form().into()));
            self.tags.extend(sentence.words().map(|word| tag_set.of(word.tag()).into()));
            self.sentences.push(first + sentence.columns().start as u32..self.forms.len() as u32);
            if reading.roles {
                self.add_roles(sentence, first + sentence.columns().start as u32);
            }
        }
        self.labels.resize(self.forms.len(), "O".into());
        for span in &phrases.list {
            let kind = if reading.roles && span.kind == VP { "V" } else { phrases.kind(span) };
            if if reading.roles { matches!(span.kind, NP | VP) } else { reading.wants(kind) } {
                let span = span.shifted(first);
                (span.start..span.end).for_each(|word| {
                    self.labels[word as usize] = format!("{}-{kind}", if word == span.start { 'B' } else { 'I' })
                });
                self.add_phrase(span, kind);
            }
        }
        Ok(Some(tag_set))
    }

    fn add_phrase(&mut self, span: Span, kind: &str) {
        self.phrases.list.push(Span { kind: number_of(&mut self.phrases.kinds, kind), ..span });
    }

    /// What follows a copula counts as its object.
    fn add_roles(&mut self, sentence: Sentence, first: u32) {
        let serves = |id: usize, predicate: usize| {
            id == predicate
                || (sentence.word(id).head() == Some(predicate)
                    && matches!(sentence.word(id).universal_deprel(), "aux" | "cop"))
        };
        for noun in sentence.phrases().filter(|phrase| phrase.kind == "NP") {
            let (word, verbs) = (sentence.word(noun.head), sentence.phrases().filter(|phrase| phrase.kind == "VP"));
            let predicate = if matches!(word.universal_deprel(), "nsubj" | "expl" | "obj") {
                word.head().unwrap_or(0)
            } else {
                noun.head
            };
            let mut verbs = verbs.filter(|verb| verb.words.clone().any(|id| serves(id, predicate)));
            let (role, words) = match word.universal_deprel() {
                "nsubj" | "expl" => {
                    (0, verbs.find(|verb| verb.head > noun.head).map(|verb| noun.words.start..verb.words.end))
                }
                _ if sentence.words().any(|other| other.head() == Some(noun.head) && other.deprel() == "case") => {
                    continue;
                }
                _ => {
                    (1, verbs.filter(|verb| verb.head < noun.head).last().map(|verb| verb.words.start..noun.words.end))
                }
            };
            let index = |id: usize| first + id as u32 - 1;
            self.roles[role].extend(words.map(|words| Span {
                start: index(words.start),
                end: index(words.end),
                head: index(noun.head),
                kind: 0,
            }));
        }
    }
}

impl Reading {
    fn wants(&self, kind: &str) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.iter().any(|wanted| wanted == kind))
    }
}

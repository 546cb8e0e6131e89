//! What one word or phrase of a pattern must be like.

use crate::{
    Annotations, Sentence, Tag, Word,
    text::{nfc, straighten},
};

#[derive(Clone, PartialEq)]
pub enum Field {
    /// The form, in any case.
    Word,
    /// The form, exactly.
    Form,
    Lemma,
    Deprel,
    Upos,
    Xpos,
    Feature(String),
}

#[derive(Clone, PartialEq)]
pub struct Test {
    field: Field,
    /// Sorted. For `Word` and `Lemma`, as [`caseless`] gives them.
    values: Vec<String>,
    /// The [`sketch`] of every value.
    sketches: u64,
    negated: bool,
}

/// With a `phrase` type, the tests and arcs are of that phrase's head.
#[derive(Clone, Default, PartialEq)]
pub struct Atom {
    pub phrase: Option<String>,
    pub tests: Vec<Test>,
    /// A relation, or `_` for any, and what a dependent by it must be like.
    pub arcs: Vec<(String, Atom)>,
}

fn caseless(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(straighten).flat_map(char::to_lowercase)
}

/// One bit by length and first letter, which rules out most words without a comparison.
fn sketch(text: &str) -> u64 {
    1 << ((usize::from(text.bytes().next().unwrap_or(0).to_ascii_lowercase()) + 27 * text.len()) % 64)
}

/// Whether a text can be, in some case, one of those with these `sketches`.
#[inline]
pub fn may_be_listed(text: &str, sketches: u64) -> bool {
    sketches & sketch(text) != 0 || !text.is_ascii()
}

impl Test {
    pub fn new<'a>(field: Field, values: impl IntoIterator<Item = &'a str>, negated: bool) -> Self {
        let mut test = Test { field, values: vec![], sketches: 0, negated };
        values.into_iter().for_each(|value| test.add(value));
        test
    }

    /// Makes it pass whatever `other` passes too, if that can be said in one test.
    pub fn absorb(&mut self, other: &Test) -> bool {
        let alike = self.field == other.field && !self.negated && !other.negated;
        other.values.iter().filter(|_| alike).for_each(|value| self.add(value));
        alike
    }

    fn add(&mut self, value: &str) {
        let value = if matches!(self.field, Field::Word | Field::Lemma) {
            caseless(&nfc(value)).collect()
        } else {
            nfc(value).into_owned()
        };
        self.sketches |= sketch(&value);
        self.values.insert(self.values.partition_point(|listed| *listed < value), value);
    }

    fn lists(&self, value: &str) -> bool {
        self.sketches & sketch(value) != 0 && self.values.binary_search_by(|listed| listed.as_str().cmp(value)).is_ok()
    }

    fn lists_caseless(&self, value: &str) -> bool {
        if !may_be_listed(value, self.sketches) {
            false
        } else if value.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            self.lists(value)
        } else {
            self.values.binary_search_by(|listed| listed.chars().cmp(caseless(value))).is_ok()
        }
    }

    /// `None` if the tag does not decide it.
    fn on_tag(&self, tag: &Tag) -> Option<bool> {
        let found = match &self.field {
            Field::Upos => self.lists(&tag.upos),
            Field::Xpos => self.lists(&tag.xpos),
            Field::Feature(name) => {
                let values = tag.feats.split('|').find_map(|feature| feature.strip_prefix(name)?.strip_prefix('='));
                values.is_some_and(|values| values.split(',').any(|value| self.lists(value)))
            }
            _ => return None,
        };
        Some(found != self.negated)
    }

    fn on_word(&self, word: Word) -> bool {
        let found = match self.field {
            Field::Word => self.lists_caseless(word.form()),
            Field::Form => self.lists(word.form()),
            Field::Lemma => self.lists_caseless(word.lemma()),
            Field::Deprel => self.lists(word.deprel()) || self.lists(word.universal_deprel()),
            _ => return self.on_tag(word.tag()) == Some(true),
        };
        found != self.negated
    }
}

impl Atom {
    /// Whether every word with this tag passes the tests, or `None` if that depends on the word.
    pub fn on_tag(&self, tag: &Tag) -> Option<bool> {
        let results = || self.tests.iter().map(|test| test.on_tag(tag));
        if results().any(|result| result == Some(false)) {
            Some(false)
        } else {
            (self.arcs.is_empty() && results().all(|result| result.is_some())).then_some(true)
        }
    }

    /// If only listed words pass, their sketches.
    pub fn sketches(&self) -> Option<u64> {
        let lists_words = |test: &&Test| matches!(test.field, Field::Word | Field::Form) && !test.negated;
        self.tests.iter().find(lists_words).map(|test| test.sketches)
    }

    /// Whether a word passes the tests and has the dependents.
    pub fn on_word(&self, sentence: Sentence, word: Word) -> bool {
        self.tests.iter().all(|test| test.on_word(word))
            && self.arcs.iter().all(|arc| dependent(sentence, word, arc).is_some())
    }

    /// Adds the ids of the dependents by which a word matches.
    pub fn dependents(&self, sentence: Sentence, word: Word, ids: &mut Vec<usize>) {
        for (arc, found) in self.arcs.iter().filter_map(|arc| Some((arc, dependent(sentence, word, arc)?))) {
            ids.push(found.id());
            arc.1.dependents(sentence, found, ids);
        }
    }

    /// What must be computed for it, but for phrases.
    pub fn needs(&self) -> Annotations {
        let of_test = |test: &Test| match test.field {
            Field::Word | Field::Form => Annotations::NONE,
            Field::Lemma => Annotations::LEMMAS,
            Field::Deprel => Annotations::TREES,
            Field::Upos => Annotations::UPOS,
            Field::Xpos => Annotations::XPOS,
            Field::Feature(_) => Annotations::FEATURES,
        };
        let of_arc = |(relation, atom): &(String, Atom)| {
            atom.needs()
                | if relation.len() > 1 && relation.contains('_') { Annotations::TRIPLES } else { Annotations::TREES }
        };
        self.tests.iter().map(of_test).chain(self.arcs.iter().map(of_arc)).collect()
    }

    /// The types of phrase that it or its dependents name.
    pub fn kinds(&self) -> Vec<&str> {
        self.phrase.as_deref().into_iter().chain(self.arcs.iter().flat_map(|(_, atom)| atom.kinds())).collect()
    }
}

fn dependent<'a>(sentence: Sentence<'a>, head: Word, (relation, atom): &(String, Atom)) -> Option<Word<'a>> {
    sentence.words().filter(|word| word.head() == Some(head.id())).find(|&word| {
        let related = ["_", word.deprel(), word.universal_deprel(), word.collapsed_relation().unwrap_or("_")]
            .contains(&relation.as_str());
        // A chunker's head need not be the tree's, so any word of a phrase can stand for it.
        let mut phrases = sentence
            .phrases()
            .chain(sentence.entities())
            .filter(|phrase| phrase.words.contains(&word.id()) && !phrase.words.contains(&head.id()));
        related
            && match &atom.phrase {
                None => atom.on_word(sentence, word),
                Some(kind) => {
                    phrases.any(|phrase| phrase.kind == kind && atom.on_word(sentence, sentence.word(phrase.head)))
                }
            }
    })
}

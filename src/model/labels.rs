//! The names behind a model's tag, relation and entity numbers.

use super::network::Classes;
use crate::document::Strings;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// The universal parts of speech.
pub const UPOS: [&str; 17] = [
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ",
    "SYM", "VERB", "X",
];

/// The types of chunk.
pub const CHUNK_TYPES: [&str; 6] = ["NP", "VP", "ADJP", "ADVP", "PP", "O"];

/// The universal features, as of CoNLL 2018.
pub const UNIVERSAL_FEATURES: &str = "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number \
                                      Person Polarity Polite Poss PronType Reflex Tense VerbForm Voice";

/// A word's part of speech and features, which are predicted as one. A missing value is `_`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tag {
    /// The universal part of speech.
    pub upos: String,
    /// The treebank's own part of speech.
    pub xpos: String,
    /// The features, as CoNLL-U writes them.
    pub feats: String,
}

impl Tag {
    /// The type of a chunk whose head has this tag: `NP`, `VP`, `ADJP`, `ADVP`, `PP` or `O`.
    pub fn chunk_type(&self) -> &'static str {
        CHUNK_TYPES[usize::from(self.chunk_kind())]
    }

    /// The same as an index into [`CHUNK_TYPES`].
    pub(crate) fn chunk_kind(&self) -> u16 {
        match self.upos.as_str() {
            "NOUN" | "PROPN" | "PRON" | "NUM" | "DET" => 0,
            "VERB" | "AUX" => 1,
            "ADJ" => 2,
            "ADV" => 3,
            "ADP" => 4,
            _ => 5,
        }
    }

    /// The first of the `tags` that are most like this one, among those with its UPOS.
    pub(crate) fn nearest(&self, tags: &[Tag]) -> Option<usize> {
        let lacking = |these: &str, others: &str| {
            these.split('|').filter(|&item| !others.split('|').any(|other| other == item)).count()
        };
        let distance =
            |tag: &Tag| (tag.xpos != self.xpos, lacking(&tag.feats, &self.feats) + lacking(&self.feats, &tag.feats));
        (0..tags.len()).filter(|&index| tags[index].upos == self.upos).min_by_key(|&index| distance(&tags[index]))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    pub tags: Vec<Tag>,
    /// `root` is the first.
    pub deprels: Vec<String>,
    /// `O` is the first.
    pub entities: Vec<String>,
    #[serde(skip)]
    pub spellings: Spellings,
}

/// The text that a format writes for each tag and each relation, made when it is first needed.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    pub conllu: OnceLock<[Strings; 2]>,
    pub jsonl: OnceLock<[Strings; 2]>,
    pub arrow: OnceLock<[arrow_array::ArrayRef; 4]>,
}

impl Labels {
    /// For each tag, a number that stands for its UPOS: that of the first tag which has it.
    pub fn parts_of_speech(&self) -> Vec<u16> {
        let mut first = rustc_hash::FxHashMap::default();
        (0..).zip(&self.tags).map(|(number, tag)| *first.entry(&tag.upos).or_insert(number)).collect()
    }

    pub fn classes(&self) -> Classes {
        Classes { tags: self.tags.len(), entities: self.entities.len(), deprels: self.deprels.len().saturating_sub(1) }
    }
}

//! The names behind a model's tag, relation and entity numbers.

use super::network::Classes;
use serde::{Deserialize, Serialize};

/// The universal parts of speech.
pub const UPOS: [&str; 17] = [
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ",
    "SYM", "VERB", "X",
];

/// The universal features, as of CoNLL 2018.
pub const UNIVERSAL_FEATURES: &str = "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number \
                                      Person Polarity Polite Poss PronType Reflex Tense VerbForm Voice";

/// A word's part of speech and features, which are predicted as one. A missing value is `_`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        match self.upos.as_str() {
            "NOUN" | "PROPN" | "PRON" | "NUM" | "DET" => "NP",
            "VERB" | "AUX" => "VP",
            "ADJ" => "ADJP",
            "ADV" => "ADVP",
            "ADP" => "PP",
            _ => "O",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    pub tags: Vec<Tag>,
    /// `root` is the first.
    pub deprels: Vec<String>,
    /// `O` is the first.
    pub entities: Vec<String>,
}

impl Labels {
    pub fn classes(&self) -> Classes {
        Classes { tags: self.tags.len(), entities: self.entities.len(), deprels: self.deprels.len().saturating_sub(1) }
    }
}

//! Which tokens hold several words, and which words.

use crate::text::{capitalize, fold_into, hash, suffix};
use serde::{Deserialize, Serialize};

/// The longest ending, in characters, by which an unlisted token is judged.
pub const MAX_ENDING: usize = 8;

/// How a token comes apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Expansion {
    /// The words spell the token. These are the lengths, in characters, of all but the first.
    Spelled(Vec<usize>),
    /// They do not: the token loses `strip` characters, and the first word continues the rest.
    Rewritten { strip: usize, words: Vec<String> },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MultiwordRules {
    pub expansions: Vec<Expansion>,
    /// From [`token_key`] or [`ending_key`] to 0 for one word, or an expansion's index plus 1.
    pub table: crate::model::Table,
}

pub fn token_key(folded: &str) -> u64 {
    hash(folded, 0)
}

pub fn ending_key(ending: &str) -> u64 {
    hash(ending, 1)
}

/// The endings of a token that are shorter than it, longest first.
pub fn endings(folded: &str) -> impl Iterator<Item = &str> {
    (1..=MAX_ENDING).rev().map(|length| suffix(folded, length)).filter(|ending| ending.len() < folded.len())
}

impl MultiwordRules {
    /// 0 for a token of one word, or an expansion's index plus 1.
    pub fn look_up(&self, token: &str, folded: &mut String) -> u16 {
        let folded = fold_into(token, folded);
        self.table.get(token_key(folded)).unwrap_or_else(|| self.by_ending(folded))
    }

    pub fn by_ending(&self, folded: &str) -> u16 {
        endings(folded).find_map(|ending| self.table.get(ending_key(ending))).unwrap_or(0)
    }
}

impl Expansion {
    /// The words of a token, or `None` if it is too short for this expansion.
    pub fn apply(&self, token: &str) -> Option<Vec<String>> {
        let words = match self {
            Expansion::Spelled(lengths) => {
                let (mut words, mut rest) = (vec![], token);
                for &length in lengths.iter().rev() {
                    let (before, word) = rest.split_at(rest.len() - suffix(rest, length).len());
                    words.push(word.to_owned());
                    rest = before;
                }
                words.push(rest.to_owned());
                words.reverse();
                words
            }
            Expansion::Rewritten { strip, words } => {
                let shouted = token.chars().nth(1).is_some() && !token.chars().any(char::is_lowercase);
                let mut words: Vec<_> =
                    words.iter().map(|word| if shouted { word.to_uppercase() } else { word.clone() }).collect();
                let first = words.first_mut()?;
                first.insert_str(0, &token[..token.len() - suffix(token, *strip).len()]);
                if token.starts_with(char::is_uppercase) {
                    *first = capitalize(first);
                }
                words
            }
        };
        (words.len() > 1 && words.iter().all(|word| !word.is_empty())).then_some(words)
    }
}

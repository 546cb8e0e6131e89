//! Collapsed relations, in which a preposition or conjunction names the arc that it marks.

use crate::{Parsed, Sentence, Word, document::Strings};

/// For each word, the relation of its triple; or nothing, for a root, punctuation or a word that was collapsed.
pub fn relations(parsed: &Parsed) -> Strings {
    let mut relations = Strings::default();
    for sentence in parsed.sentences() {
        let names = collapsed_names(sentence);
        for word in sentence.words() {
            relations.push_with(|relation| match (&names[word.id()], word.universal_deprel()) {
                (_, "root" | "punct" | "goeswith") => {}
                _ if marks(sentence, word).is_some() => {}
                (name, _) if name.is_empty() => relation.push_str(word.deprel()),
                (name, kind) => relation.extend([if kind == "conj" { "conj" } else { "prep" }, name]),
            });
        }
    }
    relations
}

/// The word whose arc this one names, and whether it adds to the name.
fn marks(sentence: Sentence, word: Word) -> Option<(usize, bool)> {
    let head = sentence.word(word.head().filter(|&head| head > 0)?);
    match (word.universal_deprel(), head.universal_deprel()) {
        ("case", _) if head.deprel() == "nmod:poss" => Some((head.id(), false)),
        ("case", "obl" | "nmod") | ("cc", "conj") => Some((head.id(), true)),
        ("fixed", "case" | "cc") => marks(sentence, head),
        _ => None,
    }
}

/// By word id, a name such as `_because_of`.
fn collapsed_names(sentence: Sentence) -> Vec<String> {
    let mut names = vec![String::new(); sentence.words().len() + 1];
    for word in sentence.words() {
        if let Some((marked, true)) = marks(sentence, word) {
            names[marked].extend(
                ['_'].into_iter().chain(
                    word.form()
                        .chars()
                        .flat_map(char::to_lowercase)
                        .map(|c| if c.is_whitespace() || c == '|' { '_' } else { c }),
                ),
            );
        }
    }
    // In "a, b and c", b takes the conjunction of the next conjunct that has one.
    let mut next_conjunct = vec![0; names.len()];
    for word in sentence.words().rev().filter(|word| word.universal_deprel() == "conj") {
        let next = std::mem::replace(&mut next_conjunct[word.head().unwrap_or(0)], word.id());
        if names[word.id()].is_empty() {
            names[word.id()] = names[next].clone();
        }
    }
    names
}

//! The words that get an embedding of their own.

use super::votes::Votes;
use crate::{
    tagger::Features,
    text::folded,
    training::{data::corpus::Corpus, recipe::settings::Vocabulary},
};
use std::cmp::Reverse;

/// With `known` features, the words that they lack are added.
pub fn features(corpus: &Corpus, vocabulary: &Vocabulary, known: Option<&Features>) -> Features {
    let mut counts = vec![0; corpus.strings.strings.len()];
    corpus.weighted_words().for_each(|(word, weight)| counts[word.form as usize] += weight);
    let mut votes = Votes::new();
    for (form, count) in corpus.strings.strings.iter().zip(counts).filter(|(_, count)| *count > 0) {
        votes.cast(folded(form), (), count);
    }
    let mut words = votes.winners();
    words.sort_by_key(|&(_, (), count)| Reverse(count));
    let words = words.iter().take(vocabulary.words).map(|(word, ..)| word.as_str());
    known.map_or_else(
        || Features::new(words.clone(), vocabulary.buckets(), vocabulary.last_letter),
        |known| known.extended(words.clone()),
    )
}

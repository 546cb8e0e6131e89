//! The tables that are counted from the data: the vocabulary and the multiword tokens.

use super::{
    corpus::Corpus,
    settings::Vocabulary,
    votes::{Numbered, Votes},
};
use crate::{
    splitter::multiword::{self, Expansion, MultiwordRules},
    tagger::Features,
    text::{common_prefix, fold},
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

fn folded(text: &str) -> String {
    text.chars().map(fold).collect()
}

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

/// Each token votes once for its endings, since an unlisted token is like the rare ones. Only what
/// a shorter ending would get wrong is stored. `known` rules keep their endings.
pub fn multiword_rules(corpus: &Corpus, known: Option<&MultiwordRules>) -> MultiwordRules {
    let mut seen = FxHashMap::<(&str, Vec<u32>), u64>::default();
    for paragraph in &corpus.paragraphs {
        for (token, words) in corpus.tokens(paragraph) {
            let forms = if words.len() > 1 { words.iter().map(|word| word.form).collect() } else { vec![] };
            *seen.entry((token, forms)).or_default() += u64::from(paragraph.weight);
        }
    }
    let mut by_token = Votes::new();
    for ((token, forms), count) in seen {
        let (token, words) =
            (folded(token), forms.iter().map(|&form| folded(corpus.strings.get(form))).collect::<Vec<_>>());
        let expansion = (!words.is_empty()).then(|| expansion(&token, words));
        by_token.cast(token, expansion, count);
    }
    let tokens = by_token.winners();

    let mut by_ending = Votes::new();
    for (token, expansion, _) in tokens.iter().filter(|_| known.is_none()) {
        multiword::endings(token).for_each(|ending| by_ending.cast((ending.len(), ending), expansion, 1));
    }
    let mut rules = known.cloned().unwrap_or_default();
    let mut expansions =
        Numbered::starting_with([None].into_iter().chain(rules.expansions.drain(..).map(Some)).collect());
    for ((_, ending), expansion, votes) in by_ending.winners() {
        if let Some(rule) = expansions.number(expansion).filter(|&rule| votes >= 3 && rule != rules.by_ending(ending)) {
            rules.table.insert(multiword::ending_key(ending), rule);
        }
    }
    for (token, expansion, _) in &tokens {
        if let Some(rule) =
            expansions.number(expansion).filter(|&rule| rule != rules.look_up(token, &mut String::new()))
        {
            rules.table.insert(multiword::token_key(token), rule);
        }
    }
    MultiwordRules { expansions: expansions.0.into_iter().flatten().collect(), ..rules }
}

fn expansion(token: &str, mut words: Vec<String>) -> Expansion {
    if words.concat() == token {
        return Expansion::Spelled(words[1..].iter().map(|word| word.chars().count()).collect());
    }
    let shared = common_prefix(token, &words[0]);
    words[0].drain(..shared);
    Expansion::Rewritten { strip: token[shared..].chars().count(), words }
}

//! Learns which tokens hold several words.

use super::votes::{Numbered, Votes};
use crate::{
    splitter::multiword::{self, Expansion, MultiwordRules},
    text::{common_prefix, folded},
    training::data::corpus::Corpus,
};
use rustc_hash::FxHashMap;

/// Each token votes once for its endings, since an unlisted token is like the rare ones. Only what
/// a shorter ending would get wrong is stored. `known` rules keep their endings.
pub fn learn(corpus: &Corpus, known: Option<&MultiwordRules>) -> MultiwordRules {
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

//! Rule sets from a treebank, after Anderson and Vilares (2018), and the gold chunks that they give.

use super::votes::Votes;
use crate::{
    chunker::{
        Role,
        rules::{Rule, RuleList},
    },
    model::Labels,
    training::data::corpus::{Corpus, Word},
};
use rustc_hash::FxHashMap;

const MAX_LENGTH: usize = 6;
/// A sequence is a candidate if it makes a valid chunk once in so many words, and twice at least.
const RAREST: usize = 25_000;
/// Rules are learned from no more words than this, the treebank's first.
const MAX_WORDS: usize = 1 << 19;

/// The head of the `length` words from `start`, if they make a valid chunk: it alone has arcs to other words.
fn head_of_chunk(words: &[Word], start: usize, length: usize) -> Option<usize> {
    let (span, head) = (start..start + length, |index: usize| words[index].head_of(index as u32) as usize);
    let mut leaving = span.clone().filter(|&index| head(index) == index || !span.contains(&head(index)));
    let top = leaving.next().filter(|_| leaving.next().is_none())?;
    let enters = |index: usize| span.contains(&head(index)) && head(index) != top;
    (!(0..start).chain(span.end..words.len()).any(enters)).then_some(top - start)
}

fn is_valid(words: &[Word], start: usize, rule: &Rule) -> bool {
    head_of_chunk(words, start, rule.symbols.len()) == Some(rule.head)
}

fn symbols(words: &[Word], parts_of_speech: &[u16]) -> Vec<u16> {
    words.iter().map(|word| parts_of_speech[word.tag as usize]).collect()
}

/// The rules with which the longest-match chunker makes at most `threshold` invalid chunks for each
/// valid one. Those with the worst ratios are dropped, a few at a time, since others then match in their place.
pub fn learn(corpus: &Corpus, labels: &Labels, threshold: f32) -> RuleList {
    let parts_of_speech = labels.parts_of_speech();
    let sentences = corpus
        .sentences()
        .scan(0, |seen, words| (std::mem::replace(seen, *seen + words.len()) < MAX_WORDS).then_some(words));
    let sentences: Vec<_> = sentences.map(|words| (words, symbols(words, &parts_of_speech))).collect();
    let (mut heads, mut valid) = (Votes::new(), FxHashMap::default());
    for (index, (words, symbols)) in sentences.iter().enumerate() {
        for (start, length) in (0..words.len())
            .flat_map(|start| (2..=MAX_LENGTH.min(words.len() - start)).map(move |length| (start, length)))
        {
            if let Some(head) = head_of_chunk(words, start, length) {
                heads.cast(&symbols[start..start + length], head, 1);
                valid.insert((index, start, length), head);
            }
        }
    }
    let least = 2.max(corpus.words.len().min(MAX_WORDS) / RAREST) as u64;
    let rule = |(symbols, head, count): (&[u16], usize, u64)| {
        let kind = labels.tags[usize::from(symbols[head])].chunk_kind();
        (count >= least).then(|| Rule { symbols: symbols.into(), kind, head, exceptions: Default::default(), score: 0 })
    };
    let candidates = RuleList::from(heads.winners().into_iter().filter_map(rule).collect::<Vec<_>>());

    let (rules, mut kept) = (&candidates.rules, vec![true; candidates.rules.len()]);
    loop {
        // For each rule, its invalid and its valid chunks.
        let mut counts = vec![[0.0_f32; 2]; rules.len()];
        for (index, (_, symbols)) in sentences.iter().enumerate() {
            let count = |start, rule: usize| {
                counts[rule]
                    [usize::from(valid.get(&(index, start, rules[rule].symbols.len())) == Some(&rules[rule].head))] +=
                    1.0;
            };
            candidates.bracket(symbols, |_, rule| kept[rule], count);
        }
        let excess = |[invalid, valid]: [f32; 2]| invalid - threshold * valid;
        let total: f32 = counts.iter().copied().map(excess).sum();
        if total <= 0.0 {
            let scored = |((rule, [invalid, valid]), kept): ((&Rule, [f32; 2]), bool)| {
                kept.then(|| Rule { score: (valid - invalid) as i64, ..rule.clone() })
            };
            return rules.iter().zip(counts).zip(kept).filter_map(scored).collect::<Vec<_>>().into();
        }
        let mut worst: Vec<usize> = (0..rules.len()).filter(|&rule| excess(counts[rule]) > 0.0).collect();
        let ratio = |rule: usize| counts[rule][0] / (counts[rule][1] + 1.0);
        worst.sort_by(|&a, &b| ratio(b).total_cmp(&ratio(a)));
        let mut due = total / 3.0;
        for rule in worst {
            kept[rule] = false;
            due -= excess(counts[rule]);
            if due <= 0.0 {
                break;
            }
        }
    }
}

/// The gold chunks of a sentence: the longest matches among those that are valid.
pub fn roles(rules: &RuleList, words: &[Word], parts_of_speech: &[u16]) -> Vec<Role> {
    let mut roles = vec![Role::Head; words.len()];
    let mark = |start: usize, rule: usize| {
        let Rule { symbols, head, .. } = &rules.rules[rule];
        roles[start..start + head].fill(Role::LeftOfHead);
        roles[start + head + 1..start + symbols.len()].fill(Role::RightOfHead);
    };
    rules.bracket(&symbols(words, parts_of_speech), |start, rule| is_valid(words, start, &rules.rules[rule]), mark);
    roles
}

//! Extracts rules and prunes them, after Cardie and Pierce.
//!
//! They hold one corpus out for pruning. Here each tenth of the text is held out in turn and
//! bracketed with the rules from the rest, so that all of it serves both ends. And where their score
//! judges a whole rule, it also judges the rule next to each tag, which can become an exception.

use super::Chunked;
use crate::{
    Error,
    chunker::rules::{Rule, RuleList, context},
    document::{Span, number_of, spans_within},
    eval::PhraseCounts,
    shallow::rules::{ROLES, Rules, reduce},
    training::tables::votes::Votes,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

const FOLDS: usize = 10;
/// No more than this many go at a time, since dropping one changes what the others match.
const AT_ONCE: usize = 20;
/// An exception must save more errors than this, or it would only fit chance.
const EXCEPTION_COST: i64 = 1;
/// A longer way from subject to verb, or verb to object, hardly ever recurs.
const LONGEST_ROLE_RULE: usize = 8;

/// A sentence's symbols, and the brackets that are right in it.
type Example = (Vec<u16>, Vec<Span>);

pub fn learn(data: &Chunked, report: &mut dyn FnMut(String)) -> Result<Rules, Error> {
    let tags = data.tag_set.ok_or_else(|| Error::Training("rules are made of tags, and the data has none".into()))?;
    let (mut symbols, mut kinds) = (vec![], data.phrases.kinds.clone());
    let tag_symbols: Vec<u16> = data.tags.iter().map(|tag| number_of(&mut symbols, tag)).collect();
    let kind_symbols: Vec<u16> = kinds.iter().map(|kind| number_of(&mut symbols, kind)).collect();
    if let Some(name) = symbols.iter().find(|name| name.is_empty() || name.contains(char::is_whitespace)) {
        return Err(Error::Training(format!("a rule cannot hold the tag {name:?}")));
    }

    let mut lists: [RuleList; 3] = Default::default();
    for (index, gold) in [&data.phrases.list, &data.roles[0], &data.roles[1]]
        .into_iter()
        .enumerate()
        .filter(|(_, gold)| !gold.is_empty())
    {
        let mut gold = gold.clone();
        gold.sort_by_key(|span| span.start);
        let role = index.checked_sub(1).map(|role| number_of(&mut kinds, ROLES[role]));
        let example = |words: &std::ops::Range<u32>| {
            let columns = words.start as usize..words.end as usize;
            let phrases = if role.is_some() { spans_within(&data.phrases.list, &columns) } else { &[] };
            let items = reduce(words.clone(), &tag_symbols, phrases, &kind_symbols);
            let item = |word: u32| items.partition_point(|item| item.end <= word) as u32;
            let in_items = |span: &Span| Span {
                start: item(span.start),
                end: item(span.end),
                head: item(span.head),
                kind: role.unwrap_or(span.kind),
            };
            (items.iter().map(|item| item.kind).collect(), spans_within(&gold, &columns).iter().map(in_items).collect())
        };
        report(format!("{:>8}  exceptions  precision  recall      F", ["phrases", "subjects", "objects"][index]));
        let examples: Vec<Example> = data.sentences.iter().map(example).collect();
        lists[index] = prune(&examples, if role.is_some() { LONGEST_ROLE_RULE } else { usize::MAX }, report);
    }
    Ok(Rules { tags, symbols, kinds, lists })
}

/// Every bracketed sequence with its commonest type and head, and a bit for each fold that has it.
fn extract(examples: &[Example], longest: usize) -> (RuleList, Vec<u16>) {
    let (mut votes, mut folds) = (Votes::new(), FxHashMap::<&[u16], u16>::default());
    for (index, (symbols, gold)) in examples.iter().enumerate() {
        for span in gold.iter().filter(|span| (span.end - span.start) as usize <= longest) {
            let sequence = &symbols[span.start as usize..span.end as usize];
            votes.cast(sequence, (span.kind, span.head - span.start), 1);
            *folds.entry(sequence).or_default() |= 1 << (index * FOLDS / examples.len());
        }
    }
    let mut list = RuleList::default();
    for (symbols, (kind, head), _) in votes.winners() {
        list.add(Rule { symbols: symbols.into(), kind, head: head as usize, exceptions: Default::default(), score: 0 });
    }
    let folds = list.rules.iter().map(|rule| folds[&rule.symbols[..]]).collect();
    (list, folds)
}

/// A rule, or with a side and a symbol, the rule where that symbol stands next to it.
type Candidate = (usize, Option<(usize, u16)>);

/// Drops the worst rules, or bars them from their worst contexts, until nothing does more harm than good.
fn prune(examples: &[Example], longest: usize, report: &mut dyn FnMut(String)) -> RuleList {
    let (mut list, mut folds) = extract(examples, longest);
    loop {
        let (counts, scores) = evaluate(&list, &folds, examples);
        let alive = (0..folds.len()).filter(|&rule| folds[rule] != 0);
        let exceptions: usize = alive.clone().flat_map(|rule| &list.rules[rule].exceptions).map(Vec::len).sum();
        let [precision, recall, f1] = counts.scores();
        report(format!("{:8}{exceptions:12}{precision:11.2}{recall:8.2}{f1:7.2}", alive.clone().count()));

        let harm = |(&candidate, &score): (&Candidate, &i64)| {
            (score + if candidate.1.is_some() { EXCEPTION_COST } else { 0 }, candidate)
        };
        let mut worst: Vec<_> = scores.iter().map(harm).filter(|&(score, _)| score < 0).collect();
        worst.sort_unstable();
        let Some(&(lowest, _)) = worst.first() else {
            let score = |rule| scores.get(&(rule, None)).copied().unwrap_or(0);
            let mut rules: Vec<_> = alive.map(|rule| Rule { score: score(rule), ..list.rules[rule].clone() }).collect();
            rules.sort_by_key(|rule| Reverse(rule.score));
            let mut pruned = RuleList::default();
            for rule in rules {
                pruned.add(rule);
            }
            return pruned;
        };
        let mut changed = vec![];
        for (_, (rule, context)) in worst.into_iter().take(AT_ONCE).take_while(|&(score, _)| 2 * score <= lowest) {
            match context {
                _ if changed.contains(&rule) => {}
                Some((side, symbol)) => list.rules[rule].exceptions[side].push(symbol),
                None => folds[rule] = 0,
            }
            changed.push(rule);
        }
    }
}

/// Each candidate's correct brackets less its errors. When several rules break up one gold phrase,
/// only the first is to blame.
fn evaluate(list: &RuleList, folds: &[u16], examples: &[Example]) -> (PhraseCounts, FxHashMap<Candidate, i64>) {
    let (mut counts, mut scores) = (PhraseCounts::default(), FxHashMap::default());
    for (index, (symbols, gold)) in examples.iter().enumerate() {
        let (other_folds, mut previous_end) = (!(1 << (index * FOLDS / examples.len())), 0);
        let score = |start, rule: usize| {
            let length = list.rules[rule].symbols.len();
            let (neighbours, start, end) = (context(symbols, start, length), start as u32, (start + length) as u32);
            let right =
                gold.iter().any(|span| (span.start, span.end, span.kind) == (start, end, list.rules[rule].kind));
            let already_broken = gold.iter().any(|span| span.start < previous_end && start < span.end);
            for context in (0..2).filter_map(|side| Some((side, neighbours[side]?))).map(Some).chain([None]) {
                *scores.entry((rule, context)).or_default() += if right { 1 } else { -i64::from(!already_broken) };
            }
            (counts.found, counts.correct, previous_end) = (counts.found + 1, counts.correct + usize::from(right), end);
        };
        list.bracket(symbols, |_, rule| folds[rule] & other_folds != 0, score);
        counts.gold += gold.len();
    }
    (counts, scores)
}

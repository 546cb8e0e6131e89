//! Cardie and Pierce's chunker: the longest listed sequence of tags wins, from left to right.

use super::{Chunk, Chunks, parts_of_speech};
use crate::{Model, tagger::Tagged};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    /// Tags, or in the later lists also types of phrase.
    pub symbols: Vec<u16>,
    pub kind: u16,
    /// An index into `symbols`.
    pub head: usize,
    /// The symbols that it must not come right after, and those that it must not come right before.
    pub exceptions: [Vec<u16>; 2],
    /// On held-out text, the brackets that it got right less those that it got wrong.
    pub score: i64,
}

/// A trie of rules.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Rule>", into = "Vec<Rule>")]
pub struct RuleList {
    pub rules: Vec<Rule>,
    /// From a node and a symbol to the next node, and the rule that ends there.
    edges: FxHashMap<(u32, u16), (u32, Option<u32>)>,
}

/// The symbols either side of a stretch.
#[inline]
pub fn context(symbols: &[u16], start: usize, length: usize) -> [Option<u16>; 2] {
    [symbols.get(start.wrapping_sub(1)).copied(), symbols.get(start + length).copied()]
}

impl Rule {
    #[inline]
    fn applies(&self, symbols: &[u16], start: usize) -> bool {
        let context = context(symbols, start, self.symbols.len());
        (0..2).all(|side| context[side].is_none_or(|symbol| !self.exceptions[side].contains(&symbol)))
    }
}

impl From<Vec<Rule>> for RuleList {
    fn from(rules: Vec<Rule>) -> Self {
        let mut list = RuleList::default();
        rules.into_iter().for_each(|rule| _ = list.add(rule));
        list
    }
}

impl From<RuleList> for Vec<Rule> {
    fn from(list: RuleList) -> Self {
        list.rules
    }
}

impl RuleList {
    /// The rule for just these symbols.
    #[inline]
    pub fn get(&self, symbols: &[u16]) -> Option<&Rule> {
        let (_, ending) =
            symbols.iter().try_fold((0, None), |(node, _), &symbol| self.edges.get(&(node, symbol)).copied())?;
        Some(&self.rules[ending? as usize])
    }

    /// Returns false, and adds nothing, if there is a rule for these symbols already.
    pub fn add(&mut self, rule: Rule) -> bool {
        let mut node = 0;
        for (index, &symbol) in rule.symbols.iter().enumerate() {
            let fresh = self.edges.len() as u32 + 1;
            let (next, ending) = self.edges.entry((node, symbol)).or_insert((fresh, None));
            if index + 1 == rule.symbols.len()
                && *ending.get_or_insert(self.rules.len() as u32) != self.rules.len() as u32
            {
                return false;
            }
            node = *next;
        }
        self.rules.push(rule);
        true
    }

    /// Passes on the start and the rule of each match, among those that are `allowed`.
    #[inline]
    pub fn bracket(
        &self,
        symbols: &[u16],
        allowed: impl Fn(usize, usize) -> bool,
        mut found: impl FnMut(usize, usize),
    ) {
        let mut start = 0;
        while start < symbols.len() {
            let (mut node, mut longest) = (0, None);
            for &symbol in &symbols[start..] {
                let Some(&(next, ending)) = self.edges.get(&(node, symbol)) else { break };
                (node, longest) = (
                    next,
                    ending
                        .map(|rule| rule as usize)
                        .filter(|&rule| allowed(start, rule) && self.rules[rule].applies(symbols, start))
                        .or(longest),
                );
            }
            longest.into_iter().for_each(|rule| found(start, rule));
            start += longest.map_or(1, |rule| self.rules[rule].symbols.len());
        }
    }
}

pub fn chunk(model: &Model, tagged: &Tagged) -> Chunks {
    let (rules, symbols, mut found) = (&model.chunk_rules, parts_of_speech(model, tagged), vec![]);
    for words in tagged.sentence_words() {
        let add = |start, rule: usize| found.push(Chunk::of_rule(words.start + start as u32, &rules.rules[rule]));
        rules.bracket(&symbols[words.start as usize..words.end as usize], |_, _| true, add);
    }
    Chunks::around(tagged.sentence_words(), found)
}

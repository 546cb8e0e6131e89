//! A file of [rules](crate::chunker::rules) that find phrases.
//!
//! Two more lists work on the phrases and tags that result, and find subjects and objects.

use super::TagSet;
use crate::{
    Model, Parsed, Problem,
    chunker::rules::{Rule, RuleList},
    document::{Span, Spans, number_of},
    model::UPOS,
};
use std::fmt::Write;

/// The lists of a file, in order.
const SECTIONS: [&str; 3] = ["[phrases]", "[subjects]", "[objects]"];
/// What starts each list of a rule's exceptions.
const EXCEPTIONS: [&str; 2] = ["!after", "!before"];
/// The type of the bracket that each list after the first puts around a rule's head.
pub const ROLES: [&str; 2] = ["S", "Obj"];

pub struct Rules {
    pub tags: TagSet,
    pub symbols: Vec<String>,
    pub kinds: Vec<String>,
    pub lists: [RuleList; 3],
}

/// A sentence's `words` with each of its `phrases` as one item. A word's `kind` is its tag's symbol,
/// and a phrase's is its type's.
pub fn reduce(words: std::ops::Range<u32>, tags: &[u16], phrases: &[Span], kind_symbols: &[u16]) -> Vec<Span> {
    let (mut items, mut phrases, mut word) = (vec![], phrases.iter().peekable(), words.start);
    while word < words.end {
        let phrase = phrases
            .next_if(|phrase| phrase.start == word)
            .map(|&phrase| Span { kind: kind_symbols[usize::from(phrase.kind)], ..phrase });
        items.push(phrase.unwrap_or(Span { start: word, end: word + 1, head: word, kind: tags[word as usize] }));
        word = items[items.len() - 1].end;
    }
    items
}

impl Rules {
    pub fn find(&self, parsed: &Parsed) -> Spans {
        let symbol =
            |name: &str| self.symbols.iter().position(|known| known == name).map_or(u16::MAX, |symbol| symbol as u16);
        let mut by_tag = vec![None; parsed.labels.tags.len()];
        let of_tag = |&tag: &u16| {
            *by_tag[usize::from(tag)].get_or_insert_with(|| symbol(self.tags.of(&parsed.labels.tags[usize::from(tag)])))
        };
        let tags: Vec<u16> = parsed.analysis.annotation.tags.iter().map(of_tag).collect();
        let kind_symbols: Vec<u16> = self.kinds.iter().map(|kind| symbol(kind)).collect();

        let ([phrases, roles @ ..], mut list) = (&self.lists, vec![]);
        for words in parsed.sentences().map(|sentence| sentence.columns()) {
            let first = list.len();
            phrases.bracket(
                &tags[words.clone()],
                |_, _| true,
                |start, rule| {
                    let (start, rule) = ((words.start + start) as u32, &phrases.rules[rule]);
                    list.push(Span {
                        start,
                        end: start + rule.symbols.len() as u32,
                        head: start + rule.head as u32,
                        kind: rule.kind,
                    });
                },
            );
            if roles.iter().any(|list| !list.rules.is_empty()) {
                let items = reduce(words.start as u32..words.end as u32, &tags, &list[first..], &kind_symbols);
                let symbols: Vec<u16> = items.iter().map(|item| item.kind).collect();
                for role in roles {
                    // A role goes before the phrase that it encloses, and the sort below is stable.
                    role.bracket(
                        &symbols,
                        |_, _| true,
                        |start, rule| {
                            list.insert(
                                first,
                                Span { kind: role.rules[rule].kind, ..items[start + role.rules[rule].head] },
                            )
                        },
                    );
                }
                list[first..].sort_by_key(|span| span.start);
            }
        }
        Spans { list, kinds: self.kinds.clone() }
    }

    /// Whether a file lists rules, and is no grammar.
    pub fn recognises(text: &str) -> bool {
        lines(text).next().is_some_and(|(_, line)| line.starts_with("rules "))
    }

    pub fn parse(text: &str, model: &Model) -> Result<Self, Problem> {
        let mut rules = Rules { tags: TagSet::Upos, symbols: vec![], kinds: vec![], lists: Default::default() };
        let mut section = 0;
        for (line, content) in lines(text) {
            let problem = |cause: &str| Problem { line, cause: cause.into() };
            let (score, rule) = match content.split_whitespace().collect::<Vec<_>>()[..] {
                ["rules", "over", "upos"] => continue,
                ["rules", "over", "xpos"] => {
                    rules.tags = TagSet::Xpos;
                    continue;
                }
                ["rules", ..] => return Err(problem("expected `rules over upos` or `rules over xpos`")),
                [name] if name.starts_with('[') => {
                    section = SECTIONS
                        .iter()
                        .position(|&known| known == name)
                        .ok_or(problem("expected [phrases], [subjects] or [objects]"))?;
                    continue;
                }
                ref words @ [_, "->", _, ..] => (0, words.to_vec()),
                ref words @ [score, _, "->", _, ..] => {
                    (score.parse().map_err(|_| problem("the score is not a whole number"))?, words[1..].to_vec())
                }
                _ => return Err(problem("expected a rule such as `NP -> DET ADJ @NOUN`, after an optional score")),
            };
            let has_score = rule.len() < content.split_whitespace().count();
            let mut lists = rule.chunk_by(|_, next| !EXCEPTIONS.contains(next));
            let (rule, mut exceptions) =
                (lists.next().filter(|rule| rule.len() > 2).ok_or(problem("the rule has no tags"))?, [vec![], vec![]]);
            for list in lists {
                exceptions[usize::from(list[0] == EXCEPTIONS[1])]
                    .extend(list[1..].iter().map(|symbol| number_of(&mut rules.symbols, symbol)));
            }
            let marked = |symbol: &str| symbol.len() > 1 && symbol.starts_with('@');
            // A trained rule has a score, and may have tags that this model lacks.
            let is_syntax = |name: &str| name.len() > 1 && (name.ends_with(['*', '+', '?']) || name.starts_with('!'));
            let is_known = |name: &str| match rules.tags {
                _ if section > 0 && rules.kinds.iter().any(|kind| kind == name) => true,
                TagSet::Upos => UPOS.contains(&name) || name == "_",
                TagSet::Xpos => model.labels.tags.iter().any(|tag| tag.xpos == name) || (has_score && !is_syntax(name)),
            };
            let names = rule[2..].iter().map(|&symbol| &symbol[usize::from(marked(symbol))..]);
            if let Some(name) = names
                .chain(exceptions.iter().flatten().map(|&symbol| &*rules.symbols[usize::from(symbol)]))
                .find(|name| !is_known(name))
            {
                return Err(problem(&format!("{name} is no tag of the set that `rules over` names")));
            }
            let symbols = rule[2..]
                .iter()
                .map(|&symbol| number_of(&mut rules.symbols, &symbol[usize::from(marked(symbol))..]))
                .collect();
            let head = rule[2..].iter().position(|symbol| marked(symbol)).unwrap_or(rule.len() - 3);
            if !rules.lists[section].add(Rule {
                symbols,
                kind: number_of(&mut rules.kinds, rule[0]),
                head,
                exceptions,
                score,
            }) {
                return Err(problem("an earlier rule has the same sequence"));
            } else if rules.symbols.len().max(rules.kinds.len()) > 10_000 {
                return Err(problem("the rules name over 10,000 different tags or types"));
            }
        }
        Ok(rules)
    }

    pub fn to_text(&self) -> String {
        let mut text =
            "# The longest sequence wins, from left to right. @ marks the head. The number is the brackets\n\
                        # that a rule got right less those it got wrong, on held-out text; you can leave it out.\n\
                        # A rule does not apply next to the tags that follow !after or !before.\n"
                .to_owned();
        text += if self.tags == TagSet::Upos { "rules over upos\n" } else { "rules over xpos\n" };
        for (name, list) in SECTIONS.iter().zip(&self.lists).filter(|(_, list)| !list.rules.is_empty()) {
            text.extend(["\n", name, "\n"]);
            for rule in &list.rules {
                write!(text, "{:6} {} ->", rule.score, self.kinds[usize::from(rule.kind)])
                    .expect("a string takes any text");
                for (index, &symbol) in rule.symbols.iter().enumerate() {
                    text.extend([if index == rule.head { " @" } else { " " }, &self.symbols[usize::from(symbol)]]);
                }
                for (keyword, symbols) in
                    EXCEPTIONS.iter().zip(&rule.exceptions).filter(|(_, symbols)| !symbols.is_empty())
                {
                    text.extend(["  ", keyword]);
                    symbols.iter().for_each(|&symbol| text.extend([" ", &self.symbols[usize::from(symbol)]]));
                }
                text.push('\n');
            }
        }
        text
    }
}

/// `#` starts a comment only at the start of a line, since it is also a tag.
fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

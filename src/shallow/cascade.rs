//! Finite-state cascades: each level turns its longest matches into phrases, which the next sees as single items.

use super::pattern::{
    atom::Atom,
    automaton::{Automaton, Phrases},
    syntax::{Cursor, Expression, Mistake},
};
use crate::{
    Annotations, Model, Parsed,
    document::{Span, Spans, number_of},
    model::UPOS,
};
use std::cmp::Reverse;

/// The kind of an item that is a word.
const WORD: u16 = u16::MAX;
const MAX_KINDS: usize = 1000;

pub struct Cascade {
    /// A type that starts with `_` only serves later levels.
    pub kinds: Vec<String>,
    pub needs: Annotations,
    levels: Vec<Level>,
}

struct Level {
    automaton: Automaton,
    /// For each pattern, its type and the atoms marked as its head.
    rules: Vec<(u16, Vec<Atom>)>,
}

/// A level that is being read.
#[derive(Default)]
struct Draft {
    start: usize,
    patterns: Vec<Expression>,
    rules: Vec<(u16, Vec<Atom>)>,
}

impl Cascade {
    pub fn parse(text: &str, model: &Model) -> Result<Self, Mistake> {
        let (mut cursor, mut drafts) = (Cursor::new(text, model, vec![]), vec![Draft::default()]);
        cursor.is_grammar = true;
        while !cursor.rest().is_empty() {
            if cursor.eat("\n") {
                continue;
            }
            let (start, name) = (cursor.at, cursor.name());
            if !cursor.eat("->") && !cursor.eat("→") {
                if name != "level" {
                    return cursor.mistake(cursor.at, "expected a rule such as `NP -> DET? ADJ* NOUN+`, or `level`");
                }
                if cursor.rest().starts_with(|c| c != '\n') {
                    return cursor.mistake(cursor.at, "`level` stands alone on its line");
                }
                drafts.push(Draft::default());
                continue;
            } else if !name.trim_start_matches('_').starts_with(char::is_uppercase) || UPOS.contains(&name) {
                return cursor.mistake(start, "a phrase's type starts with a capital letter, and is not a UPOS tag");
            } else if cursor.kinds.len() >= MAX_KINDS {
                return cursor.mistake(start, format!("a grammar has {MAX_KINDS} types of phrase at most"));
            }
            let (pattern, mut named) = (cursor.pattern()?, vec![]);
            pattern.each_atom(&mut |atom| named.extend(atom.phrase.clone()));
            // A rule that needs a phrase of the open level starts the next.
            let is_needed = |kind: &String| kind != name && named.contains(kind);
            if drafts
                .last()
                .is_some_and(|open| open.rules.iter().any(|rule| is_needed(&cursor.kinds[usize::from(rule.0)])))
            {
                drafts.push(Draft::default());
            }
            let open = drafts.last_mut().expect("there is a level");
            open.start = if open.rules.is_empty() { start } else { open.start };
            open.patterns.push(pattern);
            open.rules.push((number_of(&mut cursor.kinds, name), std::mem::take(&mut cursor.heads)));
        }

        let mut levels = vec![];
        for Draft { start, patterns, rules } in drafts.into_iter().filter(|draft| !draft.rules.is_empty()) {
            let automaton = Automaton::new(&patterns, Phrases::Folded)
                .or_else(|cause| cursor.mistake(start, format!("in this level: {cause}")))?;
            if automaton.atoms.iter().any(|(atom, _)| {
                atom.kinds().len() > usize::from(atom.phrase.is_some()) || atom.needs().contains(Annotations::TRIPLES)
            }) {
                return cursor
                    .mistake(start, "in this level: an arc in a grammar cannot name a phrase or a collapsed relation");
            }
            levels.push(Level { automaton, rules });
        }
        if levels.is_empty() {
            return cursor.mistake(0, "the grammar has no rules");
        }
        let needs = levels.iter().flat_map(|level| &level.automaton.atoms).map(|(atom, _)| atom.needs()).collect();
        Ok(Cascade { kinds: cursor.kinds, needs, levels })
    }

    pub fn find(&self, parsed: &Parsed) -> Spans {
        let mut matchers: Vec<_> =
            self.levels.iter().map(|level| level.automaton.matcher(parsed, &self.kinds)).collect();
        let shown: Vec<bool> = self.kinds.iter().map(|kind| !kind.starts_with('_')).collect();
        let (mut list, mut items, mut folded, mut signatures, mut made) = (vec![], vec![], vec![], vec![], vec![]);
        for sentence in parsed.sentences() {
            let first = sentence.columns().start as u32;
            let word = |item: &Span| sentence.word((item.head - first) as usize + 1);
            items.clear();
            items.extend((first..sentence.columns().end as u32).map(|word| Span {
                start: word,
                end: word + 1,
                head: word,
                kind: WORD,
            }));
            for (level, matcher) in self.levels.iter().zip(&mut matchers) {
                signatures.clear();
                signatures.extend(
                    items.iter().map(|item| {
                        matcher.signature(sentence, word(item), Some(item.kind).filter(|&kind| kind != WORD))
                    }),
                );
                let mut done = 0;
                matcher.find(&signatures, |matched, rule| {
                    let ((kind, heads), parts) = (&level.rules[rule], &items[matched.clone()]);
                    let is_head = |item: &&Span| {
                        let of_kind = |atom: &&Atom| atom.phrase.as_ref() == self.kinds.get(usize::from(item.kind));
                        heads.iter().filter(of_kind).any(|atom| atom.on_word(sentence, word(item)))
                    };
                    let last = &parts[parts.len() - 1];
                    let head = if parts.len() == 1 { last } else { parts.iter().rfind(is_head).unwrap_or(last) };
                    let phrase = Span { start: parts[0].start, end: last.end, head: head.head, kind: *kind };
                    made.extend(shown[usize::from(*kind)].then_some(phrase));
                    folded.extend(items[done..matched.start].iter().chain([&phrase]));
                    done = matched.end;
                });
                folded.extend(&items[done..]);
                std::mem::swap(&mut items, &mut folded);
                folded.clear();
            }
            // Outer phrases first. One within another of its type is part of that one.
            made.reverse();
            made.sort_by_key(|span: &Span| (span.start, Reverse(span.end)));
            let sentence_start = list.len();
            for span in made.drain(..) {
                if list[sentence_start..]
                    .iter()
                    .rfind(|earlier: &&Span| earlier.kind == span.kind)
                    .is_none_or(|earlier| earlier.end <= span.start)
                {
                    list.push(span);
                }
            }
        }
        Spans { list, kinds: self.kinds.clone() }
    }
}

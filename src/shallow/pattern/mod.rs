//! The pattern language of cascades, and search with it.

pub mod atom;
pub mod automaton;
pub mod syntax;

use super::Chunker;
use crate::{
    Annotations, Error, Model, Parsed,
    document::{Span, Spans, spans_within},
};
use automaton::{Automaton, Phrases};
use std::{fmt, path::Path};
use syntax::Cursor;

/// A longer pattern belongs in a grammar file.
const MAX_PATTERN_BYTES: usize = 64 << 10;

/// A search over words, lemmas, tags, phrases, entities and arcs, such as `~give NP to NP`.
pub struct Pattern {
    text: String,
    automaton: Automaton,
    pub(crate) needs: Annotations,
}

impl Pattern {
    /// It may name the tags and entity types of `model`, and the phrases of `chunker`.
    pub fn new(text: &str, model: &Model, chunker: &Chunker) -> Result<Pattern, Error> {
        let (phrases, entities) = (chunker.kinds(), model.entity_types());
        let mut cursor = Cursor::new(text.trim_end(), model, [&phrases[..], &entities].concat());
        let mut compile = || {
            let expression = if text.len() > MAX_PATTERN_BYTES {
                cursor.mistake(0, "the pattern is over the limit of 64 KiB")?
            } else {
                cursor.pattern()?
            };
            if !cursor.rest().is_empty() {
                return cursor.mistake(cursor.at, "a pattern is one line; indent the next to continue it");
            }
            Automaton::new(&[expression], Phrases::Spread).or_else(|cause| cursor.mistake(0, cause))
        };
        let automaton = compile().map_err(|mistake| mistake.in_file(Path::new("pattern")))?;
        let of_kind = |kind: &str| {
            if phrases.iter().any(|phrase| phrase == kind) { Annotations::PHRASES } else { Annotations::ENTITIES }
        };
        let needs = automaton
            .atoms
            .iter()
            .flat_map(|(atom, _)| atom.kinds().into_iter().map(of_kind).chain([atom.needs()]))
            .collect();
        Ok(Pattern { text: text.into(), automaton, needs })
    }

    /// The leftmost longest matches in each sentence. A match reaches out to the dependents that its arcs name.
    pub(crate) fn find(&self, parsed: &Parsed) -> Spans {
        let layers = [&parsed.analysis.annotation.phrases, &parsed.analysis.annotation.entities];
        let mut matcher = self.automaton.matcher(parsed, &[&layers[0].kinds[..], &layers[1].kinds].concat());
        let (mut list, mut signatures, mut ids) = (vec![], vec![], vec![]);
        for sentence in parsed.sentences() {
            let (columns, first) = (sentence.columns(), sentence.columns().start as u32);
            signatures.clear();
            signatures.extend(sentence.words().map(|word| matcher.signature(sentence, word, None)));
            for (layer, kinds_before) in layers.into_iter().zip([0, layers[0].kinds.len() as u16]) {
                for span in spans_within(&layer.list, &columns) {
                    let only = matcher.signature(
                        sentence,
                        sentence.word((span.head - first) as usize + 1),
                        Some(kinds_before + span.kind),
                    );
                    match &mut signatures[(span.start - first) as usize..(span.end - first) as usize] {
                        [first, middle @ .., last] => {
                            (*first, *last) = (*first | only << 1, *last | only << 3);
                            middle.iter_mut().for_each(|word| *word |= only << 2);
                        }
                        words => words[0] |= only,
                    }
                }
            }
            matcher.find(&signatures, |words, _| {
                ids.clear();
                ids.extend([words.start + 1, words.end]);
                for (atom, bit) in self.automaton.atoms.iter().filter(|(atom, _)| !atom.arcs.is_empty()) {
                    let own_bits = if atom.phrase.is_some() { 0b1111 } else { 1 };
                    let candidates = words
                        .clone()
                        .filter(|&word| signatures[word] >> bit & own_bits != 0)
                        .map(|word| sentence.word(word + 1));
                    candidates
                        .filter(|&word| atom.on_word(sentence, word))
                        .for_each(|word| atom.dependents(sentence, word, &mut ids));
                }
                let (start, end) =
                    ids.iter().fold((usize::MAX, 0), |(start, end), &id| (start.min(id - 1), end.max(id)));
                list.push(Span {
                    start: first + start as u32,
                    end: first + end as u32,
                    head: first + words.start as u32,
                    kind: 0,
                });
            });
        }
        list.sort_by_key(|span| span.start);
        Spans { list, kinds: vec![String::new()] }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pattern({:?})", self.text)
    }
}

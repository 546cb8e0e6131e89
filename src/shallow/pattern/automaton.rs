//! Patterns as a lazy DFA from regex-automata.
//!
//! Each word or phrase becomes a signature with a bit for every atom that it satisfies, and the DFA
//! reads the signatures as bytes. So any test can stand in a pattern, and a step costs the same
//! however many rules there are.

use super::{
    atom::{Atom, may_be_listed},
    syntax::Expression,
};
use crate::{Parsed, Sentence, Word, model::Labels};
use regex_automata::{
    Anchored, MatchKind,
    hybrid::{
        LazyStateID,
        dfa::{Cache, DFA},
    },
    nfa::thompson,
    util::{start, syntax},
};
use rustc_hash::FxHashSet;
use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

pub type Signature = u128;

/// How a pattern sees a phrase.
#[derive(Clone, Copy, PartialEq)]
pub enum Phrases {
    /// As one item, whose words are hidden.
    Folded,
    /// As its words. The atom's four bits mark the only, first, middle and last word.
    Spread,
}

pub struct Automaton {
    /// Each with its first bit.
    pub atoms: Vec<(Atom, u32)>,
    signature_bytes: usize,
    dfa: DFA,
    /// For each thread that has been here.
    memories: Mutex<Vec<Memory>>,
}

/// What a matcher has worked out, which serves the next batch too.
struct Memory {
    states: Cache,
    labels: Arc<Labels>,
    /// For each tag of the `labels`, the atoms that it satisfies and those that it leaves open.
    by_tag: Vec<Option<[Signature; 2]>>,
}

impl Automaton {
    pub fn new(patterns: &[Expression], phrases: Phrases) -> Result<Self, &'static str> {
        let (mut atoms, mut bits) = (Vec::<(Atom, u32)>::new(), 0);
        for pattern in patterns {
            pattern.each_atom(&mut |atom| {
                if bits <= Signature::BITS && atoms.iter().all(|(known, _)| known != atom) {
                    atoms.push((atom.clone(), bits));
                    bits += if atom.phrase.is_some() && phrases == Phrases::Spread { 4 } else { 1 };
                }
            });
        }
        if bits > Signature::BITS {
            return Err("over 128 different words, tags and phrases at once; list words as [word=a|b|c]");
        }
        let signature_bytes = bits.div_ceil(8) as usize;
        let regexes: Vec<String> =
            patterns.iter().map(|pattern| regex(pattern, &atoms, signature_bytes, phrases)).collect();
        let dfa = DFA::builder()
            .configure(DFA::config().match_kind(MatchKind::All))
            .syntax(syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(1 << 20)))
            .build_many(&regexes)
            .map_err(|_| "the pattern is too large; use smaller counts")?;
        Ok(Automaton { atoms, signature_bytes, dfa, memories: Mutex::default() })
    }

    /// The bits of the atoms that `chosen` picks.
    pub fn bits(&self, chosen: impl Fn(&Atom) -> bool) -> Signature {
        self.atoms.iter().filter(|(atom, _)| chosen(atom)).map(|(_, bit)| 1 << bit).sum()
    }

    /// `kinds` are the types that phrases will be given by.
    pub fn matcher<'a>(&'a self, parsed: &Parsed, kinds: &[String]) -> Matcher<'a> {
        let fresh =
            |states| Memory { states, labels: parsed.labels.clone(), by_tag: vec![None; parsed.labels.tags.len() + 1] };
        let memory = match self.memories.lock().ok().and_then(|mut memories| memories.pop()) {
            Some(memory) if Arc::ptr_eq(&memory.labels, &parsed.labels) => memory,
            other => fresh(other.map_or_else(|| self.dfa.create_cache(), |memory| memory.states)),
        };
        // A word that fits none of the sketches is spared every atom that lists words.
        let sketches = self.atoms.iter().filter_map(|(atom, _)| atom.sketches()).fold(0, |all, one| all | one);
        Matcher {
            automaton: self,
            memory: Some(memory),
            listing: (self.bits(|atom| atom.sketches().is_some()), sketches),
            word_bits: self.bits(|atom| atom.phrase.is_none()),
            kind_bits: kinds.iter().map(|kind| self.bits(|atom| atom.phrase.as_ref() == Some(kind))).collect(),
            dead_ends: FxHashSet::default(),
            trail: vec![],
        }
    }
}

fn regex(pattern: &Expression, atoms: &[(Atom, u32)], bytes: usize, phrases: Phrases) -> String {
    let join = |parts: &[Expression], between| {
        parts.iter().map(|part| regex(part, atoms, bytes, phrases)).collect::<Vec<_>>().join(between)
    };
    let with_bit = |bit: u32| {
        let class: String =
            (0..=255).filter(|byte| byte >> (bit % 8) & 1 == 1).map(|byte| format!("\\x{byte:02x}")).collect();
        format!("(?:.{{{}}}[{class}].{{{}}})", bit / 8, bytes - 1 - bit as usize / 8)
    };
    match pattern {
        Expression::Atom(atom) => {
            let bit = atoms.iter().find(|(known, _)| known == atom).expect("every atom was numbered").1;
            if atom.phrase.is_none() || phrases == Phrases::Folded {
                return with_bit(bit);
            }
            format!("(?:{}|{}{}*{})", with_bit(bit), with_bit(bit + 1), with_bit(bit + 2), with_bit(bit + 3))
        }
        Expression::Sequence(parts) => format!("(?:{})", join(parts, "")),
        Expression::Choice(parts) => format!("(?:{})", join(parts, "|")),
        Expression::Repeat(inner, least, most) => {
            format!(
                "(?:{}{{{least},{}}})",
                regex(inner, atoms, bytes, phrases),
                most.map_or(String::new(), |most| most.to_string())
            )
        }
    }
}

/// An automaton at work on one batch.
pub struct Matcher<'a> {
    automaton: &'a Automaton,
    memory: Option<Memory>,
    /// The atoms that list words, and the sketches of those words.
    listing: (Signature, u64),
    word_bits: Signature,
    kind_bits: Vec<Signature>,
    /// States and positions from which no match follows. Remembering them keeps longest match
    /// linear (Reps, "Maximal-munch" tokenization in linear time).
    dead_ends: FxHashSet<(LazyStateID, usize)>,
    trail: Vec<(LazyStateID, usize)>,
}

impl Matcher<'_> {
    /// The signature of a word, or of the phrase of that `kind` which it heads.
    #[inline]
    pub fn signature(&mut self, sentence: Sentence, word: Word, kind: Option<u16>) -> Signature {
        let (automaton, wanted) =
            (self.automaton, kind.map_or(self.word_bits, |kind| self.kind_bits[usize::from(kind)]));
        let Some(memory) = self.memory.as_mut().filter(|_| wanted != 0) else { return 0 };
        let by_tag = || [Some(true), None].map(|result| automaton.bits(|atom| atom.on_tag(word.tag()) == result));
        let [sure, open] = *memory.by_tag[word.tag_number().map_or(0, |tag| tag + 1)].get_or_insert_with(by_tag);
        let (mut signature, mut open) = (sure & wanted, open & wanted);
        if open & self.listing.0 != 0 && !may_be_listed(word.form(), self.listing.1) {
            open &= !self.listing.0;
        }
        while open != 0 {
            let (atom, bit) =
                &automaton.atoms[automaton.atoms.partition_point(|(_, bit)| *bit < open.trailing_zeros())];
            signature |= Signature::from(atom.on_word(sentence, word)) << bit;
            open &= open - 1;
        }
        signature
    }

    /// Passes on each leftmost longest match that is not empty, with the first pattern that makes it.
    pub fn find(&mut self, signatures: &[Signature], mut found: impl FnMut(Range<usize>, usize)) {
        let mut start = 0;
        self.dead_ends.clear();
        while start < signatures.len() {
            let longest = if signatures[start] == 0 { None } else { self.longest(signatures, start) };
            longest.into_iter().for_each(|(end, pattern)| found(start..end, pattern));
            start = longest.map_or(start + 1, |(end, _)| end);
        }
    }

    fn longest(&mut self, signatures: &[Signature], start: usize) -> Option<(usize, usize)> {
        const NEVER_GIVES_UP: &str = "the DFA has no limit on clearing its cache";
        let (dfa, cache) = (&self.automaton.dfa, &mut self.memory.as_mut()?.states);
        let (clears, mut longest) = (cache.clear_count(), None);
        let mut state = dfa.start_state(cache, &start::Config::new().anchored(Anchored::Yes)).expect(NEVER_GIVES_UP);
        self.trail.clear();
        for at in start..=signatures.len() {
            if state.is_dead()
                || (!self.dead_ends.is_empty()
                    && cache.clear_count() == clears
                    && self.dead_ends.contains(&(state, at)))
            {
                break;
            }
            self.trail.push((state, at));
            let bytes = signatures.get(at).map(|signature| signature.to_le_bytes());
            // The DFA shows a match one byte after its end.
            state = match bytes {
                Some(bytes) => dfa.next_state(cache, state, bytes[0]),
                None => dfa.next_eoi_state(cache, state),
            }
            .expect(NEVER_GIVES_UP);
            if state.is_match() && at > start {
                let patterns =
                    (0..dfa.match_len(cache, state)).map(|index| dfa.match_pattern(cache, state, index).as_usize());
                longest = patterns.min().map(|pattern| (at, pattern));
                self.trail.clear();
            }
            for &byte in bytes.iter().flat_map(|bytes| &bytes[1..self.automaton.signature_bytes]) {
                state = dfa.next_state(cache, state, byte).expect(NEVER_GIVES_UP);
            }
        }
        if cache.clear_count() != clears {
            // States have new numbers now.
            self.dead_ends.clear();
        } else if self.trail.len() > 4 {
            self.dead_ends.extend(&self.trail[1..]);
        }
        longest
    }
}

impl Drop for Matcher<'_> {
    fn drop(&mut self) {
        if let Ok(mut memories) = self.automaton.memories.lock() {
            memories.extend(self.memory.take());
        }
    }
}

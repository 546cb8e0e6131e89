//! Decides where tokens end within a run of graphemes: by rule where it must be so, and else by a
//! linear classifier over hashed windows.

use super::{
    addresses::Addresses,
    features::{features, space_features, unspaced_features},
    graphemes::{Graphemes, kind, kind_of},
    lexicon::{Lexicon, around},
};
use serde::{Deserialize, Serialize};
use std::{iter::Peekable, ops::Range};

/// The kinds of letter and digit.
pub const KINDS: usize = 7;
/// Runs are joined over spaces up to this size.
const MAX_JOINED_BYTES: u32 = 128;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Boundaries {
    /// For two kinds of letter or digit, whether the data almost never splits between them. Such
    /// places are not judged, which passes plain words straight through.
    pub joined: [[bool; KINDS]; KINDS],
    /// Two's complement.
    #[serde(with = "serde_bytes")]
    pub weights: Vec<u8>,
    /// Whether a token can hold a space, as in Vietnamese, or in the French *10 000*.
    #[serde(default)]
    pub spaces: bool,
    /// For each [`Rule`], whether the treebank has other conventions, so that the classifier decides.
    #[serde(default)]
    pub overruled: [bool; 3],
    #[serde(default)]
    pub lexicon: Lexicon,
}

/// Why a token starts at a place, unless the treebank says otherwise.
#[derive(Clone, Copy)]
pub enum Rule {
    /// A web or mail address, handle or hashtag ends.
    AddressEnds,
    BetweenEmoji,
    BesideEmoji,
}

/// A stretch of graphemes.
pub struct Token {
    pub graphemes: Range<usize>,
    /// Whether a space follows it.
    pub ends_run: bool,
}

impl Token {
    pub fn ending_run(graphemes: Range<usize>) -> Self {
        Token { graphemes, ends_run: true }
    }
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    /// For each space, where it is, and whether the run before it has a place that may part.
    spaces: Vec<(u32, bool)>,
    addresses: Addresses,
    known: Vec<u8>,
    /// The folds of the lexicon that are left out.
    pub left_out: u16,
}

/// Decides the places that rules leave open, and may watch the others.
pub trait Judge {
    /// Whether a token starts at a grapheme, given the hashes of its features.
    fn splits(&mut self, at: usize, features: &[u32]) -> bool;
    fn ruled(&mut self, _at: usize, _rule: Rule) {}
}

impl Judge for &Boundaries {
    #[inline]
    fn splits(&mut self, _: usize, features: &[u32]) -> bool {
        features.iter().map(|&feature| i32::from(self.weights[self.index(feature)] as i8)).sum::<i32>() > 0
    }
}

/// The kinds either side of a place, if both are letters or digits.
#[inline]
pub fn kinds(before: u8, after: u8) -> Option<(usize, usize)> {
    let index = |code| usize::from(kind_of(code).wrapping_sub(kind::LOWER));
    (index(before) < KINDS && index(after) < KINDS).then(|| (index(before), index(after)))
}

impl Boundaries {
    #[inline]
    fn joins(&self, before: u8, after: u8) -> bool {
        kinds(before, after).is_some_and(|(before, after)| self.joined[before][after])
    }

    /// Which weight a feature has.
    #[inline]
    pub fn index(&self, feature: u32) -> usize {
        ((u64::from(feature) * self.weights.len() as u64) >> 32) as usize
    }

    /// Appends the tokens of a text. `judge` decides whether one starts at a grapheme, wherever no rule does.
    pub fn tokenize(&self, text: &Graphemes, scratch: &mut Scratch, judge: &mut impl Judge, tokens: &mut Vec<Token>) {
        if self.spaces {
            let mut runs = text.runs().peekable();
            while let Some(mut run) = runs.next() {
                self.join(text, &mut run, &mut runs, judge);
                self.split(text, run, scratch, judge, tokens);
            }
            return;
        }
        let mut start = 0;
        for space in 0..self.find_spaces(&text.codes, &mut scratch.spaces) {
            let (end, is_open) = scratch.spaces[space];
            let run = std::mem::replace(&mut start, end as usize + 1)..end as usize;
            if is_open {
                self.split(text, run, scratch, judge, tokens);
            } else if !run.is_empty() {
                tokens.push(Token::ending_run(run));
            }
        }
    }

    /// Returns how many there are. It takes no branch, since a word's end is always guessed wrong.
    fn find_spaces(&self, codes: &[u8], spaces: &mut Vec<(u32, bool)>) -> usize {
        const SPACE: usize = KINDS + 1;
        const CLASSES: [u8; 256] = {
            let (mut classes, mut code) = ([0; 256], 0);
            while code < 256 {
                let kind = kind_of(code as u8).wrapping_sub(kind::LOWER);
                classes[code] = if (kind as usize) < KINDS { kind } else { KINDS as u8 };
                code += 1;
            }
            classes[b' ' as usize] = SPACE as u8;
            classes
        };
        // By the classes either side of a place, one to a half of a byte.
        let mut may_part = [true; 256];
        for class in 0..=SPACE {
            (may_part[class << 4 | SPACE], may_part[SPACE << 4 | class]) = (false, false);
        }
        for (row, joined) in may_part.chunks_mut(16).zip(self.joined) {
            row[..KINDS].copy_from_slice(&joined.map(|joins| !joins));
        }
        spaces.resize(spaces.len().max(codes.len()), (0, false));
        let (mut count, mut pair, mut is_open) = (0, SPACE as u8, false);
        for (at, &code) in (0..).zip(codes) {
            pair = pair << 4 | CLASSES[usize::from(code)];
            spaces[count] = (at, is_open);
            count += usize::from(code == b' ');
            is_open = (is_open & (code != b' ')) | may_part[usize::from(pair)];
        }
        count
    }

    /// Extends `run` over each of the `next` runs at which `judge` starts no token.
    #[inline]
    fn join(
        &self,
        text: &Graphemes,
        run: &mut Range<usize>,
        next: &mut Peekable<impl Iterator<Item = Range<usize>>>,
        judge: &mut impl Judge,
    ) {
        let mut last = run.clone();
        while let Some(joined) = next.next_if(|after| {
            text.starts[after.end] - text.starts[run.start] <= MAX_JOINED_BYTES
                && !judge.splits(after.start, &space_features(text, run.start, &last, after))
        }) {
            (run.end, last) = (joined.end, joined);
        }
    }

    /// Appends the tokens of one run.
    fn split(
        &self,
        text: &Graphemes,
        run: Range<usize>,
        Scratch { addresses, known, left_out, .. }: &mut Scratch,
        judge: &mut impl Judge,
        tokens: &mut Vec<Token>,
    ) {
        let (codes, mut token_start) = (&text.codes, run.start);
        if let Some(open) = (run.start + 1..run.end).find(|&at| !self.joins(codes[at - 1], codes[at])) {
            let mut found =
                addresses.find(&codes[run.clone()]).map(|at| run.start + at.start..run.start + at.end).peekable();
            let has_lexicon = !self.lexicon.is_empty();
            if has_lexicon {
                self.lexicon.find(text, run.clone(), !*left_out, known);
            }
            for at in open..run.end {
                while found.next_if(|address| address.end < at).is_some() {}
                let rule = match [codes[at - 1], codes[at]].map(|code| code == kind::EMOJI) {
                    _ if found.peek().is_some_and(|address| address.end == at) => Some(Rule::AddressEnds),
                    [true, true] => Some(Rule::BetweenEmoji),
                    [before, after] => (before || after).then_some(Rule::BesideEmoji),
                };
                let splits = match found.peek() {
                    Some(address) if address.start < at && at < address.end => false,
                    _ if self.joins(codes[at - 1], codes[at]) || codes[at - 1] == b' ' || codes[at] == b' ' => false,
                    Some(address) if at == address.start => true,
                    _ if rule
                        .filter(|&rule| !self.overruled[rule as usize])
                        .inspect(|&rule| judge.ruled(at, rule))
                        .is_some() =>
                    {
                        true
                    }
                    _ if has_lexicon => judge.splits(
                        at,
                        &unspaced_features(
                            text,
                            token_start,
                            at,
                            around(known, token_start - run.start, at - run.start),
                        ),
                    ),
                    _ => judge.splits(at, &features(text, &run, token_start, at)),
                };
                if splits {
                    tokens.push(Token { graphemes: token_start..at, ends_run: false });
                    token_start = at;
                }
            }
        }
        tokens.push(Token::ending_run(token_start..run.end));
    }
}

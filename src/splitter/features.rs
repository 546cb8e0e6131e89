//! What the splitter's classifier sees around a place: hashed windows of letters and of their kinds.

use super::graphemes::{Graphemes, is_alphanumeric, kind_of};
use crate::text::mix;
use std::ops::Range;

const FEATURES: usize = 33;
/// A feature looks no further than this for the end of a word or run.
const REACH: usize = 16;

#[inline]
fn letters(text: &Graphemes, span: Range<usize>) -> u64 {
    text.folded[span].iter().fold(1, |hash, &c| mix(hash, c.into()))
}

#[inline]
fn shapes(text: &Graphemes, span: Range<usize>) -> u64 {
    text.codes[span].iter().fold(2, |hash, &code| hash << 8 | u64::from(kind_of(code)))
}

/// The hash of each value. Features are numbered from `first`.
#[inline]
fn hashes<const N: usize>(first: usize, values: [u64; N]) -> [u32; N] {
    std::array::from_fn(|feature| (mix(mix((first + feature) as u64, values[feature]), 0) >> 32) as u32)
}

/// The features that bear on whether a token starts at the run `after`, or the one from `start` goes on.
pub fn space_features(text: &Graphemes, start: usize, before: &Range<usize>, after: &Range<usize>) -> [u32; 9] {
    let word = |at: &usize| is_alphanumeric(text.codes[*at]);
    let left = letters(text, before.end - before.clone().rev().take_while(word).count()..before.end);
    let end = after.start + after.clone().take_while(word).count();
    let (right, joined, near) = (
        letters(text, after.start..end),
        u64::from(start < before.start),
        shapes(text, before.end - 1..after.start + 1),
    );
    let (capitals, far) =
        (mix(shapes(text, before.start..before.start + 1), near), shapes(text, before.end - 3..after.start + 4));
    hashes(
        FEATURES + 1,
        [
            joined,
            mix(left, joined),
            right,
            mix(left, right),
            letters(text, start..end),
            near,
            mix(capitals, joined),
            far,
            mix(left, near),
        ],
    )
}

/// The same for a script without spaces, where most places are judged: short windows, and what the lexicon knows.
pub fn unspaced_features(
    text: &Graphemes,
    token_start: usize,
    at: usize,
    [ending, starting, passing, open]: [u64; 4],
) -> [u32; 24] {
    let [a, b, c, d, e, f] = std::array::from_fn(|index| u64::from(text.folded[at - 3 + index]));
    let (two, three) = (|a: u64, b: u64| a << 21 | b, |a: u64, b: u64, c: u64| (a << 21 | b) << 21 | c);
    let (kinds, token) = (shapes(text, at - 3..at + 3), letters(text, token_start.max(at.saturating_sub(6))..at));
    let (pair, four, length) = (kinds >> 16 & 0xffff, kinds >> 8 & 0xffff_ffff, (at - token_start).min(5) as u64);
    let known = three(ending, starting, passing);
    hashes(
        2 * FEATURES,
        [
            b,
            c,
            d,
            e,
            two(b, c),
            two(c, d),
            two(d, e),
            three(a, b, c),
            three(b, c, d),
            three(c, d, e),
            three(d, e, f),
            kinds,
            mix(four, length),
            three(c, pair, length),
            three(d, pair, length),
            token,
            mix(token, d),
            mix(token, two(d, e)),
            known,
            mix(known, pair),
            mix(mix(known, open), length),
            three(open, pair, length),
            three(d, open, starting),
            mix(two(passing, open), four),
        ],
    )
}

/// The features that bear on whether a token starts at `at`.
pub fn features(text: &Graphemes, run: &Range<usize>, token_start: usize, at: usize) -> [u32; FEATURES] {
    let (letters, shapes) = (|span| letters(text, span), |span| shapes(text, span));
    let word_before =
        |end: usize| end - text.codes[..end].iter().rev().take(REACH).take_while(|&&c| is_alphanumeric(c)).count();
    let word_after =
        |start: usize| start + text.codes[start..].iter().take(REACH).take_while(|&&c| is_alphanumeric(c)).count();

    let nearest = at.saturating_sub(REACH);
    let (left, right) = (letters(run.start.max(nearest)..at + 1), letters(at - 1..run.end.min(at + REACH)));
    let token = letters(token_start.max(nearest)..at + 1);
    let (pair, word, next_word) = (letters(at - 1..at + 1), word_before(at - 1), word_after(at + 1));
    let (behind, ahead) = (letters(word..at + 1), letters(at - 1..next_word));
    // What follows the run tells an abbreviation's dot from a sentence's.
    let (following, length) = (shapes(run.end..run.end + 3), (at - token_start).min(5) as u64);
    let rest = if run.end - at < 4 { shapes(at..run.end + 3) } else { 0 };
    let values: [u64; FEATURES] = [
        letters(at - 1..at),
        letters(at..at + 1),
        pair,
        letters(at - 2..at),
        letters(at..at + 2),
        letters(at - 2..at + 1),
        letters(at - 1..at + 2),
        letters(at..at + 3),
        letters(at - 3..at + 1),
        if at - run.start < 4 {
            mix(letters(word_before(run.start - 1)..run.start), shapes(run.start..at + 2))
        } else {
            0
        },
        letters(at - 2..at + 2),
        letters(at - 1..at + 3),
        letters(at - 4..at + 1),
        shapes(at - 1..at + 1),
        shapes(at - 2..at + 2),
        shapes(at - 3..at + 3),
        shapes(at - 5..at + 1),
        shapes(at - 1..at + 5),
        mix(shapes(at - 4..at + 1), rest),
        mix(shapes(at - 2..at + 2), length),
        mix(pair, length),
        left,
        right,
        mix(left, right),
        token,
        mix(token, shapes(at - 1..at + 2)),
        mix(token, rest),
        mix(mix(token, shapes(token_start..token_start + 2)), shapes(at + 1..at + 2)),
        behind,
        letters(at..next_word),
        mix(behind, ahead),
        mix(mix(shapes(run.start..run.start + 2), shapes(run.end - 2..run.end)), shapes(at - 1..at + 1)),
        if run.end - at < 3 {
            mix(
                mix(mix(shapes(at - 2..at + 1), letters(at..at + 1)), following),
                letters(run.end..word_after(run.end + 1)),
            )
        } else {
            ahead
        },
    ];
    hashes(1, values)
}

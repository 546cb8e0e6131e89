//! Pairs a system's words with the gold ones, as the CoNLL 2018 shared task defines it.

use super::treebank::{Treebank, Word};
use std::ops::Range;

/// For each system word, its gold word. Plain words pair when their spans are equal; around
/// multiword tokens, by the longest common subsequence of their forms.
pub fn align(gold: &Treebank, system: &Treebank) -> Vec<Option<usize>> {
    let mut pairs = vec![None; system.words.len()];
    let (mut g, mut s) = (0, 0);
    while let (Some(gold_word), Some(system_word)) = (gold.words.get(g), system.words.get(s)) {
        if is_inner(gold_word) || is_inner(system_word) {
            let [gold_range, system_range] = region([&gold.words, &system.words], [g, s]);
            let matches = common_subsequence(&forms(gold, &gold_range), &forms(system, &system_range));
            matches.for_each(|(g, s)| pairs[system_range.start + s] = Some(gold_range.start + g));
            (g, s) = (gold_range.end, system_range.end);
        } else if gold_word.span == system_word.span {
            pairs[s] = Some(g);
            (g, s) = (g + 1, s + 1);
        } else if gold_word.span.start <= system_word.span.start {
            g += 1;
        } else {
            s += 1;
        }
    }
    pairs
}

fn is_inner(word: &Word) -> bool {
    word.inner_form.is_some()
}

fn forms(treebank: &Treebank, words: &Range<usize>) -> Vec<String> {
    let form = |word: &Word| {
        word.inner_form.as_deref().map_or_else(|| treebank.characters[word.span.clone()].to_lowercase(), String::from)
    };
    treebank.words[words.clone()].iter().map(form).collect()
}

/// On each side, the words of the smallest stretch of text that splits no multiword token.
fn region(sides: [&[Word]; 2], mut next: [usize; 2]) -> [Range<usize>; 2] {
    let leader = usize::from(!is_inner(&sides[0][next[0]]));
    let (token, other) = (&sides[leader][next[leader]], &sides[1 - leader][next[1 - leader]]);
    next[1 - leader] += usize::from(!is_inner(other) && other.span.start < token.span.start);
    let (first, mut end) = (next, token.span.end);
    loop {
        let words = [0, 1].map(|side| sides[side].get(next[side]));
        if !words.iter().flatten().any(|word| if is_inner(word) { word.span.start < end } else { word.span.end <= end })
        {
            return [0, 1].map(|side| first[side]..next[side]);
        }
        let [gold_start, system_start] = words.map(|word| word.map_or(usize::MAX, |word| word.span.start));
        let side = usize::from(system_start < gold_start);
        end = words[side].filter(|word| is_inner(word)).map_or(end, |word| end.max(word.span.end));
        next[side] += 1;
    }
}

fn common_subsequence(gold: &[String], system: &[String]) -> impl Iterator<Item = (usize, usize)> + use<> {
    // The length of the longest one from each two positions on.
    let mut longest = vec![vec![0; system.len() + 1]; gold.len() + 1];
    for g in (0..gold.len()).rev() {
        for s in (0..system.len()).rev() {
            longest[g][s] =
                if gold[g] == system[s] { longest[g + 1][s + 1] + 1 } else { longest[g + 1][s].max(longest[g][s + 1]) };
        }
    }
    let (mut pairs, mut g, mut s) = (vec![], 0, 0);
    while g < gold.len() && s < system.len() {
        let equal = gold[g] == system[s];
        pairs.extend(equal.then_some((g, s)));
        let skip_gold = longest[g][s] == longest[g + 1][s];
        (g, s) = (g + usize::from(equal || skip_gold), s + usize::from(equal || !skip_gold));
    }
    pairs.into_iter()
}

//! Between spans and a label for each word: IOB1, IOB2 and IOBES.

use super::{Span, number_of};
use std::ops::Range;

/// A set of labels such as `B-NP`. A bare `B` or `I` is a noun phrase's, as in the base NP corpus.
pub struct Scheme {
    pub kinds: Vec<String>,
    /// For each label, its letter and its kind.
    labels: Vec<(u8, u16)>,
    /// For each label, those that can come before it in a well-formed sequence.
    predecessors: Vec<Vec<u16>>,
    /// Whether the last word of a span is marked.
    has_ends: bool,
}

/// A label's letter and kind, or `None` for text that is no label.
pub fn split(label: &str) -> Option<(u8, &str)> {
    match label.as_bytes() {
        [b'O'] => Some((b'O', "")),
        [letter @ (b'B' | b'I')] => Some((*letter, "NP")),
        [letter @ (b'B' | b'I' | b'E' | b'S'), b'-', _, ..] => Some((*letter, &label[2..])),
        _ => None,
    }
}

/// The IOBES labels of some kinds, `O` first.
pub fn iobes_labels(kinds: &[String]) -> Vec<String> {
    let labels = kinds.iter().flat_map(|kind| ["B", "I", "E", "S"].map(|letter| format!("{letter}-{kind}")));
    ["O".into()].into_iter().chain(labels).collect()
}

/// For each of so many words, its index among the [`iobes_labels`].
pub fn to_iobes(spans: &[Span], words: usize) -> Vec<u16> {
    let mut labels = vec![0; words];
    for span in spans {
        let (words, begin) = (&mut labels[span.start as usize..span.end as usize], 1 + 4 * span.kind);
        words.fill(begin + 1);
        words[0] = begin;
        words[words.len() - 1] = begin + if words.len() == 1 { 3 } else { 2 };
    }
    labels
}

impl Scheme {
    pub fn new(names: &[String]) -> Self {
        let mut kinds = vec![];
        let label = |name: &String| {
            split(name)
                .filter(|label| label.0 != b'O')
                .map_or((b'O', u16::MAX), |(letter, kind)| (letter, number_of(&mut kinds, kind)))
        };
        let labels: Vec<_> = names.iter().map(label).collect();
        let mut scheme =
            Scheme { kinds, has_ends: labels.iter().any(|label| label.0 == b'E'), labels, predecessors: vec![] };
        let all = 0..names.len() as u16;
        scheme.predecessors = all
            .clone()
            .map(|next| all.clone().filter(|&label| scheme.allows(Some(label), Some(next))).collect())
            .collect();
        scheme
    }

    /// `None` is the edge of the sentence.
    fn allows(&self, label: Option<u16>, next: Option<u16>) -> bool {
        let [label, next] = [label, next].map(|label| label.map_or((b'O', 0), |label| self.labels[usize::from(label)]));
        let open = matches!(label.0, b'B' | b'I');
        if matches!(next.0, b'I' | b'E') { open && label.1 == next.1 } else { !(open && self.has_ends) }
    }

    /// Appends the spans of a sentence that starts at word `first`. As in conlleval, a label that
    /// cannot continue a span starts one. Labels name no head, so it is the last word.
    pub fn decode(&self, first: u32, labels: &[u16], spans: &mut Vec<Span>) {
        let mut open = false;
        for (word, &label) in (first..).zip(labels) {
            let (letter, kind) = self.labels[usize::from(label)];
            match spans.last_mut() {
                Some(span) if open && span.kind == kind && matches!(letter, b'I' | b'E') => {
                    (span.end, span.head) = (word + 1, word)
                }
                _ if letter != b'O' => spans.push(Span { start: word, end: word + 1, head: word, kind }),
                _ => {}
            }
            open = matches!(letter, b'B' | b'I');
        }
    }

    /// The spans of each sentence's best well-formed labels. `scores` has a row of `width` for each word.
    pub fn best_spans(&self, scores: &[f32], width: usize, sentences: impl Iterator<Item = Range<u32>>) -> Vec<Span> {
        let (mut spans, mut labels) = (vec![], vec![]);
        for sentence in sentences {
            let scores = &scores[sentence.start as usize * width..sentence.end as usize * width];
            let best = |row: &[f32]| {
                (1..self.labels.len()).fold(0, |best, label| if row[label] > row[best] { label } else { best }) as u16
            };
            labels.clear();
            labels.extend(scores.chunks(width).map(best));
            // Each word's own best is nearly always well-formed.
            if !(0..=labels.len())
                .all(|at| self.allows(labels.get(at.wrapping_sub(1)).copied(), labels.get(at).copied()))
            {
                labels = self.best_path(scores, width, |_, _| 0.0);
            }
            self.decode(sentence.start, &labels, &mut spans);
        }
        spans
    }

    /// Viterbi over one sentence, with a score for each label after another.
    pub fn best_path(&self, scores: &[f32], width: usize, transition: impl Fn(u16, u16) -> f32) -> Vec<u16> {
        let count = self.labels.len();
        let (mut totals, mut back) = (Vec::<f32>::with_capacity(scores.len()), Vec::with_capacity(scores.len()));
        let better = |best: (f32, u16), other: (f32, u16)| if other.0 > best.0 { other } else { best };
        for (word, row) in scores.chunks(width).enumerate() {
            for (label, score) in (0..).zip(&row[..count]) {
                let (total, from) = if word == 0 {
                    (if self.allows(None, Some(label)) { 0.0 } else { f32::NEG_INFINITY }, 0)
                } else {
                    let paths = self.predecessors[usize::from(label)].iter();
                    let path =
                        |&from: &u16| (totals[(word - 1) * count + usize::from(from)] + transition(from, label), from);
                    paths.map(path).fold((f32::NEG_INFINITY, 0), better)
                };
                totals.push(total + score);
                back.push(from);
            }
        }
        let ends = totals[totals.len().saturating_sub(count)..]
            .iter()
            .copied()
            .zip(0..)
            .filter(|&(_, label)| self.allows(Some(label), None));
        let mut path = vec![ends.fold((f32::NEG_INFINITY, 0), better).1; back.len() / count];
        for word in (1..path.len()).rev() {
            path[word - 1] = back[word * count + usize::from(path[word])];
        }
        path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_path_is_the_best_of_all_well_formed_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        for names in [["O", "B-X", "I-X", "B-Y", "I-Y"].map(String::from).into(), iobes_labels(&["X".into()])] {
            let scheme = Scheme::new(&names);
            for words in (1..=4).cycle().take(200) {
                let scores: Vec<f32> = (0..5 * words).map(|_| rng.f32()).collect();
                let total = |labels: &[u16]| {
                    labels.iter().enumerate().map(|(word, &label)| scores[5 * word + usize::from(label)]).sum::<f32>()
                };
                // A sequence is well-formed if its spans give it back.
                let well_formed = |labels: &[u16]| {
                    let (mut spans, mut again) = (vec![], vec![0; words]);
                    scheme.decode(0, labels, &mut spans);
                    spans.iter().for_each(|span| {
                        (span.start..span.end)
                            .for_each(|word| again[word as usize] = 1 + 2 * span.kind + u16::from(word > span.start))
                    });
                    labels == if scheme.has_ends { to_iobes(&spans, words) } else { again }
                };
                let every = (0..5u16.pow(words as u32))
                    .map(|n| (0..words as u32).map(|word| n / 5u16.pow(word) % 5).collect::<Vec<_>>());
                let best =
                    every.filter(|labels| well_formed(labels)).max_by(|a, b| total(a).total_cmp(&total(b))).unwrap();
                assert_eq!(scheme.best_path(&scores, 5, |_, _| 0.0), best);
            }
        }
    }
}

//! Trains the word splitter: logistic regression with AdaGrad, rounded to int8.

use super::corpus::{Corpus, Paragraph};
use crate::splitter::{
    addresses::Addresses,
    boundaries::{Boundaries, KINDS, WEIGHT_BITS, kinds},
    graphemes::Graphemes,
};
use crate::text::is_spacing;
use fastrand::Rng;

/// Two kinds of letter that part less often than this are never parted.
const JOINED_BELOW: f64 = 0.003;
/// Spaces are judged too, if this many tokens hold one.
const MIN_SPACED: usize = 10;
const RATE: f32 = 0.1;
/// Epochs go on until this many words are seen, within the two bounds.
const WORDS_SEEN: usize = 20_000_000;
const EPOCHS: (usize, usize) = (1, 4);
/// A weight's units in the int8 table.
const UNITS: f32 = 48.0;

/// A paragraph's running text, and where its tokens start.
#[derive(Default)]
struct Example {
    text: String,
    token_starts: Vec<u32>,
    graphemes: Graphemes,
}

impl Example {
    fn read(&mut self, corpus: &Corpus, paragraph: &Paragraph) {
        self.text.clear();
        self.token_starts.clear();
        for (token, words) in corpus.tokens(paragraph) {
            self.token_starts.push(self.text.len() as u32);
            self.text.push_str(token);
            self.text.extend(words[words.len() - 1].space_after.then_some(' '));
        }
        self.graphemes.read(&self.text);
    }

    fn splits(&self, at: usize) -> bool {
        self.token_starts.binary_search(&self.graphemes.starts[at]).is_ok()
    }
}

/// With `known` boundaries, it goes on from their weights, and gently.
pub fn train(corpus: &Corpus, seed: u64, known: Option<&Boundaries>) -> Boundaries {
    let spaced = corpus
        .words
        .iter()
        .filter(|word| word.token.is_some_and(|token| corpus.strings.get(token).contains(is_spacing)))
        .count();
    let fresh = || Boundaries {
        joined: joined_kinds(corpus),
        weights: vec![0; 1 << WEIGHT_BITS],
        spaces: spaced >= MIN_SPACED,
    };
    let mut boundaries = known.cloned().unwrap_or_else(fresh);
    let mut weights: Vec<f32> = boundaries.weights.iter().map(|&weight| f32::from(weight as i8) / UNITS).collect();
    let mut squares = vec![if known.is_some() { 4.0_f32 } else { 0.1 }; 1 << WEIGHT_BITS];
    let (mut example, mut addresses, mut ends) = (Example::default(), Addresses::default(), vec![]);
    let (mut paragraphs, mut rng) = (corpus.epoch(), Rng::with_seed(seed));
    for _ in 0..(WORDS_SEEN / corpus.words.len()).clamp(EPOCHS.0, EPOCHS.1) {
        rng.shuffle(&mut paragraphs);
        for paragraph in &paragraphs {
            example.read(corpus, paragraph);
            ends.clear();
            let mut runs = example.graphemes.runs().peekable();
            while let Some(mut run) = runs.next() {
                let mut learn = |at, features: &[u32]| {
                    let score: f32 = features.iter().map(|&index| weights[index as usize]).sum();
                    let splits = example.splits(at);
                    let error = f32::from(splits) - 1.0 / (1.0 + (-score).exp());
                    if error.abs() > 1e-3 {
                        for index in features.iter().map(|&index| index as usize) {
                            squares[index] += error * error;
                            weights[index] += RATE * error / squares[index].sqrt();
                        }
                    }
                    splits
                };
                boundaries.join(&example.graphemes, &mut run, &mut runs, &mut learn);
                boundaries.split(&example.graphemes, run, &mut addresses, learn, &mut ends);
            }
        }
    }
    boundaries.weights = weights.iter().map(|weight| (weight * UNITS).round() as i8 as u8).collect();
    boundaries
}

fn joined_kinds(corpus: &Corpus) -> [[bool; KINDS]; KINDS] {
    let (mut counts, mut example) = ([[(0.0, 0.0); KINDS]; KINDS], Example::default());
    for paragraph in corpus.paragraphs.iter().filter(|paragraph| !paragraph.silver) {
        example.read(corpus, paragraph);
        for (at, pair) in (1..).zip(example.graphemes.codes.windows(2)) {
            if let Some((before, after)) = kinds(pair[0], pair[1]) {
                let (seen, split) = &mut counts[before][after];
                (*seen, *split) = (*seen + 1.0, *split + f64::from(example.splits(at)));
            }
        }
    }
    // A script that the data lacks keeps its words whole.
    counts.map(|row| row.map(|(seen, split)| split <= JOINED_BELOW * seen))
}

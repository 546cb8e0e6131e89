//! Trains the word splitter: logistic regression with AdaGrad, rounded to int8.

use crate::{
    splitter::{
        boundaries::{Boundaries, Judge, KINDS, Rule, Scratch, kinds},
        graphemes::Graphemes,
        lexicon::FOLDS,
    },
    text::is_spacing,
    training::data::corpus::{Corpus, Paragraph},
};
use fastrand::Rng;

/// Two kinds of letter that part less often than this are never parted.
const JOINED_BELOW: f64 = 0.003;
/// Spaces are judged too, if this many tokens hold one.
const MIN_SPACED: usize = 10;
const RATE: f32 = 0.1;
/// Epochs go on until this many words are seen, within the two bounds.
const WORDS_SEEN: usize = 20_000_000;
const EPOCHS: (usize, usize) = (1, 8);
/// The weights for text with spaces, and for text without.
const WEIGHTS: [usize; 2] = [1 << 18, 1 << 20];
/// A rule gives way to the classifier if the treebank breaks it this often: as a share, and in all.
const OVERRULED_FROM: (f64, f64) = (0.2, 10.0);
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

/// Gives the gold answer at each place, and learns from it.
struct Learner<'a> {
    boundaries: &'a Boundaries,
    example: &'a Example,
    /// Each weight, with the sum of its squared errors.
    weights: &'a mut [[f32; 2]],
    /// For each rule, how often it was broken and kept.
    rules: &'a mut [[f64; 2]; 3],
}

impl Judge for Learner<'_> {
    fn splits(&mut self, at: usize, features: &[u32]) -> bool {
        let (splits, indices) =
            (self.example.splits(at), features.iter().map(|&feature| self.boundaries.index(feature)));
        let score: f32 = indices.clone().map(|index| self.weights[index][0]).sum();
        let error = f32::from(splits) - 1.0 / (1.0 + (-score).exp());
        for index in indices.filter(|_| error.abs() > 1e-3) {
            let [weight, squares] = &mut self.weights[index];
            *squares += error * error;
            *weight += RATE * error / squares.sqrt();
        }
        splits
    }

    fn ruled(&mut self, at: usize, rule: Rule) {
        self.rules[rule as usize][usize::from(self.example.splits(at))] += 1.0;
    }
}

/// With `known` boundaries, it goes on from their weights, and gently.
pub fn train(corpus: &Corpus, seed: u64, known: Option<&Boundaries>) -> Boundaries {
    let mut boundaries = known.cloned().unwrap_or_else(|| untrained(corpus));
    let (mut example, fold) = (Example::default(), |paragraph: &Paragraph| paragraph.words.start % FOLDS);
    for paragraph in
        corpus.paragraphs.iter().filter(|paragraph| boundaries.weights.len() == WEIGHTS[1] && !paragraph.silver)
    {
        example.read(corpus, paragraph);
        for run in example.graphemes.runs() {
            let places: Vec<usize> = run.collect();
            for token in places.chunk_by(|_, &next| !example.splits(next)) {
                boundaries.lexicon.add(&example.graphemes.folded[token[0]..][..token.len()], fold(paragraph));
            }
        }
    }

    let start = |&weight: &u8| [f32::from(weight as i8) / UNITS, if known.is_some() { 4.0 } else { 0.1 }];
    let mut weights: Vec<_> = boundaries.weights.iter().map(start).collect();
    let mut pass = |boundaries: &Boundaries, paragraphs: &[&Paragraph], weights: &mut [[f32; 2]]| {
        let (mut scratch, mut tokens, mut rules) = (Scratch::default(), vec![], Default::default());
        for paragraph in paragraphs {
            example.read(corpus, paragraph);
            tokens.clear();
            scratch.left_out = 1 << fold(paragraph);
            let mut learner = Learner { boundaries, example: &example, weights, rules: &mut rules };
            boundaries.tokenize(&example.graphemes, &mut scratch, &mut learner, &mut tokens);
        }
        rules
    };
    let treebank: Vec<_> = corpus.paragraphs.iter().filter(|paragraph| !paragraph.silver).collect();
    for ([broken, kept], overruled) in
        pass(&boundaries, &treebank, &mut weights.clone()).into_iter().zip(&mut boundaries.overruled)
    {
        *overruled |= broken >= OVERRULED_FROM.1.max(OVERRULED_FROM.0 * (broken + kept));
    }
    let (mut paragraphs, mut rng) = (corpus.epoch(), Rng::with_seed(seed));
    for _ in 0..(WORDS_SEEN / corpus.words.len()).clamp(EPOCHS.0, EPOCHS.1) {
        rng.shuffle(&mut paragraphs);
        pass(&boundaries, &paragraphs, &mut weights);
    }
    Boundaries {
        weights: weights.iter().map(|[weight, _]| (weight * UNITS).round() as i8 as u8).collect(),
        ..boundaries
    }
}

fn untrained(corpus: &Corpus) -> Boundaries {
    let with_spaces = corpus
        .words
        .iter()
        .filter(|word| word.token.is_some_and(|token| corpus.strings.get(token).contains(is_spacing)));
    let is_unspaced = 4 * corpus.words.iter().filter(|word| word.space_after).count() < corpus.words.len();
    let weights = vec![0; WEIGHTS[usize::from(is_unspaced)]];
    Boundaries {
        joined: joined_kinds(corpus),
        weights,
        spaces: with_spaces.count() >= MIN_SPACED,
        ..Boundaries::default()
    }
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

//! A linear classifier over two words and tags each side, and the label before.

use super::Tokens;
use crate::{
    document::scheme::Scheme,
    text::{fold, hash, mix, shape, suffix},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub const FEATURES: usize = 34;

#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    /// For each feature, the labels that it has a weight for.
    pub weights: FxHashMap<u64, Vec<(u16, f32)>>,
    /// By label, then by the next one.
    pub transitions: Vec<f32>,
}

/// The features of each word of a sentence.
pub fn features(tokens: &Tokens, words: Range<usize>) -> Vec<[u64; FEATURES]> {
    let describe = |word: usize| {
        let (form, mut outline) = (tokens.forms[word], tokens.forms[word].chars().map(shape).collect::<Vec<_>>());
        outline.dedup();
        let folded: String = form.chars().map(fold).collect();
        let prefix: String = folded.chars().take(3).collect();
        [
            &folded,
            tokens.tags[word],
            &outline.into_iter().collect::<String>(),
            suffix(&folded, 2),
            suffix(&folded, 3),
            &prefix,
        ]
        .map(|text| hash(text, 0))
    };
    let padded: Vec<[u64; 6]> = [[1; 6]; 2].into_iter().chain(words.map(describe)).chain([[2; 6]; 2]).collect();
    let features = padded.windows(5).map(|window| {
        let [w, t, s] = [0, 1, 2].map(|column| std::array::from_fn::<_, 5, _>(|word| window[word][column]));
        let parts: [&[u64]; FEATURES] = [
            &[],
            &w[0..1],
            &w[1..2],
            &w[2..3],
            &w[3..4],
            &w[4..5],
            &w[1..3],
            &w[2..4],
            &t[0..1],
            &t[1..2],
            &t[2..3],
            &t[3..4],
            &t[4..5],
            &t[0..2],
            &t[1..3],
            &t[2..4],
            &t[3..5],
            &t[0..3],
            &t[1..4],
            &t[2..5],
            &[w[2], t[2]],
            &[w[1], t[2]],
            &[w[2], t[3]],
            &[t[1], w[2]],
            &[t[2], w[3]],
            &[t[1], w[2], t[3]],
            &[t[1], t[3]],
            &s[1..2],
            &s[2..3],
            &s[3..4],
            &s[1..4],
            &window[2][3..4],
            &window[2][4..5],
            &window[2][5..6],
        ];
        std::array::from_fn(|feature| parts[feature].iter().fold(feature as u64 + 1, |key, &part| mix(key, part)))
    });
    features.collect()
}

impl Window {
    /// Each of so many `labels` for each word.
    pub fn scores(&self, features: &[[u64; FEATURES]], labels: usize) -> Vec<f32> {
        let mut scores = vec![0.0; features.len() * labels];
        for (row, features) in scores.chunks_mut(labels).zip(features) {
            features
                .iter()
                .filter_map(|feature| self.weights.get(feature))
                .flatten()
                .for_each(|&(label, weight)| row[usize::from(label)] += weight);
        }
        scores
    }

    pub fn best_path(&self, scores: &[f32], scheme: &Scheme, labels: usize) -> Vec<u16> {
        scheme
            .best_path(scores, labels, |label, next| self.transitions[usize::from(label) * labels + usize::from(next)])
    }

    pub fn label(&self, features: &[[u64; FEATURES]], scheme: &Scheme, labels: usize) -> Vec<u16> {
        self.best_path(&self.scores(features, labels), scheme, labels)
    }

    pub fn fits(&self, labels: usize) -> bool {
        self.transitions.len() == labels * labels
            && self.weights.values().flatten().all(|&(label, _)| usize::from(label) < labels)
    }
}

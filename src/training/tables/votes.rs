//! Counting, for the tables that are learned without gradients.

use rustc_hash::FxHashMap;
use std::{cmp::Reverse, hash::Hash};

/// The weight that each answer has for each key.
pub struct Votes<K, A>(FxHashMap<K, Vec<(A, u64)>>);

impl<K: Hash + Ord, A: Ord> Votes<K, A> {
    pub fn new() -> Self {
        Votes(FxHashMap::default())
    }

    pub fn cast(&mut self, key: K, answer: A, weight: u64) {
        let answers = self.0.entry(key).or_default();
        match answers.iter_mut().find(|(known, _)| *known == answer) {
            Some((_, votes)) => *votes += weight,
            None => answers.push((answer, weight)),
        }
    }

    /// Each key in order, with its winner and the winner's votes.
    pub fn winners(self) -> Vec<(K, A, u64)> {
        let winner = |(key, answers): (K, Vec<(A, u64)>)| {
            answers
                .into_iter()
                .map(|(answer, votes)| (Reverse(votes), answer))
                .min()
                .map(|(votes, answer)| (key, answer, votes.0))
        };
        let mut winners: Vec<_> = self.0.into_iter().filter_map(winner).collect();
        winners.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        winners
    }
}

/// Numbers values as they come. Those beyond 16 bits get no number.
pub struct Numbered<T>(pub Vec<T>, FxHashMap<T, u16>);

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub fn starting_with(first: Vec<T>) -> Self {
        let numbers = first.iter().cloned().zip(0..).collect();
        Numbered(first, numbers)
    }

    pub fn number(&mut self, value: &T) -> Option<u16> {
        self.1.get(value).copied().or_else(|| {
            let number = u16::try_from(self.0.len()).ok()?;
            self.0.push(value.clone());
            Some(*self.1.entry(value.clone()).or_insert(number))
        })
    }
}

//! Divides passages into sentences.

use crate::document::{Break, MAX_SENTENCE_WORDS, SentenceRecord, Words};

/// `end_odds` gives the log odds that a sentence ends after a word.
pub fn find(words: &Words, end_odds: impl Fn(u32) -> f32) -> Vec<SentenceRecord> {
    let limit = MAX_SENTENCE_WORDS as u32;
    let mut sentences = Vec::new();
    for (passage, range) in (0..).zip(words.passages.iter().map(|passage| passage.words.clone())) {
        let (mut start, mut number, mut after_cut) = (range.start, 0, false);
        let mut push = |start: &mut u32, last: u32, cut: bool| {
            number += 1;
            sentences.push(SentenceRecord { words: *start..last + 1, passage, number, cut: cut || after_cut });
            (*start, after_cut) = (last + 1, cut);
        };
        for word in range {
            if word - start == limit {
                // The likeliest end in the second half; no token is long enough to fill that.
                let places = (start + limit / 2..word).filter(|&last| words.breaks[last as usize] != Break::InToken);
                let last = places.max_by(|&a, &b| end_odds(a).total_cmp(&end_odds(b))).unwrap_or(word - 1);
                push(&mut start, last, true);
            }
            match words.breaks[word as usize] {
                Break::Open if end_odds(word) > 0.0 => push(&mut start, word, false),
                Break::End => push(&mut start, word, false),
                Break::Cut => push(&mut start, word, true),
                _ => {}
            }
        }
    }
    sentences
}

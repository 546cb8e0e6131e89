//! The chunker: packs words into short phrases, each with a head.

use crate::{kernels::LANES, tagger::Tagged};
use std::ops::Range;

/// A word's place in its chunk, in the order of the network's outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    LeftOfHead,
    Head,
    RightOfHead,
}

/// Adjacent words of one sentence, of which only the head has arcs to the outside.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub words: Range<u32>,
    pub head: u32,
}

impl Chunk {
    fn single(word: u32) -> Self {
        Chunk { words: word..word + 1, head: word }
    }
}

/// The chunks of a batch.
pub struct Chunks {
    pub chunks: Vec<Chunk>,
    /// The chunks of each sentence.
    pub sentences: Vec<Range<u32>>,
}

impl Chunks {
    /// Groups the words of each sentence, given each word's role and whether it is sure.
    pub fn from_roles(sentences: impl Iterator<Item = Range<u32>>, role: impl Fn(u32) -> (Role, bool)) -> Self {
        let mut chunks = Vec::new();
        let sentences = sentences.map(|words| {
            let first = chunks.len() as u32;
            form_chunks(words, &role, &mut chunks);
            first..chunks.len() as u32
        });
        Chunks { sentences: sentences.collect(), chunks }
    }

    pub fn heads(&self) -> Vec<u32> {
        self.chunks.iter().map(|chunk| chunk.head).collect()
    }
}

/// The neural chunker: reads the roles off the tagger's boundary head.
pub fn chunk(tagged: &Tagged, confidence: f32) -> Chunks {
    let roles: Vec<_> = tagged
        .boundaries
        .iter()
        .map(likeliest_role)
        .map(|(role, probability)| (role, probability >= confidence))
        .collect();
    Chunks::from_roles(tagged.sentences.iter().map(|sentence| sentence.words.clone()), |word| roles[word as usize])
}

/// A wrong chunk costs arcs that no parser can mend, so one with an unsure word is dissolved into
/// single words, as are words whose roles fit no chunk.
fn form_chunks(sentence: Range<u32>, role: impl Fn(u32) -> (Role, bool), chunks: &mut Vec<Chunk>) {
    let mut word = sentence.start;
    while word < sentence.end {
        let (start, mut sure) = (word, true);
        let mut take = |wanted, most| {
            let from = word;
            while word < sentence.end && word - from < most && role(word).0 == wanted {
                sure &= role(word).1;
                word += 1;
            }
            from..word
        };
        take(Role::LeftOfHead, u32::MAX);
        let head = take(Role::Head, 1);
        take(Role::RightOfHead, u32::MAX);
        if sure && !head.is_empty() {
            chunks.push(Chunk { words: start..word, head: head.start });
        } else {
            chunks.extend((start..word).map(Chunk::single));
        }
    }
}

/// The likeliest role, from the boundary head's outputs, and its probability.
#[inline]
pub fn likeliest_role(logits: &[f32; LANES]) -> (Role, f32) {
    let [left, head, right, ..] = *logits;
    // Roles change at almost every word, so a branch here would be guessed wrong.
    let side = if left >= right { left } else { right };
    let role = [Role::RightOfHead, Role::LeftOfHead, Role::Head, Role::Head]
        [usize::from(left >= right) + 2 * usize::from(head >= side)];
    // `(1 + x/256)²⁵⁶` stands in for `eˣ`, whose bits would depend on the system's library.
    let best = head.max(side);
    let mut powers = [left, head, right, best].map(|logit| 1.0 + (logit - best).max(-16.0) / 256.0);
    for _ in 0..8 {
        powers = powers.map(|power| power * power);
    }
    (role, 1.0 / (powers[0] + powers[1] + powers[2]))
}

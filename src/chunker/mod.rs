//! The chunker: packs words into short phrases, each with a head.

pub mod bio;
mod roles;
pub mod rules;

use crate::{Kernel, Model, Options, model::stages::ChunkerKind, tagger::Tagged};
use rules::Rule;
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

    pub fn of_rule(start: u32, rule: &Rule) -> Self {
        Chunk { words: start..start + rule.symbols.len() as u32, head: start + rule.head as u32 }
    }
}

/// The chunks of a batch.
pub struct Chunks {
    pub chunks: Vec<Chunk>,
    /// The chunks of each sentence.
    pub sentences: Vec<Range<u32>>,
    /// For each word, how sure the chunker was of it. Empty unless probabilities were asked for.
    pub sureness: Vec<f32>,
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
        Chunks { sentences: sentences.collect(), chunks, sureness: vec![] }
    }

    /// The chunks `found`, which are in order, with every other word as a chunk of its own.
    pub fn around(sentences: impl Iterator<Item = Range<u32>>, found: impl IntoIterator<Item = Chunk>) -> Self {
        let (mut chunks, mut found) = (Vec::<Chunk>::new(), found.into_iter().peekable());
        let sentences = sentences.map(|words| {
            let (first, mut word) = (chunks.len() as u32, words.start);
            while word < words.end {
                chunks.push(found.next_if(|chunk| chunk.words.start == word).unwrap_or(Chunk::single(word)));
                word = chunks[chunks.len() - 1].words.end;
            }
            first..chunks.len() as u32
        });
        Chunks { sentences: sentences.collect(), chunks, sureness: vec![] }
    }

    pub fn heads(&self) -> Vec<u32> {
        self.chunks.iter().map(|chunk| chunk.head).collect()
    }
}

pub fn chunk(model: &Model, kernel: Kernel, tagged: &Tagged, options: &Options) -> Chunks {
    let mut chunks = match model.stages.chunker {
        ChunkerKind::Roles => roles::chunk(tagged, model.chunk_confidence),
        ChunkerKind::Rules => rules::chunk(model, tagged),
        ChunkerKind::Bio => {
            bio::chunk(model, model.network.bio.as_ref().expect("a model has its stages' layers"), kernel, tagged)
        }
        ChunkerKind::None => Chunks::around(tagged.sentence_words(), []),
    };
    chunks.sureness.resize(if options.probabilities { tagged.tags.len() } else { 0 }, 1.0);
    chunks
}

fn parts_of_speech(model: &Model, tagged: &Tagged) -> Vec<u16> {
    tagged.tags.iter().map(|&tag| model.derived.parts_of_speech[usize::from(tag)]).collect()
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

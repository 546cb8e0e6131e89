//! Chunkers that give each word a label, and that `chunkpass train-chunker` learns from any IOB file.

pub mod recurrent;
pub mod window;

use super::TagSet;
use crate::{
    Kernel, Parsed,
    document::{Spans, scheme::Scheme},
    store::FileKind,
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Range};

pub const CHUNKER_FILE: FileKind = FileKind { name: "chunker", marker: b"chunkpass chunk\n", version: 1 };

/// Words and their tags, which are empty for a chunker that reads none.
pub struct Tokens<'a> {
    pub forms: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    pub sentences: Vec<Range<u32>>,
}

#[derive(Serialize, Deserialize)]
pub struct SequenceChunker {
    pub labels: Vec<String>,
    pub tags: Option<TagSet>,
    pub method: Classifier,
}

#[derive(Serialize, Deserialize)]
pub enum Classifier {
    /// The commonest label of each tag, or without tags of each form. Any other gets the first label.
    Baseline(BTreeMap<String, u16>),
    Window(window::Window),
    Recurrent(Box<recurrent::Recurrent>),
}

impl SequenceChunker {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let chunker: SequenceChunker = CHUNKER_FILE.unseal(bytes)?;
        let labels = chunker.labels.len();
        let fits = match &chunker.method {
            Classifier::Baseline(table) => table.values().all(|&label| usize::from(label) < labels),
            Classifier::Window(window) => window.fits(labels),
            Classifier::Recurrent(network) => network.fits(labels),
        };
        if fits && (1..=4096).contains(&labels) {
            Ok(chunker)
        } else {
            Err("the chunker is damaged: its parts do not fit each other".into())
        }
    }

    pub fn find(&self, parsed: &Parsed, kernel: Kernel) -> Spans {
        let words = || parsed.sentences().flat_map(|sentence| sentence.words());
        let tokens = Tokens {
            forms: words().map(|word| word.form()).collect(),
            tags: words().map(|word| self.tags.map_or("", |tags| tags.of(word.tag()))).collect(),
            sentences: parsed.analysis.annotation.sentences.iter().map(|sentence| sentence.words.clone()).collect(),
        };
        self.label(&tokens, kernel)
    }

    pub fn label(&self, tokens: &Tokens, kernel: Kernel) -> Spans {
        let (scheme, mut list) = (Scheme::new(&self.labels), vec![]);
        let mut each_sentence = |labels: &dyn Fn(Range<usize>) -> Vec<u16>| {
            tokens.sentences.iter().for_each(|words| {
                scheme.decode(words.start, &labels(words.start as usize..words.end as usize), &mut list)
            });
        };
        match &self.method {
            Classifier::Baseline(table) => {
                let keys = if self.tags.is_some() { &tokens.tags } else { &tokens.forms };
                each_sentence(&|words| keys[words].iter().map(|&key| table.get(key).copied().unwrap_or(0)).collect());
            }
            Classifier::Window(window) => {
                each_sentence(&|words| window.label(&window::features(tokens, words), &scheme, self.labels.len()))
            }
            Classifier::Recurrent(network) => {
                let (scores, width) = network.scores(tokens, kernel);
                list = scheme.best_spans(&scores, width, tokens.sentences.iter().cloned());
            }
        }
        Spans { list, kinds: scheme.kinds }
    }
}

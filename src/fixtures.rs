//! What the unit tests share.

use crate::{Batch, Batcher, Header, Model, Options, Parsed, Parser, formats::conllu};
use std::sync::{Arc, LazyLock};

pub const TEXT: &str = include_str!("../tests/fixtures/harbour.txt");

pub static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| Arc::new(Model::open(Model::DEFAULT).unwrap()));

pub fn to_conllu(parsed: &Parsed) -> String {
    let mut text = String::new();
    conllu::write(parsed, &mut text);
    text
}

/// A small model-labelled treebank.
pub fn treebank() -> String {
    to_conllu(&Parser::new(MODEL.clone()).parse(TEXT))
}

pub fn batch(documents: &[&str]) -> Batch {
    let mut batcher = Batcher::new(Options::default());
    documents.iter().for_each(|text| batcher.add(Header::default(), text.as_bytes()));
    batcher.flush();
    batcher.pop().unwrap()
}

/// How many rounds a fuzzing test runs: `quick`, times `CHUNKPASS_FUZZ` for a long run.
pub fn rounds(quick: u64) -> std::ops::Range<u64> {
    0..quick * std::env::var("CHUNKPASS_FUZZ").map_or(1, |factor| factor.parse().unwrap())
}

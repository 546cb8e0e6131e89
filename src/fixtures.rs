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

/// Whether every node leads to one root, which is its own head.
pub fn is_tree(heads: &[u16]) -> bool {
    let top = |node: u16| (0..heads.len()).fold(node, |node, _| heads[usize::from(node)]);
    heads[usize::from(top(0))] == top(0) && (0..heads.len() as u16).all(|node| top(node) == top(0))
}

/// Whether two arcs cross, with one that comes to the root from before the first node.
pub fn has_crossing(heads: &[u16]) -> bool {
    let span = |(node, &head): (i32, &u16)| {
        if node == i32::from(head) { (-1, node) } else { (node.min(head.into()), node.max(head.into())) }
    };
    let spans = || (0..).zip(heads).map(span);
    spans().any(|a| spans().any(|b| a.0 < b.0 && b.0 < a.1 && a.1 < b.1))
}

/// Every projective tree of so many nodes, by brute force.
pub fn projective_trees(count: u32) -> Vec<Vec<u16>> {
    let every =
        (0..count.pow(count)).map(|n| (0..count).map(|i| (n / count.pow(i) % count) as u16).collect::<Vec<_>>());
    every.filter(|heads| is_tree(heads) && !has_crossing(heads)).collect()
}

/// Any tree, crossing arcs included.
pub fn random_tree(count: u16, rng: &mut fastrand::Rng) -> Vec<u16> {
    let mut order: Vec<u16> = (0..count).collect();
    rng.shuffle(&mut order);
    let mut heads = vec![order[0]; order.len()];
    (1..order.len()).for_each(|index| heads[usize::from(order[index])] = order[rng.usize(..index)]);
    heads
}

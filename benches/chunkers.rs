//! Times chunkers alone, on one core, over text that is tagged beforehand:
//! `cargo bench --bench chunkers -- CORPUS.txt CHUNKER...`

use anyhow::{Context, Result};
use chunkpass::{Batcher, Chunker, Header, Kernel, Model, Options, Parsed, Parser};
use std::{sync::Arc, time::Instant};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let (model, mut batcher) = (Arc::new(Model::open(Model::DEFAULT)?), Batcher::new(Options::default()));
    batcher.add(Header::default(), &std::fs::read(arguments.next().context("name a text file")?)?);
    batcher.flush();
    let mut parser = Parser::new(model.clone());
    let mut batches: Vec<Parsed> =
        std::iter::from_fn(|| batcher.pop()).map(|batch| parser.parse_batch(batch)).collect();
    let words: usize = batches.iter().map(Parsed::word_count).sum();

    for name in arguments {
        let (chunker, kernel, start) = (Chunker::open(&name, &model)?, Kernel::default(), Instant::now());
        batches.iter_mut().for_each(|parsed| chunker.apply(parsed, kernel));
        let speed = words as f64 / start.elapsed().as_secs_f64();
        let phrases: usize =
            batches.iter().flat_map(Parsed::sentences).map(|sentence| sentence.phrases().count()).sum();
        println!("{} over tagged input: {speed:.0} words/s, {phrases} phrases", chunker.name());
    }
    Ok(())
}

//! The order in which training sees the paragraphs.

use super::corpus::{Corpus, Paragraph};
use fastrand::Rng;

/// A batch is cut into shards of about this size, whatever the number of threads, so that a seed
/// gives one model. A shard's activations stay close to the core.
const SHARD_WORDS: usize = 500;

/// Paragraphs that one thread takes, and the seed of its random choices.
pub type Shard<'a> = (Vec<&'a Paragraph>, u64);

/// Shuffled epochs without end. Resuming skips the batches already seen.
pub fn batches(corpus: &Corpus, batch_words: usize, seed: u64) -> impl Iterator<Item = Vec<Shard<'_>>> {
    let mut rng = Rng::with_seed(seed);
    let mut epoch: Vec<&Paragraph> = vec![];
    std::iter::repeat_with(move || {
        let (mut shards, mut words) = (vec![], 0);
        while words < batch_words {
            let (mut shard, full) = (vec![], batch_words.min(words + SHARD_WORDS));
            while words < full {
                if epoch.is_empty() {
                    epoch = corpus.epoch();
                    rng.shuffle(&mut epoch);
                }
                let paragraph = epoch.pop().expect("the corpus has a paragraph");
                words += paragraph.words.len();
                shard.push(paragraph);
            }
            shards.push((shard, rng.u64(..)));
        }
        shards
    })
}

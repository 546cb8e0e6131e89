//! The default inside parser: scores the few heads that each word has within its chunk.

use crate::{
    Options,
    arcs::{Arcs, Decoder, pairs_of},
    chunker::Chunks,
    kernels::{Activations, Kernel, Linear, Rows},
    model::network::Attacher,
};

pub fn parse(
    attacher: &Attacher<Linear>,
    kernel: Kernel,
    vectors: &Activations,
    chunks: &Chunks,
    options: &Options,
) -> Arcs {
    // Only a chunk of three words or more leaves a choice of heads.
    let rows: Vec<u32> =
        chunks.chunks.iter().filter(|chunk| chunk.words.len() > 2).flat_map(|chunk| chunk.words.clone()).collect();
    let mut decoder = Decoder::new(attacher, kernel, Rows::Chosen(vectors, &rows));

    let (mut pairs, mut row) = (Vec::with_capacity(vectors.rows() - chunks.chunks.len()), 0);
    let mut probabilities = vec![];
    for chunk in &chunks.chunks {
        let (first, length) = (chunk.words.start, chunk.words.len() as u32);
        if length > 2 {
            decoder.decode(row..row + length, Some((chunk.head - first) as usize));
            pairs.extend(pairs_of(decoder.heads(), first));
            if options.probabilities {
                let found = chunk.words.clone().zip(decoder.probabilities(decoder.heads()));
                probabilities.extend(found.filter(|&(word, _)| word != chunk.head));
            }
            row += length;
        } else if length == 2 {
            pairs.push([if chunk.head == first { first + 1 } else { first }, chunk.head]);
        }
    }
    Arcs { deprels: attacher.label(kernel, vectors, &pairs), pairs, probabilities }
}

//! The inside parser: attaches the words within each chunk.

use crate::{
    Model, Options,
    arcs::{Arcs, Decoder},
    chunker::Chunks,
    kernels::Kernel,
    tagger::Tagged,
};

/// An arc for every word that is not a chunk's head.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    let (attacher, vectors) = (&model.network.inside, &tagged.vectors);
    // Only a chunk of three words or more leaves a choice of heads.
    let rows: Vec<u32> =
        chunks.chunks.iter().filter(|chunk| chunk.words.len() > 2).flat_map(|chunk| chunk.words.clone()).collect();
    let mut decoder = Decoder::new(attacher, kernel, &vectors.gather(&rows, 1));

    let (mut pairs, mut row) = (Vec::with_capacity(vectors.rows() - chunks.chunks.len()), 0);
    let mut probabilities = vec![];
    for chunk in &chunks.chunks {
        let (first, length) = (chunk.words.start, chunk.words.len() as u32);
        if length > 2 {
            let arcs = decoder.decode(row..row + length, Some((chunk.head - first) as usize));
            pairs.extend(arcs.map(|pair| pair.map(|index| first + index)));
            if options.probabilities {
                probabilities
                    .extend(chunk.words.clone().zip(decoder.probabilities()).filter(|&(word, _)| word != chunk.head));
            }
            row += length;
        } else if length == 2 {
            pairs.push([if chunk.head == first { first + 1 } else { first }, chunk.head]);
        }
    }
    Arcs { deprels: attacher.label(kernel, vectors, &pairs), pairs, probabilities }
}

//! The outside parser: attaches the chunk heads of a sentence to each other, and sees no other word.

use crate::{
    Model, Options,
    arcs::{Arcs, Decoder},
    chunker::Chunks,
    kernels::Kernel,
    tagger::Tagged,
};

/// An arc for every chunk head but each sentence's root.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    let (attacher, words) = (&model.network.outside, chunks.heads());
    let mut nodes = tagged.vectors.gather(&words, 1);
    for layer in &model.network.outside_layers {
        nodes = layer.residual(kernel, &nodes, &chunks.sentences);
    }
    let mut decoder = Decoder::new(attacher, kernel, &nodes);
    let (mut pairs, mut probabilities) = (Vec::with_capacity(words.len()), vec![]);
    for sentence in &chunks.sentences {
        pairs.extend(decoder.decode(sentence.clone(), None).map(|pair| pair.map(|index| sentence.start + index)));
        if options.probabilities {
            probabilities.extend(words[sentence.start as usize..].iter().copied().zip(decoder.probabilities()));
        }
    }
    let deprels = attacher.label(kernel, &nodes, &pairs);
    pairs.as_flattened_mut().iter_mut().for_each(|node| *node = words[*node as usize]);
    Arcs { pairs, deprels, probabilities }
}

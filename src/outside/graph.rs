//! Graph-based parsing: the best tree by the scores of its arcs, which a chart may improve on.

use super::{
    chart::{Chart, margin},
    evidence::Evidence,
    parts::{PartVectors, Scorer},
};
use crate::{
    Model, Options,
    arcs::{Arcs, Decoder, pairs_of},
    chunker::Chunks,
    kernels::{Clip, Kernel, Linear, Rows},
    model::network::Attacher,
    tagger::Tagged,
};

pub fn parse(
    model: &Model,
    attacher: &Attacher<Linear>,
    kernel: Kernel,
    tagged: &Tagged,
    chunks: &Chunks,
    options: &Options,
) -> Arcs {
    let words = chunks.heads();
    let mut nodes = tagged.vectors.gather(&words);
    for layer in &model.network.outside_layers {
        nodes = layer.residual(kernel, &nodes, &chunks.sentences);
    }
    let mut decoder = Decoder::new(attacher, kernel, Rows::All(&nodes));
    let mut chart = model.stages.outside.order().map(|order| Chart::new(order, margin(model.pruning)));
    let (mut pairs, mut probabilities) = (Vec::with_capacity(words.len()), vec![]);
    for sentence in &chunks.sentences {
        decoder.decode(sentence.clone(), None);
        let (mut heads, arcs, improved) =
            (decoder.heads(), |dependent, head| decoder.score(dependent, head), &mut vec![]);
        if let Some(chart) = &mut chart
            && chart.prune(heads, arcs)
        {
            let rows = || sentence.clone().collect::<Vec<_>>();
            let vectors =
                model.network.parts.as_ref().map_or(vec![], |layer| {
                    kernel.hidden(layer, Rows::Chosen(&nodes, &rows()), Clip::Symmetric).values()
                });
            let evidence = model.counts.as_ref().map(|counts| {
                let chunks = &chunks.chunks[sentence.start as usize..sentence.end as usize];
                let pos = |word: u32| model.derived.parts_of_speech[usize::from(tagged.tags[word as usize])];
                Evidence::new(counts, &counts.weights, chunks, &tagged.word_hashes, pos, chart)
            });
            let mut scorer =
                Scorer { arcs, parts: PartVectors::new(chart.order, &vectors, model.sizes.parts), evidence };
            *improved = chart.best_tree(heads, |step| scorer.score(step));
            heads = improved;
        }
        pairs.extend(pairs_of(heads, sentence.start));
        if options.probabilities {
            probabilities.extend(words[sentence.start as usize..].iter().copied().zip(decoder.probabilities(heads)));
        }
    }
    let deprels = attacher.label(kernel, &nodes, &pairs);
    pairs.as_flattened_mut().iter_mut().for_each(|node| *node = words[*node as usize]);
    Arcs { pairs, deprels, probabilities }
}

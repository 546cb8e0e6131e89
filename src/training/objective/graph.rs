//! The losses of the graph-based parsers: each word's head among its group, and each arc's relation.

use super::{Objective, Pass, tree};
use crate::{
    chunker::{Chunk, Chunks},
    kernels::Clip,
    model::network::Attacher,
    outside::{
        chart::{Chart, margin},
        evidence::Evidence,
        parts::{PartVectors, Scorer},
    },
    training::network::{
        losses::{self, loss},
        matrix::{Matrix, add},
        tape::Node,
    },
};

impl Pass<'_> {
    pub(super) fn inside(&mut self, attacher: &Attacher<usize>, vectors: Node, chunks: &[Chunk]) -> [f64; 2] {
        let (mut rows, mut groups, mut heads, mut arcs, words) = (vec![], vec![], vec![], vec![], &self.words);
        for chunk in chunks {
            let head = |word: u32| (word != chunk.head).then(|| words[word as usize].head_of(word));
            arcs.extend(chunk.words.clone().filter_map(|word| Some((word, head(word)?, words[word as usize].deprel))));
            // Two words leave no choice of head.
            if chunk.words.len() > 2 {
                let first = rows.len() as u32;
                rows.extend(chunk.words.clone());
                heads.extend(chunk.words.clone().map(|word| Some(first + head(word)? - chunk.words.start)));
                groups.push(first..rows.len() as u32);
            }
        }
        let vectors = self.dropout(vectors);
        let nodes = self.tape.gather(vectors, rows, 1);
        let nodes = self.tape.hidden(nodes, attacher.arcs, Clip::Symmetric);
        let heads = losses::arcs(&mut self.tape, nodes, attacher.distances, &groups, &heads, |_, _| None);
        [loss(&heads), self.labels(attacher, vectors, &arcs)]
    }

    pub(super) fn outside(&mut self, attacher: &Attacher<usize>, vectors: Node, chunks: &Chunks) -> [f64; 2] {
        let (Objective { network, model, hashes, .. }, heads) = (self.objective, self.chunk_heads(chunks));
        let mut nodes = self.tape.gather(vectors, chunks.heads(), 1);
        for layer in &network.outside_layers {
            let input = self.dropout(nodes);
            let states = self.tape.gru(input, layer, &chunks.sentences);
            nodes = self.tape.sum(nodes, states);
        }
        let nodes = self.dropout(nodes);

        // A chart adds a loss over whole trees, which teaches the parts and the counts.
        let parts = network.parts.map(|layer| self.tape.hidden(nodes, layer, Clip::Symmetric));
        let values = parts.map_or(Matrix::zeros(0, 1), |parts| self.tape.value_and_gradient(parts).0.clone());
        let (mut d_values, mut tree_loss) = (values.zeros_like(), 0.0);
        let mut chart = model.stages.outside.order().map(|order| Chart::new(order, margin(model.pruning)));
        let hashes: Vec<u64> = self.words.iter().filter_map(|word| hashes.get(word.form as usize).copied()).collect();
        let whole_tree = |sentence: usize, scores: &Matrix| {
            let (chart, group) = (chart.as_mut()?, &chunks.sentences[sentence]);
            let (rows, arcs) =
                (group.start as usize..group.end as usize, |dependent, head: usize| scores.row(dependent)[head]);
            let gold: Vec<u16> = heads[rows.clone()].iter().map(|head| (head - group.start) as u16).collect();
            tree::has_choice(chart, &gold, arcs).then_some(())?;
            let evidence = model.counts.as_ref().map(|counts| {
                let pos = |word: u32| model.derived.parts_of_speech[self.words[word as usize].tag as usize];
                Evidence::new(counts, &self.weights.sparse, &chunks.chunks[rows.clone()], &hashes, pos, chart)
            });
            let rows = if parts.is_some() { rows } else { 0..0 };
            let scorer = Scorer {
                arcs,
                parts: PartVectors::new(chart.order, values.slice(rows.clone()), model.sizes.parts),
                evidence,
            };
            let mut d_scores = scores.zeros_like();
            let gradient =
                tree::Gradient { arcs: &mut d_scores, parts: d_values.slice_mut(rows), counts: &mut self.sparse };
            tree_loss += f64::from(tree::loss(chart, scorer, &gold, gradient));
            Some(d_scores)
        };
        let arc_vectors = self.tape.hidden(nodes, attacher.arcs, Clip::Symmetric);
        let gold: Vec<_> = heads.iter().copied().map(Some).collect();
        let probabilities =
            losses::arcs(&mut self.tape, arc_vectors, attacher.distances, &chunks.sentences, &gold, whole_tree);
        parts.into_iter().for_each(|parts| add(&mut self.tape.value_and_gradient(parts).1.values, &d_values.values));

        let arcs = (0..).zip(&heads).zip(&chunks.chunks).filter(|&((node, &head), _)| node != head);
        let arcs: Vec<_> =
            arcs.map(|((node, &head), chunk)| (node, head, self.words[chunk.head as usize].deprel)).collect();
        [loss(&probabilities) + tree_loss, self.labels(attacher, nodes, &arcs)]
    }

    /// Each arc is a dependent's row, its head's row and their relation.
    fn labels(&mut self, attacher: &Attacher<usize>, nodes: Node, arcs: &[(u32, u32, u16)]) -> f64 {
        let tape = &mut self.tape;
        let pairs = tape.gather(nodes, arcs.iter().flat_map(|&(dependent, head, _)| [dependent, head]).collect(), 2);
        let logits = tape.head(pairs, &attacher.labels, Clip::Rectified);
        loss(&losses::classes(
            tape,
            logits,
            0..self.objective.classes.deprels,
            arcs.iter().map(|arc| usize::from(arc.2) - 1),
            1.0,
        ))
    }
}

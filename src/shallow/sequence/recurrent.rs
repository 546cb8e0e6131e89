//! A network like the tagger's, which reads each word's tag where that reads its spacing.

use super::Tokens;
use crate::{
    kernels::{self, Clip, Kernel, LANES, Linear},
    model::network::{BiGru, Head, Shape, run_layers},
    tagger::{FORM_FEATURES, Features},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Layers<L> {
    pub grus: Vec<BiGru<L>>,
    pub head: Head<L>,
}

/// Maps a word and its tag to embedding rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inputs {
    pub features: Features,
    /// Sorted. Their rows follow those of the features, and then comes one for any other tag.
    pub tags: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Recurrent {
    pub inputs: Inputs,
    #[serde(with = "serde_bytes")]
    pub embeddings: Vec<u8>,
    pub layers: Layers<Linear>,
}

impl Inputs {
    pub fn rows(&self) -> usize {
        self.features.rows() + self.tags.len() + 1
    }

    pub fn of(&self, tokens: &Tokens) -> Vec<[u32; FORM_FEATURES + 1]> {
        let mut scratch = String::new();
        let rows = |(form, tag): (&&str, &&str)| {
            let tag = self.tags.binary_search_by(|known| known.as_str().cmp(tag)).unwrap_or(self.tags.len());
            let mut rows = [(self.features.rows() + tag) as u32; FORM_FEATURES + 1];
            rows[1..].copy_from_slice(&self.features.of(form, &mut scratch));
            rows
        };
        tokens.forms.iter().zip(&tokens.tags).map(rows).collect()
    }
}

impl Layers<Shape> {
    pub fn new(embedding: usize, (units, gates): (usize, usize), depth: usize, labels: usize) -> Self {
        Layers { grus: BiGru::stack(embedding, (units, gates), depth), head: Head::new(2 * units, 2 * units, labels) }
    }
}

impl<L> Layers<L> {
    pub fn map<M>(&self, mut f: impl FnMut(&L) -> M) -> Layers<M> {
        Layers { grus: self.grus.iter().map(|layer| layer.map(&mut f)).collect(), head: self.head.map(&mut f) }
    }

    pub fn list<M>(&self, mut f: impl FnMut(&L) -> M) -> Vec<M> {
        let mut list = Vec::new();
        self.map(|layer| list.push(f(layer)));
        list
    }
}

impl Recurrent {
    /// A row for each word, and the width of a row.
    pub fn scores(&self, tokens: &Tokens, kernel: Kernel) -> (Vec<f32>, usize) {
        let Layers { grus, head } = &self.layers;
        let inputs = kernel.sum_rows(
            &self.embeddings,
            grus[0].input[0].shape().0,
            &self
                .inputs
                .of(tokens)
                .into_iter()
                .map(|rows| rows.into_iter().take(1 + self.inputs.features.used()))
                .collect(),
            Clip::Symmetric,
        );
        let vectors = run_layers(grus, kernel, kernels::Inputs::Rows(&inputs, &grus[0].input), &tokens.sentences);
        (head.logits(kernel, &vectors, Clip::Rectified).into_flattened(), head.output.shape().1.next_multiple_of(LANES))
    }

    pub fn fits(&self, labels: usize) -> bool {
        self.layers.grus.first().is_some_and(|first| {
            let (embedding, (units, outputs)) = (first.input[0].shape().0, first.recurrent[0].shape());
            let shapes = Layers::new(embedding, (units, (outputs / units).clamp(2, 3)), self.layers.grus.len(), labels)
                .list(|shape| (shape.inputs, shape.outputs));
            self.layers.list(Linear::shape) == shapes && self.embeddings.len() == self.inputs.rows() * embedding
        })
    }
}

//! The tagger: a vector for each word, and from it tags, entities, sentence ends and chunk roles.

mod features;
mod sentences;
mod windows;

pub use features::{FORM_FEATURES, Features, spacing_row};
pub use windows::Windows;

use crate::{
    Model,
    document::{Options, SentenceRecord, Words},
    kernels::{Activations, Clip, Kernel, LANES},
    memo::Memo,
    model::network::END_OUTPUTS,
};

/// What the tagger finds in a batch.
pub struct Tagged {
    pub vectors: Activations,
    pub tags: Vec<u16>,
    /// Empty unless asked for.
    pub entities: Vec<u16>,
    /// The outputs of the boundary head.
    pub boundaries: Vec<[f32; LANES]>,
    pub sentences: Vec<SentenceRecord>,
}

/// One thread's buffers.
pub struct Tagger {
    rows: Memo<[u32; FORM_FEATURES]>,
    scratch: String,
}

impl Default for Tagger {
    fn default() -> Self {
        Tagger { rows: Memo::new(1 << 15), scratch: String::new() }
    }
}

impl Tagger {
    pub fn tag(&mut self, model: &Model, kernel: Kernel, words: &Words, options: Options) -> Tagged {
        let network = &model.network;
        let windows = Windows::over(words.passages.iter().map(|passage| passage.words.clone()));
        let mut inputs = self.embed(model, kernel, words);
        if windows.overlap() {
            inputs = inputs.gather(&windows.words, 1);
        }
        let mut vectors = Activations::zeros(inputs.rows(), 2 * model.sizes.units);
        network.tagger[0].add_states(kernel, &inputs, &windows.sequences, &mut vectors);
        for layer in &network.tagger[1..] {
            vectors = layer.residual(kernel, &vectors, &windows.sequences);
        }
        if windows.overlap() {
            vectors = vectors.gather(&windows.rows, 1);
        }

        let hidden = kernel.hidden(&network.boundaries.hidden, &vectors, Clip::Rectified);
        let boundaries = kernel.logits(&network.boundaries.output, &hidden);
        let end_odds =
            |word: u32| boundaries[word as usize][END_OUTPUTS.start + 1] - boundaries[word as usize][END_OUTPUTS.start];
        Tagged {
            tags: network.tags.classify(kernel, &vectors, Clip::Symmetric),
            entities: if options.entities {
                network.entities.classify(kernel, &vectors, Clip::Rectified)
            } else {
                vec![]
            },
            sentences: sentences::find(words, end_odds),
            boundaries,
            vectors,
        }
    }

    fn embed(&mut self, model: &Model, kernel: Kernel, words: &Words) -> Activations {
        let mut rows = Vec::with_capacity(words.len() as usize * (FORM_FEATURES + 1));
        for passage in &words.passages {
            let mut space_before = true;
            for word in passage.words.start as usize..passage.words.end as usize {
                let space_after = words.space_after[word] || word + 1 == passage.words.end as usize;
                rows.push(spacing_row(space_before, space_after));
                rows.extend(
                    self.rows.get(words.forms.locate(word), 0, |form| model.features.of(form, &mut self.scratch)),
                );
                space_before = space_after;
            }
        }
        kernel.sum_rows(&model.embeddings, model.sizes.embedding, &rows, FORM_FEATURES + 1)
    }
}

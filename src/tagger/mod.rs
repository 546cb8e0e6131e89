//! The tagger: a vector for each word, and from it tags, entities, sentence ends and chunk roles.

mod features;
pub mod sentences;
mod windows;

pub use features::{FORM_FEATURES, Features, spacing_row};
pub use windows::Windows;

use crate::{
    Annotations, Model,
    document::{Options, SentenceRecord, Spans, Words},
    kernels::{Activations, Clip, Kernel, LANES},
    memo::Memo,
    model::network::{END_OUTPUTS, run_layers},
    shallow::iob::Scheme,
};

/// What the tagger finds in a batch.
pub struct Tagged {
    pub vectors: Activations,
    /// These two are empty unless asked for.
    pub tags: Vec<u16>,
    pub entities: Spans,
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
    pub fn tag(&mut self, model: &Model, kernel: Kernel, words: &Words, options: &Options) -> Tagged {
        let network = &model.network;
        let windows = Windows::over(words.passages.iter().map(|passage| passage.words.clone()));
        let mut inputs = self.embed(model, kernel, words);
        if windows.overlap() {
            inputs = inputs.gather(&windows.words, 1);
        }
        let mut vectors = run_layers(&network.tagger, kernel, &inputs, &windows.sequences);
        if windows.overlap() {
            vectors = vectors.gather(&windows.rows, 1);
        }

        let boundaries = network.boundaries.logits(kernel, &vectors, Clip::Rectified);
        let end_odds =
            |word: u32| boundaries[word as usize][END_OUTPUTS.start + 1] - boundaries[word as usize][END_OUTPUTS.start];
        let sentences = sentences::find(words, end_odds);
        let tags =
            options.predicts(Annotations::TAGS).then(|| network.tags.classify(kernel, &vectors, Clip::Symmetric));
        let entities = options.predicts(Annotations::ENTITIES).then(|| {
            let (scheme, scores) =
                (Scheme::new(&model.labels.entities), network.entities.logits(kernel, &vectors, Clip::Rectified));
            let (width, sentences) = (
                model.labels.entities.len().next_multiple_of(LANES),
                sentences.iter().map(|sentence| sentence.words.clone()),
            );
            Spans { list: scheme.best_spans(scores.as_flattened(), width, sentences), kinds: scheme.kinds }
        });
        Tagged {
            tags: tags.unwrap_or_default(),
            entities: entities.unwrap_or_default(),
            sentences,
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

//! The tagger: a vector for each word, and from it tags, entities, sentence ends and chunk roles.

mod features;
mod products;
pub mod sentences;
mod windows;

pub use features::{FORM_FEATURES, Features, TELLING_AFFIXES, UNKNOWN_WORD, spacing_row};
pub use windows::Windows;

use crate::{
    Annotations, Model, Tag,
    counts::keys::word_hash,
    document::{Options, SentenceRecord, Spans, Words, scheme::Scheme},
    kernels::{Activations, Clip, Inputs, Kernel, LANES, Rows},
    model::network::{END_OUTPUTS, run_layers},
};
use products::Products;
use std::ops::Range;

/// What the tagger finds in a batch. What a model lacks, or nothing asked for, is empty.
#[derive(Default)]
pub struct Tagged {
    pub vectors: Activations,
    /// The embedding row of each word's whole form.
    pub word_rows: Vec<u32>,
    /// A hash of each word, for a model that looks up counts.
    pub word_hashes: Vec<u64>,
    /// Numbered as the model's tags are, even if they came with the input.
    pub tags: Vec<u16>,
    pub entities: Spans,
    /// The outputs of the boundary head.
    pub boundaries: Vec<[f32; LANES]>,
    pub sentences: Vec<SentenceRecord>,
}

impl Tagged {
    /// The words of each sentence.
    pub fn sentence_words(&self) -> impl Iterator<Item = Range<u32>> {
        self.sentences.iter().map(|sentence| sentence.words.clone())
    }
}

/// One thread's buffers.
#[derive(Default)]
pub struct Tagger {
    products: Products,
    scratch: String,
}

impl Tagger {
    pub fn tag(&mut self, model: &Model, kernel: Kernel, words: &Words, options: &Options) -> Tagged {
        let (network, mut tagged) = (&model.network, Tagged::default());
        if model.reads_tags() {
            tagged.sentences = sentences::find(words, |_| 0.0);
            if !options.predicts(Annotations::TREES) {
                return tagged;
            }
            tagged.tags = given_tags(model, words);
        }
        let rows = self.products.find(model, kernel, words, &tagged.tags);
        tagged.word_rows = rows.iter().map(|&row| self.products.word_rows[row as usize]).collect();
        if !network.tagger.is_empty() {
            tagged.vectors = vectors(model, kernel, words, &rows, &self.products);
        }
        if model.counts.is_some() {
            let hash = |word| word_hash(words.forms.get(word), &mut self.scratch);
            tagged.word_hashes = (0..words.len() as usize).map(hash).collect();
        }
        if let Some(head) = &network.boundaries {
            tagged.boundaries = head.logits(kernel, &tagged.vectors, Clip::Rectified);
        }
        if !model.reads_tags() {
            let ends = |word: u32| &tagged.boundaries[word as usize][END_OUTPUTS];
            tagged.sentences = sentences::find(words, |word| ends(word)[1] - ends(word)[0]);
        }
        if let Some(head) = network.tags.as_ref().filter(|_| options.predicts(Annotations::TAGS)) {
            tagged.tags = head.classify(kernel, Rows::All(&tagged.vectors), Clip::Symmetric);
        }
        if let Some(head) = network.entities.as_ref().filter(|_| options.predicts(Annotations::ENTITIES)) {
            let (scheme, scores) =
                (Scheme::new(&model.labels.entities), head.logits(kernel, &tagged.vectors, Clip::Rectified));
            let width = model.labels.entities.len().next_multiple_of(LANES);
            let list = scheme.best_spans(scores.as_flattened(), width, tagged.sentence_words());
            tagged.entities = Spans { list, kinds: scheme.kinds };
        }
        tagged
    }
}

/// `rows` are each word's among the `products`.
fn vectors(model: &Model, kernel: Kernel, words: &Words, rows: &[u32], products: &Products) -> Activations {
    let windows = Windows::over(words.passages.iter().map(|passage| passage.words.clone()));
    let rows: Vec<u32> = windows.words.iter().map(|&word| rows[word as usize]).collect();
    let vectors =
        run_layers(&model.network.tagger, kernel, Inputs::Tabled(&rows, &products.tables), &windows.sequences);
    if windows.overlap() { vectors.gather(&windows.rows) } else { vectors }
}

/// A tag that the model has not seen is read as the nearest that it has.
fn given_tags(model: &Model, words: &Words) -> Vec<u16> {
    let number = |tag: &Tag| {
        model
            .derived
            .tag_numbers
            .get(tag)
            .copied()
            .unwrap_or_else(|| tag.nearest(&model.labels.tags).unwrap_or(0) as u16)
    };
    let numbers: Vec<u16> = words.kept.labels.tags.iter().map(number).collect();
    words.kept.annotation.tags.iter().map(|&tag| numbers[usize::from(tag)]).collect()
}

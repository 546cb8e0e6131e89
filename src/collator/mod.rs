//! The collator: joins the inside and outside arcs into one tree a sentence, and adds lemmas and views.

pub mod lemmas;

use crate::{
    Annotations, Batch, Kernel, Model, Options, Parsed,
    arcs::Arcs,
    chunker::Chunks,
    document::{Analysis, Annotation, Words},
    shallow,
    tagger::{Tagged, sentences},
};
use lemmas::Lemmatizer;
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

/// What the stages that ran have found in a batch.
pub struct Found {
    pub words: Words,
    pub tagged: Option<Tagged>,
    /// The chunks, with the inside and the outside arcs.
    pub parse: Option<(Chunks, [Arcs; 2])>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Collator {
    lemmatizer: Lemmatizer,
}

impl Collator {
    /// Gives the batch back after a panic.
    pub fn collate(&mut self, model: &Model, kernel: Kernel, batch: Batch, found: Found) -> Result<Parsed, Box<Batch>> {
        let own_labels = batch.options.keep_annotation || model.reads_tags();
        let mut parsed = Parsed { batch, analysis: Analysis::default(), labels: model.labels.clone(), own_labels };
        let complete = AssertUnwindSafe(|| {
            parsed.analysis = self.analyse(model, &parsed.batch.options, found);
            if own_labels {
                let mut labels = std::mem::take(&mut parsed.analysis.words.kept.labels);
                if !parsed.batch.options.keep_annotation {
                    labels.deprels.clone_from(&model.labels.deprels);
                }
                parsed.labels = Arc::new(labels);
            }
            shallow::add_views(&mut parsed, kernel);
        });
        if catch_unwind(complete).is_ok() { Ok(parsed) } else { Err(parsed.batch.into()) }
    }

    fn analyse(&mut self, model: &Model, options: &Options, Found { mut words, tagged, parse }: Found) -> Analysis {
        let mut annotation = std::mem::take(&mut words.kept.annotation);
        let Some(tagged) = tagged else {
            return Analysis {
                annotation: Annotation { sentences: sentences::find(&words, |_| 0.0), ..annotation },
                words,
            };
        };
        if let Some((chunks, arcs)) = &parse {
            annotation = Annotation { tags: annotation.tags, lemmas: annotation.lemmas, ..join(&tagged, chunks, arcs) };
            annotation.probabilities = head_probabilities(chunks, arcs, model.sharpness);
        }
        if options.predicts(Annotations::LEMMAS) && !model.reads_tags() {
            annotation.lemmas = self.lemmatizer.lemmatize(&model.lemmas, &words.forms, &tagged.tags);
        }
        let tags = if options.keep_annotation || model.reads_tags() { annotation.tags } else { tagged.tags };
        Analysis {
            annotation: Annotation { sentences: tagged.sentences, entities: tagged.entities, tags, ..annotation },
            words,
        }
    }
}

/// Each chunk is a tree under its head and the heads make a tree, so together they make one.
fn join(tagged: &Tagged, chunks: &Chunks, arcs: &[Arcs; 2]) -> Annotation {
    let mut ids = Vec::with_capacity(tagged.tags.len());
    tagged.sentences.iter().for_each(|sentence| ids.extend(1..sentence.words.len() as u16 + 1));

    // The one word that gets no arc keeps head 0 and the first relation, `root`.
    let (mut heads, mut deprels) = (vec![0; ids.len()], vec![0; ids.len()]);
    for (&[dependent, head], &deprel) in arcs.iter().flat_map(|arcs| arcs.pairs.iter().zip(&arcs.deprels)) {
        heads[dependent as usize] = ids[head as usize];
        deprels[dependent as usize] = deprel;
    }
    // Each chunk's first word is marked, and the others take the mark before them.
    let (mut chunk_heads, mut open) = (vec![0; ids.len()], 0);
    chunks.chunks.iter().for_each(|chunk| chunk_heads[chunk.words.start as usize] = ids[chunk.head as usize]);
    for head in &mut chunk_heads {
        open = std::hint::select_unpredictable(*head == 0, open, *head);
        *head = open;
    }
    Annotation { heads, deprels, chunk_heads, ..Annotation::default() }
}

/// The parsers choose among the heads that the chunker left, so its doubt about a word counts too.
fn head_probabilities(chunks: &Chunks, [inside, outside]: &[Arcs; 2], sharpness: u8) -> Vec<f32> {
    if chunks.sureness.is_empty() {
        return vec![];
    }
    let mut probabilities = vec![1.0; chunks.sureness.len()];
    for word in chunks.chunks.iter().filter(|chunk| chunk.words.len() > 1).flat_map(|chunk| chunk.words.clone()) {
        probabilities[word as usize] = chunks.sureness[word as usize];
    }
    for &(word, probability) in inside.probabilities.iter().chain(&outside.probabilities) {
        probabilities[word as usize] *= probability;
    }
    // Square roots are rounded alike on every machine, as `powf` is not.
    let power = |x: f32| {
        std::iter::repeat_n(x.max(1e-5).sqrt().sqrt().sqrt().sqrt(), sharpness.min(32).into()).product::<f32>()
    };
    probabilities.iter().map(|&p| (1000.0 * power(p) / (power(p) + power(1.0 - p))).round() / 1000.0).collect()
}

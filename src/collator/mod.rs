//! The collator: joins the inside and outside arcs into one tree a sentence, and adds lemmas.

pub mod lemmas;

use crate::{
    Model,
    arcs::Arcs,
    chunker::{Chunks, likeliest_role},
    document::{Annotation, Strings, Words},
    memo::Memo,
    tagger::Tagged,
    text::{nfc, straighten},
};

/// One thread's buffers.
pub struct Collator {
    edits: Memo<u16>,
    scratch: String,
}

impl Default for Collator {
    fn default() -> Self {
        Collator { edits: Memo::new(1 << 15), scratch: String::new() }
    }
}

impl Collator {
    /// Each chunk is a tree under its head and the heads make a tree, so together they make one.
    pub fn collate(
        &mut self,
        model: &Model,
        words: &Words,
        tagged: Tagged,
        chunks: &Chunks,
        arcs: [&Arcs; 2],
    ) -> Annotation {
        let probabilities = head_probabilities(&tagged, chunks, arcs, model.sharpness);
        let Tagged { tags, entities, sentences, .. } = tagged;
        let mut ids = Vec::with_capacity(tags.len());
        sentences.iter().for_each(|sentence| ids.extend(1..=sentence.words.len() as u16));

        // The one word that gets no arc keeps head 0 and the first relation, `root`.
        let (mut heads, mut deprels) = (vec![0; tags.len()], vec![0; tags.len()]);
        for (&[dependent, head], &deprel) in arcs.into_iter().flat_map(|arcs| arcs.pairs.iter().zip(&arcs.deprels)) {
            heads[dependent as usize] = ids[head as usize];
            deprels[dependent as usize] = deprel;
        }
        let chunk_heads =
            chunks.chunks.iter().flat_map(|chunk| chunk.words.clone().map(|_| ids[chunk.head as usize])).collect();
        Annotation {
            sentences,
            lemmas: self.lemmatize(model, &words.forms, &tags),
            tags,
            heads,
            deprels,
            chunk_heads,
            entities,
            probabilities,
        }
    }

    fn lemmatize(&mut self, model: &Model, forms: &Strings, tags: &[u16]) -> Strings {
        let mut lemmas = Strings::default();
        for (word, &tag) in tags.iter().enumerate() {
            let edit =
                self.edits.get(forms.locate(word), tag, |form| model.lemmas.look_up(form, tag, &mut self.scratch));
            let (form, edit) = (forms.get(word), &model.lemmas.edits[usize::from(edit)]);
            if form.bytes().all(|byte| byte.is_ascii_graphic()) {
                lemmas.push_with(|lemma| edit.apply(form, lemma));
            } else {
                // An edit can leave such a form out of NFC, or ending in a space.
                self.scratch.clear();
                edit.apply(form, &mut self.scratch);
                if model.lemmas.straight_quotes && self.scratch.chars().any(|c| straighten(c) != c) {
                    self.scratch = self.scratch.chars().map(straighten).collect();
                }
                lemmas.push(&nfc(self.scratch.trim_end()));
            }
        }
        lemmas
    }
}

/// The parsers choose among the heads that the chunker left, so its doubt about a word counts too.
fn head_probabilities(tagged: &Tagged, chunks: &Chunks, [inside, outside]: [&Arcs; 2], sharpness: u8) -> Vec<f32> {
    if outside.probabilities.is_empty() {
        return vec![];
    }
    let mut probabilities = vec![1.0; tagged.tags.len()];
    for word in chunks.chunks.iter().filter(|chunk| chunk.words.len() > 1).flat_map(|chunk| chunk.words.clone()) {
        probabilities[word as usize] = likeliest_role(&tagged.boundaries[word as usize]).1;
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

//! The chunker of Anderson and Vilares: a network gives each word a BIO label with a phrase type.

use super::{Chunk, Chunks, parts_of_speech};
use crate::{
    Model,
    kernels::{Clip, Kernel, Linear},
    model::{CHUNK_TYPES, network::Head},
    tagger::Tagged,
};

/// `O`, then `B` and `I` of each type. They fit one vector.
pub const LABELS: usize = 1 + 2 * CHUNK_TYPES.len();

/// The label of a word in a chunk of several.
#[inline]
pub fn label(kind: u16, begins: bool) -> usize {
    usize::from(2 * kind + 2 - u16::from(begins))
}

/// Labels name no head, so a chunk takes that of the rule for its parts of speech. One that has no
/// rule, or an unsure word, is dissolved.
pub fn chunk(model: &Model, head: &Head<Linear>, kernel: Kernel, tagged: &Tagged) -> Chunks {
    let (labels, sureness): (Vec<_>, Vec<_>) =
        kernel.likeliest(&head.logits(kernel, &tagged.vectors, Clip::Rectified)).into_iter().unzip();
    let (symbols, mut found) = (parts_of_speech(model, tagged), vec![]);
    for sentence in tagged.sentence_words() {
        // A chunk goes on for as long as the labels are `I`, whatever their type.
        let (labels, mut start) = (&labels[sentence.start as usize..sentence.end as usize], sentence.start as usize);
        for labels in labels.chunk_by(|&label, &next| label > 0 && next > 0 && next % 2 == 0) {
            let words = start..start + labels.len();
            start = words.end;
            if labels.len() > 1 && sureness[words.clone()].iter().all(|&sureness| sureness >= model.chunk_confidence) {
                found.extend(
                    model.chunk_rules.get(&symbols[words.clone()]).map(|rule| Chunk::of_rule(words.start as u32, rule)),
                );
            }
        }
    }
    let chunks = Chunks::around(tagged.sentence_words(), found);
    Chunks { sureness, ..chunks }
}

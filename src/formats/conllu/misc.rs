//! Writes the last column of CoNLL-U, which takes whatever has no column of its own.

use crate::{
    Annotations, Layer, MultiwordToken, Options, Sentence, Word,
    formats::{iob, write_number, write_probability},
    text::push_short,
};
use std::ops::Range;

/// By layer.
const LABEL_KEYS: [&str; 3] = ["Phrase=", "NER=", "Chunk="];
const HEAD_KEYS: [&str; 3] = ["PhraseHead=", "", "ChunkHead="];

pub struct Misc<'a> {
    offsets: bool,
    /// The labels of the sentence's words, in each layer.
    layers: Vec<(Layer, Vec<iob::Label<'a>>)>,
    /// The keys that are written, and so are dropped from a MISC that was given.
    keys: Vec<&'static str>,
}

impl<'a> Misc<'a> {
    pub fn new(options: &Options, offsets: bool) -> Self {
        let layers: Vec<_> = options.layers().into_iter().map(|layer| (layer, vec![])).collect();
        let others = [
            (offsets, "TokenRange="),
            (options.probabilities, "HeadProbability="),
            (options.annotations.contains(Annotations::TRIPLES), "Triple="),
        ];
        let keys = layers.iter().flat_map(|&(layer, _)| [LABEL_KEYS[layer as usize], HEAD_KEYS[layer as usize]]);
        let keys = keys
            .chain(others.into_iter().filter_map(|(on, key)| on.then_some(key)))
            .filter(|key| !key.is_empty())
            .collect();
        Misc { offsets, layers, keys }
    }

    pub fn start(&mut self, sentence: Sentence<'a>) {
        self.layers
            .iter_mut()
            .for_each(|(layer, labels)| iob::labels(sentence.layer(*layer), sentence.words().len(), labels));
    }

    pub fn write_token(&self, token: &MultiwordToken, space_after: bool, out: &mut String) {
        self.finish(token.misc, space_after, token.span.clone(), out);
    }

    #[inline(always)]
    pub fn write_word(&self, word: Word, space_after: bool, out: &mut String) {
        if self.keys.is_empty() && word.misc().is_empty() {
            let space = usize::from(space_after);
            push_short::<16>(out, ("SpaceAfter=No\n_\n              ", 14 * space..14 + 2 * space));
        } else {
            self.write_items(word, space_after, out);
        }
    }

    fn write_items(&self, word: Word, space_after: bool, out: &mut String) {
        if let Some(probability) = word.head_probability() {
            out.push_str("HeadProbability=");
            write_probability(probability, out);
            out.push('|');
        }
        for (layer, labels) in &self.layers {
            if let Some((letter, phrase)) = &labels[word.id() - 1] {
                out.extend([LABEL_KEYS[*layer as usize], letter, phrase.kind, "|"]);
                if phrase.head == word.id() && *layer != Layer::Entities {
                    out.extend([HEAD_KEYS[*layer as usize], "Yes|"]);
                }
            }
        }
        if let Some(relation) = word.collapsed_relation() {
            out.extend(["Triple=", relation, "|"]);
        }
        self.finish(word.misc(), space_after, word.span(), out);
    }

    /// A MISC that was given already says whether a space follows.
    fn finish(&self, given: &str, space_after: bool, span: Range<u64>, out: &mut String) {
        let known = if given.is_empty() && !space_after { "SpaceAfter=No" } else { given };
        let kept =
            known.split('|').filter(|item| !known.is_empty() && !self.keys.iter().any(|key| item.starts_with(key)));
        kept.for_each(|item| out.extend([item, "|"]));
        if self.offsets {
            out.push_str("TokenRange=");
            write_number(span.start, out);
            out.push(':');
            write_number(span.end, out);
            out.push('|');
        }
        if out.pop() == Some('\t') {
            out.push_str("\t_");
        }
        out.push('\n');
    }
}

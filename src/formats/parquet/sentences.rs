//! A batch's sentences as nested Arrow arrays.

use super::arrays::{column, dictionary, flags, lists, numbers, offsets, strings, structs};
use crate::{
    Layer, MultiwordToken, Options, Parsed, Sentence, Tag, Word,
    document::{Analysis, Strings},
    formats::write_sentence_id,
    model::Labels,
};
use arrow_array::{ArrayRef, Float32Array, Int32Array};
use std::sync::Arc;

/// The sentences of a batch, ready for [`Documents`](super::Documents).
pub struct Sentences(pub(super) ArrayRef);

impl Sentences {
    /// Converts a batch. It is the costly part of making rows, and can run on any thread.
    pub fn of(parsed: &Parsed) -> Self {
        let mut ids = Strings::default();
        for part in parsed.parts() {
            part.sentences().for_each(|sentence| ids.push_with(|id| write_sentence_id(part.header(), sentence, id)));
        }
        let sentences: Vec<_> = parsed.sentences().collect();
        Sentences::from_list(&ids, &sentences, words(&sentences, &parsed.analysis, &parsed.labels), parsed.options())
    }

    pub(super) fn none() -> Self {
        let words = words(&[], &Analysis::default(), &Labels::default());
        Sentences::from_list(&Strings::default(), &[], words, &Options::default())
    }

    fn from_list(ids: &Strings, sentences: &[Sentence], words: ArrayRef, options: &Options) -> Self {
        let mut texts = Strings::default();
        sentences.iter().for_each(|sentence| texts.push_with(|text| sentence.write_text(text)));
        let tokens: Vec<MultiwordToken> = sentences.iter().flat_map(|sentence| sentence.multiword_tokens()).collect();
        let tokens = structs([
            ("form", strings(&tokens, |token| token.form)),
            ("start", offsets(&tokens, |token| token.span.start)),
            ("end", offsets(&tokens, |token| token.span.end)),
            ("first", numbers(&tokens, |token| token.words.start)),
            ("last", numbers(&tokens, |token| token.words.end - 1)),
            ("misc", strings(&tokens, |token| token.misc)),
        ]);
        let comments: Vec<&str> = sentences.iter().flat_map(|sentence| sentence.comments()).collect();
        let triples: Vec<_> = sentences.iter().flat_map(|sentence| sentence.triples()).collect();
        let triples = structs([
            ("relation", strings(&triples, |triple| triple.relation)),
            ("head", numbers(&triples, |triple| triple.head.id())),
            ("dependent", numbers(&triples, |triple| triple.dependent.id())),
        ]);
        let layer = |layer: Layer| {
            (layer.name(), phrases(sentences, Some(layer).filter(|layer| options.layers().contains(layer))))
        };
        Sentences(structs([
            ("id", column(ids)),
            ("text", column(&texts)),
            ("starts_paragraph", flags(sentences, |sentence| sentence.starts_paragraph())),
            ("cut", flags(sentences, |sentence| sentence.is_cut())),
            (
                "comments",
                lists(sentences, |sentence| sentence.comments().count(), strings(&comments, |comment| *comment)),
            ),
            ("words", lists(sentences, |sentence| sentence.words().len(), words)),
            ("multiword_tokens", lists(sentences, |sentence| sentence.multiword_tokens().count(), tokens)),
            layer(Layer::Phrases),
            layer(Layer::Entities),
            layer(Layer::Chunks),
            ("triples", lists(sentences, |sentence| sentence.triples().count(), triples)),
        ]))
    }
}

/// All the words of a batch, which its sentences cover.
fn words(sentences: &[Sentence], Analysis { words: given, annotation }: &Analysis, labels: &Labels) -> ArrayRef {
    let mut words: Vec<Word> = Vec::with_capacity(given.len() as usize);
    sentences.iter().for_each(|sentence| words.extend(sentence.words()));
    let [upos, xpos, feats, deprels] = labels.spellings.arrow.get_or_init(|| {
        let of_tags = |name: fn(&Tag) -> &str| column(&labels.tags.iter().map(name).chain(["_"]).collect());
        let deprels = column(&labels.deprels.iter().map(String::as_str).chain(["_"]).collect());
        [of_tags(|tag| &tag.upos), of_tags(|tag| &tag.xpos), of_tags(|tag| &tag.feats), deprels]
    });
    let tags = |names| dictionary(&words, |word| word.tag_number(), names);
    let lemmas = match words.iter().all(|word| word.has_lemma()) {
        true => column(&annotation.lemmas),
        false => strings(&words, |word| word.lemma()),
    };
    let heads = match annotation.heads.is_empty() {
        true => Int32Array::new_null(words.len()),
        false => Int32Array::from_iter_values(annotation.heads.iter().map(|&head| head.into())),
    };
    let probabilities = match annotation.probabilities.is_empty() {
        true => Float32Array::new_null(words.len()),
        false => annotation.probabilities.clone().into(),
    };
    let mut misc = given.misc.clone();
    misc.push("");
    structs([
        ("form", column(&given.forms)),
        ("start", offsets(&words, |word| word.span().start)),
        ("end", offsets(&words, |word| word.span().end)),
        ("lemma", lemmas),
        ("upos", tags(upos)),
        ("xpos", tags(xpos)),
        ("feats", tags(feats)),
        ("head", Arc::new(heads)),
        ("deprel", dictionary(&words, |word| word.deprel_number(), deprels)),
        ("head_probability", Arc::new(probabilities)),
        ("space_after", flags(&words, |word| word.space_after())),
        ("misc", dictionary(&(0..words.len()).collect::<Vec<_>>(), |&word| Some(word), &column(&misc))),
    ])
}

/// A list for each sentence, which is empty without a layer.
fn phrases(sentences: &[Sentence], layer: Option<Layer>) -> ArrayRef {
    let each: Vec<Vec<_>> = sentences
        .iter()
        .map(|&sentence| {
            layer.iter().flat_map(|&layer| sentence.layer(layer)).map(|phrase| (sentence, phrase)).collect()
        })
        .collect();
    let all: Vec<_> = each.iter().flatten().collect();
    let columns = structs([
        ("type", strings(&all, |(_, phrase)| phrase.kind)),
        ("text", strings(&all, |(sentence, phrase)| sentence.text_of(phrase.words.clone()))),
        ("start", offsets(&all, |(_, phrase)| phrase.span.start)),
        ("end", offsets(&all, |(_, phrase)| phrase.span.end)),
        ("first", numbers(&all, |(_, phrase)| phrase.words.start)),
        ("last", numbers(&all, |(_, phrase)| phrase.words.end - 1)),
        ("head", numbers(&all, |(_, phrase)| phrase.head)),
    ]);
    lists(&each, Vec::len, columns)
}

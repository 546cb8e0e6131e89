//! A batch's sentences as nested Arrow arrays.

use crate::{Layer, MultiwordToken, Options, Parsed, Sentence, Word, formats::write_sentence_id};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float32Array, Int32Array, Int64Array, ListArray, StringArray, StructArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use std::sync::Arc;

/// The sentences of a batch, ready for [`Documents`](super::Documents).
pub struct Sentences(pub(super) ArrayRef);

impl Sentences {
    /// Converts a batch. It is the costly part of making rows, and can run on any thread.
    pub fn of(parsed: &Parsed) -> Self {
        let mut ids = vec![];
        for part in parsed.parts() {
            ids.extend(part.sentences().map(|sentence| {
                let mut id = String::new();
                write_sentence_id(part.header(), sentence, &mut id);
                id
            }));
        }
        Sentences::from_list(&ids, &parsed.sentences().collect::<Vec<_>>(), parsed.options())
    }

    pub(super) fn from_list(ids: &[String], sentences: &[Sentence], options: &Options) -> Self {
        let words: Vec<Word> = sentences.iter().flat_map(|sentence| sentence.words()).collect();
        let words = structs([
            ("form", strings(&words, |word| word.form())),
            ("start", offsets(&words, |word| word.span().start)),
            ("end", offsets(&words, |word| word.span().end)),
            ("lemma", strings(&words, |word| word.lemma())),
            ("upos", strings(&words, |word| &word.tag().upos)),
            ("xpos", strings(&words, |word| &word.tag().xpos)),
            ("feats", strings(&words, |word| &word.tag().feats)),
            ("head", Arc::new(words.iter().map(|word| word.head().map(|head| head as i32)).collect::<Int32Array>())),
            ("deprel", strings(&words, |word| word.deprel())),
            ("head_probability", Arc::new(words.iter().map(|word| word.head_probability()).collect::<Float32Array>())),
            ("space_after", flags(&words, |word| word.space_after())),
            ("misc", strings(&words, |word| word.misc())),
        ]);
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
            ("id", strings(ids, |id| id.as_str())),
            ("text", strings(sentences, |sentence| sentence.text())),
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

pub(super) fn strings<'a, T, S: AsRef<str>>(items: &'a [T], value: impl Fn(&'a T) -> S) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(items.iter().map(value)))
}

/// Numbers are signed, since Spark has no others.
pub(super) fn offsets<T>(items: &[T], value: impl Fn(&T) -> u64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(items.iter().map(|item| value(item) as i64)))
}

pub(super) fn numbers<T>(items: &[T], value: impl Fn(&T) -> usize) -> ArrayRef {
    Arc::new(Int32Array::from_iter_values(items.iter().map(|item| value(item) as i32)))
}

pub(super) fn flags<T>(items: &[T], value: impl Fn(&T) -> bool) -> ArrayRef {
    Arc::new(BooleanArray::from(items.iter().map(value).collect::<Vec<_>>()))
}

pub(super) fn lists<T>(items: &[T], length: impl Fn(&T) -> usize, values: ArrayRef) -> ArrayRef {
    let field = Arc::new(Field::new("element", values.data_type().clone(), false));
    Arc::new(ListArray::new(field, OffsetBuffer::from_lengths(items.iter().map(length)), values, None))
}

pub(super) fn structs<const N: usize>(columns: [(&str, ArrayRef); N]) -> ArrayRef {
    let field = |name: &str, column: &ArrayRef| {
        Arc::new(Field::new(name, column.data_type().clone(), name.starts_with("head") || name == "error"))
    };
    Arc::new(StructArray::from(
        columns.into_iter().map(|(name, column)| (field(name, &column), column)).collect::<Vec<_>>(),
    ))
}

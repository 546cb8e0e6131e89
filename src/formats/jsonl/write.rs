//! Writes JSON Lines. A document comes in parts, so its start, sentences and end are written apart.

use crate::{
    Annotations, Header, Id, Options, Part, Phrase, Sentence, Word,
    formats::{write_document_number, write_number, write_probability, write_sentence_id},
};
use std::ops::Range;

/// Appends a document's object up to its first sentence.
pub fn write_start(header: &Header, options: &Options, out: &mut String) {
    out.push_str("{\"id\":");
    write_id(header, out);
    out.extend([",\"metadata\":", if header.metadata.is_empty() { "{}" } else { &header.metadata }]);
    out.extend([",\"offsets\":\"", options.offsets.name(), "\",\"sentences\":["]);
}

/// Appends the end of a document's object and line. `errors` counts the stretches that were not parsed.
pub fn write_end(errors: u64, out: &mut String) {
    out.push(']');
    if errors > 0 {
        out.push_str(",\"errors\":");
        write_number(errors, out);
    }
    out.push_str("}\n");
}

/// Appends a part's sentences, with commas between them.
pub fn write_sentences(part: Part, out: &mut String) {
    let (mut scratch, layers) = (String::new(), part.options().layers());
    for (index, sentence) in part.sentences().enumerate() {
        out.push_str(if index == 0 { "{\"id\":" } else { ",{\"id\":" });
        scratch.clear();
        write_sentence_id(part.header(), sentence, &mut scratch);
        write_string(&scratch, out);
        out.push_str(",\"text\":");
        scratch.clear();
        sentence.write_text(&mut scratch);
        write_string(&scratch, out);
        write_sentence(sentence, out);
        for &layer in &layers {
            out.extend([",\"", layer.name(), "\":["]);
            write_list("", "", sentence.layer(layer), out, |phrase, out| {
                write_phrase(sentence, phrase, &mut scratch, out)
            });
            out.push(']');
        }
        if part.options().annotations.contains(Annotations::TRIPLES) {
            out.push_str(",\"triples\":[");
            write_list("", "", sentence.triples(), out, |triple, out| {
                out.push_str("{\"relation\":");
                write_string(triple.relation, out);
                write_numbers(
                    [(",\"head\":", triple.head.id() as u64), (",\"dependent\":", triple.dependent.id() as u64)],
                    out,
                );
                out.push('}');
            });
            out.push(']');
        }
        out.push('}');
    }
}

fn write_id(header: &Header, out: &mut String) {
    match &header.id {
        Some(Id::Text(id)) => write_string(id, out),
        Some(Id::Json(id)) => out.push_str(id),
        None => {
            let mut id = String::new();
            write_document_number(header, &mut id);
            write_string(&id, out);
        }
    }
}

fn write_sentence(sentence: Sentence, out: &mut String) {
    out.push_str(if sentence.starts_paragraph() { ",\"starts_paragraph\":true" } else { "" });
    out.push_str(if sentence.is_cut() { ",\"cut\":true" } else { "" });
    write_list(",\"comments\":[", "]", sentence.comments(), out, write_string);
    write_list(",\"words\":[", "]", sentence.words(), out, write_word);
    write_list(",\"multiword_tokens\":[", "]", sentence.multiword_tokens(), out, |token, out| {
        write_form(token.form, token.span, out);
        write_numbers([(",\"first\":", token.words.start as u64), (",\"last\":", token.words.end as u64 - 1)], out);
        write_misc(token.misc, out);
    });
}

fn write_phrase(
    sentence: Sentence,
    Phrase { words, head, kind, span }: Phrase,
    scratch: &mut String,
    out: &mut String,
) {
    out.push_str("{\"type\":");
    write_string(kind, out);
    out.push_str(",\"text\":");
    scratch.clear();
    sentence.write_words(words.clone(), scratch);
    write_string(scratch, out);
    write_numbers([(",\"start\":", span.start), (",\"end\":", span.end)], out);
    write_numbers(
        [(",\"first\":", words.start as u64), (",\"last\":", words.end as u64 - 1), (",\"head\":", head as u64)],
        out,
    );
    out.push('}');
}

#[inline]
fn write_numbers<const N: usize>(fields: [(&str, u64); N], out: &mut String) {
    for (key, number) in fields {
        out.push_str(key);
        write_number(number, out);
    }
}

/// An empty list is left out.
#[inline]
fn write_list<T>(
    opening: &str,
    closing: &str,
    items: impl Iterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    let start = out.len();
    for item in items {
        if out.len() == start {
            out.push_str(opening)
        } else {
            out.push(',')
        }
        write(item, out);
    }
    out.push_str(if out.len() > start { closing } else { "" });
}

#[inline]
fn write_word(word: Word, out: &mut String) {
    write_form(word.form(), word.span(), out);
    let tag = word.tag();
    // What was not asked for is left out.
    if word.has_lemma() {
        out.push_str(",\"lemma\":");
        write_string(word.lemma(), out);
    }
    if word.tag_number().is_some() {
        for (key, value) in [(",\"upos\":", &tag.upos), (",\"xpos\":", &tag.xpos), (",\"feats\":", &tag.feats)] {
            out.push_str(key);
            write_string(value, out);
        }
    }
    if let Some(head) = word.head() {
        write_numbers([(",\"head\":", head as u64)], out);
        out.push_str(",\"deprel\":");
        write_string(word.deprel(), out);
    }
    if let Some(probability) = word.head_probability() {
        out.push_str(",\"head_probability\":");
        write_probability(probability, out);
    }
    if !word.space_after() {
        out.push_str(",\"space_after\":false");
    }
    write_misc(word.misc(), out);
}

#[inline]
fn write_form(form: &str, span: Range<u64>, out: &mut String) {
    out.push_str("{\"form\":");
    write_string(form, out);
    write_numbers([(",\"start\":", span.start), (",\"end\":", span.end)], out);
}

#[inline]
fn write_misc(misc: &str, out: &mut String) {
    if !misc.is_empty() {
        out.push_str(",\"misc\":");
        write_string(misc, out);
    }
    out.push('}');
}

#[inline]
fn write_string(text: &str, out: &mut String) {
    if text.bytes().fold(false, |escape, byte| escape | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        out.push_str(&serde_json::Value::from(text).to_string());
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

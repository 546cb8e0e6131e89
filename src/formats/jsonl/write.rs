//! Writes JSON Lines. A document comes in parts, so its start, sentences and end are written apart.

use crate::{
    Annotations, Header, Id, Options, Part, Phrase, Sentence, Tag, Word,
    document::Strings,
    formats::{write_document_number, write_number, write_probability, write_sentence_id},
    text::push_short,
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
    let labels = sentence.labels();
    let spellings = labels.spellings.jsonl.get_or_init(|| {
        let tag = |Tag { upos, xpos, feats }: &Tag| fields([("upos", upos), ("xpos", xpos), ("feats", feats)]);
        [
            labels.tags.iter().map(tag).collect(),
            labels.deprels.iter().map(|deprel| fields([("deprel", deprel)])).collect(),
        ]
    });
    let is_plain = sentence.forms_and_lemmas().into_iter().all(is_plain);
    write_list(",\"words\":[", "]", sentence.words(), out, |word, out| write_word(word, spellings, is_plain, out));
    write_list(",\"multiword_tokens\":[", "]", sentence.multiword_tokens(), out, |token, out| {
        out.push_str("{\"form\":");
        write_string(token.form, out);
        write_span(token.span, out);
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
    write_span(span, out);
    write_numbers(
        [(",\"first\":", words.start as u64), (",\"last\":", words.end as u64 - 1), (",\"head\":", head as u64)],
        out,
    );
    out.push('}');
}

#[inline(always)]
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

/// Each with a comma before it.
fn fields<const N: usize>(fields: [(&str, &String); N]) -> String {
    let mut text = String::new();
    for (key, value) in fields {
        text.extend([",\"", key, "\":"]);
        write_string(value, &mut text);
    }
    text
}

#[inline]
fn write_word(word: Word, [tags, deprels]: &[Strings; 2], is_plain: bool, out: &mut String) {
    let write_text = |(text, bytes): (&str, Range<usize>), out: &mut String| {
        if !is_plain {
            return write_string(&text[bytes], out);
        }
        out.push('"');
        push_short::<16>(out, (text, bytes));
        out.push('"');
    };
    out.push_str("{\"form\":");
    write_text(word.form_within(), out);
    write_span(word.span(), out);
    // What was not asked for is left out.
    if word.has_lemma() {
        out.push_str(",\"lemma\":");
        write_text(word.lemma_within(), out);
    }
    if let Some(tag) = word.tag_number() {
        push_short::<128>(out, tags.locate(tag));
    }
    if let Some((head, deprel)) = word.head().zip(word.deprel_number()) {
        write_numbers([(",\"head\":", head as u64)], out);
        push_short::<32>(out, deprels.locate(deprel));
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

#[inline(always)]
fn write_span(span: Range<u64>, out: &mut String) {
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

/// Whether it needs no escapes.
fn is_plain(text: &str) -> bool {
    !text.bytes().fold(false, |escape, byte| escape | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
}

#[inline]
fn write_string(text: &str, out: &mut String) {
    if !is_plain(text) {
        out.push_str(&serde_json::Value::from(text).to_string());
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

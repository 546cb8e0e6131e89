//! The ids of documents and sentences, as each format writes them.

use super::{conllu, write_number};
use crate::{
    Header, Id, Sentence,
    text::{is_invisible, is_spacing, nfc},
};
use std::fmt::Write;
use unicode_normalization::is_nfc;

/// A name as sentence ids hold it: they allow no spacing, and give slashes a meaning.
#[doc(hidden)]
pub fn source_name(name: &str) -> String {
    nfc(&name.replace(|c| is_invisible(c) || c == '/' || c == '\\', "_")).into_owned()
}

/// The id of a document that has none of its own.
pub fn write_document_number(header: &Header, out: &mut String) {
    if !header.origin.source.is_empty() {
        out.extend([&header.origin.source, "-"]);
    }
    write_number(header.origin.documents_before + 1, out);
}

/// `source-document-passage-sentence`, which needs nothing from other batches. Without a source, the document's id leads.
pub fn write_generated_id(header: &Header, sentence: Sentence, out: &mut String) {
    let (passage, number) = sentence.number();
    match header.id.as_ref().filter(|_| header.origin.source.is_empty()) {
        Some(id) => out.push_str(&source_name(id.as_str())),
        None => write_document_number(header, out),
    }
    for number in [passage, number.into()] {
        out.push('-');
        write_number(number, out);
    }
}

/// Appends the id that CoNLL-U input gave, or else a generated one.
pub fn write_sentence_id(header: &Header, sentence: Sentence, out: &mut String) {
    match sentence.comments().find_map(|comment| conllu::comment_value(comment, "sent_id")) {
        Some(id) => out.push_str(id),
        None => write_generated_id(header, sentence, out),
    }
}

/// A document's id as it was given, or else its number.
pub fn write_document_id(header: &Header, out: &mut String) {
    match &header.id {
        Some(id) => out.push_str(id.as_str()),
        None => write_document_number(header, out),
    }
}

/// The same, as a JSON string if it would not survive in a comment.
pub fn write_comment_id(header: &Header, out: &mut String) {
    match &header.id {
        Some(Id::Json(id)) => write_comment_json(id, out),
        Some(Id::Text(id)) if !fits_comment(id) || id.is_empty() || id.trim() != id || id.starts_with('"') => {
            write_comment_json(&serde_json::Value::from(id.as_str()).to_string(), out);
        }
        _ => write_document_id(header, out),
    }
}

fn fits_comment(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        || (is_nfc(text) && !text.contains(|c| c != ' ' && is_spacing(c)))
}

/// Comments must be NFC and one line, so any other JSON is escaped to ASCII. Its value stays the same.
pub fn write_comment_json(json: &str, out: &mut String) {
    if fits_comment(json) {
        return out.push_str(json);
    }
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            // Raw ones can only stand between JSON's tokens.
            Ok(b'\t' | b'\r' | b'\n') => out.push(' '),
            Ok(byte @ b' '..=b'~') => out.push(byte.into()),
            _ => write!(out, "\\u{unit:04x}").expect("a string takes any text"),
        }
    }
}

//! The formats that corpora come in and results go out in.

pub mod brackets;
pub mod conllu;
pub mod iob;
pub mod jsonl;
pub mod parquet;
pub mod pictures;
mod reader;
pub mod source;
pub mod tables;

pub use reader::Reader;
pub(crate) use source::read_to_string;

use crate::{
    Header, Id, Markup, Sentence,
    text::{is_invisible, is_spacing, nfc, push_short},
};

use std::fmt::Write;
use unicode_normalization::is_nfc;

/// How a source holds its documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum InputFormat {
    /// Running text, one document a file
    Text,
    /// One document a line
    Lines,
    /// One sentence a line
    Sentences,
    /// One sentence a line, already split at spaces
    Tokens,
    /// One JSON object a line, each a document
    Jsonl,
    /// CoNLL-U; sentences, words, comments and MISC are kept
    Conllu,
    /// One word a line, with a tag and labels beside it
    Iob,
    /// One row a document
    Parquet,
}

impl InputFormat {
    /// Whether it can hold tags or trees.
    pub fn has_annotation(self) -> bool {
        self.markup().is_columns()
    }

    /// How the text of its documents is read.
    pub fn markup(self) -> Markup {
        match self {
            InputFormat::Sentences => Markup::Sentences,
            InputFormat::Tokens => Markup::Tokens,
            InputFormat::Conllu => Markup::Conllu,
            InputFormat::Iob => Markup::Iob,
            _ => Markup::Text,
        }
    }

    /// Whether a whole source is one document.
    pub fn is_one_document(self) -> bool {
        matches!(self, InputFormat::Text | InputFormat::Sentences | InputFormat::Tokens | InputFormat::Iob)
    }
}

/// A name as sentence ids hold it: they allow no spacing, and give slashes a meaning.
pub fn source_name(name: &str) -> String {
    nfc(&name.replace(|c| is_invisible(c) || c == '/' || c == '\\', "_")).into_owned()
}

/// The id of a document that has none of its own.
fn write_document_number(header: &Header, out: &mut String) {
    if !header.origin.source.is_empty() {
        out.extend([&header.origin.source, "-"]);
    }
    write_number(header.origin.documents_before + 1, out);
}

/// `source-document-passage-sentence`, which needs nothing from other batches. Without a source, the document's id leads.
fn write_generated_id(header: &Header, sentence: Sentence, out: &mut String) {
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

#[inline(always)]
fn write_number(number: u64, out: &mut String) {
    const PAIRS: &str = "00010203040506070809101112131415161718192021222324252627282930313233343536373839404142434445464748\
        495051525354555657585960616263646566676869707172737475767778798081828384858687888990919293949596979899 ";
    match number as usize {
        // Ids and heads have one digit or two at random, so there is no branch between those.
        small @ ..100 => push_short::<2>(out, (PAIRS, 2 * small + usize::from(small < 10)..2 * small + 2)),
        _ => out.push_str(itoa::Buffer::new().format(number)),
    }
}

fn write_probability(probability: f32, out: &mut String) {
    let thousandths = (probability * 1000.0).round() as u16;
    let digit = |place: u16| char::from(b'0' + (thousandths / place % 10) as u8);
    out.extend([digit(1000), '.', digit(100), digit(10), digit(1)]);
}

/// A document's id as it was given, or else its number.
fn write_document_id(header: &Header, out: &mut String) {
    match &header.id {
        Some(id) => out.push_str(id.as_str()),
        None => write_document_number(header, out),
    }
}

/// The same, as a JSON string if it would not survive in a comment.
fn write_comment_id(header: &Header, out: &mut String) {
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
fn write_comment_json(json: &str, out: &mut String) {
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

//! Writes CoNLL-U.

use super::read::comment_value;
use crate::{
    Header, Id, Markup, OffsetUnit, Parsed, Part, Sentence,
    formats::{write_document_number, write_generated_id, write_number, write_probability},
    text::is_spacing,
};
use std::{fmt::Write, ops::Range};
use unicode_normalization::is_nfc;

/// Appends a batch as CoNLL-U, in which a document without words leaves no trace.
pub fn write(parsed: &Parsed, out: &mut String) {
    parsed.parts().for_each(|part| write_part(part, None, out));
}

/// Appends a part of a document. With the unit that its `offsets` are in, they go into MISC as `TokenRange`.
pub fn write_part(part: Part, offsets: Option<OffsetUnit>, out: &mut String) {
    let header = part.header();
    for sentence in part.sentences() {
        if header.markup != Markup::Conllu {
            if sentence.number() == (1, 1) {
                write_header(header, out);
                offsets.into_iter().for_each(|unit| out.extend(["# offsets = ", unit.name(), "\n"]));
            }
            out.push_str(if sentence.starts_paragraph() { "# newpar\n" } else { "" });
        }
        write_comments(header, sentence, out);
        write_words(sentence, offsets.is_some(), out);
        out.push('\n');
    }
}

fn write_header(header: &Header, out: &mut String) {
    out.push_str("# newdoc id = ");
    match &header.id {
        None => write_document_number(header, out),
        Some(Id::Text(id)) if fits_comment(id) && !id.is_empty() && id.trim() == id && !id.starts_with('"') => {
            out.push_str(id)
        }
        Some(Id::Text(id)) => write_json(&serde_json::Value::from(id.as_str()).to_string(), out),
        Some(Id::Json(id)) => {
            write_json(id, out);
            out.push_str("\n# id_type = json");
        }
    }
    if !header.metadata.is_empty() {
        out.push_str("\n# metadata = ");
        write_json(&header.metadata, out);
    }
    out.push('\n');
}

fn fits_comment(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        || (is_nfc(text) && !text.contains(|c| c != ' ' && is_spacing(c)))
}

/// Comments must be NFC and one line, so any other JSON is escaped to ASCII. Its value stays the same.
fn write_json(json: &str, out: &mut String) {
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

fn write_comments(header: &Header, sentence: Sentence, out: &mut String) {
    let (mut has_id, mut has_text) = (false, false);
    for comment in sentence.comments() {
        let is_text = comment_value(comment, "text").is_some();
        // A piece of a sentence does not have the whole one's text.
        if !(is_text && sentence.is_cut()) {
            has_id |= comment_value(comment, "sent_id").is_some();
            has_text |= is_text;
            out.extend([comment, "\n"]);
        }
    }
    if !has_id {
        out.push_str("# sent_id = ");
        write_generated_id(header, sentence, out);
        out.push('\n');
    }
    if !has_text {
        out.push_str("# text = ");
        sentence.write_text(out);
        out.push('\n');
    }
    out.push_str(if sentence.is_cut() { "# cut = yes\n" } else { "" });
}

fn write_words(sentence: Sentence, offsets: bool, out: &mut String) {
    let (mut tokens, mut covered) = (sentence.multiword_tokens().peekable(), 0);
    for word in sentence.words() {
        if let Some(token) = tokens.next_if(|token| token.words.start == word.id()) {
            covered = token.words.end;
            write_number(word.id() as u64, out);
            out.push('-');
            write_number(covered as u64 - 1, out);
            out.extend(["\t", token.form, "\t_\t_\t_\t_\t_\t_\t_\t"]);
            write_misc(token.misc, sentence.word(covered - 1).space_after(), offsets.then_some(token.span), None, out);
        }
        let tag = word.tag();
        write_number(word.id() as u64, out);
        for column in [word.form(), word.lemma(), &tag.upos, &tag.xpos, &tag.feats] {
            out.push('\t');
            out.push_str(column);
        }
        out.push('\t');
        write_number(word.head() as u64, out);
        out.push('\t');
        out.push_str(word.deprel());
        out.push_str("\t_\t");
        write_misc(
            word.misc(),
            word.id() < covered || word.space_after(),
            offsets.then(|| word.span()),
            word.head_probability(),
            out,
        );
    }
}

/// Writes the last column. A MISC that was given already says whether a space follows.
#[inline]
fn write_misc(given: &str, space_after: bool, span: Option<Range<u64>>, probability: Option<f32>, out: &mut String) {
    let known = if given.is_empty() && !space_after { "SpaceAfter=No" } else { given };
    if span.is_none() && probability.is_none() {
        return if known.is_empty() { out.push_str("_\n") } else { out.extend([known, "\n"]) };
    }
    if let Some(probability) = probability {
        out.push_str("HeadProbability=");
        write_probability(probability, out);
        out.push('|');
    }
    let replaced = |item: &str| {
        (span.is_some() && item.starts_with("TokenRange="))
            || (probability.is_some() && item.starts_with("HeadProbability="))
    };
    known.split_terminator('|').filter(|item| !replaced(item)).for_each(|item| out.extend([item, "|"]));
    if let Some(span) = span {
        out.push_str("TokenRange=");
        write_number(span.start, out);
        out.push(':');
        write_number(span.end, out);
        out.push('|');
    }
    out.pop();
    out.push('\n');
}

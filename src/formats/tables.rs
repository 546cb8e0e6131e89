//! Tables with tabs between columns: triples, and the matches of a pattern.

use super::{write_document_id, write_number, write_sentence_id};
use crate::{Part, Sentence};

/// The first line of a table of triples.
pub const TRIPLES_HEADING: &str = "document\tsentence\trelation\thead\tdependent\thead_lemma\tdependent_lemma\t\
                                   head_start\thead_end\tdependent_start\tdependent_end\n";
/// The first line of a table of matches.
pub const MATCHES_HEADING: &str = "document\tsentence\tstart\tend\tbefore\tmatch\tafter\n";

/// Appends a row for each triple.
pub fn write_triples(part: Part, out: &mut String) {
    for sentence in part.sentences() {
        let ids = id_cells(part, sentence);
        for triple in sentence.triples() {
            let (head, dependent) = (triple.head, triple.dependent);
            out.push_str(&ids);
            for text in [triple.relation, head.form(), dependent.form(), head.lemma(), dependent.lemma()] {
                write_cell(text, out);
            }
            write_numbers([head.span().start, head.span().end, dependent.span().start, dependent.span().end], out);
            end_row(out);
        }
    }
}

/// Appends a row for each match, with up to `context` words of its sentence either side.
pub fn write_matches(part: Part, context: usize, out: &mut String) {
    for sentence in part.sentences() {
        for found in sentence.matches() {
            out.push_str(&id_cells(part, sentence));
            write_numbers([found.span.start, found.span.end], out);
            let before = found.words.start.saturating_sub(context).max(1)..found.words.start;
            let after = found.words.end..found.words.end.saturating_add(context).min(sentence.words().len() + 1);
            for words in [before, found.words, after] {
                write_cell(&sentence.text_of(words), out);
            }
            end_row(out);
        }
    }
}

fn id_cells(part: Part, sentence: Sentence) -> String {
    let (mut cells, mut document, mut id) = (String::new(), String::new(), String::new());
    write_document_id(part.header(), &mut document);
    write_sentence_id(part.header(), sentence, &mut id);
    [document, id].iter().for_each(|id| write_cell(id, &mut cells));
    cells
}

fn write_numbers<const N: usize>(numbers: [u64; N], out: &mut String) {
    for number in numbers {
        write_number(number, out);
        out.push('\t');
    }
}

fn end_row(out: &mut String) {
    out.pop();
    out.push('\n');
}

/// Appends a cell and a tab. Quotes are as in CSV, and an apostrophe goes before what a spreadsheet would run.
#[inline]
#[doc(hidden)]
pub fn write_cell(text: &str, out: &mut String) {
    let is_formula = match text.as_bytes() {
        [b'=', _, ..] => true,
        [b'+' | b'-' | b'@', ..] => text.contains(['(', '|', '!']),
        _ => false,
    };
    let mark = if is_formula { "'" } else { "" };
    if text.bytes().any(|byte| matches!(byte, b'"' | b'\t' | b'\n' | b'\r')) {
        out.extend(["\"", mark, &text.replace('"', "\"\""), "\""]);
    } else {
        out.extend([mark, text]);
    }
    out.push('\t');
}

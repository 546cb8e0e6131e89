//! Arc diagrams as SVG, in a page that needs no other file and runs no script.

use super::{Arc, stack_arcs};
use crate::{
    Header, Part, Phrase, Sentence,
    formats::{write_document_id, write_sentence_id},
};
use std::{
    borrow::Cow,
    fmt::{self, Write},
};
use unicode_width::UnicodeWidthStr;

/// `write!` to a string, which cannot fail.
macro_rules! put {
    ($($argument:tt)*) => { write!($($argument)*).expect("a string takes any text") };
}

/// What a page starts with. HTML needs no closing tags after the last figure, so a page can grow.
pub const HEADING: &str = r##"<!DOCTYPE html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dependency trees</title>
<style>
body { margin: 1.5em; font-family: sans-serif; color: #222; background: #fff }
h2 { font-size: 1.1em; margin-top: 2em; overflow-wrap: anywhere }
figure { content-visibility: auto; contain-intrinsic-size: auto 220px }
</style>
<p><span style="color:#0064b4">&#9473;&#9473; arcs between chunks</span> &emsp;
<span style="color:#007a55">&#9477;&#9477; arcs inside a chunk</span> &emsp;
<span style="background:#e9edf2">&nbsp;chunk&nbsp;</span> &emsp; <span style="color:#a85a00">&#9473;&#9473; entity</span></p>
"##;

const OUTSIDE: &str = "#0064b4";
const INSIDE: &str = "#007a55";
const ENTITY: &str = "#a85a00";
/// In pixels: the width of a character of a form and of a label, and the height of a level of arcs.
const FORM_WIDTH: usize = 9;
const LABEL_WIDTH: usize = 7;
const LEVEL: usize = 22;

/// Appends a document's id as a heading.
pub fn write_start(header: &Header, out: &mut String) {
    let mut id = String::new();
    write_document_id(header, &mut id);
    out.extend(["<h2>", &escape(&id), "</h2>\n"]);
}

/// Appends a figure for each sentence.
pub fn write_part(part: Part, out: &mut String) {
    let mut id = String::new();
    for sentence in part.sentences() {
        write_sentence_id(part.header(), sentence, &mut id);
        write_figure(sentence, &std::mem::take(&mut id), out);
    }
}

/// Appends a sentence's text and diagram, which scrolls if it is wide. It needs no style sheet.
pub fn write_figure(sentence: Sentence, title: &str, out: &mut String) {
    let text = sentence.text();
    let (title, text) = (escape(title), escape(&text));
    put!(
        out,
        "<figure style=\"margin:1.5em 0\"><figcaption dir=\"auto\" title=\"{title}\" style=\"overflow-wrap:anywhere\">{text}</figcaption><div style=\"overflow-x:auto\">"
    );
    write_svg(sentence, out);
    out.push_str("</div></figure>\n");
}

fn escape(text: &str) -> Cow<'_, str> {
    match text.contains(char::is_control) {
        true => escape(&text.replace(char::is_control, " ")).into_owned().into(),
        false => html_escape::encode_quoted_attribute(text),
    }
}

fn write_text(x: usize, y: usize, attributes: impl fmt::Display, content: &str, out: &mut String) {
    put!(out, "<text x=\"{x}\" y=\"{y}\"{attributes}>{}</text>", escape(content));
}

fn write_svg(sentence: Sentence, out: &mut String) {
    // Where each word starts. A monospaced font makes widths known without measuring.
    let mut edges = vec![4];
    for word in sentence.words() {
        let label = word.deprel().width().max(word.tag().upos.width());
        edges.push(edges[edges.len() - 1] + (FORM_WIDTH * word.form().width()).max(LABEL_WIDTH * label + 8) + 20);
    }
    let (arcs, middle) = (stack_arcs(sentence, true), |word: usize| (edges[word] + edges[word + 1]) / 2);
    let base = LEVEL * (arcs.iter().map(|arc| arc.level).max().unwrap_or(0) + 1) + 4;
    let (width, height) =
        (edges[edges.len() - 1] + 4, base + if sentence.entities().next().is_some() { 70 } else { 48 });
    put!(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" style=\"max-width:none\" font-family=\"monospace\" \
         font-size=\"11\" text-anchor=\"middle\"><rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    );

    let (stretch, mut chunk_of) =
        (|phrase: &Phrase| (edges[phrase.words.start - 1] + 3, edges[phrase.words.end - 1] - 3), vec![]);
    for chunk in sentence.chunks() {
        let (left, right) = stretch(&chunk);
        put!(
            out,
            "<rect class=\"chunk\" x=\"{left}\" y=\"{}\" width=\"{}\" height=\"40\" rx=\"6\" fill=\"#e9edf2\"/>",
            base + 3,
            right - left
        );
        chunk_of.extend(chunk.words.map(|_| chunk.head));
    }
    for entity in sentence.entities() {
        let (left, right) = stretch(&entity);
        put!(
            out,
            "<g class=\"entity\" fill=\"{ENTITY}\"><rect x=\"{left}\" y=\"{}\" width=\"{}\" height=\"3\"/>",
            base + 47,
            right - left
        );
        write_text((left + right) / 2, base + 63, "", entity.kind, out);
        out.push_str("</g>");
    }
    for word in sentence.words() {
        let x = middle(word.id() - 1);
        write_text(x, base + 21, " class=\"form\" font-size=\"15\" fill=\"#222\"", word.form(), out);
        write_text(x, base + 37, " fill=\"#666\"", &word.tag().upos, out);
    }

    // Labels go on top of all the lines.
    let mut labels = String::new();
    let mut draw = |path: fmt::Arguments, x: usize, (label_x, label_y), deprel: &str, inside: bool| {
        let (class, colour, dashes) =
            if inside { ("inside", INSIDE, " stroke-dasharray=\"4 2\"") } else { ("outside", OUTSIDE, "") };
        put!(
            out,
            "<path class=\"{class}\" d=\"{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"1.3\"{dashes}/>"
        );
        put!(out, "<path d=\"M{x} {base}l-3.5-7h7z\" fill=\"{colour}\"/>");
        write_text(label_x, label_y, format_args!(" fill=\"{colour}\""), deprel, &mut labels);
    };
    for arc @ Arc { dependent, head, level } in arcs {
        // Arcs leave a head beside the arrow that it gets.
        let (to, top) = (middle(dependent), base - LEVEL * level);
        let (from, turn) = if dependent > head { (middle(head) + 7, 6) } else { (middle(head) - 7, -6) };
        let path = format_args!(
            "M{from} {base}V{}q0-6 {turn}-6H{}q{turn} 0 {turn} 6V{}",
            top + 6,
            to as isize - turn,
            base - 6
        );
        let inside = chunk_of.get(arc.dependent).is_some_and(|&chunk| chunk != dependent + 1);
        draw(path, to, ((from + to) / 2, top - 3), sentence.word(dependent + 1).deprel(), inside);
    }
    for root in sentence.words().filter(|word| word.head() == Some(0)) {
        let x = middle(root.id() - 1);
        draw(format_args!("M{x} 15V{}", base - 6), x, (x, 11), root.deprel(), false);
    }
    out.extend([&labels, "</svg>"]);
}

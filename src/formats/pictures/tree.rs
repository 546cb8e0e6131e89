//! A tree for the terminal: a word on each line, with the arcs to its left.

use super::stack_arcs;
use crate::{Part, Sentence};

const LEFT: usize = 1;
const RIGHT: usize = 2;
const UP: usize = 4;
const DOWN: usize = 8;
/// By the sides that a cell's lines reach.
const LINES: [char; 16] = [' ', '─', '─', '─', '│', '╯', '╰', '┴', '│', '╮', '╭', '┬', '│', '┤', '├', '┼'];

/// Appends each sentence's text and tree.
pub fn write_part(part: Part, out: &mut String) {
    for sentence in part.sentences() {
        out.extend(["# ", &sentence.text(), "\n"]);
        write_sentence(sentence, out);
        out.push('\n');
    }
}

/// Appends one tree. An arrow points at a dependent.
pub fn write_sentence(sentence: Sentence, out: &mut String) {
    let arcs = stack_arcs(sentence, false);
    let width = arcs.iter().map(|arc| arc.level).max().unwrap_or(0);
    let mut rows = vec![vec![0; width]; sentence.words().len()];
    for arc in arcs {
        let ((top, bottom), column) = (arc.ends(), width - arc.level);
        rows[top + 1..bottom].iter_mut().for_each(|row| row[column] |= UP | DOWN);
        for (row, turn) in [(top, DOWN), (bottom, UP)] {
            rows[row][column] |= turn | RIGHT;
            rows[row][column + 1..].iter_mut().for_each(|cell| *cell |= LEFT | RIGHT);
        }
    }
    let deprels = sentence.words().map(|word| word.deprel().chars().count()).max().unwrap_or(0);
    for (word, row) in sentence.words().zip(rows) {
        out.extend(row.into_iter().map(|cell| LINES[cell]));
        // The form comes last, since a terminal may give it any width or direction.
        let (arrow, deprel, upos) = (if word.head() == Some(0) { '─' } else { '>' }, word.deprel(), &word.tag().upos);
        out.push_str(&format!("{arrow} {deprel:deprels$}  {upos:5}  {}\n", word.form()));
    }
}

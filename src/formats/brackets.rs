//! Phrases in brackets: `[NP They] [VP hid] [NP the letter] .`

use super::{write_comment_id, write_number};
use crate::{Layer, Part};

/// Appends a line for each sentence and layer. With `offsets`, they follow each phrase's type.
pub fn write_part(part: Part, layers: &[Layer], offsets: bool, out: &mut String) {
    let mut open_ends = vec![];
    for sentence in part.sentences() {
        if sentence.number() == (1, 1) {
            out.push_str("# newdoc id = ");
            write_comment_id(part.header(), out);
            out.push('\n');
        }
        for &layer in layers {
            let mut phrases = sentence.layer(layer).peekable();
            for word in sentence.words() {
                while let Some(phrase) = phrases.next_if(|phrase| phrase.words.start == word.id()) {
                    out.extend(["[", phrase.kind]);
                    for offset in [phrase.span.start, phrase.span.end].into_iter().filter(|_| offsets) {
                        out.push(':');
                        write_number(offset, out);
                    }
                    out.push(' ');
                    open_ends.push(phrase.words.end);
                }
                // The text's own brackets must not read as ours, nor its first word as a comment.
                for c in word.form().chars() {
                    if matches!(c, '[' | ']' | '\\') || (c == '#' && word.id() == 1) {
                        out.push('\\');
                    }
                    out.push(c);
                }
                while open_ends.pop_if(|&mut end| end == word.id() + 1).is_some() {
                    out.push(']');
                }
                out.push(if word.id() == sentence.words().len() { '\n' } else { ' ' });
            }
        }
    }
}

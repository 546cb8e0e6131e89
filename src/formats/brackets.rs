//! Phrases in brackets: `[NP They] [VP hid] [NP the letter] .`

use super::write_number;
use crate::Part;

/// Appends a line for each sentence and layer. With `offsets`, they follow each phrase's type.
pub fn write_part(part: Part, offsets: bool, out: &mut String) {
    let (layers, mut open_ends) = (part.options().layers(), vec![]);
    for sentence in part.sentences() {
        for &layer in &layers {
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

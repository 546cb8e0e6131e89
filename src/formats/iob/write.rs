//! Writes IOB2, in columns divided by tabs.

use super::DOCUMENT_START;
use crate::{
    Markup, Part, Phrase,
    formats::{write_comment_id, write_number},
};

/// A word's letter, and the innermost phrase that holds it.
pub type Label<'a> = Option<(&'static str, Phrase<'a>)>;

/// Fills `labels` for so many `words`. Outer phrases must come first.
pub fn labels<'a>(phrases: impl Iterator<Item = Phrase<'a>>, words: usize, labels: &mut Vec<Label<'a>>) {
    labels.clear();
    labels.resize(words, None);
    for phrase in phrases {
        let (first, end) = (phrase.words.start - 1, phrase.words.end - 1);
        labels[first..end].fill(Some(("I-", phrase.clone())));
        labels[first] = Some(("B-", phrase));
        // An outer phrase that goes on after this one must begin again.
        labels.get_mut(end).into_iter().flatten().for_each(|(letter, _)| *letter = "B-");
    }
}

/// Appends the line that starts a document. IOB input has its own.
pub fn write_start(part: Part, offsets: bool, out: &mut String) {
    if part.header().markup != Markup::Iob {
        out.extend([DOCUMENT_START, "\t"]);
        write_comment_id(part.header(), out);
        out.extend(std::iter::repeat_n("\t0\t0", offsets.into()));
        out.extend(part.options().layers().iter().map(|_| "\tO").chain(["\n\n"]));
    }
}

/// Appends each word's form, tag, `offsets` if asked, and label in each layer.
pub fn write_part(part: Part, offsets: bool, out: &mut String) {
    let layers = part.options().layers();
    let mut columns = vec![vec![]; layers.len()];
    for sentence in part.sentences() {
        layers
            .iter()
            .zip(&mut columns)
            .for_each(|(&layer, column)| labels(sentence.layer(layer), sentence.words().len(), column));
        for (index, word) in sentence.words().enumerate() {
            let tag = word.tag();
            out.extend([word.form(), "\t", if tag.xpos == "_" { &tag.upos } else { &tag.xpos }]);
            for offset in [word.span().start, word.span().end].into_iter().filter(|_| offsets) {
                out.push('\t');
                write_number(offset, out);
            }
            for column in &columns {
                match &column[index] {
                    Some((letter, phrase)) => out.extend(["\t", letter, phrase.kind]),
                    None => out.push_str("\tO"),
                }
            }
            out.push('\n');
        }
        out.push('\n');
    }
}

//! Writes CoNLL-U.

use super::{
    misc::Misc,
    read::{comment_value, marker_id},
};
use crate::{
    Header, Id, Markup, Parsed, Part, Sentence, Tag,
    formats::{write_comment_id, write_comment_json, write_generated_id, write_number},
    text::push_short,
};

/// Appends a batch as CoNLL-U, in which a document without words leaves no trace.
pub fn write(parsed: &Parsed, out: &mut String) {
    for part in parsed.parts() {
        if part.is_first() {
            write_lost_start(part, out);
        }
        write_part(part, false, out);
    }
}

/// Appends a part of a document. With `offsets`, they go into MISC as `TokenRange`.
pub fn write_part(part: Part, offsets: bool, out: &mut String) {
    let (header, mut misc) = (part.header(), Misc::new(part.options(), offsets));
    for sentence in part.sentences() {
        let (is_first, is_given) = (sentence.number() == (1, 1), header.markup == Markup::Conllu);
        if is_first && !is_given {
            write_header(header, out);
        }
        if offsets && is_first {
            out.extend(["# offsets = ", part.options().offsets.name(), "\n"]);
        }
        out.push_str(if sentence.starts_paragraph() && !is_given { "# newpar\n" } else { "" });
        write_comments(header, sentence, offsets, out);
        misc.start(sentence);
        write_words(sentence, &misc, out);
        out.push('\n');
    }
}

/// Call it before the first part that has sentences. If the document's `# newdoc` went with a first
/// sentence that could not be read, it appends that again.
#[doc(hidden)]
pub fn write_lost_start(part: Part, out: &mut String) {
    let lost = part.sentences().next().is_some_and(|first| match part.header().markup {
        Markup::Conllu => {
            part.header().id.is_some() && first.comments().all(|comment| marker_id(comment, "newdoc").is_none())
        }
        _ => first.number() != (1, 1),
    });
    if lost {
        write_header(part.header(), out);
    }
}

fn write_header(header: &Header, out: &mut String) {
    write_newdoc(header, out);
    out.push_str(if matches!(header.id, Some(Id::Json(_))) { "# id_type = json\n" } else { "" });
    if !header.metadata.is_empty() {
        out.push_str("# metadata = ");
        write_comment_json(&header.metadata, out);
        out.push('\n');
    }
}

/// Appends the comment that starts a document, here and in brackets and trees.
#[doc(hidden)]
pub fn write_newdoc(header: &Header, out: &mut String) {
    out.push_str("# newdoc id = ");
    write_comment_id(header, out);
    out.push('\n');
}

fn write_comments(header: &Header, sentence: Sentence, offsets: bool, out: &mut String) {
    let (mut has_id, mut has_text) = (false, false);
    for comment in sentence.comments() {
        let is_text = comment_value(comment, "text").is_some();
        // A piece of a sentence does not have the whole one's text, and new offsets have their own unit.
        if !(is_text && sentence.is_cut() || offsets && comment_value(comment, "offsets").is_some()) {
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

fn write_words(sentence: Sentence, misc: &Misc, out: &mut String) {
    let labels = sentence.labels();
    let [tags, deprels] = labels.spellings.conllu.get_or_init(|| {
        [
            labels
                .tags
                .iter()
                .map(|Tag { upos, xpos, feats }| ["\t", upos, "\t", xpos, "\t", feats, "\t"].concat())
                .collect(),
            labels.deprels.iter().map(|deprel| ["\t", deprel, "\t_\t"].concat()).collect(),
        ]
    });
    let (mut tokens, mut covered) = (sentence.multiword_tokens().peekable(), 0);
    for word in sentence.words() {
        if let Some(token) = tokens.next_if(|token| token.words.start == word.id()) {
            covered = token.words.end;
            write_number(word.id() as u64, out);
            out.push('-');
            write_number(covered as u64 - 1, out);
            out.extend(["\t", token.form, "\t_\t_\t_\t_\t_\t_\t_\t"]);
            misc.write_token(&token, sentence.word(covered - 1).space_after(), out);
        }
        write_number(word.id() as u64, out);
        out.push('\t');
        push_short::<16>(out, word.form_within());
        out.push('\t');
        if word.has_lemma() {
            push_short::<16>(out, word.lemma_within())
        } else {
            out.push('_')
        }
        match word.tag_number() {
            Some(tag) => push_short::<96>(out, tags.locate(tag)),
            None => out.push_str("\t_\t_\t_\t"),
        }
        match word.head().zip(word.deprel_number()) {
            Some((head, deprel)) => {
                write_number(head as u64, out);
                push_short::<32>(out, deprels.locate(deprel));
            }
            None => out.push_str("_\t_\t_\t"),
        }
        misc.write_word(word, (word.id() < covered) | word.space_after(), out);
    }
}

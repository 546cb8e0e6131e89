//! Takes the words of a CoNLL-U sentence as they are.

use crate::{
    Problem,
    document::{Break, MAX_SENTENCE_WORDS, OffsetUnit, Words},
    formats::conllu::{Sentence, comment_value},
    text::nfc,
};
use std::borrow::Cow;

/// Appends the sentence's words and returns its comments, or appends nothing.
pub fn read_conllu(block: &str, unit: OffsetUnit, words: &mut Words) -> Result<String, Problem> {
    let sentence = Sentence::read(block, 1)?;
    if let Some(token) = sentence.tokens.iter().find(|token| token.words.len() > MAX_SENTENCE_WORDS / 2) {
        return Err(token.row.problem(format!("a token may hold {} words at most", MAX_SENTENCE_WORDS / 2)));
    }
    let length = |form: &str| unit.count(form.as_bytes()) as u32;
    let mut offset = 0;
    for token in &sentence.tokens {
        let (first, form, space_after) = (words.len(), clean(token.row.form), token.row.space_after());
        let (span, rows) = (offset..offset + length(&form), &sentence.words[token.words.clone()]);
        let spelled = rows.len() == 1 || rows.iter().map(|row| clean(row.form)).collect::<String>() == form;
        for (index, row) in rows.iter().enumerate() {
            let (word, last) = (clean(row.form), index + 1 == rows.len());
            if row.misc != "_" {
                words.misc.set(words.len() as usize, &clean(row.misc));
            }
            let word_span = if spelled { offset..offset + length(&word) } else { span.clone() };
            offset = word_span.end;
            words.push(&word, word_span, last && space_after, if last { Break::GivenNo } else { Break::InToken });
        }
        if rows.len() > 1 {
            let misc = clean(if token.row.misc == "_" { "" } else { token.row.misc });
            words.join(first..words.len(), &form, span.clone(), &misc);
        }
        offset = span.end + u32::from(space_after);
    }
    // A sentence has one id and one text. Earlier ones are left from a sentence without words.
    let stale = ["sent_id", "text"].map(|key| {
        let last = sentence.comments.iter().rposition(|comment| comment_value(comment, key).is_some());
        move |index, comment| Some(index) < last && comment_value(comment, key).is_some()
    });
    let comments = sentence
        .comments
        .iter()
        .enumerate()
        .filter(|&(index, &comment)| !stale.iter().any(|stale| stale(index, comment)));
    Ok(comments.flat_map(|(_, comment)| [clean(comment), "\n".into()]).collect())
}

/// In NFC, without control characters, and with no space at its ends.
fn clean(text: &str) -> Cow<'_, str> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    let unfit = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if text.contains(unfit) { nfc(&text.replace(unfit, " ")).into_owned().into() } else { nfc(text) }
}

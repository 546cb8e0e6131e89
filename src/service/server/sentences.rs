//! Writes a `Sentence` message straight from the columns. Through the generated type, each word would cost two allocations.

use super::wire::encode_tag;
use crate::{MultiwordToken, Parsed, Phrase, Sentence, Triple, Word, service::proto, text::push_short};
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint},
};
use std::ops::Range;

/// The numbers of the fields that have an entry for each word.
mod field {
    pub const TEXT: u32 = 1;
    pub const FORMS: u32 = 2;
    pub const LEMMAS: u32 = 3;
    pub const TAGS: u32 = 4;
    pub const HEADS: u32 = 5;
    pub const DEPRELS: u32 = 6;
    pub const STARTS: u32 = 7;
    pub const ENDS: u32 = 8;
    pub const SPACE_AFTER: u32 = 9;
    pub const CHUNK_HEADS: u32 = 10;
    pub const JOINED_FORMS: u32 = 23;
    pub const JOINED_LEMMAS: u32 = 24;
}

pub struct SentenceWriter<'a> {
    parsed: &'a Parsed,
    join_strings: bool,
    message: Vec<u8>,
    /// A field's content, until its length is known.
    numbers: Vec<u8>,
    text: String,
}

impl<'a> SentenceWriter<'a> {
    pub fn new(parsed: &'a Parsed, join_strings: bool) -> Self {
        SentenceWriter { parsed, join_strings, message: vec![], numbers: vec![], text: String::new() }
    }

    pub fn write(&mut self, sentence: Sentence<'a>) -> &[u8] {
        self.message.clear();
        if !self.join_strings {
            self.text.clear();
            sentence.write_text(&mut self.text);
            delimited(field::TEXT, self.text.as_bytes(), &mut self.message);
        }
        self.strings([field::FORMS, field::JOINED_FORMS], sentence.words().map(Word::form_within));
        if sentence.word(1).has_lemma() {
            self.strings([field::LEMMAS, field::JOINED_LEMMAS], sentence.words().map(Word::lemma_within));
        }
        let Parsed { analysis, own_labels, .. } = self.parsed;
        let annotation = &analysis.annotation;
        for (field, column, wanted) in [
            (field::TAGS, &annotation.tags, !own_labels),
            (field::HEADS, &annotation.heads, true),
            (field::DEPRELS, &annotation.deprels, !own_labels),
            (field::CHUNK_HEADS, &annotation.chunk_heads, true),
        ] {
            let column = column.get(sentence.columns()).filter(|_| wanted).unwrap_or_default();
            self.packed(field, column.iter().map(|&number| number.into()));
        }
        self.packed(field::STARTS, sentence.words().map(|word| word.span().start));
        self.packed(field::ENDS, sentence.words().map(|word| word.span().end));
        self.packed(field::SPACE_AFTER, sentence.words().map(|word| word.space_after().into()));
        // Two messages one after the other read as one.
        rarer_fields(self.parsed, sentence).encode_raw(&mut self.message);
        &self.message
    }

    fn strings(&mut self, [each, joined]: [u32; 2], strings: impl Iterator<Item = (&'a str, Range<usize>)>) {
        if self.join_strings {
            self.text.clear();
            for string in strings {
                push_short::<16>(&mut self.text, string);
                self.text.push('\t');
            }
            return delimited(joined, self.text.trim_end_matches('\t').as_bytes(), &mut self.message);
        }
        for (text, bytes) in strings {
            match text.as_bytes()[bytes.start..].first_chunk::<16>() {
                Some(more) if bytes.len() <= more.len() => {
                    self.message.extend([(each as u8) << 3 | WireType::LengthDelimited as u8, bytes.len() as u8]);
                    push_first(more, bytes.len(), &mut self.message);
                }
                _ => delimited(each, text[bytes].as_bytes(), &mut self.message),
            }
        }
    }

    fn packed(&mut self, field: u32, numbers: impl Iterator<Item = u64>) {
        self.numbers.clear();
        for number in numbers {
            match u16::try_from(number) {
                // Tags take one byte or two at random, so there is no branch between those.
                Ok(small @ ..0x4000) => {
                    let is_long = u8::from(small >= 0x80);
                    push_first(
                        &[small as u8 | is_long << 7, (small >> 7) as u8],
                        1 + usize::from(is_long),
                        &mut self.numbers,
                    );
                }
                _ => encode_varint(number, &mut self.numbers),
            }
        }
        delimited(field, &self.numbers, &mut self.message);
    }
}

/// Copies all and cuts back, as [`push_short`] does.
#[inline(always)]
fn push_first<const N: usize>(bytes: &[u8; N], count: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(bytes);
    out.truncate(out.len() - N + count);
}

/// An empty field is left out.
fn delimited(field: u32, content: &[u8], out: &mut Vec<u8>) {
    if !content.is_empty() {
        encode_key(field, WireType::LengthDelimited, out);
        encode_varint(content.len() as u64, out);
        out.extend_from_slice(content);
    }
}

fn rarer_fields(parsed: &Parsed, sentence: Sentence) -> proto::Sentence {
    let (words, keeps) = (|| sentence.words(), parsed.own_labels);
    let phrase = |Phrase { words, head, kind, span }| proto::Phrase {
        r#type: kind.into(),
        first: words.start as u32,
        last: words.end as u32 - 1,
        head: head as u32,
        start: span.start,
        end: span.end,
    };
    let triple = |triple: Triple| proto::Triple {
        relation: triple.relation.into(),
        head: triple.head.id() as u32,
        dependent: triple.dependent.id() as u32,
    };
    let token = |token: MultiwordToken| proto::MultiwordToken {
        form: token.form.into(),
        first: token.words.start as u32,
        last: token.words.end as u32 - 1,
        start: token.span.start,
        end: token.span.end,
        misc: token.misc.into(),
    };
    let has_misc = words().any(|word| !word.misc().is_empty());
    proto::Sentence {
        head_probabilities: parsed.analysis.annotation.probabilities.get(sentence.columns()).unwrap_or_default().into(),
        misc: if has_misc { words().map(|word| word.misc().into()).collect() } else { vec![] },
        multiword_tokens: sentence.multiword_tokens().map(token).collect(),
        starts_paragraph: sentence.starts_paragraph(),
        cut: sentence.is_cut(),
        comments: sentence.comments().map(String::from).collect(),
        phrases: sentence.phrases().map(phrase).collect(),
        entities: sentence.entities().map(phrase).collect(),
        matches: sentence.matches().map(phrase).collect(),
        triples: sentence.triples().map(triple).collect(),
        kept_tags: words()
            .take_while(|word| keeps && word.tag_number().is_some())
            .map(|word| encode_tag(word.tag()))
            .collect(),
        kept_deprels: words()
            .take_while(|word| keeps && word.head().is_some())
            .map(|word| word.deprel().into())
            .collect(),
        ..Default::default()
    }
}

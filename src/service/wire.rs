//! Between the library's columns and the protocol's messages.

use super::proto::{self, parsed_document::Status};
use crate::{
    Batch, Markup, Model, OffsetUnit, Options, Parsed, Problem, Sentence, Tag,
    document::{Analysis, PassageWords, SentenceRecord},
    model::Labels,
};
use std::ops::Range;

/// A response is closed once it is about this large. A header and a sentence can each add no more
/// than this again, so it stays within what clients accept.
const RESPONSE_TARGET_BYTES: usize = 1 << 20;

/// In the order of their numbers on the wire.
const MARKUPS: [Markup; 4] = [Markup::Text, Markup::Sentences, Markup::Tokens, Markup::Conllu];
const UNITS: [OffsetUnit; 3] = [OffsetUnit::CodePoints, OffsetUnit::Bytes, OffsetUnit::Utf16];

pub fn markup(format: i32) -> Option<Markup> {
    MARKUPS.get(usize::try_from(format).ok()?).copied()
}

pub fn options(options: &proto::Options) -> Option<Options> {
    let offsets = *UNITS.get(usize::try_from(options.offsets).ok()?)?;
    Some(Options { offsets, probabilities: options.head_probabilities, entities: false })
}

pub fn describe(model: &Model, tables: bool) -> proto::Model {
    let (about, labels) = (model.about().clone(), if tables { &*model.labels } else { &Labels::default() });
    let tag = |tag: &Tag| proto::Tag {
        upos: tag.upos.clone(),
        xpos: tag.xpos.clone(),
        feats: tag.feats.clone(),
        chunk_type: tag.chunk_type().into(),
    };
    proto::Model {
        name: about.name,
        language: about.language,
        fingerprint: model.fingerprint(),
        licence: about.licence,
        tags: labels.tags.iter().map(tag).collect(),
        deprels: labels.deprels.clone(),
    }
}

pub fn labels(model: proto::Model) -> Labels {
    let tags = model.tags.into_iter().map(|proto::Tag { upos, xpos, feats, .. }| Tag { upos, xpos, feats }).collect();
    Labels { tags, deprels: model.deprels, entities: vec![] }
}

/// A batch's results. A last part's status is `Ok` here, since only the call knows the earlier parts.
pub fn responses(parsed: &Parsed) -> Vec<proto::ParseResponse> {
    let (mut responses, mut documents, mut bytes) = (vec![], vec![], 0);
    for part in parsed.parts() {
        let header = part.header();
        let id = header.id.as_ref().map_or("", |id| id.as_str());
        let blank = || proto::ParsedDocument { id: id.into(), status: Status::More.into(), ..Default::default() };
        let mut document = proto::ParsedDocument {
            metadata: if part.is_first() { header.metadata.clone() } else { String::new() },
            problems: part
                .problems()
                .into_iter()
                .map(|Problem { line, cause }| proto::Problem { line, cause })
                .collect(),
            ..blank()
        };
        bytes += prost::Message::encoded_len(&document);
        for sentence in part.sentences() {
            let (sentence, size) = encode_sentence(parsed, sentence);
            if bytes >= RESPONSE_TARGET_BYTES {
                documents.push(std::mem::replace(&mut document, blank()));
                responses.push(proto::ParseResponse { documents: std::mem::take(&mut documents), model: None });
                bytes = 0;
            }
            document.sentences.push(sentence);
            bytes += size;
        }
        document.set_status(if part.is_last() { Status::Ok } else { Status::More });
        documents.push(document);
        if bytes >= RESPONSE_TARGET_BYTES {
            responses.push(proto::ParseResponse { documents: std::mem::take(&mut documents), model: None });
            bytes = 0;
        }
    }
    responses.extend((!documents.is_empty()).then_some(proto::ParseResponse { documents, model: None }));
    responses
}

/// The message, and a bound on its size.
fn encode_sentence(parsed: &Parsed, sentence: Sentence) -> (proto::Sentence, usize) {
    let (annotation, words) = (&parsed.analysis.annotation, || sentence.words());
    let numbers = |column: &[u16]| column[sentence.columns()].iter().map(|&number| number.into()).collect();
    let token = |token: crate::MultiwordToken| proto::MultiwordToken {
        form: token.form.into(),
        first: token.words.start as u32,
        last: token.words.end as u32 - 1,
        start: token.span.start,
        end: token.span.end,
        misc: token.misc.into(),
    };
    let has_misc = words().any(|word| !word.misc().is_empty());
    let message = proto::Sentence {
        text: sentence.text(),
        forms: words().map(|word| word.form().into()).collect(),
        lemmas: words().map(|word| word.lemma().into()).collect(),
        tags: numbers(&annotation.tags),
        heads: numbers(&annotation.heads),
        deprels: numbers(&annotation.deprels),
        starts: words().map(|word| word.span().start).collect(),
        ends: words().map(|word| word.span().end).collect(),
        space_after: words().map(|word| word.space_after()).collect(),
        chunk_heads: numbers(&annotation.chunk_heads),
        head_probabilities: annotation.probabilities.get(sentence.columns()).unwrap_or_default().into(),
        misc: if has_misc { words().map(|word| word.misc().into()).collect() } else { vec![] },
        multiword_tokens: sentence.multiword_tokens().map(token).collect(),
        starts_paragraph: sentence.starts_paragraph(),
        cut: sentence.is_cut(),
        comments: sentence.comments().map(String::from).collect(),
    };
    let given =
        message.misc.iter().chain(&message.comments).chain(message.multiword_tokens.iter().map(|token| &token.misc));
    let size = 4 * message.text.len() + 48 * message.forms.len() + given.map(|text| text.len() + 4).sum::<usize>();
    (message, size)
}

/// Each passage goes as a document of its own. Its parse depends on its text alone, so the client
/// can put the results back in place, and can send any batch again.
pub fn request(batch: &Batch, model: &str) -> proto::ParseRequest {
    let document = |passage| proto::Document {
        text: batch.text(passage).into(),
        format: passage.markup as i32,
        ..Default::default()
    };
    let Options { offsets, probabilities, .. } = batch.options;
    let options = proto::Options {
        model: model.into(),
        offsets: offsets as i32,
        head_probabilities: probabilities,
        omit_tables: true,
    };
    proto::ParseRequest {
        documents: batch.passages.iter().map(document).collect(),
        options: Some(options),
        last: false,
    }
}

/// Rebuilds the columns of one batch from the results for its passages.
#[derive(Default)]
pub struct Decoder {
    pub analysis: Analysis,
    open: PassageWords,
    sentences: u32,
}

impl Decoder {
    /// `None` if the message is not well-formed.
    pub fn add(&mut self, document: proto::ParsedDocument, labels: &Labels) -> Option<()> {
        let last = document.status() != Status::More;
        self.open
            .problems
            .extend(document.problems.into_iter().map(|proto::Problem { line, cause }| Problem { line, cause }));
        for sentence in &document.sentences {
            self.add_sentence(sentence, labels)?;
        }
        if last {
            let end = self.analysis.words.len();
            self.open.words.end = end;
            let next = PassageWords { words: end..end, ..PassageWords::default() };
            self.analysis.words.passages.push(std::mem::replace(&mut self.open, next));
            self.sentences = 0;
        }
        Some(())
    }

    fn add_sentence(&mut self, sentence: &proto::Sentence, labels: &Labels) -> Option<()> {
        let Analysis { words, annotation } = &mut self.analysis;
        let (first, count) = (words.len(), sentence.forms.len());
        let numbers = |column: &mut Vec<u16>, numbers: &[u32], allowed: Range<usize>| {
            column.extend(numbers.iter().map(|&number| number as u16));
            (numbers.len() == count && numbers.iter().all(|&number| allowed.contains(&(number as usize)))).then_some(())
        };
        numbers(&mut annotation.tags, &sentence.tags, 0..labels.tags.len())?;
        numbers(&mut annotation.heads, &sentence.heads, 0..count + 1)?;
        numbers(&mut annotation.deprels, &sentence.deprels, 0..labels.deprels.len())?;
        numbers(&mut annotation.chunk_heads, &sentence.chunk_heads, 1..count + 1)?;
        annotation.probabilities.extend(&sentence.head_probabilities);
        for (index, form) in sentence.forms.iter().enumerate() {
            if let Some(misc) = sentence.misc.get(index) {
                words.misc.set(words.len() as usize, misc);
            }
            let span = *sentence.starts.get(index)? as u32..*sentence.ends.get(index)? as u32;
            words.push(form, span, *sentence.space_after.get(index)?, crate::document::Break::GivenNo);
            annotation.lemmas.push(sentence.lemmas.get(index)?);
        }
        for token in &sentence.multiword_tokens {
            (0 < token.first && token.first < token.last && token.last as usize <= count).then_some(())?;
            words.join(
                first + token.first - 1..first + token.last,
                &token.form,
                token.start as u32..token.end as u32,
                &token.misc,
            );
        }
        self.sentences += 1;
        self.open.comments.extend(sentence.comments.iter().flat_map(|comment| [comment, "\n"]));
        let passage = words.passages.len() as u32;
        annotation.sentences.push(SentenceRecord {
            words: first..words.len(),
            passage,
            number: self.sentences,
            cut: sentence.cut,
        });
        Some(())
    }
}

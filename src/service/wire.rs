//! The server's side of the protocol: options in, and the library's columns out as messages.

use super::proto::{self, parsed_document::Status};
use crate::{
    Annotations, Chunker, Markup, Model, OffsetUnit, Options, Parsed, Phrase, Problem, Sentence, Tag, Word,
    model::Labels,
};

/// A response is closed once it is about this large. A header can add as much again and a sentence
/// twice as much, so it stays within what clients accept.
const RESPONSE_TARGET_BYTES: usize = 1 << 20;

/// In the order of their numbers on the wire.
const MARKUPS: [Markup; 5] = [Markup::Text, Markup::Sentences, Markup::Tokens, Markup::Conllu, Markup::Iob];
const UNITS: [OffsetUnit; 3] = [OffsetUnit::CodePoints, OffsetUnit::Bytes, OffsetUnit::Utf16];
pub const ANNOTATIONS: [Annotations; 7] = [
    Annotations::NONE,
    Annotations::TAGS,
    Annotations::LEMMAS,
    Annotations::TREES,
    Annotations::PHRASES,
    Annotations::ENTITIES,
    Annotations::TRIPLES,
];

fn numbered<T: Copy>(values: &[T], number: i32) -> Option<T> {
    values.get(usize::try_from(number).ok()?).copied()
}

pub fn markup(format: i32) -> Option<Markup> {
    numbered(&MARKUPS, format)
}

/// Without the chunker and the pattern. `None` for a number that no enum has.
pub fn options(asked: &proto::Options) -> Option<Options> {
    let listed: Annotations =
        asked.annotations.iter().map(|&number| numbered(&ANNOTATIONS, number)).collect::<Option<_>>()?;
    let implied =
        [(asked.annotations.is_empty(), Annotations::TREES), (!asked.chunker.is_empty(), Annotations::PHRASES)];
    Some(Options {
        annotations: listed
            | implied.into_iter().filter_map(|(applies, annotation)| applies.then_some(annotation)).collect(),
        offsets: numbered(&UNITS, asked.offsets)?,
        probabilities: asked.head_probabilities,
        keep_annotation: asked.keep_annotation,
        ..Options::default()
    })
}

pub fn describe_chunker(chunker: &Chunker) -> proto::Chunker {
    proto::Chunker { name: chunker.name().into(), fingerprint: chunker.fingerprint(), types: chunker.kinds() }
}

fn encode_tag(tag: &Tag) -> proto::Tag {
    proto::Tag {
        upos: tag.upos.clone(),
        xpos: tag.xpos.clone(),
        feats: tag.feats.clone(),
        chunk_type: tag.chunk_type().into(),
    }
}

pub fn describe(model: &Model, tables: bool) -> proto::Model {
    let (about, labels) = (model.about().clone(), if tables { &*model.labels } else { &Labels::default() });
    proto::Model {
        name: about.name,
        language: about.language,
        fingerprint: model.fingerprint(),
        licence: about.licence,
        tags: labels.tags.iter().map(encode_tag).collect(),
        deprels: labels.deprels.clone(),
    }
}

/// A batch's results. A last part's status is `Ok` here, since only the call knows the earlier parts.
pub fn responses(parsed: &Parsed, join_strings: bool) -> Vec<proto::ParseResponse> {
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
            let (message, size) = encode_sentence(parsed, sentence, join_strings);
            if size > 2 * RESPONSE_TARGET_BYTES && prost::Message::encoded_len(&message) > 2 * RESPONSE_TARGET_BYTES {
                let cause = "the sentence's result is over the limit of 2 MiB".into();
                document.problems.push(proto::Problem { line: sentence.line(), cause });
                continue;
            } else if bytes > 0 && bytes + size > RESPONSE_TARGET_BYTES {
                documents.push(std::mem::replace(&mut document, blank()));
                responses
                    .push(proto::ParseResponse { documents: std::mem::take(&mut documents), ..Default::default() });
                bytes = 0;
            }
            document.sentences.push(message);
            bytes += size;
        }
        document.set_status(if part.is_last() { Status::Ok } else { Status::More });
        documents.push(document);
        if bytes >= RESPONSE_TARGET_BYTES {
            responses.push(proto::ParseResponse { documents: std::mem::take(&mut documents), ..Default::default() });
            bytes = 0;
        }
    }
    responses.extend((!documents.is_empty()).then_some(proto::ParseResponse { documents, ..Default::default() }));
    responses
}

/// The message, and a bound on its size.
fn encode_sentence<'a>(parsed: &Parsed, sentence: Sentence<'a>, join_strings: bool) -> (proto::Sentence, usize) {
    let (annotation, words) = (&parsed.analysis.annotation, || sentence.words());
    let keeps = parsed.own_labels;
    let numbers = |column: &[u16]| {
        column.get(sentence.columns()).unwrap_or_default().iter().map(|&number| number.into()).collect()
    };
    let phrase = |Phrase { words, head, kind, span }| proto::Phrase {
        r#type: kind.into(),
        first: words.start as u32,
        last: words.end as u32 - 1,
        head: head as u32,
        start: span.start,
        end: span.end,
    };
    let triple = |triple: crate::Triple| proto::Triple {
        relation: triple.relation.into(),
        head: triple.head.id() as u32,
        dependent: triple.dependent.id() as u32,
    };
    let token = |token: crate::MultiwordToken| proto::MultiwordToken {
        form: token.form.into(),
        first: token.words.start as u32,
        last: token.words.end as u32 - 1,
        start: token.span.start,
        end: token.span.end,
        misc: token.misc.into(),
    };
    let has_misc = words().any(|word| !word.misc().is_empty());
    let strings = |count: usize, of: fn(Word<'a>) -> &'a str| {
        if !join_strings {
            return (words().take(count).map(|word| of(word).into()).collect(), String::new());
        }
        let mut joined = String::with_capacity(8 * count);
        words().take(count).for_each(|word| joined.extend([of(word), "\t"]));
        joined.pop();
        (vec![], joined)
    };
    let (forms, joined_forms) = strings(words().len(), Word::form);
    let (lemmas, joined_lemmas) = strings(if sentence.word(1).has_lemma() { words().len() } else { 0 }, Word::lemma);
    let message = proto::Sentence {
        text: if join_strings { String::new() } else { sentence.text() },
        forms,
        lemmas,
        joined_forms,
        joined_lemmas,
        tags: numbers(if keeps { &[] } else { &annotation.tags }),
        heads: numbers(&annotation.heads),
        deprels: numbers(if keeps { &[] } else { &annotation.deprels }),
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
    };
    let given =
        message.misc.iter().chain(&message.comments).chain(message.multiword_tokens.iter().map(|token| &token.misc));
    let spans = message.phrases.len() + message.entities.len() + message.matches.len() + message.triples.len();
    let size = match keeps {
        true => prost::Message::encoded_len(&message),
        false => {
            5 * (message.text.len() + message.joined_forms.len())
                + 48 * (words().len() + spans)
                + given.map(|text| text.len() + 4).sum::<usize>()
        }
    };
    (message, size)
}

//! The server's side of the protocol: options in, and the library's columns out as messages.

use super::sentences::SentenceWriter;
use crate::{
    Annotations, Chunker, Markup, Model, Options, Parsed, Problem, Tag,
    model::Labels,
    service::{
        enums::{ANNOTATIONS, MARKUPS, UNITS, numbered},
        proto::{self, parsed_document::Status},
    },
};

/// `ParseResponse` as the server holds it.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Response {
    #[prost(message, repeated, tag = "1")]
    pub documents: Vec<Document>,
    #[prost(message, optional, tag = "2")]
    pub model: Option<proto::Model>,
    #[prost(message, optional, tag = "3")]
    pub chunker: Option<proto::Chunker>,
}

/// `ParsedDocument`, with its sentences already encoded, on a collator's thread. On the wire the two are the same.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Document {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, tag = "2")]
    pub metadata: String,
    #[prost(bytes = "vec", repeated, tag = "3")]
    pub sentences: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "4")]
    pub problems: Vec<proto::Problem>,
    #[prost(enumeration = "Status", tag = "5")]
    pub status: i32,
}

/// A response is closed once it is about this large. A header can add as much again and a sentence
/// twice as much, so it stays within what clients accept.
const RESPONSE_TARGET_BYTES: usize = 1 << 20;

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

pub fn encode_tag(tag: &Tag) -> proto::Tag {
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
        entity_types: model.entity_types(),
    }
}

/// A batch's results. A last part's status is `Ok` here, since only the call knows the earlier parts.
pub fn responses(parsed: &Parsed, join_strings: bool) -> Vec<Response> {
    let (mut responses, mut documents, mut bytes) = (vec![], vec![], 0);
    let mut writer = SentenceWriter::new(parsed, join_strings);
    for part in parsed.parts() {
        let header = part.header();
        let id = header.id.as_ref().map_or("", |id| id.as_str());
        let blank = || Document { id: id.into(), status: Status::More.into(), ..Default::default() };
        let mut document = Document {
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
            let message = writer.write(sentence);
            // With its key and length.
            let size = message.len() + 4;
            if size > 2 * RESPONSE_TARGET_BYTES {
                let cause = "the sentence's result is over the limit of 2 MiB".into();
                document.problems.push(proto::Problem { line: sentence.line(), cause });
                continue;
            } else if bytes > 0 && bytes + size > RESPONSE_TARGET_BYTES {
                documents.push(std::mem::replace(&mut document, blank()));
                responses.push(Response { documents: std::mem::take(&mut documents), ..Default::default() });
                bytes = 0;
            }
            document.sentences.push(message.to_vec());
            bytes += size;
        }
        document.set_status(if part.is_last() { Status::Ok } else { Status::More });
        documents.push(document);
        if bytes >= RESPONSE_TARGET_BYTES {
            responses.push(Response { documents: std::mem::take(&mut documents), ..Default::default() });
            bytes = 0;
        }
    }
    responses.extend((!documents.is_empty()).then_some(Response { documents, ..Default::default() }));
    responses
}

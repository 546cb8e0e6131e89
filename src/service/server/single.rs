//! The calls that answer with a single response of bounded size.

use super::{
    call::{Requests, Shared},
    wire,
};
use crate::service::{
    limits::{RESPONSE_BYTES, SINGLE_RESPONSE_TEXT_BYTES},
    proto::{self, parsed_document},
};
use futures_util::{StreamExt, TryStreamExt, future::ready, stream};
use prost::Message;
use std::sync::Arc;
use tonic::Status;

const NO_ROOM: &str = "the result does not fit in the limit of 4 MiB for one response; use ParseStream";
/// Enough for a document's framing, its status and the problem above.
const DOCUMENT_BYTES: usize = 32 + NO_ROOM.len();

/// Ends the requests after the one that says it is the last, and with an error if none does.
pub fn until_last(requests: Requests) -> Requests {
    let cut_off =
        || Status::failed_precondition("the upload ended without a request that sets `last`, so it may be cut off");
    let next = move |requests: Option<Requests>| async move {
        let Some(mut requests) = requests else { return Ok(None) };
        let request = requests.next().await.ok_or_else(cut_off)??;
        let rest = (!request.last).then_some(requests);
        Ok(Some((request, rest)))
    };
    stream::try_unfold(Some(requests), next).boxed()
}

pub async fn answer(shared: &Arc<Shared>, requests: Requests) -> Result<wire::Response, Status> {
    let mut responses = shared.call(bounded(Arc::clone(shared), requests))?;
    let mut whole = wire::Response::default();
    // What the documents take apart from their results, what the results take, and whether the open one is given up.
    let (mut fixed, mut results, mut given_up) = (0, 0, false);
    while let Some(response) = responses.try_next().await? {
        if response.model.is_some() {
            (fixed, whole) = (response.encoded_len(), response);
            continue;
        }
        for mut part in response.documents {
            let (sentences, problems) = (std::mem::take(&mut part.sentences), std::mem::take(&mut part.problems));
            let status = part.status();
            if whole.documents.last().is_none_or(|open| open.status() != parsed_document::Status::More) {
                fixed += part.id.len() + part.metadata.len() + DOCUMENT_BYTES;
                given_up = false;
                whole.documents.push(part);
            }
            let document = whole.documents.last_mut().expect("a document is open");
            if !given_up {
                results += result_bytes(&sentences, &problems);
                document.sentences.extend(sentences);
                document.problems.extend(problems);
                if fixed + results > RESPONSE_BYTES {
                    results -= give_up(document);
                    given_up = true;
                }
            }
            document.set_status(if given_up && status == parsed_document::Status::Ok {
                parsed_document::Status::Failed
            } else {
                status
            });
        }
    }
    // Later documents need room for their ids at least, which earlier ones may have taken.
    for document in whole
        .documents
        .iter_mut()
        .rev()
        .filter(|document| document.problems.first().is_none_or(|problem| problem.cause != NO_ROOM))
    {
        if fixed + results > RESPONSE_BYTES {
            results -= give_up(document);
        }
    }
    Ok(whole)
}

fn result_bytes(sentences: &[Vec<u8>], problems: &[proto::Problem]) -> usize {
    sentences.iter().map(Vec::len).chain(problems.iter().map(Message::encoded_len)).map(|bytes| bytes + 5).sum()
}

/// Replaces a document's result by a problem, and returns the bytes that it took.
fn give_up(document: &mut wire::Document) -> usize {
    let bytes = result_bytes(&document.sentences, &document.problems);
    (document.sentences, document.problems) = (vec![], vec![proto::Problem { line: 1, cause: NO_ROOM.into() }]);
    document.set_status(parsed_document::Status::Failed);
    bytes
}

/// Refuses requests that could not be answered in one response, before they are parsed.
fn bounded(shared: Arc<Shared>, requests: Requests) -> Requests {
    let (mut text, mut fixed, mut continues) = (0, 0, false);
    let check = move |request: proto::ParseRequest| {
        for document in &request.documents {
            text += document.text.len();
            if !std::mem::replace(&mut continues, document.more) {
                fixed += document.id.len() + document.metadata.len() + DOCUMENT_BYTES;
            }
        }
        ready(
            match () {
                _ if text > SINGLE_RESPONSE_TEXT_BYTES => {
                    Err(format!("the text is over the limit of {SINGLE_RESPONSE_TEXT_BYTES} bytes for one response"))
                }
                _ if fixed > RESPONSE_BYTES * 3 / 4 => {
                    Err("too many documents for the limit of 4 MiB for one response".into())
                }
                _ => Ok(request),
            }
            .map_err(|cause| shared.refuse(cause + "; use ParseStream")),
        )
    };
    requests.and_then(check).boxed()
}

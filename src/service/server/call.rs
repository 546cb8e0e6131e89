//! One call: requests in, batches through the shared pipeline, responses out in order.

use super::{metrics::Metrics, wire};
use crate::{
    Batcher, Chunker, Cores, Error, Header, Id, Parsed, Pattern, Pipeline, Problem, Ticket,
    service::{
        limits::{HEADER_BYTES, Limits, PART_BYTES},
        proto::{self, parsed_document},
    },
};
use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};
use prost::Message;
use std::{
    collections::VecDeque,
    panic::AssertUnwindSafe,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tonic::Status;

/// Text goes to the batcher in pieces, so that a large request is never held twice.
const PIECE_BYTES: usize = 16 << 10;
/// Each call may hold one request of this size without counting against the limit on bytes in flight.
const SMALL_REQUEST_KIB: usize = 256;

/// What all calls share.
pub struct Shared {
    pub pipelines: Vec<Pipeline>,
    /// The first is the default.
    pub chunkers: Vec<Arc<Chunker>>,
    pub limits: Limits,
    pub metrics: Metrics,
    calls: Arc<Semaphore>,
    request_kib: Arc<Semaphore>,
    /// A batch holds one of these while it is in a pipeline. The semaphore is fair, so calls take turns.
    admissions: Arc<Semaphore>,
    capacity: usize,
    closing: AtomicBool,
}

/// What a call will send next.
enum Pending {
    /// The model and chunker.
    Opening(Box<wire::Response>),
    /// With the number of words.
    Batch(Ticket<(Vec<wire::Response>, usize)>),
    End(Status),
}

pub type Requests = BoxStream<'static, Result<proto::ParseRequest, Status>>;
pub type Responses = BoxStream<'static, Result<wire::Response, Status>>;

impl Shared {
    pub fn new(pipelines: Vec<Pipeline>, chunkers: Vec<Arc<Chunker>>, cores: Arc<Cores>, limits: Limits) -> Self {
        let (semaphore, capacity) = (|permits| Arc::new(Semaphore::new(permits)), Pipeline::capacity(&cores));
        Shared {
            pipelines,
            chunkers,
            limits,
            metrics: Metrics::new(cores),
            calls: semaphore(limits.calls as usize),
            request_kib: semaphore((limits.in_flight_mib as usize) << 10),
            admissions: semaphore(capacity),
            capacity,
            closing: AtomicBool::new(false),
        }
    }

    /// Starts reading `requests`. Dropping the responses stops all of the call's work.
    pub fn call(self: &Arc<Self>, requests: Requests) -> Result<Responses, Status> {
        if self.closing.load(SeqCst) {
            return Err(Status::unavailable("the server is shutting down"));
        }
        let refusal = || self.refuse(format!("the server is at its limit of {} calls at once", self.limits.calls));
        let slot = self.calls.clone().try_acquire_owned().map_err(|_| refusal())?;
        let ((queue, pending), (wants, wanted)) = (mpsc::channel(self.capacity), watch::channel(false));
        let shared = Arc::clone(self);
        tokio::spawn(async move {
            // Left alone, a panic would end the stream as if it were complete.
            let feeding = AssertUnwindSafe(shared.feed(requests, &queue, wanted)).catch_unwind();
            tokio::select! {
                () = queue.closed() => {}
                fed = feeding => if let Err(status) = fed.unwrap_or_else(|_| Err(Status::internal(Error::Internal.to_string()))) {
                    let _ = queue.send(Pending::End(status)).await;
                }
            }
        });
        self.metrics.open_calls.inc();
        let outbox =
            Outbox { shared: Arc::clone(self), pending, ready: VecDeque::new(), wants, failed: false, _slot: slot };
        Ok(stream::unfold(outbox, |mut outbox| async { Some((outbox.next().await?, outbox)) }).boxed())
    }

    /// Refuses new calls from now on.
    pub fn close(&self) {
        self.closing.store(true, SeqCst);
    }

    /// Waits for the open calls to end.
    pub async fn drained(&self) {
        let _ = self.calls.acquire_many(self.limits.calls).await;
    }

    pub fn refuse(&self, cause: String) -> Status {
        self.metrics.refusals.inc();
        Status::resource_exhausted(cause)
    }

    async fn feed(
        &self,
        mut requests: Requests,
        queue: &mpsc::Sender<Pending>,
        wanted: watch::Receiver<bool>,
    ) -> Result<(), Status> {
        let mut next = Some(requests.next().await.transpose()?.unwrap_or_default());
        let asked = next.as_mut().and_then(|first| first.options.take()).unwrap_or_default();
        let mut options =
            wire::options(&asked).ok_or_else(|| Status::invalid_argument("unknown annotation, or unit for offsets"))?;
        let pipeline = choose("model", &self.pipelines, &asked.model, |pipeline| &pipeline.model().about().name)?;
        options.chunker = choose("chunker", &self.chunkers, &asked.chunker, |chunker| chunker.name())?.clone();
        if !asked.pattern.is_empty() {
            let pattern = Pattern::new(&asked.pattern, pipeline.model(), &options.chunker);
            options.pattern = Some(pattern.map_err(|error| Status::invalid_argument(error.to_string()))?.into());
        }
        let (model, chunker) =
            (wire::describe(pipeline.model(), !asked.omit_tables), wire::describe_chunker(&options.chunker));
        let opening = wire::Response { documents: vec![], model: Some(model), chunker: Some(chunker) };
        let _ = queue.send(Pending::Opening(opening.into())).await;
        let mut feeder = Feeder {
            shared: self,
            pipeline,
            queue,
            wanted,
            join_strings: asked.join_strings,
            batcher: Batcher::new(options),
            open: None,
        };

        let mut ending = Ok(());
        while let Some(request) = next.take() {
            ending = async {
                feeder.add_request(request).await?;
                // A batch is held back only for a request that has already arrived.
                let arrived = requests.next().now_or_never();
                if arrived.is_none() {
                    feeder.flush().await;
                }
                next = match arrived {
                    Some(request) => request.transpose()?,
                    None => requests.next().await.transpose()?,
                };
                Ok(())
            }
            .await;
        }
        feeder.fail("the call ended before the document's last part".into());
        feeder.flush().await;
        ending
    }
}

/// The one with the `wanted` name, or without a name the first.
fn choose<'a, T>(what: &str, all: &'a [T], wanted: &str, name: impl Fn(&T) -> &str) -> Result<&'a T, Status> {
    let missing = || {
        Status::not_found(format!(
            "no such {what}; this server has: {}",
            all.iter().map(&name).collect::<Vec<_>>().join(", ")
        ))
    };
    all.iter().find(|one| wanted.is_empty() || name(one) == wanted).ok_or_else(missing)
}

/// The receiving half of a call.
struct Feeder<'a> {
    shared: &'a Shared,
    pipeline: &'a Pipeline,
    queue: &'a mpsc::Sender<Pending>,
    /// Whether the client is waiting for a result. Only then is more work taken on, so one that
    /// stalls holds no more than it had in the pipeline, and takes nothing from the others.
    wanted: watch::Receiver<bool>,
    join_strings: bool,
    batcher: Batcher,
    /// The bytes and lines so far of a document whose last part has not come.
    open: Option<(u64, u64)>,
}

impl Feeder<'_> {
    async fn add_request(&mut self, request: proto::ParseRequest) -> Result<(), Status> {
        let kib = Some(request.encoded_len() >> 10).filter(|&kib| kib > SMALL_REQUEST_KIB).unwrap_or(0);
        let Ok(_room) = self.shared.request_kib.try_acquire_many(kib as u32) else {
            let limit = self.shared.limits.in_flight_mib;
            return Err(self.shared.refuse(format!(
                "the server is at its limit of {limit} MiB in flight; send smaller requests, or try later"
            )));
        };
        for document in request.documents {
            self.add_part(document).await;
        }
        Ok(())
    }

    /// After a document has failed, the rest of its parts are dropped.
    async fn add_part(&mut self, proto::Document { mut id, text, format, mut metadata, more }: proto::Document) {
        if self.open.is_none() {
            let (markup, fits) = (wire::markup(format), id.len() + metadata.len() <= HEADER_BYTES);
            if !fits {
                (id, metadata) = (if id.len() <= HEADER_BYTES { id } else { String::new() }, String::new());
            }
            self.batcher.begin(Header {
                id: Some(Id::Text(id)),
                metadata,
                markup: markup.unwrap_or_default(),
                ..Header::default()
            });
            if !fits {
                self.fail(format!("the id and metadata are over the limit of {HEADER_BYTES} bytes"));
            } else if markup.is_none() {
                self.fail(format!("unknown format {format}"));
            }
        }
        let ((bytes, lines), limit) = (self.open.unwrap_or_default(), self.shared.limits.document_bytes());
        if bytes + text.len() as u64 > limit {
            self.fail(format!("the document is over the limit of {limit} bytes"));
        } else if text.len() > PART_BYTES {
            self.fail(format!(
                "the text is over the limit of {PART_BYTES} bytes in one message; send it in parts, with `more`"
            ));
        }
        for piece in text.chunks(PIECE_BYTES) {
            if self.batcher.in_document() {
                self.batcher.write(piece);
                self.submit().await;
            }
        }
        self.open = more.then(|| (bytes + text.len() as u64, lines + memchr::memchr_iter(b'\n', &text).count() as u64));
        if !more {
            self.batcher.end();
        }
        self.submit().await;
    }

    fn fail(&mut self, cause: String) {
        if self.batcher.in_document() {
            self.batcher.fail(Problem { line: self.open.unwrap_or_default().1 + 1, cause });
        }
    }

    async fn flush(&mut self) {
        self.batcher.flush();
        self.submit().await;
    }

    async fn submit(&mut self) {
        let join_strings = self.join_strings;
        let encode = move |parsed: Parsed| (wire::responses(&parsed, join_strings), parsed.word_count());
        while let Some(batch) = self.batcher.pop() {
            let Ok(slot) = self.queue.reserve().await else { return };
            let _ = self.wanted.wait_for(|&wanted| wanted).await;
            let ticket = match self.pipeline.try_express(batch, encode) {
                Ok(ticket) => ticket,
                Err(batch) => {
                    let Ok(admission) = self.shared.admissions.clone().acquire_owned().await else { return };
                    // There are no more admissions than the pipeline has room for, so this does not block.
                    self.pipeline.submit(batch, move |parsed| {
                        drop(admission);
                        encode(parsed)
                    })
                }
            };
            slot.send(Pending::Batch(ticket));
        }
    }
}

/// The sending half of a call.
struct Outbox {
    shared: Arc<Shared>,
    pending: mpsc::Receiver<Pending>,
    ready: VecDeque<wire::Response>,
    wants: watch::Sender<bool>,
    /// Whether an earlier part of the open document had a problem.
    failed: bool,
    _slot: OwnedSemaphorePermit,
}

impl Outbox {
    async fn next(&mut self) -> Option<Result<wire::Response, Status>> {
        if self.ready.is_empty() {
            self.wants.send_replace(true);
            let responses = match self.pending.recv().await? {
                Pending::Opening(response) => Ok((vec![*response], 0)),
                Pending::Batch(ticket) => ticket.result().await.map_err(|error| Status::internal(error.to_string())),
                Pending::End(status) => Err(status),
            };
            self.wants.send_replace(false);
            match responses {
                Ok((responses, words)) => {
                    self.shared.metrics.words.inc_by(words as u64);
                    self.ready = responses.into();
                }
                Err(status) => return Some(Err(status)),
            }
        }
        let (mut response, metrics) = (self.ready.pop_front()?, &self.shared.metrics);
        for document in &mut response.documents {
            self.failed |= !document.problems.is_empty();
            if document.status() == parsed_document::Status::Ok {
                metrics.documents.inc();
                if std::mem::take(&mut self.failed) {
                    metrics.failed_documents.inc();
                    document.set_status(parsed_document::Status::Failed);
                }
            }
        }
        Some(Ok(response))
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        self.shared.metrics.open_calls.dec();
    }
}

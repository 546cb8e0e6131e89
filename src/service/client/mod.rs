//! Parses batches on a server, with the interface and the results of a local pipeline.

mod wire;

use super::{
    describe_error,
    limits::RESPONSE_BYTES,
    proto::{self, parser_client::ParserClient},
};
use crate::{Batch, Error, Parsed, Ticket, model::Labels, pipeline::Delivery};
use std::{collections::VecDeque, sync::Arc, time::Duration};
use tokio::{sync::mpsc, time::Instant};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{
    Code, Request, Status,
    codec::CompressionEncoding,
    transport::{Channel, ClientTlsConfig, Endpoint},
};
use wire::Decoder;

const WINDOW_BYTES: u32 = 8 << 20;
/// A connection that is silent for this long, twice, is taken for dead.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// How to reach a server.
#[derive(Clone, Default)]
pub struct Connection {
    /// `host:port`, or `https://host:port` for TLS.
    pub address: String,
    /// The name of one of its models, or empty for its default.
    pub model: String,
    /// The name of one of its chunkers, or empty for phrases from the tree.
    pub chunker: String,
    /// A pattern for it to match, or empty.
    pub pattern: String,
    /// Its bearer token.
    pub token: Option<String>,
    /// A PEM certificate to trust in place of the system's. It implies TLS.
    pub authority: Option<Vec<u8>>,
    /// Compression on the wire, both ways.
    pub compression: Option<CompressionEncoding>,
    /// How long to keep trying after the connection is lost.
    pub patience: Duration,
}

/// A stream to a server. When it breaks, the client reconnects and sends again what was not answered.
pub struct Client {
    jobs: mpsc::UnboundedSender<Job>,
    fingerprints: [String; 2],
    entity_types: Vec<String>,
}

type Job = (Batch, Box<dyn Delivery>);

impl Client {
    /// Fails at once if the server cannot be reached or lacks the model. Not for use in async code.
    pub fn connect(connection: Connection) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| connection.error(error))?;
        let link = runtime.block_on(Link::open(&connection)).map_err(|status| connection.error(explain(&status)))?;
        let (jobs, inbox) = mpsc::unbounded_channel();
        let (fingerprints, entity_types) = (link.fingerprints.clone(), link.entity_types.clone());
        std::thread::spawn(move || runtime.block_on(link.run(connection, inbox)));
        Ok(Client { jobs, fingerprints, entity_types })
    }

    /// The fingerprints of the server's model and chunker.
    pub fn fingerprints(&self) -> &[String; 2] {
        &self.fingerprints
    }

    /// As [`Model::entity_types`](crate::Model::entity_types), of the server's model.
    pub fn entity_types(&self) -> &[String] {
        &self.entity_types
    }

    /// As [`Pipeline::submit`](crate::Pipeline::submit), but it never blocks, so bound the tickets
    /// that you hold. Every batch must have the same options; their chunker and pattern are those of the [`Connection`].
    pub fn submit<T: Send + 'static>(
        &self,
        batch: Batch,
        encode: impl FnOnce(Parsed) -> T + Send + Sync + 'static,
    ) -> Ticket<T> {
        let (ticket, delivery) = Ticket::new(encode);
        let _ = self.jobs.send((batch, delivery));
        ticket
    }
}

impl Connection {
    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::Server(format!("server {}: {cause}", self.address))
    }

    fn endpoint(&self) -> Result<Endpoint, tonic::transport::Error> {
        let tls = self.address.starts_with("https://") || self.authority.is_some();
        let host = self.address.trim_start_matches("https://").trim_start_matches("http://");
        let endpoint = Endpoint::from_shared(format!("{}://{host}", if tls { "https" } else { "http" }))?
            .connect_timeout(KEEPALIVE)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(2 * WINDOW_BYTES);
        match &self.authority {
            Some(pem) => {
                endpoint.tls_config(ClientTlsConfig::new().ca_certificate(tonic::transport::Certificate::from_pem(pem)))
            }
            None if tls => endpoint.tls_config(ClientTlsConfig::new().with_native_roots()),
            None => Ok(endpoint),
        }
    }

    fn request<T>(&self, message: T) -> Result<Request<T>, Status> {
        let mut request = Request::new(message);
        if let Some(token) = &self.token {
            let token = super::clean_token(token).map_err(Status::invalid_argument)?;
            request
                .metadata_mut()
                .insert("authorization", format!("Bearer {token}").parse().expect("it is printable ASCII"));
        }
        Ok(request)
    }
}

fn explain(status: &Status) -> String {
    let cause = std::error::Error::source(status).map_or_else(|| status.message().into(), describe_error);
    match () {
        _ if cause.contains("frame with invalid size") => {
            cause + "; if the server uses TLS, write https:// before its address"
        }
        _ if cause.contains("CaUsedAsEndEntity") => cause + "; a self-signed certificate must be made with CA:FALSE",
        _ if cause.contains("not valid for") => cause + "; it needs a subjectAltName for the server's address",
        _ if cause.contains("UnknownIssuer") || cause.contains("BadSignature") => {
            cause + "; give the PEM certificate that signed it as --tls-ca"
        }
        _ => cause,
    }
}

struct Link {
    client: ParserClient<Channel>,
    /// The model, chunker and pattern.
    named: proto::Options,
    fingerprints: [String; 2],
    entity_types: Vec<String>,
    labels: Arc<Labels>,
    unanswered: VecDeque<Job>,
    /// When the stream broke, if nothing has been answered since.
    broken_since: Option<Instant>,
}

impl Link {
    async fn open(connection: &Connection) -> Result<Self, Status> {
        let channel = connection.endpoint().map_err(|error| Status::from_error(error.into()))?.connect_lazy();
        let mut client = ParserClient::new(channel).max_decoding_message_size(RESPONSE_BYTES);
        if let Some(encoding) = connection.compression {
            client = client.send_compressed(encoding).accept_compressed(encoding);
        }
        // A call without documents names the model and brings its tables.
        let Connection { model, chunker, pattern, .. } = connection.clone();
        let mut named = proto::Options { model, chunker, pattern, ..Default::default() };
        let request = connection.request(proto::ParseRequest { options: Some(named.clone()), ..Default::default() })?;
        let response = client.parse(request).await?.into_inner();
        let (fingerprints, model) = fingerprints(&response).zip(response.model).ok_or_else(malformed)?;
        named.model = model.name.clone();
        Ok(Link {
            client,
            named,
            fingerprints,
            entity_types: model.entity_types.clone(),
            labels: Arc::new(wire::labels(model)),
            unanswered: VecDeque::new(),
            broken_since: None,
        })
    }

    async fn run(mut self, connection: Connection, mut inbox: mpsc::UnboundedReceiver<Job>) {
        while let Err(status) = self.stream(&connection, &mut inbox).await {
            let waited = self.broken_since.get_or_insert_with(Instant::now).elapsed();
            let lasting = [
                Code::Unauthenticated,
                Code::PermissionDenied,
                Code::NotFound,
                Code::InvalidArgument,
                Code::DataLoss,
                Code::FailedPrecondition,
            ];
            if lasting.contains(&status.code()) || waited >= connection.patience {
                // All that was submitted fails. A later batch tries afresh.
                self.unanswered.extend(std::iter::from_fn(|| inbox.try_recv().ok()));
                self.unanswered
                    .drain(..)
                    .for_each(|(_, delivery)| delivery.deliver(Err(connection.error(explain(&status)))));
            } else {
                tokio::time::sleep((waited / 2).clamp(Duration::from_millis(50), Duration::from_secs(2))).await;
            }
        }
    }

    /// Runs one call, until it breaks or the client is dropped and all is answered.
    async fn stream(
        &mut self,
        connection: &Connection,
        inbox: &mut mpsc::UnboundedReceiver<Job>,
    ) -> Result<(), Status> {
        if self.unanswered.is_empty() {
            let Some(job) = inbox.recv().await else { return Ok(()) };
            self.unanswered.push_back(job);
            self.broken_since = None;
        }
        let (requests, outgoing) = mpsc::unbounded_channel();
        let named = self.named.clone();
        let send = |batch: &Batch| drop(requests.send(wire::request(batch, &named)));
        self.unanswered.iter().for_each(|(batch, _)| send(batch));
        let mut responses =
            self.client.parse_stream(connection.request(UnboundedReceiverStream::new(outgoing))?).await?.into_inner();

        let (mut decoder, mut open) = (Decoder::default(), true);
        while open || !self.unanswered.is_empty() {
            tokio::select! {
                job = inbox.recv(), if open => match job {
                    Some(job) => {
                        send(&job.0);
                        self.unanswered.push_back(job);
                    }
                    None => open = false,
                },
                response = responses.message() => {
                    self.receive(response?.ok_or_else(|| Status::unavailable("the stream ended early"))?, &mut decoder)?;
                }
            }
            self.deliver(&mut decoder);
        }
        Ok(())
    }

    fn receive(&mut self, response: proto::ParseResponse, decoder: &mut Decoder) -> Result<(), Status> {
        if fingerprints(&response).is_some_and(|found| found != self.fingerprints) {
            return Err(Status::failed_precondition("its model or chunker has changed, and one run must not mix two"));
        }
        for document in response.documents {
            self.deliver(decoder);
            self.unanswered.front().and_then(|_| decoder.add(document, &self.labels)).ok_or_else(malformed)?;
        }
        Ok(())
    }

    /// Delivers the batches whose passages are all answered. Some have none.
    fn deliver(&mut self, decoder: &mut Decoder) {
        while self.unanswered.front().is_some_and(|(batch, _)| batch.passages.len() == decoder.passages()) {
            let (batch, delivery) = self.unanswered.pop_front().expect("there is a first");
            delivery.deliver(Ok(std::mem::take(decoder).finish(batch, &self.labels)));
            self.broken_since = None;
        }
    }
}

fn fingerprints(response: &proto::ParseResponse) -> Option<[String; 2]> {
    Some([response.model.as_ref()?.fingerprint.clone(), response.chunker.as_ref()?.fingerprint.clone()])
}

fn malformed() -> Status {
    Status::data_loss("its answer is not well-formed")
}

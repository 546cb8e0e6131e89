//! The gRPC server: its methods, transport and access check.

mod call;
mod metrics;
mod sentences;
mod single;
pub mod wire;

use super::{
    Limits,
    limits::REQUEST_BYTES,
    proto::{self, ParseRequest},
};
use crate::{Chunker, Cores, Error, Kernel, Model, Pipeline};
use call::{Responses, Shared};
use futures_util::{StreamExt, stream};
use std::{collections::HashSet, sync::Arc, time::Duration};
use stubs::parser_server::{Parser, ParserServer};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::{
    Request, Response, Status, Streaming,
    codec::CompressionEncoding::{Gzip, Zstd},
    service::interceptor::InterceptedService,
    transport::{Identity, ServerTlsConfig, server::TcpIncoming},
};
use tonic_health::ServingStatus;

#[allow(clippy::all)]
mod stubs {
    include!(concat!(env!("OUT_DIR"), "/server/chunkpass.v1.rs"));
}

/// What a stream may send ahead of the server's reading: some twenty batches. The connection's
/// window has room for every stream's, so that stalled ones cannot starve the rest.
const STREAM_WINDOW_BYTES: u32 = 384 << 10;
const CONNECTION_WINDOW_BYTES: u32 = 1 << 30;
/// Pings find the clients that vanished without closing their connection.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// How long a stopping server waits for clients to take what it has already sent.
const LAST_RESPONSES: Duration = Duration::from_secs(5);

/// Serves one or more models, which share the cores.
#[derive(Clone)]
pub struct Server {
    shared: Arc<Shared>,
}

impl Server {
    /// Requests choose a model by name, and get the first by default. They can also choose among
    /// the `chunkers` and the built-in ones.
    pub fn new(
        models: Vec<Model>,
        chunkers: Vec<Chunker>,
        kernel: Kernel,
        cores: Cores,
        limits: Limits,
    ) -> Result<Self, Error> {
        let first = models.first().ok_or_else(|| Error::Server("a server needs a model".into()))?;
        // A built-in grammar may name tags that this model lacks.
        let built_in = Chunker::BUILT_IN.into_iter().filter_map(|name| Chunker::open(name, first).ok());
        let mut chunkers: Vec<_> = built_in.chain(chunkers).map(Arc::new).collect();
        let mut seen = HashSet::new();
        chunkers.retain(|chunker| seen.insert((chunker.name().to_owned(), chunker.fingerprint())));
        check_unique("models", models.iter().map(|model| &*model.about().name))?;
        check_unique("chunkers", chunkers.iter().map(|chunker| chunker.name()))?;

        let cores = Arc::new(cores);
        let pipelines = models.into_iter().map(|model| Pipeline::new(model, kernel, Arc::clone(&cores))).collect();
        Ok(Server { shared: Arc::new(Shared::new(pipelines, chunkers, cores, limits)) })
    }

    /// The metrics, in the OpenMetrics text format.
    pub fn metrics(&self) -> String {
        self.shared.metrics.to_text()
    }

    /// Serves until `stop`. Then it turns health off and refuses new calls, and returns whether the
    /// open ones ended within `drain`. With a `token`, every service but health asks for it.
    pub async fn serve(
        self,
        listener: TcpListener,
        tls: Option<Identity>,
        token: Option<String>,
        stop: impl Future<Output = ()>,
        drain: Duration,
    ) -> Result<bool, Error> {
        let (reporter, health) = tonic_health::server::health_reporter();
        reporter.set_serving::<ParserServer<Server>>().await;
        let reflection = || {
            let builder =
                tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(proto::DESCRIPTORS);
            builder.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let guard = move |request: Request<()>| check_token(token.as_deref(), request);
        let parser = ParserServer::new(self.clone())
            .max_decoding_message_size(REQUEST_BYTES)
            .accept_compressed(Zstd)
            .accept_compressed(Gzip);
        let parser = parser.send_compressed(Zstd).send_compressed(Gzip);

        let mut builder = tonic::transport::Server::builder()
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES)
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE));
        if let Some(identity) = tls {
            builder =
                builder.tls_config(ServerTlsConfig::new().identity(identity).timeout(KEEPALIVE)).map_err(failure)?;
        }
        let router = builder
            .add_service(health)
            .add_service(InterceptedService::new(reflection().build_v1().map_err(failure)?, guard.clone()))
            .add_service(InterceptedService::new(reflection().build_v1alpha().map_err(failure)?, guard.clone()))
            .add_service(InterceptedService::new(parser, guard));

        // The listener stays open while calls drain, so that probes can see that health is off.
        let drained = CancellationToken::new();
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        let serving = router.serve_with_incoming_shutdown(incoming, drained.cancelled());
        let stopping = async {
            stop.await;
            self.shared.close();
            reporter.set_not_serving::<ParserServer<Server>>().await;
            reporter.set_service_status("", ServingStatus::NotServing).await;
            let deadline = tokio::time::Instant::now() + drain;
            let done = tokio::time::timeout_at(deadline, self.shared.drained()).await.is_ok();
            // The last responses may still be on their way. A health watch never ends, so it is not waited for long.
            drained.cancel();
            tokio::time::sleep_until(deadline.min(tokio::time::Instant::now() + LAST_RESPONSES)).await;
            done
        };
        tokio::select! {
            served = serving => served.map(|()| true).map_err(failure),
            done = stopping => Ok(done),
        }
    }
}

fn check_unique<'a>(what: &str, mut names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
    let mut seen = HashSet::new();
    let twice = |name| Error::Server(format!("two {what} are named {name}, so requests could not choose between them"));
    names.find(|&name| !seen.insert(name)).map_or(Ok(()), |name| Err(twice(name)))
}

fn failure(error: impl std::error::Error) -> Error {
    Error::Server(super::describe_error(&error))
}

fn check_token(token: Option<&str>, request: Request<()>) -> Result<Request<()>, Status> {
    let Some(token) = token else { return Ok(request) };
    let given =
        request.metadata().get("authorization").and_then(|value| value.as_bytes().split_at_checked("Bearer ".len()));
    match given {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case(b"Bearer ") && given.ct_eq(token.as_bytes()).into() => {
            Ok(request)
        }
        Some(_) => Err(Status::unauthenticated("the bearer token is not this server's")),
        None => Err(Status::unauthenticated(
            "this server needs its bearer token in the `authorization` header, as --token-file sends it",
        )),
    }
}

#[tonic::async_trait]
impl Parser for Server {
    type ParseStreamStream = Responses;

    async fn parse_stream(&self, request: Request<Streaming<ParseRequest>>) -> Result<Response<Responses>, Status> {
        self.shared.call(request.into_inner().boxed()).map(Response::new)
    }

    async fn parse_upload(
        &self,
        request: Request<Streaming<ParseRequest>>,
    ) -> Result<Response<wire::Response>, Status> {
        single::answer(&self.shared, single::until_last(request.into_inner().boxed())).await.map(Response::new)
    }

    async fn parse(&self, request: Request<ParseRequest>) -> Result<Response<wire::Response>, Status> {
        single::answer(&self.shared, stream::iter([Ok(request.into_inner())]).boxed()).await.map(Response::new)
    }

    async fn get_info(&self, _: Request<proto::GetInfoRequest>) -> Result<Response<proto::GetInfoResponse>, Status> {
        Ok(Response::new(proto::GetInfoResponse {
            models: self.shared.pipelines.iter().map(|pipeline| wire::describe(pipeline.model(), true)).collect(),
            chunkers: self.shared.chunkers.iter().map(|chunker| wire::describe_chunker(chunker)).collect(),
            limits: Some(self.shared.limits.to_proto()),
            version: env!("CARGO_PKG_VERSION").into(),
        }))
    }
}

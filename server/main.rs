//! `chunkpass-server`: flags, start-up and shutdown.

use anyhow::{Context, Result, ensure};
use chunkpass::{
    Chunker, Cores, Kernel, Model,
    service::{self, Limits, Server},
};
use clap::{CommandFactory, Parser};
use std::{
    io::Write,
    net::SocketAddr,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};
use tokio::net::TcpListener;
use tonic::transport::{Identity, ServerTlsConfig};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Serves Universal Dependencies parses over gRPC
#[derive(Parser)]
#[command(name = "chunkpass-server", version)]
struct Flags {
    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:50051")]
    listen: String,
    /// A built-in model's name, or a model file; repeat it to serve several
    #[arg(long, value_name = "NAME|PATH", default_value = Model::DEFAULT)]
    model: Vec<PathBuf>,
    /// A grammar, rule list or trained chunker for requests to choose; repeat it to serve several
    #[arg(long, value_name = "PATH")]
    chunker: Vec<PathBuf>,
    /// Cores to parse on [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// avx512, avx2, neon or portable; all give the same results [default: the fastest]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// The server's certificate chain, in PEM; turns TLS on
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Require the bearer token in this file [default: $CHUNKPASS_TOKEN, if set]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond loopback even without both TLS and a token
    #[arg(long)]
    insecure: bool,
    /// Serve Prometheus metrics over plain HTTP, at /metrics on this address
    #[arg(long, value_name = "ADDR")]
    metrics: Option<String>,
    /// How long open calls may go on after SIGTERM
    #[arg(long, value_name = "N", default_value_t = 20)]
    drain_seconds: u32,
    #[command(flatten)]
    limits: Limits,
    /// Print the man page, and exit
    #[arg(long, exclusive = true)]
    man: bool,
}

/// One line on standard error. A log that cannot be written must not stop the server.
macro_rules! log {
    ($($argument:tt)*) => { drop(writeln!(std::io::stderr(), $($argument)*)) };
}

fn main() -> ExitCode {
    // A panic's message can quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        log!("internal error at {}", panic.location().map_or(String::new(), ToString::to_string))
    }));
    match run(Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log!("chunkpass-server: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: Flags) -> Result<()> {
    if flags.man {
        return Ok(clap_mangen::Man::new(Flags::command()).render(&mut std::io::stdout())?);
    }
    let cores = Cores::new(flags.threads);
    // Moving bytes takes about a tenth of the time that parsing them does.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(cores.count().div_ceil(6)).enable_all().build()?;
    runtime.block_on(serve(flags, cores))
}

async fn serve(flags: Flags, cores: Cores) -> Result<()> {
    let read = |path: &Path| std::fs::read(path).with_context(|| path.display().to_string());
    let tls = match (&flags.tls_cert, &flags.tls_key) {
        (Some(certificate), Some(key)) => {
            // Tried now, so that the server never says that it listens and then fails.
            let identity = Identity::from_pem(read(certificate)?, read(key)?);
            let tried =
                tonic::transport::Server::builder().tls_config(ServerTlsConfig::new().identity(identity.clone()));
            tried.with_context(|| {
                format!("{} and {} are not a certificate and its key", certificate.display(), key.display())
            })?;
            Some(identity)
        }
        _ => None,
    };
    let token = service::read_token(flags.token_file.as_deref())?;
    let models = flags.model.iter().map(Model::open).collect::<Result<Vec<_>, _>>()?;
    let kernel = flags.kernel.unwrap_or_default();
    for model in &models {
        log!("model {} ({}), kernel {kernel}, threads {}", model.about().name, model.fingerprint(), cores.count());
    }
    let chunkers = flags.chunker.iter().map(|path| Chunker::open(path, &models[0])).collect::<Result<_, _>>()?;
    let server = Server::new(models, chunkers, kernel, cores, flags.limits)?;
    let stop = stop_signal()?;

    let listener = bind(&flags.listen, flags.insecure || (tls.is_some() && token.is_some())).await?;
    if let Some(address) = &flags.metrics {
        // Metrics hold no text, and naming their address is the explicit step.
        let (listener, server) = (bind(address, true).await?, server.clone());
        log!("metrics on http://{}/metrics", listener.local_addr()?);
        let page = async move || {
            ([("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")], server.metrics())
        };
        tokio::spawn(
            axum::serve(listener, axum::Router::new().route("/metrics", axum::routing::get(page))).into_future(),
        );
    }
    log!("listening on {}", listener.local_addr()?);
    let stop = async {
        stop.await;
        log!("stopping: open calls have {} seconds", flags.drain_seconds);
    };
    let drained = server.serve(listener, tls, token, stop, Duration::from_secs(flags.drain_seconds.into())).await?;
    log!("stopped{}", if drained { "" } else { ", with calls still open" });
    Ok(())
}

async fn bind(address: &str, may_leave_loopback: bool) -> Result<TcpListener> {
    let context = || format!("cannot listen on {address}");
    let addresses: Vec<SocketAddr> = tokio::net::lookup_host(address).await.with_context(context)?.collect();
    ensure!(
        may_leave_loopback || addresses.iter().all(|address| address.ip().to_canonical().is_loopback()),
        "{address} can be reached from other machines: give --tls-cert, --tls-key and a token, or else --insecure"
    );
    TcpListener::bind(&addresses[..]).await.with_context(context)
}

/// Completes at SIGTERM or Ctrl-C.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

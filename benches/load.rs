//! The server under load, on loopback: `cargo bench --bench load -- CORPUS.jsonl.zst` (Linux).
//!
//! The clients run in this process, on the same cores as the server.

use anyhow::{Context, Result, ensure};
use chunkpass::{
    formats::source,
    service::proto::{Document, ParseRequest, parsed_document::Status, parser_client::ParserClient},
};
use futures_util::{StreamExt, future::try_join_all, stream};
use std::{
    hash::{BuildHasher, Hash},
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};
use tonic::transport::Channel;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STREAMS: usize = 256;
const DOCUMENTS_A_REQUEST: usize = 16;

struct Server(Child, String);

impl Server {
    fn start() -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chunkpass-server"));
        let mut child = command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
        let mut log = BufReader::new(child.stderr.take().context("no log")?).lines().map_while(Result::ok);
        let address = log.find_map(|line| Some(format!("http://{}", line.strip_prefix("listening on ")?)));
        Ok(Server(child, address.context("the server did not start")?))
    }

    async fn connect(&self) -> Result<ParserClient<Channel>> {
        Ok(ParserClient::connect(self.1.clone()).await?)
    }

    fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
        Ok(peak.trim_end_matches("kB").trim().parse::<f64>()? * 1.024e-3)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Finishes,
    Stalls,
    Cancels,
}

/// The words that came back, and a hash of each document's id and trees.
#[derive(Default)]
struct Received(usize, Vec<u64>);

/// Streams `count` documents, going round the corpus from `first`.
async fn run(
    mut client: ParserClient<Channel>,
    corpus: Arc<[Document]>,
    first: usize,
    count: usize,
    habit: Habit,
) -> Result<Received> {
    let documents = stream::iter(first..first + count).map(move |index| corpus[index % corpus.len()].clone());
    let requests =
        documents.chunks(DOCUMENTS_A_REQUEST).map(|documents| ParseRequest { documents, ..Default::default() });
    let mut responses = client.parse_stream(requests).await?.into_inner();
    if habit == Habit::Stalls {
        return std::future::pending().await;
    }
    let (mut received, mut hasher) = (Received::default(), rustc_hash::FxBuildHasher.build_hasher());
    while let Some(response) = responses.message().await? {
        for part in response.documents {
            for sentence in &part.sentences {
                received.0 += sentence.forms.len();
                (&part.id, &sentence.text, &sentence.tags, &sentence.heads, &sentence.deprels).hash(&mut hasher);
            }
            if part.status() != Status::More {
                received.1.push(std::hash::Hasher::finish(&std::mem::take(&mut hasher)));
            }
        }
        if habit == Habit::Cancels && received.1.len() > count / 2 {
            break;
        }
    }
    Ok(received)
}

/// The median and the 99th percentile of unary calls with one sentence, in milliseconds.
/// It has a thread of its own, as another client would, so that it does not wait for the bulk one.
async fn latency(server: &Server) -> Result<String> {
    let address = server.1.clone();
    tokio::task::spawn_blocking(move || time_calls(address)).await?
}

#[tokio::main(flavor = "current_thread")]
async fn time_calls(address: String) -> Result<String> {
    let (mut client, mut times) = (ParserClient::connect(address).await?, vec![]);
    let documents = vec![Document { text: "The pilot brought the ship in before dark.".into(), ..Default::default() }];
    for _ in 0..1000 {
        let start = Instant::now();
        client.parse(ParseRequest { documents: documents.clone(), ..Default::default() }).await?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    times.sort_by(f64::total_cmp);
    Ok(format!("median {:.2} ms, 99th percentile {:.2} ms", times[500], times[990]))
}

fn read_corpus() -> Result<Arc<[Document]>> {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).context("name a JSONL corpus")?;
    let lines = source::decode(source::open(path.as_ref(), false)?, None)?.lines();
    let documents = lines.enumerate().map(|(index, line)| {
        let record: serde_json::Value = serde_json::from_str(&line?)?;
        Ok(Document {
            id: index.to_string(),
            text: record["text"].as_str().context("no text")?.into(),
            ..Default::default()
        })
    });
    documents.collect()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (corpus, server) = (read_corpus()?, Server::start()?);
    println!("one sentence, idle server: {}", latency(&server).await?);

    let start = Instant::now();
    let alone = run(server.connect().await?, corpus.clone(), 0, 5 * corpus.len(), Habit::Finishes).await?;
    let single = alone.0 as f64 / start.elapsed().as_secs_f64();
    println!("one stream: {single:.0} words/s");

    let bulk = tokio::spawn(run(server.connect().await?, corpus.clone(), 0, 100 * corpus.len(), Habit::Finishes));
    println!("one sentence, beside a bulk stream: {}", latency(&server).await?);
    ensure!(!bulk.is_finished(), "the bulk stream ended too early; use a larger corpus");
    bulk.abort();

    let (count, start, mut active) = (corpus.len() / 16, Instant::now(), vec![]);
    for index in 0..STREAMS {
        let (client, first) = (server.connect().await?, index * corpus.len() / STREAMS);
        match index % 10 {
            // With enough to send that they fill every buffer on the way.
            0 => drop(tokio::spawn(run(client, corpus.clone(), first, corpus.len(), Habit::Stalls))),
            tenth => {
                let habit = if tenth == 1 { Habit::Cancels } else { Habit::Finishes };
                active.push((first, habit, tokio::spawn(run(client, corpus.clone(), first, count, habit))));
            }
        }
    }
    let words = try_join_all(active.into_iter().map(async |(first, habit, task)| {
        let Received(words, hashes) = task.await??;
        ensure!(hashes == alone.1[first..first + hashes.len()], "a stream got other results than one alone does");
        ensure!(habit == Habit::Cancels || hashes.len() == count, "a stream ended early");
        Ok(words)
    }));
    let speed = words.await?.iter().sum::<usize>() as f64 / start.elapsed().as_secs_f64();
    println!(
        "{STREAMS} streams, a tenth stalled and a tenth cancelled: all others right, {speed:.0} words/s ({:.0}% of one stream), server peak {:.0} MB",
        100.0 * speed / single,
        server.peak_megabytes()?
    );
    Ok(())
}

//! Times one way of calling chunkpass from Rust, for `paths.py` and `stages.py`. It prints words and seconds.

use anyhow::{Context, Result, ensure};
use chunkpass::{
    Annotations, Batch, Batcher, Cores, Header, Kernel, Model, Options, Parsed, Parser, Pipeline,
    service::proto::{self, parser_client::ParserClient},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Instant,
};
use tonic::transport::Channel;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REQUEST_BYTES: usize = 64 << 10;

#[derive(clap::Parser)]
struct Flags {
    way: Way,
    /// Plain JSONL
    corpus: PathBuf,
    #[arg(long, default_value = Model::DEFAULT)]
    model: String,
    #[arg(long, default_value = "trees")]
    annotate: String,
    #[arg(long, default_value = "")]
    server: String,
    /// Print the median time of so many runs
    #[arg(long, default_value_t = 1)]
    repeats: usize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Way {
    /// The stages overlap, each on its own threads
    Pipeline,
    /// One thread for each core runs the stages of a batch in turn
    InTurn,
    /// `Parser::parse_document`, one document a call
    Parser,
    Stream,
    /// With `join_strings`
    StreamJoined,
    Unary,
}

fn batches(texts: &[String], options: &Options) -> impl Iterator<Item = Batch> + Send {
    Batcher::batches(texts.iter().map(|text| (Header::default(), text)), options.clone())
}

/// Reads each word, as a caller would.
fn read(parsed: Parsed) -> usize {
    let words = parsed.sentences().flat_map(|sentence| sentence.words());
    words.map(|word| std::hint::black_box((word.form(), word.head()))).fold(0, |count, _| count + 1)
}

fn in_turn(parsers: &mut [Parser], batches: impl Iterator<Item = Batch> + Send) -> usize {
    let batches = Mutex::new(batches);
    let work = |parser: &mut Parser| {
        std::iter::from_fn(|| batches.lock().ok()?.next()).map(|batch| read(parser.parse_batch(batch))).sum::<usize>()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = parsers.iter_mut().map(|parser| scope.spawn(|| work(parser))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no thread panics")).sum()
    })
}

async fn call(client: &ParserClient<Channel>, flags: &Flags, texts: &[String], calls: usize) -> Result<usize> {
    let annotation = proto::Annotation::from_str_name(&format!("ANNOTATION_{}", flags.annotate.to_uppercase()));
    let options = proto::Options {
        model: flags.model.clone(),
        annotations: vec![annotation.context("no such annotation")?.into()],
        join_strings: flags.way == Way::StreamJoined,
        omit_tables: true,
        ..Default::default()
    };
    let (mut requests, mut bytes) = (Vec::<proto::ParseRequest>::new(), REQUEST_BYTES);
    for text in texts {
        if bytes + text.len() >= REQUEST_BYTES {
            requests.push(proto::ParseRequest { options: Some(options.clone()), ..Default::default() });
            bytes = 0;
        }
        bytes += text.len();
        let document = proto::Document { text: text.as_bytes().into(), ..Default::default() };
        requests.last_mut().context("a request")?.documents.push(document);
    }
    let responses = match flags.way {
        Way::Unary => stream::iter(requests)
            .map(|request| async { Ok(client.clone().parse(request).await?.into_inner()) })
            .buffered(calls)
            .boxed_local(),
        _ => client.clone().parse_stream(stream::iter(requests)).await?.into_inner().boxed_local(),
    };
    let count = async |words, response: proto::ParseResponse| {
        ensure!(response.documents.iter().all(|document| document.problems.is_empty()), "a document failed");
        let sentences = response.documents.iter().flat_map(|document| &document.sentences);
        Ok(words + sentences.map(|sentence| sentence.starts.len()).sum::<usize>())
    };
    responses.map_err(anyhow::Error::from).try_fold(0, count).await
}

fn main() -> Result<()> {
    // `cargo bench` adds `--bench`.
    let flags = <Flags as clap::Parser>::parse_from(std::env::args().filter(|argument| argument != "--bench"));
    let text = |line| Ok(serde_json::from_str::<serde_json::Value>(line)?["text"].as_str().context("no text")?.into());
    let corpus = std::fs::read_to_string(&flags.corpus)?;
    let texts: Vec<String> = corpus.lines().map(text).collect::<Result<_>>()?;
    let (model, cores, mut options) = (Arc::new(Model::open(&flags.model)?), Cores::new(None), Options::default());
    options.annotations = Annotations::named(&flags.annotate).context("no such annotation")?;

    let mut parsers: Vec<_> = (0..cores.count()).map(|_| Parser::new(model.clone())).collect();
    let (calls, pipeline) = (2 * cores.count(), Pipeline::new(model, Kernel::default(), cores));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let connect = || runtime.block_on(ParserClient::connect(format!("http://{}", flags.server)));
    let client = (!flags.server.is_empty()).then(connect).transpose()?;
    let mut runs = vec![];
    for _ in 0..flags.repeats {
        let (start, parser) = (Instant::now(), &mut parsers[0]);
        let words = match flags.way {
            Way::Pipeline => pipeline.map(batches(&texts, &options), read).sum::<Result<_, _>>()?,
            Way::InTurn => in_turn(&mut parsers, batches(&texts, &options)),
            Way::Parser => {
                texts.iter().map(|text| read(parser.parse_document(Header::default(), text, options.clone()))).sum()
            }
            _ => runtime.block_on(call(client.as_ref().context("give --server")?, &flags, &texts, calls))?,
        };
        runs.push((start.elapsed(), words));
    }
    runs.sort();
    println!("{} {}", runs[runs.len() / 2].1, runs[runs.len() / 2].0.as_secs_f64());
    Ok(())
}

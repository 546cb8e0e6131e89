//! Reads the inputs and submits their batches, to a pipeline in this process or to a server.

use super::{
    encode::{Encoded, encode},
    flags::{Compression, Parse},
    plan::Plan,
    workspace::Progress,
};
use anyhow::{Context, Result, bail};
use chunkpass::{
    Activity, Batcher, Chunker, Cores, Engine, Model, Options, Pattern, Pipeline, Stage, Ticket,
    formats::Reader,
    service::{self, Client, Connection},
};
use crossbeam_channel::Sender;
use indicatif::ProgressBar;
use std::{path::PathBuf, sync::Arc, time::Duration};
use tonic::codec::CompressionEncoding;

/// Returns the options of the batches too.
pub fn start(flags: &Parse, plan: &Plan, cores: &Arc<Cores>) -> Result<(Engine, Options)> {
    let (mut options, pattern) = (flags.options(plan.format), flags.search.as_ref().map(|search| &*search.pattern));
    options.keep_annotation = flags.keeps_annotation(plan.inputs[0].format);
    let Some(address) = flags.server.clone() else {
        let model = Model::open(flags.model.clone().unwrap_or(Model::DEFAULT.into()))?;
        if let Some(input) = plan.inputs.iter().find(|input| model.reads_tags() && !input.format.has_annotation()) {
            bail!("this model reads tagged words, and {} is not read as CoNLL-U or IOB", input.place());
        }
        flags.asked().check_entities(&model.entity_types())?;
        options.chunker =
            flags.chunker.as_ref().map(|name| Chunker::open(name, &model)).transpose()?.unwrap_or_default().into();
        options.pattern =
            pattern.map(|pattern| Pattern::new(pattern, &model, &options.chunker)).transpose()?.map(Arc::new);
        return Ok((Engine::Local(Pipeline::new(model, flags.kernel.unwrap_or_default(), Arc::clone(cores))), options));
    };
    let name = |path: &Option<PathBuf>| path.clone().unwrap_or_default().to_string_lossy().into();
    let connection = Connection {
        address,
        model: name(&flags.model),
        chunker: name(&flags.chunker),
        // An empty one would ask for no search; this one is refused as it is here.
        pattern: pattern.map_or(String::new(), |pattern| format!("{pattern} ")),
        token: service::read_token(flags.token_file.as_deref())?,
        authority: flags
            .tls_ca
            .as_ref()
            .map(|path| std::fs::read(path).with_context(|| path.display().to_string()))
            .transpose()?,
        compression: match flags.wire_compression {
            Some(Compression::Zstd) => Some(CompressionEncoding::Zstd),
            Some(Compression::Gzip) => Some(CompressionEncoding::Gzip),
            _ => None,
        },
        patience: Duration::from_secs(flags.retry_seconds.into()),
    };
    let client = Client::connect(connection)?;
    flags.asked().check_entities(client.entity_types())?;
    Ok((Engine::Remote(client), options))
}

/// Of the model and the chunker.
pub fn fingerprints(engine: &Engine, options: &Options) -> [String; 2] {
    match engine {
        Engine::Local(pipeline) => [pipeline.model().fingerprint(), options.chunker.fingerprint()],
        Engine::Remote(client) => client.fingerprints().clone(),
    }
}

/// The stages that run in this process.
pub fn stages(engine: &Engine) -> &'static [Stage] {
    if matches!(engine, Engine::Local(_)) {
        &Stage::ALL[..=Stage::Write as usize]
    } else {
        &[Stage::Read, Stage::Compress, Stage::Write]
    }
}

/// Sends the ticket of each batch from `progress` on, and `None` after each input. Stops when nobody takes them.
pub fn feed(
    flags: &Parse,
    plan: &Plan,
    (engine, options): (Engine, Options),
    cores: &Cores,
    progress: &Progress,
    bar: &ProgressBar,
    tickets: &Sender<Option<Ticket<Encoded>>>,
) -> Option<()> {
    let (mut batcher, mut position, mut bytes_before) = (Batcher::new(options), progress.position, 0);
    let (format, offsets) = (plan.format, flags.offsets.is_some());
    let encoder = move |parsed| encode(parsed, format, offsets);
    for (index, input) in plan.inputs.iter().enumerate() {
        bar.set_position(bytes_before);
        bytes_before += input.metadata.as_ref().map_or(0, |metadata| metadata.len());
        if index < progress.input {
            continue;
        }
        let mut reader = Reader::new(flags.input.open(input, bar), &input.name, input.format, flags.input.fields());
        reader.share(input.share.0, input.share.1.try_into().ok()?);
        position.take().into_iter().for_each(|position| reader.resume(position));
        let (is_pipe, mut more) = (input.metadata.is_none(), true);
        while more {
            // A pipe can block for any time, so no core is held for it, and no text is held back.
            if is_pipe {
                cores.time(Stage::Read, Activity::Input, || reader.fetch());
            }
            cores.work(Stage::Read, || {
                if !is_pipe {
                    reader.fetch();
                }
                more = reader.feed(&mut batcher);
            });
            if is_pipe || !more {
                batcher.flush();
            }
            while let Some(batch) = batcher.pop() {
                cores.time(Stage::Read, Activity::Output, || tickets.send(Some(engine.submit(batch, encoder)))).ok()?;
            }
        }
        tickets.send(None).ok()?;
    }
    Some(())
}

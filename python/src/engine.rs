//! A model or a server, with what to compute.

use crate::{
    raise,
    stream::{DocumentStream, Stream},
    views::Document,
};
use chunkpass::{
    Annotations, Chunker, Cores, Header, Id, Kernel, Markup, Model, Options, Origin, Parsed, Parser, Pipeline, Stage,
    formats::InputFormat,
    service::{self, Client, Connection},
};
use clap::ValueEnum;
use pyo3::{exceptions::PyValueError, prelude::*, types::PyString};
use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

/// A shorter text is parsed on the caller's thread, sooner than others could be woken for it.
const SHORT_BYTES: usize = 32 << 10;

#[pyclass(frozen, module = "chunkpass._native")]
pub struct Engine {
    pub options: Options,
    pub markup: Markup,
    #[pyo3(get)]
    entity_types: Vec<String>,
    /// A local one starts its threads when it is first needed.
    engine: OnceLock<Arc<chunkpass::Engine>>,
    local: Option<Local>,
}

struct Local {
    model: Arc<Model>,
    threads: Option<NonZeroUsize>,
    /// Those that no caller is using.
    parsers: Mutex<Vec<Parser>>,
}

/// The keywords that a parser and a client share.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    annotate: Vec<String>,
    chunker: Option<String>,
    probabilities: bool,
    format: String,
}

impl Request {
    fn read(&self) -> PyResult<(Options, Markup)> {
        let annotation = |name: &String| {
            let names = || Annotations::NAMED.map(|(name, _)| name).join(", ");
            Annotations::named(name).ok_or_else(|| PyValueError::new_err(format!("{name:?} is none of {}", names())))
        };
        let mut options = Options::default();
        options.annotations = self.annotate.iter().map(annotation).collect::<PyResult<_>>()?;
        options.annotations.extend(self.chunker.as_ref().map(|_| Annotations::PHRASES));
        options.probabilities = self.probabilities;
        match InputFormat::from_str(&self.format, false) {
            Ok(format @ (InputFormat::Text | InputFormat::Sentences | InputFormat::Tokens | InputFormat::Conllu)) => {
                Ok((options, format.markup()))
            }
            _ => Err(PyValueError::new_err(format!("{:?} is none of text, sentences, tokens and conllu", self.format))),
        }
    }
}

pub fn header(markup: Markup, id: Option<String>, documents_before: u64) -> Header {
    Header {
        id: id.map(Id::Text),
        markup,
        origin: Origin { documents_before, ..Origin::default() },
        ..Header::default()
    }
}

impl Engine {
    /// Runs `work` on one of a local engine's cores, so that the caller's thread keeps to their number too.
    pub fn work<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        match self.engine.get().map(AsRef::as_ref) {
            Some(chunkpass::Engine::Local(pipeline)) => pipeline.cores().work(stage, work),
            _ => work(),
        }
    }

    pub fn stream<T: Send + 'static>(&self, encode: fn(Parsed) -> T) -> Stream<T> {
        let start = || {
            let Local { model, threads, .. } = self.local.as_ref().expect("a remote engine starts when it is made");
            Arc::new(chunkpass::Engine::Local(Pipeline::new(model.clone(), Kernel::default(), Cores::new(*threads))))
        };
        Stream::new(self.engine.get_or_init(start).clone(), self.options.clone(), encode)
    }
}

#[pymethods]
impl Engine {
    #[staticmethod]
    fn local(py: Python, model: PathBuf, threads: Option<NonZeroUsize>, request: Request) -> PyResult<Self> {
        let ((mut options, markup), model) = (request.read()?, py.detach(|| Model::open(model)).map_err(raise)?);
        if model.reads_tags() && markup != Markup::Conllu {
            return Err(PyValueError::new_err("this model reads tagged words, so it needs format=\"conllu\""));
        }
        let entity_types = model.entity_types();
        options.annotations.check_entities(&entity_types).map_err(raise)?;
        options.chunker = request
            .chunker
            .map(|name| Chunker::open(name, &model))
            .transpose()
            .map_err(raise)?
            .unwrap_or_default()
            .into();
        Ok(Engine {
            options,
            markup,
            entity_types,
            engine: OnceLock::new(),
            local: Some(Local { model: model.into(), threads, parsers: Mutex::default() }),
        })
    }

    #[staticmethod]
    fn remote(
        py: Python,
        address: String,
        model: String,
        access: (Option<String>, Option<Vec<u8>>),
        retry_seconds: u32,
        request: Request,
    ) -> PyResult<Self> {
        let ((options, markup), (token, authority)) = (request.read()?, access);
        let token = if token.is_some() { token } else { service::read_token(None).map_err(raise)? };
        let (chunker, patience) = (request.chunker.unwrap_or_default(), Duration::from_secs(retry_seconds.into()));
        let connection = Connection { address, model, chunker, token, authority, patience, ..Connection::default() };
        let connecting = std::thread::spawn(|| Client::connect(connection));
        while !connecting.is_finished() {
            py.check_signals()?;
            py.detach(|| std::thread::sleep(Duration::from_millis(1)));
        }
        let client = connecting.join().unwrap_or(Err(chunkpass::Error::Internal)).map_err(raise)?;
        let entity_types = client.entity_types().to_vec();
        options.annotations.check_entities(&entity_types).map_err(raise)?;
        Ok(Engine {
            options,
            markup,
            entity_types,
            engine: Arc::new(chunkpass::Engine::Remote(client)).into(),
            local: None,
        })
    }

    /// `None` if the text is for a stream.
    fn parse_short(&self, py: Python, text: Bound<PyString>, id: Option<String>) -> PyResult<Option<Document>> {
        let content = crate::stream::utf8(&text)?;
        let Some(Local { model, parsers, .. }) = self.local.as_ref().filter(|_| content.len() <= SHORT_BYTES) else {
            return Ok(None);
        };
        let parsed = py.detach(|| {
            let mut parser =
                parsers.lock().ok().and_then(|mut parsers| parsers.pop()).unwrap_or_else(|| Parser::new(model.clone()));
            let parsed = parser.parse_document(header(self.markup, id, 0), &content, self.options.clone());
            parsers.lock().into_iter().zip([parser]).for_each(|(mut parsers, parser)| parsers.push(parser));
            Arc::new(parsed)
        });
        let mut documents = Document::gather(&parsed, &mut vec![], || text.clone().unbind());
        Ok(documents.pop())
    }

    fn documents(&self) -> DocumentStream {
        DocumentStream::new(self.stream(Arc::new), self.markup)
    }
}

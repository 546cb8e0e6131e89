//! Batches in flight, whose results are taken in order. No wait holds the GIL, or outlasts Ctrl-C.

use crate::{
    engine::header,
    raise,
    views::{Document, Piece},
};
use chunkpass::{Batcher, Engine, Markup, Options, Parsed, Ticket};
use pyo3::{prelude::*, types::PyString};
use std::{borrow::Cow, collections::VecDeque, sync::Arc, time::Duration};

/// How long a signal may wait to be noticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Stream<T> {
    pub batcher: Batcher,
    engine: Arc<Engine>,
    encode: fn(Parsed) -> T,
    tickets: VecDeque<Ticket<T>>,
}

impl<T: Send + 'static> Stream<T> {
    pub fn new(engine: Arc<Engine>, options: Options, encode: fn(Parsed) -> T) -> Self {
        Stream { batcher: Batcher::new(options), engine, encode, tickets: VecDeque::new() }
    }

    /// Submits the batches that there is room for, and returns whether there is room for no more.
    pub fn is_full(&mut self) -> bool {
        while self.tickets.len() < self.engine.capacity() {
            let Some(batch) = self.batcher.pop() else { return false };
            self.tickets.push_back(self.engine.submit(batch, self.encode));
        }
        true
    }

    /// The oldest batch's result, or `None` if no batch is ready or in flight.
    pub fn next(&mut self, py: Python) -> PyResult<Option<T>> {
        loop {
            py.check_signals()?;
            let waited = py.detach(|| {
                self.is_full();
                Some(self.tickets.front_mut()?.wait_for(SIGNAL_INTERVAL))
            });
            match waited {
                None => return Ok(None),
                Some(None) => {}
                Some(Some(result)) => {
                    self.tickets.pop_front();
                    return result.map(Some).map_err(raise);
                }
            }
        }
    }
}

/// Each lone surrogate becomes one U+FFFD, so that offsets still index the caller's string.
pub fn utf8<'a>(text: &'a Bound<PyString>) -> PyResult<Cow<'a, str>> {
    text.to_cow().or_else(|_| {
        let units: Vec<u8> = text.call_method1("encode", ("utf-32-le", "surrogatepass"))?.extract()?;
        Ok(units
            .as_chunks()
            .0
            .iter()
            .map(|&unit| char::from_u32(u32::from_le_bytes(unit)).unwrap_or('\u{FFFD}'))
            .collect())
    })
}

/// Texts in, documents out.
#[pyclass(module = "chunkpass._native")]
pub struct DocumentStream {
    stream: Stream<Arc<Parsed>>,
    markup: Markup,
    count: u64,
    /// The texts whose documents are not complete, and the pieces of the first.
    texts: VecDeque<Py<PyString>>,
    pieces: Vec<Piece>,
}

impl DocumentStream {
    pub fn new(stream: Stream<Arc<Parsed>>, markup: Markup) -> Self {
        DocumentStream { stream, markup, count: 0, texts: VecDeque::new(), pieces: vec![] }
    }
}

#[pymethods]
impl DocumentStream {
    /// Returns whether results must be taken before the next text.
    fn push(&mut self, py: Python, text: Bound<PyString>, id: Option<String>) -> PyResult<bool> {
        let (content, header, stream) = (utf8(&text)?, header(self.markup, id, self.count), &mut self.stream);
        let is_full = py.detach(|| {
            stream.batcher.add(header, content.as_bytes());
            stream.is_full()
        });
        self.count += 1;
        self.texts.push_back(text.clone().unbind());
        Ok(is_full)
    }

    fn is_full(&mut self, py: Python) -> bool {
        py.detach(|| self.stream.is_full())
    }

    fn flush(&mut self) {
        self.stream.batcher.flush();
    }

    /// The documents that the next batch completes, or `None` if there is no batch.
    fn take(&mut self, py: Python) -> PyResult<Option<Vec<Document>>> {
        let text = || self.texts.pop_front().expect("each document has a text");
        Ok(self.stream.next(py)?.map(|parsed| Document::gather(&parsed, &mut self.pieces, text)))
    }
}

//! Packs passages into batches, across the borders of documents.

use super::{
    Header, Markup, Options, Position, Problem,
    segmenter::{Place, Segment, Segmenter},
};
use std::{collections::VecDeque, ops::Range, sync::Arc};

/// About 4,000 words: enough to make hand-overs between threads cheap, and few enough that their
/// vectors stay in a core's second-level cache.
const BATCH_BYTES: usize = 20 << 10;
/// What a part or passage counts for besides its text, so that empty ones fill a batch too.
const RECORD_BYTES: usize = 8;

/// A long document is divided into sections of about this much text, wherever its batches end.
const SECTION_BYTES: usize = 256 << 10;

pub struct Passage {
    pub text: Range<usize>,
    pub markup: Markup,
    pub place: Place,
}

/// The share of one document in a batch.
pub(super) struct PartRecord {
    pub header: Arc<Header>,
    pub passages: Range<usize>,
    pub problems: Vec<Problem>,
    pub first: bool,
    pub last: bool,
    pub ends_section: bool,
    /// The document's passages, problems and ends up to here.
    pub steps: u64,
}

/// A few thousand words of text, ready for the pipeline.
#[derive(Default)]
pub struct Batch {
    pub(crate) options: Options,
    pub(crate) passages: Vec<Passage>,
    pub(super) parts: Vec<PartRecord>,
    text: String,
    bytes: usize,
}

impl Batch {
    pub(crate) fn text(&self, passage: &Passage) -> &str {
        &self.text[passage.text.clone()]
    }

    /// A batch of one of its passages.
    pub(crate) fn only(&self, passage: &Passage) -> Batch {
        let header = Header { markup: passage.markup, ..Header::default() };
        Batcher::whole(header, self.text(passage), self.options.clone())
    }

    /// How full it is, in bytes of running text.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

/// Turns a stream of documents, each in any number of parts, into batches.
///
/// Call [`begin`](Self::begin), [`write`](Self::write) and [`end`](Self::end) for each document,
/// and take the batches with [`pop`](Self::pop) as they fill.
pub struct Batcher {
    packer: Packer,
    segmenter: Option<Segmenter>,
    /// The start of a passage whose end has not come yet.
    pending: Vec<u8>,
}

#[derive(Default)]
struct Packer {
    /// Whether everything goes into one batch.
    boundless: bool,
    header: Arc<Header>,
    /// The open document's passages, problems and ends so far, and how many of the first to drop.
    steps: u64,
    done_before: u64,
    section_bytes: usize,
    /// Whether the open document has a part in the open batch.
    in_batch: bool,
    open: Batch,
    full: VecDeque<Batch>,
}

impl Batcher {
    /// A batcher whose batches ask for `options`.
    pub fn new(options: Options) -> Self {
        let packer = Packer { open: Batch { options, ..Batch::default() }, ..Packer::default() };
        Batcher { packer, segmenter: None, pending: vec![] }
    }

    /// The batches of some whole documents, which are read as the batches are taken.
    pub fn batches(
        documents: impl IntoIterator<Item = (Header, impl AsRef<[u8]>)>,
        options: Options,
    ) -> impl Iterator<Item = Batch> {
        let mut documents = documents.into_iter();
        Batcher::new(options)
            .fed_by(move |batcher| documents.next().map(|(header, text)| batcher.add(header, text.as_ref())).is_some())
    }

    /// Calls `feed` whenever no batch is ready, until that says that there is no more.
    pub(crate) fn fed_by(mut self, mut feed: impl FnMut(&mut Batcher) -> bool) -> impl Iterator<Item = Batch> {
        let mut more = true;
        std::iter::from_fn(move || {
            while more && self.packer.full.is_empty() {
                more = feed(&mut self);
                if !more {
                    self.flush();
                }
            }
            self.pop()
        })
    }

    /// One batch of one document, however long.
    pub(crate) fn whole(header: Header, text: &str, options: Options) -> Batch {
        let mut batcher = Batcher::new(options);
        batcher.packer.boundless = true;
        batcher.add(header, text.as_bytes());
        batcher.packer.open
    }

    /// Adds a whole document.
    pub fn add(&mut self, header: Header, text: &[u8]) {
        self.begin(header);
        self.cut(text, true);
        self.end();
    }

    /// Starts a document, and ends the one before if it is still open.
    pub fn begin(&mut self, header: Header) {
        self.end();
        self.segmenter = Some(Segmenter::new(header.markup, self.packer.open.options.offsets));
        self.packer.header = Arc::new(header);
    }

    /// Whether a document has begun and not ended.
    pub(crate) fn in_document(&self) -> bool {
        self.segmenter.is_some()
    }

    /// Adds UTF-8 to the open document. It may stop anywhere, even within a character.
    ///
    /// # Panics
    /// If no document is open.
    pub fn write(&mut self, text: &[u8]) {
        self.cut(text, false);
    }

    /// Ends the open document with a problem. A line that is not complete is dropped, as is
    /// a sentence of CoNLL-U or IOB.
    pub fn fail(&mut self, problem: Problem) {
        let whole_lines = memchr::memrchr(b'\n', &self.pending).filter(|_| !self.packer.header.markup.is_columns());
        self.pending.truncate(whole_lines.map_or(0, |newline| newline + 1));
        self.segmenter.iter_mut().for_each(Segmenter::forget_search);
        self.cut(&[], true);
        self.packer.report(problem);
        self.close_document();
    }

    /// Drops what an earlier run has done of the next document.
    pub(crate) fn resume(&mut self, position: Position) {
        self.packer.done_before = position.steps;
    }

    /// Ends the open document, if there is one.
    pub fn end(&mut self) {
        if self.in_document() {
            self.cut(&[], true);
            self.close_document();
        }
    }

    fn close_document(&mut self) {
        self.segmenter = None;
        self.packer.step().into_iter().for_each(|part| part.last = true);
        let packer = &mut self.packer;
        (packer.steps, packer.done_before, packer.section_bytes, packer.in_batch) = (0, 0, 0, false);
    }

    /// Closes the open batch, however small. Call it before waiting for more input, and at the end.
    pub fn flush(&mut self) {
        self.packer.close();
    }

    /// The next batch that is ready.
    pub fn pop(&mut self) -> Option<Batch> {
        self.packer.full.pop_front()
    }

    fn cut(&mut self, text: &[u8], last: bool) {
        let segmenter = self.segmenter.as_mut().expect("a document is open");
        let emit = |segment: Segment| self.packer.pack(segment);
        if self.pending.is_empty() {
            let done = segmenter.cut(text, last, emit);
            self.pending.extend_from_slice(&text[done..]);
        } else {
            self.pending.extend_from_slice(text);
            let done = segmenter.cut(&self.pending, last, emit);
            self.pending.drain(..done);
        }
    }
}

impl Packer {
    /// Counts a step of the open document, and returns the part that takes it.
    fn step(&mut self) -> Option<&mut PartRecord> {
        self.steps += 1;
        if self.steps <= self.done_before {
            return None;
        }
        if self.open.bytes >= BATCH_BYTES && !self.boundless {
            self.close();
        }
        if !self.in_batch {
            let (header, next) = (self.header.clone(), self.open.passages.len());
            self.open.bytes += RECORD_BYTES;
            let first = self.steps == 1;
            if first {
                // Headers are only carried along, so they fill a batch more slowly than text.
                self.open.bytes += (header.metadata.len() + header.id.as_ref().map_or(0, |id| id.as_str().len())) / 8;
            }
            self.open.parts.push(PartRecord {
                header,
                passages: next..next,
                problems: vec![],
                first,
                last: false,
                ends_section: false,
                steps: 0,
            });
            self.in_batch = true;
        }
        let part = self.open.parts.last_mut()?;
        part.steps = self.steps;
        Some(part)
    }

    fn pack(&mut self, segment: Segment) {
        let before = self.header.origin.lines_before;
        match segment {
            Segment::Unreadable(cause, lines) => self.report(Problem { line: before + lines + 1, cause }),
            Segment::Passage(text, place) => {
                let ends_section = self.section_bytes + text.len() >= SECTION_BYTES && !self.boundless;
                self.section_bytes = if ends_section { 0 } else { self.section_bytes + text.len() };
                let Some(part) = self.step() else { return };
                (part.passages.end, part.ends_section) = (part.passages.end + 1, ends_section);
                self.in_batch = !ends_section;
                let (batch, markup) = (&mut self.open, self.header.markup);
                batch.passages.push(Passage { text: batch.text.len()..batch.text.len() + text.len(), markup, place });
                batch.text.push_str(text);
                // A word takes about eight times the room in CoNLL-U that it does in text.
                batch.bytes += RECORD_BYTES + if markup == Markup::Conllu { text.len() / 8 } else { text.len() };
            }
        }
    }

    fn report(&mut self, problem: Problem) {
        let bytes = problem.cause.len();
        if let Some(part) = self.step() {
            part.problems.push(problem);
            self.open.bytes += bytes;
        }
    }

    fn close(&mut self) {
        if !self.open.parts.is_empty() {
            let next = Batch { options: self.open.options.clone(), ..Batch::default() };
            self.full.push_back(std::mem::replace(&mut self.open, next));
            self.in_batch = false;
        }
    }
}

//! Finds the documents in a stream of UTF-8, and passes them to a [`Batcher`].

mod conllu;

use super::{
    InputFormat,
    jsonl::{Fields, unescape},
    source::{Bytes, Line, OpenLine, buffered},
};
use crate::{Batch, Batcher, Header, Id, Options, Origin, Position, Problem, text::is_invisible};
use std::{io, mem::take, ops::Range, sync::Arc};

/// A longer text is unescaped in pieces, so that batches can leave in between.
const PIECE_BYTES: usize = 64 << 10;

/// Reads one source. It never fails: what it cannot read becomes a [`Problem`] among the results.
pub struct Reader {
    input: Bytes,
    /// How many bytes `input` has ready; 0 at its end.
    fetched: io::Result<usize>,
    records: Records,
}

struct Records {
    format: InputFormat,
    fields: Fields,
    /// The id of a document that is the whole source.
    name: String,
    source: Arc<str>,
    lines: u64,
    documents: u64,
    resume: Option<Position>,
    share: (u64, u64),
    line: OpenLine,
    /// A record with a long text, and the bytes of that that are still to be passed on.
    long_text: Option<(Line, Range<usize>)>,
    text: String,
    /// For CoNLL-U: the comments before the next sentence, the lines before them, and whether a sentence is open.
    comments: Vec<u8>,
    lines_before_comments: u64,
    in_sentence: bool,
}

impl Reader {
    /// `input` comes from [`source::decode`](super::source::decode), or for Parquet from [`parquet::rows`](super::parquet::rows).
    /// Sentence ids start with `name`, made safe for them.
    pub fn new(input: io::Result<Bytes>, name: &str, format: InputFormat, fields: Fields) -> Self {
        let (input, fetched) = match input {
            Ok(input) => (input, Ok(0)),
            Err(error) => (buffered(io::empty()), Err(error)),
        };
        let records = Records {
            format,
            fields,
            name: name.into(),
            source: super::source_name(name).into(),
            lines: 0,
            documents: 0,
            resume: None,
            share: (0, 1),
            line: OpenLine::default(),
            long_text: None,
            text: String::new(),
            comments: vec![],
            lines_before_comments: 0,
            in_sentence: false,
        };
        Reader { input, fetched, records }
    }

    /// All of its batches.
    pub fn batches(mut self, options: Options) -> impl Iterator<Item = Batch> {
        Batcher::new(options).fed_by(move |batcher| {
            self.fetch();
            self.feed(batcher)
        })
    }

    /// Skips what an earlier run over the same source has done.
    #[doc(hidden)]
    pub fn resume(&mut self, position: Position) {
        self.records.documents = position.documents_before;
        self.records.resume = Some(position);
    }

    /// Takes only the documents whose number, from 0, leaves `index` when divided by `count`. Ids stay as they are.
    #[doc(hidden)]
    pub fn share(&mut self, index: u64, count: std::num::NonZeroU64) {
        self.records.share = (index, count.get());
    }

    /// Gets more of the source, for a caller that takes turns with [`Self::feed`]. On a pipe this blocks, so flush the batcher first.
    #[doc(hidden)]
    pub fn fetch(&mut self) {
        if self.fetched.is_ok() && self.records.long_text.is_none() {
            self.fetched = self.input.fill_buf().map(<[u8]>::len);
        }
    }

    /// Passes on some of what was fetched. Returns whether there is more to come.
    #[doc(hidden)]
    pub fn feed(&mut self, batcher: &mut Batcher) -> bool {
        let records = &mut self.records;
        match &self.fetched {
            _ if records.long_text.is_some() => records.feed_long_text(batcher),
            Ok(0) if records.line.is_empty() => {
                records.finish(batcher);
                return false;
            }
            Ok(0) => drop(records.feed(b"\n", batcher)),
            Ok(_) => {
                let used = self.input.fill_buf().map_or(0, |bytes| records.feed(bytes, batcher));
                self.input.consume(used);
            }
            Err(error) => {
                // An object that closes is whole, even without its newline.
                if records.format == InputFormat::Jsonl
                    && serde_json::from_slice::<serde::de::IgnoredAny>(&records.line.bytes).is_ok()
                {
                    records.feed(b"\n", batcher);
                    return true;
                }
                // The rest of the source is lost to every share of it.
                let (index, count) = std::mem::replace(&mut records.share, (0, 1));
                if records.documents.wrapping_sub(1) % count != index {
                    batcher.end();
                }
                records.fail(error.to_string(), batcher);
                return false;
            }
        }
        true
    }
}

impl Records {
    fn next_is_ours(&self) -> bool {
        self.documents % self.share.1 == self.share.0
    }

    fn header(&mut self, id: Option<Id>, lines_before: u64, batcher: &mut Batcher) -> Header {
        batcher.end();
        self.resume.take().into_iter().for_each(|position| batcher.resume(position));
        if !self.next_is_ours() {
            batcher.resume(Position { steps: u64::MAX, ..Position::default() });
        }
        self.documents += 1;
        let origin = Origin { source: self.source.clone(), documents_before: self.documents - 1, lines_before };
        Header { id, metadata: String::new(), markup: self.format.markup(), origin }
    }

    /// Begins a document that has no id of its own, unless one is open.
    fn open(&mut self, batcher: &mut Batcher) {
        if !batcher.in_document() {
            let id = self.format.is_one_document().then(|| Id::Text(self.name.clone()));
            let header = self.header(id, self.lines, batcher);
            batcher.begin(header);
        }
    }

    fn fail(&mut self, cause: String, batcher: &mut Batcher) {
        self.open(batcher);
        batcher.fail(Problem { line: self.lines + 1, cause });
    }

    fn finish(&mut self, batcher: &mut Batcher) {
        if self.format.is_one_document() {
            self.open(batcher);
        }
        self.begin_if_newdoc(batcher);
        batcher.end();
    }

    /// Returns how many bytes it used.
    fn feed(&mut self, bytes: &[u8], batcher: &mut Batcher) -> usize {
        if self.format.is_one_document() {
            self.open(batcher);
            batcher.write(bytes);
            self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
            return bytes.len();
        }
        let mut start = 0;
        while start < bytes.len() && self.long_text.is_none() {
            if self.in_sentence && self.line.is_empty() {
                start += self.feed_rows(&bytes[start..], batcher);
            }
            let newline = memchr::memchr(b'\n', &bytes[start..]);
            let piece = &bytes[start..newline.map_or(bytes.len(), |at| start + at + 1)];
            if self.resume.is_none_or(|position| self.lines >= position.lines_before) {
                self.feed_line(piece, newline.is_some(), batcher);
            }
            self.lines += u64::from(newline.is_some());
            start += piece.len();
        }
        start
    }

    fn feed_line(&mut self, piece: &[u8], complete: bool, batcher: &mut Batcher) {
        if self.format == InputFormat::Lines {
            self.open(batcher);
            batcher.write(piece);
            return if complete {
                batcher.end()
            };
        }
        if complete && self.line.is_empty() && piece.len() <= PIECE_BYTES {
            self.whole_line(piece, batcher);
            return;
        }
        self.line.push(piece);
        match complete.then(|| take(&mut self.line).finish()) {
            Some(Ok(line)) => self.long_text = self.whole_line(line.bytes(), batcher).map(|rest| (line, rest)),
            Some(Err(cause)) => self.fail(cause, batcher),
            None => {}
        }
    }

    /// Returns the bytes of the line that hold a text too long to pass on at once.
    fn whole_line(&mut self, line: &[u8], batcher: &mut Batcher) -> Option<Range<usize>> {
        // Files that were joined with `cat` have a byte order mark in the middle.
        let content = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii();
        let blank = !content.first().is_some_and(u8::is_ascii_graphic)
            && str::from_utf8(content).is_ok_and(|text| text.chars().all(is_invisible));
        if self.format == InputFormat::Conllu {
            self.conllu_line(line, blank, content.starts_with(b"#") && !content.contains(&b'\r'), batcher);
            return None;
        } else if blank {
            return None;
        }
        let Some(record) = self.next_is_ours().then(|| self.fields.record(content)).flatten() else {
            // It keeps its number, so that the others' ids do not depend on the conditions.
            self.documents += 1;
            return None;
        };
        let header = Header { metadata: record.metadata, ..self.header(record.id, self.lines, batcher) };
        if let Some(cause) = record.fault {
            batcher.begin(header);
            batcher.fail(Problem { line: self.lines + 1, cause });
        } else if record.text.len() <= PIECE_BYTES {
            self.text.clear();
            unescape(record.text, usize::MAX, &mut self.text);
            batcher.add(header, self.text.as_bytes());
        } else {
            batcher.begin(header);
            let start = record.text.as_ptr().addr() - line.as_ptr().addr();
            return Some(start..start + record.text.len());
        }
        None
    }

    fn feed_long_text(&mut self, batcher: &mut Batcher) {
        let Some((line, rest)) = &mut self.long_text else { return };
        self.text.clear();
        // With room for an escape that starts within the piece. The whole line is known to be UTF-8.
        let piece = line.bytes()[rest.start..rest.end.min(rest.start + PIECE_BYTES + 16)].utf8_chunks().next();
        rest.start += unescape(piece.map_or("", |piece| piece.valid()), PIECE_BYTES, &mut self.text);
        line.release();
        batcher.write(self.text.as_bytes());
        if rest.start == rest.end {
            self.long_text = None;
            batcher.end();
        }
    }
}

//! Gathers the parts of documents into the rows of an Arrow table, which Parquet files hold too.

use super::{
    arrays::{flags, lists, numbers, offsets as long_numbers, strings, structs, without_dictionaries},
    sentences::Sentences,
};
use crate::{Id, OffsetUnit, Parsed, Part, formats::write_document_id};
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray, cast::AsArray};
use arrow_schema::{ArrowError, SchemaRef};
use std::{ops::Range, sync::Arc};

/// Rows wait until they hold this many sentences, or are this many, and are then taken together.
const FULL: usize = 1024;

struct Row {
    id: String,
    id_is_json: bool,
    metadata: String,
    part: usize,
    last: bool,
    errors: u64,
    error: Option<String>,
    sentences: usize,
}

/// Complete rows, whose sentences still lie in their batches. Any thread can copy them into a table.
#[derive(Default)]
pub struct Rows {
    offsets: OffsetUnit,
    rows: Vec<Row>,
    pub(super) size: u64,
    sentences: Vec<(ArrayRef, Range<usize>)>,
}

/// Rows in the making. A long document takes several.
#[derive(Default)]
pub struct Documents {
    /// With the sentences of the open row too.
    waiting: Rows,
    open_sentences: usize,
    open_error: Option<String>,
    waiting_sentences: usize,
    /// For [`Self::add`]: the open document's rows and problems so far.
    counts: (usize, u64),
}

impl Documents {
    /// Each row will name the unit of its `offsets`.
    pub fn new(offsets: OffsetUnit) -> Self {
        Documents { waiting: Rows { offsets, ..Rows::default() }, ..Documents::default() }
    }

    /// That of every table and file.
    pub fn schema() -> SchemaRef {
        Rows::default().to_arrow().expect("there is nothing to convert").schema()
    }

    /// Adds a whole batch, and returns the rows of each table that fills. Every document gets a row, even one of which nothing could be read.
    pub fn add(&mut self, parsed: &Parsed, sentences: &Sentences) -> Vec<Rows> {
        let (mut start, mut full) = (0, vec![]);
        for part in parsed.parts() {
            self.extend(part, sentences, start..start + part.sentences().len());
            start += part.sentences().len();
            self.counts.1 += part.problems().len() as u64;
            if part.ends_section() {
                full.extend(self.end_row(part, self.counts.0, self.counts.1));
                self.counts = if part.is_last() { (0, 0) } else { (self.counts.0 + 1, self.counts.1) };
            }
        }
        full
    }

    /// Adds a part, which has that `share` of its batch's sentences, to the open row. Returns about
    /// how many bytes that is, before compression.
    #[doc(hidden)]
    pub fn extend(&mut self, part: Part, sentences: &Sentences, share: Range<usize>) -> u64 {
        self.open_error =
            self.open_error.take().or_else(|| part.problems().into_iter().next().map(|problem| problem.cause));
        self.open_sentences += share.len();
        match self.waiting.sentences.last_mut() {
            _ if share.is_empty() => {}
            Some((array, open)) if Arc::ptr_eq(array, &sentences.0) && open.end == share.start => open.end = share.end,
            _ => self.waiting.sentences.push((sentences.0.clone(), share)),
        }
        let words =
            part.sentences().map(|sentence| 60 * sentence.words().len() + 3 * sentence.forms_and_lemmas()[0].len());
        let size =
            (words.sum::<usize>() + if part.ends_section() { 32 + part.header().metadata.len() } else { 0 }) as u64;
        self.waiting.size += size;
        size
    }

    /// Forgets an open row that has no sentences.
    #[doc(hidden)]
    pub fn drop_row(&mut self) {
        self.open_error = None;
    }

    /// Ends the open row with `part`. `number` counts the document's earlier rows, and `errors` its problems so far.
    /// Returns the rows if there are enough.
    #[doc(hidden)]
    pub fn end_row(&mut self, part: Part, number: usize, errors: u64) -> Option<Rows> {
        let (header, mut id) = (part.header(), String::new());
        write_document_id(header, &mut id);
        let metadata = if header.metadata.is_empty() { "{}".into() } else { header.metadata.clone() };
        let (id_is_json, sentences) =
            (matches!(header.id, Some(Id::Json(_))), std::mem::take(&mut self.open_sentences));
        self.waiting.rows.push(Row {
            id,
            id_is_json,
            metadata,
            part: number,
            last: part.is_last(),
            errors,
            error: self.open_error.take(),
            sentences,
        });
        self.waiting_sentences += sentences;
        (self.waiting_sentences.max(self.waiting.rows.len()) >= FULL || !part.is_last()).then(|| self.take())
    }

    /// The rows so far. No row may be open.
    pub fn take(&mut self) -> Rows {
        let next = Rows { offsets: self.waiting.offsets, ..Rows::default() };
        self.waiting_sentences = 0;
        std::mem::replace(&mut self.waiting, next)
    }
}

impl Rows {
    /// As a table with the [schema](Documents::schema) of our files.
    pub fn to_arrow(&self) -> Result<RecordBatch, ArrowError> {
        let sentences = self.sentences()?;
        Ok(table(&self.rows, arrow_cast::cast(&sentences, &without_dictionaries(sentences.data_type()))?, self.offsets))
    }

    /// The same with tags and relations as numbers into dictionaries, which Parquet encodes without reading them.
    pub(super) fn numbered(&self) -> Result<RecordBatch, ArrowError> {
        Ok(table(&self.rows, self.sentences()?, self.offsets))
    }

    fn sentences(&self) -> Result<ArrayRef, ArrowError> {
        let slices: Vec<_> =
            self.sentences.iter().map(|(array, range)| array.slice(range.start, range.len())).collect();
        if slices.is_empty() {
            return Ok(Sentences::none().0);
        }
        // Even one is copied, since a slice would carry its whole batch through a cast.
        let slices = slices.iter().cloned().chain([slices[0].slice(0, 0)]).collect::<Vec<_>>();
        arrow_select::concat::concat(&slices.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())
    }
}

fn table(rows: &[Row], sentences: ArrayRef, unit: OffsetUnit) -> RecordBatch {
    let columns = structs([
        ("id", strings(rows, |row| &row.id)),
        ("id_is_json", flags(rows, |row| row.id_is_json)),
        ("metadata", strings(rows, |row| &row.metadata)),
        ("offsets", strings(rows, |_| unit.name())),
        ("part", numbers(rows, |row| row.part)),
        ("last", flags(rows, |row| row.last)),
        ("errors", long_numbers(rows, |row| row.errors)),
        ("error", Arc::new(rows.iter().map(|row| row.error.as_deref()).collect::<StringArray>())),
        ("sentences", lists(rows, |row| row.sentences, sentences)),
    ]);
    columns.as_struct().into()
}

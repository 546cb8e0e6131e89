//! Gathers the parts of documents into the rows of an Arrow table, which Parquet files hold too.

use super::sentences::{Sentences, flags, lists, numbers, offsets as long_numbers, strings, structs};
use crate::{Id, OffsetUnit, Options, Parsed, Part, formats::write_document_id};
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

/// Rows in the making. A long document takes several.
#[derive(Default)]
pub struct Documents {
    offsets: OffsetUnit,
    /// The complete rows, and the sentences of those and of the open one.
    rows: Vec<Row>,
    sentences: Vec<(ArrayRef, Range<usize>)>,
    open_sentences: usize,
    open_error: Option<String>,
    waiting_sentences: usize,
    /// For [`Self::add`]: the open document's rows and problems so far.
    counts: (usize, u64),
}

impl Documents {
    /// Each row will name the unit of its `offsets`.
    pub fn new(offsets: OffsetUnit) -> Self {
        Documents { offsets, ..Documents::default() }
    }

    /// That of every table and file.
    pub fn schema() -> SchemaRef {
        table(&[], no_sentences(), OffsetUnit::default()).schema()
    }

    /// Adds a whole batch, and passes on each table that fills. Every document gets a row, even one of which nothing could be read.
    pub fn add(
        &mut self,
        parsed: &Parsed,
        sentences: &Sentences,
        mut full: impl FnMut(RecordBatch),
    ) -> Result<(), ArrowError> {
        let mut start = 0;
        for part in parsed.parts() {
            self.extend(part, sentences, start..start + part.sentences().len());
            start += part.sentences().len();
            self.counts.1 += part.problems().len() as u64;
            if part.ends_section() {
                self.end_row(part, self.counts.0, self.counts.1)?.into_iter().for_each(&mut full);
                self.counts = if part.is_last() { (0, 0) } else { (self.counts.0 + 1, self.counts.1) };
            }
        }
        Ok(())
    }

    /// Adds a part, which has that `share` of its batch's sentences, to the open row.
    pub fn extend(&mut self, part: Part, sentences: &Sentences, share: Range<usize>) {
        self.open_error =
            self.open_error.take().or_else(|| part.problems().into_iter().next().map(|problem| problem.cause));
        self.open_sentences += share.len();
        match self.sentences.last_mut() {
            _ if share.is_empty() => {}
            Some((array, open)) if Arc::ptr_eq(array, &sentences.0) && open.end == share.start => open.end = share.end,
            _ => self.sentences.push((sentences.0.clone(), share)),
        }
    }

    /// Forgets an open row that has no sentences.
    pub fn drop_row(&mut self) {
        self.open_error = None;
    }

    /// Ends the open row with `part`. `number` counts the document's earlier rows, and `errors` its problems so far.
    /// Returns the rows if there are enough.
    pub fn end_row(&mut self, part: Part, number: usize, errors: u64) -> Result<Option<RecordBatch>, ArrowError> {
        let (header, mut id) = (part.header(), String::new());
        write_document_id(header, &mut id);
        let metadata = if header.metadata.is_empty() { "{}".into() } else { header.metadata.clone() };
        let (id_is_json, sentences) =
            (matches!(header.id, Some(Id::Json(_))), std::mem::take(&mut self.open_sentences));
        self.rows.push(Row {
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
        (self.waiting_sentences.max(self.rows.len()) >= FULL || !part.is_last()).then(|| self.take()).transpose()
    }

    /// The rows so far. No row may be open.
    pub fn take(&mut self) -> Result<RecordBatch, ArrowError> {
        let slices = self.sentences.drain(..).map(|(array, range)| array.slice(range.start, range.len()));
        let slices: Vec<ArrayRef> = slices.chain([no_sentences()]).collect();
        let sentences = arrow_select::concat::concat(&slices.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?;
        self.waiting_sentences = 0;
        Ok(table(&std::mem::take(&mut self.rows), sentences, self.offsets))
    }
}

fn no_sentences() -> ArrayRef {
    Sentences::from_list(&[], &[], &Options::default()).0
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

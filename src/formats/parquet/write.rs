//! Writes Parquet in two steps. [`Rows`] makes segments, small files that are complete on their
//! own, so that a run can be resumed after any. [`Joiner`] copies them into one file.

use super::sentences::{Sentences, flags, lists, numbers, offsets as long_numbers, strings, structs};
use crate::{Id, OffsetUnit, Options, Part, formats::write_document_id};
use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray};
use parquet::{
    arrow::ArrowWriter,
    basic::{Compression, ZstdLevel},
    column::writer::ColumnCloseResult,
    file::{
        metadata::ParquetMetaDataReader,
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
};
use std::{
    io::{self, Write},
    ops::Range,
    sync::Arc,
};

/// Rows wait until they hold this many sentences, or are this many, and are then encoded together.
const ENCODE_COUNT: usize = 1024;

struct Row {
    id: String,
    id_is_json: bool,
    metadata: String,
    part: usize,
    last: bool,
    errors: u64,
    sentences: usize,
}

/// Gathers the parts of documents into rows, and rows into a segment.
pub struct Rows {
    offsets: OffsetUnit,
    /// The complete rows, and the sentences of those and of the open one.
    rows: Vec<Row>,
    sentences: Vec<(ArrayRef, Range<usize>)>,
    open_sentences: usize,
    waiting_sentences: usize,
    writer: ArrowWriter<Vec<u8>>,
}

impl Rows {
    /// Each row will name the unit of its `offsets`.
    pub fn new(offsets: OffsetUnit) -> io::Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::None);
        let writer =
            ArrowWriter::try_new(vec![], table(&[], no_sentences(), offsets).schema(), Some(properties.build()))?;
        Ok(Rows { offsets, rows: vec![], sentences: vec![], open_sentences: 0, waiting_sentences: 0, writer })
    }

    /// Adds some of a batch's sentences to the open row.
    pub fn extend(&mut self, sentences: &Sentences, range: Range<usize>) {
        self.open_sentences += range.len();
        match self.sentences.last_mut() {
            Some((array, open)) if Arc::ptr_eq(array, &sentences.0) && open.end == range.start => open.end = range.end,
            _ => self.sentences.push((sentences.0.clone(), range)),
        }
    }

    /// Ends the open row with `part`. `number` counts the document's earlier rows, and `errors` its problems so far.
    pub fn end_row(&mut self, part: Part, number: usize, errors: u64) -> io::Result<()> {
        let (header, mut id) = (part.header(), String::new());
        write_document_id(header, &mut id);
        let metadata = if header.metadata.is_empty() { "{}".into() } else { header.metadata.clone() };
        let (id_is_json, sentences) =
            (matches!(header.id, Some(Id::Json(_))), std::mem::take(&mut self.open_sentences));
        self.rows.push(Row { id, id_is_json, metadata, part: number, last: part.is_last(), errors, sentences });
        self.waiting_sentences += sentences;
        if self.waiting_sentences.max(self.rows.len()) >= ENCODE_COUNT || !part.is_last() {
            self.encode()
        } else {
            Ok(())
        }
    }

    /// The rows so far as a Parquet file. No row may be open.
    pub fn take_segment(&mut self) -> io::Result<Vec<u8>> {
        self.encode()?;
        Ok(std::mem::replace(self, Rows::new(self.offsets)?).writer.into_inner()?)
    }

    fn encode(&mut self) -> io::Result<()> {
        let slices = self.sentences.drain(..).map(|(array, range)| array.slice(range.start, range.len()));
        let slices: Vec<ArrayRef> = slices.chain([no_sentences()]).collect();
        let sentences = arrow_select::concat::concat(&slices.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())
            .map_err(io::Error::other)?;
        self.waiting_sentences = 0;
        Ok(self.writer.write(&table(&std::mem::take(&mut self.rows), sentences, self.offsets))?)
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
        ("sentences", lists(rows, |row| row.sentences, sentences)),
    ]);
    columns.as_struct().into()
}

/// Makes one Parquet file of segments, without decoding them.
pub struct Joiner<W: Write + Send>(SerializedFileWriter<W>);

impl<W: Write + Send> Joiner<W> {
    /// Starts the file.
    pub fn new(output: W) -> io::Result<Self> {
        let schema = table(&[], no_sentences(), OffsetUnit::default()).schema();
        Ok(Joiner(
            ArrowWriter::try_new(output, schema, None)
                .and_then(ArrowWriter::into_serialized_writer)
                .map_err(io_error)?
                .0,
        ))
    }

    /// Appends what [`Rows::take_segment`] gave.
    pub fn append(&mut self, segment: Vec<u8>) -> io::Result<()> {
        let segment = bytes::Bytes::from(segment);
        for group in ParquetMetaDataReader::new().parse_and_finish(&segment)?.row_groups() {
            let mut copy = self.0.next_row_group().map_err(io_error)?;
            for column in group.columns() {
                let (bytes_written, rows_written) = (column.compressed_size() as u64, group.num_rows() as u64);
                let closed = ColumnCloseResult {
                    bytes_written,
                    rows_written,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                copy.append_column(&segment, closed).map_err(io_error)?;
            }
            copy.close().map_err(io_error)?;
        }
        Ok(())
    }

    /// Writes the footer.
    pub fn finish(mut self) -> io::Result<()> {
        self.0.finish().map(drop).map_err(io_error)
    }
}

/// Keeps the kind of a failed write, by which a closed pipe is known.
fn io_error(error: parquet::errors::ParquetError) -> io::Error {
    match error {
        parquet::errors::ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |error| *error)
        }
        other => other.into(),
    }
}

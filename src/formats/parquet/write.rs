//! Writes Parquet in two steps. [`Rows`] makes segments, small files that are complete on their
//! own, so that a run can be resumed after any. [`Joiner`] copies them into one file.

use super::Documents;
use crate::{OffsetUnit, Part};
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
use std::io::{self, Write};

/// Encodes rows into a segment.
pub struct Rows {
    /// The rows that are not encoded yet.
    pub documents: Documents,
    writer: ArrowWriter<Vec<u8>>,
}

fn segment_writer() -> io::Result<ArrowWriter<Vec<u8>>> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::None);
    Ok(ArrowWriter::try_new(vec![], Documents::schema(), Some(properties.build()))?)
}

impl Rows {
    /// Each row will name the unit of its `offsets`.
    pub fn new(offsets: OffsetUnit) -> io::Result<Self> {
        Ok(Rows { documents: Documents::new(offsets), writer: segment_writer()? })
    }

    /// As [`Documents::end_row`].
    pub fn end_row(&mut self, part: Part, number: usize, errors: u64) -> io::Result<()> {
        let full = self.documents.end_row(part, number, errors).map_err(io::Error::other)?;
        Ok(full.map_or(Ok(()), |table| self.writer.write(&table))?)
    }

    /// The rows so far as a Parquet file. No row may be open.
    pub fn take_segment(&mut self) -> io::Result<Vec<u8>> {
        self.writer.write(&self.documents.take().map_err(io::Error::other)?)?;
        Ok(std::mem::replace(&mut self.writer, segment_writer()?).into_inner()?)
    }
}

/// Makes one Parquet file of segments, without decoding them.
pub struct Joiner<W: Write + Send>(SerializedFileWriter<W>);

impl<W: Write + Send> Joiner<W> {
    /// Starts the file.
    pub fn new(output: W) -> io::Result<Self> {
        let schema = Documents::schema();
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

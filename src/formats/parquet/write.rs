//! Writes Parquet in two steps. A [`Segment`] is a small file that is complete on its own, so that
//! several can be encoded at once and a run resumed after any. [`Joiner`] copies them into one file.

use super::{Documents, Rows};
use parquet::{
    arrow::ArrowWriter,
    basic::{Compression, Encoding, ZstdLevel},
    column::writer::ColumnCloseResult,
    file::{
        metadata::ParquetMetaDataReader,
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
    schema::types::ColumnPath,
};
use std::io::{self, Write};

/// Until a page is full, the library holds eight bytes for each of its values. Small ones stay in the cache.
const PAGE_BYTES: usize = 64 << 10;

/// Encodes rows as one row group.
pub struct Segment(ArrowWriter<Vec<u8>>, u64);

impl Segment {
    /// A row group should hold about this much before compression.
    pub const BYTES: u64 = 32 << 20;

    /// Starts one.
    pub fn new() -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::None)
            .set_data_page_size_limit(PAGE_BYTES);
        // These hardly ever repeat.
        for (column, encoding) in [
            ("id", Encoding::PLAIN),
            ("text", Encoding::PLAIN),
            ("words.list.element.start", Encoding::DELTA_BINARY_PACKED),
            ("words.list.element.end", Encoding::DELTA_BINARY_PACKED),
        ] {
            let path =
                ColumnPath::new(format!("sentences.list.element.{column}").split('.').map(String::from).collect());
            properties =
                properties.set_column_dictionary_enabled(path.clone(), false).set_column_encoding(path, encoding);
        }
        let schema = Rows::default().numbered().map_err(io::Error::other)?.schema();
        Ok(Segment(ArrowWriter::try_new(vec![], schema, Some(properties.build()))?, 0))
    }

    /// Adds rows.
    pub fn write(&mut self, rows: Rows) -> io::Result<()> {
        self.1 += rows.size;
        Ok(self.0.write(&rows.numbered().map_err(io::Error::other)?)?)
    }

    /// Whether it holds [`Self::BYTES`].
    pub fn is_full(&self) -> bool {
        self.1 >= Segment::BYTES
    }

    /// The bytes for [`Joiner::append`].
    pub fn finish(self) -> io::Result<Vec<u8>> {
        Ok(self.0.into_inner()?)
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

    /// Appends what [`Segment::finish`] gave.
    pub fn append(&mut self, segment: impl Into<bytes::Bytes>) -> io::Result<()> {
        let segment = segment.into();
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

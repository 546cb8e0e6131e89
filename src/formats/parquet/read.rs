//! Reads Parquet as JSON Lines, so that fields and conditions mean the same in both.

use crate::formats::{
    jsonl::Fields,
    source::{Bytes, buffered},
};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_json::writer::{LineDelimited, WriterBuilder};
use arrow_schema::DataType;
use parquet::arrow::{
    ProjectionMask,
    arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder},
};
use std::{
    fs::File,
    io::{self, Cursor, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

/// About how many bytes of rows are decoded at a time.
const DECODE_BYTES: i64 = 1 << 20;

/// A line for each row, with the columns that `fields` uses.
pub fn rows(path: &Path, fields: &Fields) -> io::Result<Bytes> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let columns = builder.schema().fields();
    // Without the text, every column is read, so that the error can list them.
    let has_text = columns.iter().any(|column| fields.text.starts_with(column.name()));
    let used = columns
        .iter()
        .enumerate()
        .filter(|(_, column)| !has_text || fields.uses(column.name()))
        .map(|(index, _)| index);
    let mask = ProjectionMask::roots(builder.parquet_schema(), used);
    let row_bytes =
        builder.metadata().row_groups().iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
    let rows = (DECODE_BYTES / row_bytes.unwrap_or(1).max(1)).clamp(1, 256);
    let batches = builder.with_projection(mask).with_batch_size(rows as usize).build()?;
    Ok(buffered(JsonRows { batches, text: fields.text.clone(), lines: Cursor::default() }))
}

struct JsonRows {
    batches: ParquetRecordBatchReader,
    text: String,
    lines: Cursor<Vec<u8>>,
}

impl Read for JsonRows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.lines.position() == self.lines.get_ref().len() as u64 {
            // The decoder panics on some damaged pages.
            let next = catch_unwind(AssertUnwindSafe(|| self.next_lines()))
                .unwrap_or_else(|_| Err(io::Error::other("a page cannot be decoded")));
            self.lines =
                Cursor::new(next.map_err(|error| io::Error::other(format!("cannot read the Parquet data: {error}")))?);
        }
        self.lines.read(buffer)
    }
}

impl JsonRows {
    fn next_lines(&mut self) -> io::Result<Vec<u8>> {
        let Some(batch) = self.batches.next().transpose().map_err(io::Error::other)? else { return Ok(vec![]) };
        let schema = batch.schema();
        let columns = schema.fields().iter().zip(batch.columns()).map(|(field, column)| {
            (field.name(), if *field.name() == self.text { as_text(column) } else { column.clone() })
        });
        let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, LineDelimited>(vec![]);
        RecordBatch::try_from_iter(columns).and_then(|batch| writer.write(&batch)).map_err(io::Error::other)?;
        Ok(writer.into_inner())
    }
}

/// Some writers store text as plain bytes, which JSON would show in hexadecimal. Bad UTF-8 becomes null.
fn as_text(column: &ArrayRef) -> ArrayRef {
    let binary = matches!(column.data_type(), DataType::Binary | DataType::LargeBinary | DataType::BinaryView);
    binary.then(|| arrow_cast::cast(column, &DataType::LargeUtf8).ok()).flatten().unwrap_or_else(|| column.clone())
}

//! Reads Parquet as JSON Lines, so that fields and conditions mean the same in both.

use crate::formats::{
    jsonl::Fields,
    source::{Bytes, buffered},
};
use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{Encoder, EncoderFactory, EncoderOptions, LineDelimited, NullableEncoder, WriterBuilder};
use arrow_schema::{ArrowError, DataType, FieldRef};
use parquet::{
    arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder},
    basic::LogicalType,
};
use std::{
    fs::File,
    io::{self, Cursor, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

/// About how many bytes of rows are decoded at a time.
const DECODE_BYTES: i64 = 1 << 20;

/// A line for each row, with the columns that `fields` uses. `advance` is told about how many of the file's bytes are done each time.
pub fn rows(path: &Path, fields: &Fields, advance: impl Fn(u64) + Send + 'static) -> io::Result<Bytes> {
    let file = File::open(path)?;
    let (file_bytes, builder) = (file.metadata()?.len(), ParquetRecordBatchReaderBuilder::try_new(file)?);
    let names: Vec<&str> = builder.schema().fields().iter().map(|column| column.name().as_str()).collect();
    let mask = ProjectionMask::roots(builder.parquet_schema(), fields.columns_to_read(&names));
    let uuids = builder
        .parquet_schema()
        .columns()
        .iter()
        .filter(|column| column.logical_type_ref() == Some(&LogicalType::Uuid));
    let uuids = uuids.map(|column| column.name().into()).collect();

    let groups = builder.metadata().row_groups().iter();
    let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(1);
    let rows = (DECODE_BYTES / row_bytes.max(1)).clamp(1, 256) as u64;
    let step = file_bytes.saturating_mul(rows) / builder.metadata().file_metadata().num_rows().max(1) as u64;
    let batches = builder.with_projection(mask).with_batch_size(rows as usize).build()?;
    Ok(json_rows(batches.inspect(move |_| advance(step)), fields, uuids))
}

/// The same for tables in memory.
pub fn rows_of(tables: Vec<RecordBatch>, fields: &Fields) -> Bytes {
    let pieces = |table: RecordBatch| {
        let rows = (DECODE_BYTES as usize * table.num_rows() / table.get_array_memory_size().max(1)).clamp(1, 256);
        (0..table.num_rows()).step_by(rows).map(move |start| table.slice(start, rows.min(table.num_rows() - start)))
    };
    let used = fields.clone();
    let project = move |piece: RecordBatch| {
        let names: Vec<&str> = piece.schema_ref().fields().iter().map(|column| column.name().as_str()).collect();
        piece.project(&used.columns_to_read(&names).into_iter().collect::<Vec<_>>())
    };
    json_rows(tables.into_iter().flat_map(pieces).map(project), fields, vec![])
}

fn json_rows(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
    fields: &Fields,
    uuids: Vec<String>,
) -> Bytes {
    let values = Arc::new(Values { text: fields.text.rsplit('.').next().unwrap_or_default().into(), uuids });
    buffered(JsonRows { batches: Box::new(batches), values, lines: Cursor::default() })
}

struct JsonRows {
    batches: Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>,
    values: Arc<Values>,
    lines: Cursor<Vec<u8>>,
}

impl Read for JsonRows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.lines.position() == self.lines.get_ref().len() as u64 {
            // The decoder panics on some damaged pages.
            let next = catch_unwind(AssertUnwindSafe(|| self.next_lines().map_err(|error| error.to_string())));
            let next = next.unwrap_or_else(|_| Err("a page cannot be decoded".into()));
            self.lines = Cursor::new(next.map_err(|cause| {
                io::Error::other(format!("the Parquet data cannot be read from this row on: {cause}"))
            })?);
        }
        self.lines.read(buffer)
    }
}

impl JsonRows {
    fn next_lines(&mut self) -> Result<Vec<u8>, ArrowError> {
        let Some(batch) = self.batches.next().transpose()? else { return Ok(vec![]) };
        let builder = WriterBuilder::new().with_explicit_nulls(true).with_encoder_factory(self.values.clone());
        let mut writer = builder.build::<_, LineDelimited>(vec![]);
        writer.write(&batch)?;
        Ok(writer.into_inner())
    }
}

/// Writes as strings the values that arrow-json would show in hexadecimal, or refuse.
#[derive(Debug)]
struct Values {
    /// Names of fields.
    text: String,
    uuids: Vec<String>,
}

/// Gives the bytes of a row's string.
struct Strings<'a>(Box<dyn Fn(usize) -> Vec<u8> + 'a>);

impl EncoderFactory for Values {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let shown = || ArrayFormatter::try_new(array, &FormatOptions::new());
        let strings: Box<dyn Fn(usize) -> Vec<u8>> = match array.data_type() {
            // Many writers store text as plain bytes. Bad UTF-8 in the text is an error of its row.
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
                let (bytes, hexadecimal, is_text) =
                    (arrow_cast::cast(array, &DataType::LargeBinary)?, shown()?, *field.name() == self.text);
                Box::new(move |row| match bytes.as_binary::<i64>().value(row) {
                    value if is_text || str::from_utf8(value).is_ok() => value.into(),
                    _ => hexadecimal.value(row).to_string().into(),
                })
            }
            DataType::FixedSizeBinary(16)
                if self.uuids.contains(field.name()) || field.extension_type_name() == Some("arrow.uuid") =>
            {
                let hexadecimal = shown()?;
                Box::new(move |row| {
                    let digits = hexadecimal.value(row).to_string();
                    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-").into()
                })
            }
            kind @ (DataType::Map(..) | DataType::Union(..))
                if !matches!(kind, DataType::Map(..)) || !array.as_map().key_type().is_string() =>
            {
                let values = shown()?;
                Box::new(move |row| values.value(row).to_string().into())
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(Box::new(Strings(strings)), array.nulls().cloned())))
    }
}

impl Encoder for Strings<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        match String::from_utf8(self.0(row)) {
            Ok(text) => serde_json::to_writer(out, &text).expect("a vector takes any bytes"),
            Err(_) => out.extend(b"\"\xFF\""),
        }
    }
}

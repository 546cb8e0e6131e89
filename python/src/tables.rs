//! Arrow tables in; Arrow tables or a Parquet file out.

use crate::{Error, engine::Engine};
use arrow_array::RecordBatch;
use arrow_pyarrow::PyArrowType;
use arrow_schema::Schema;
use chunkpass::{
    Markup, Stage,
    formats::{
        InputFormat, Reader,
        jsonl::Fields,
        parquet::{Documents, Joiner, Rows, Segment, Sentences, rows_of},
    },
};
use pyo3::{exceptions::PyValueError, prelude::*};
use std::{fs::File, io, path::PathBuf};

/// The names of the text and id columns, and of those to keep.
type Columns = (String, Option<String>, Option<Vec<String>>);
type Tables = Vec<PyArrowType<RecordBatch>>;

/// The schema of our Parquet files.
#[pyfunction]
pub fn schema() -> PyArrowType<Schema> {
    PyArrowType(Documents::schema().as_ref().clone())
}

#[pyfunction]
pub fn parse_arrow(py: Python, engine: &Engine, tables: Tables, columns: Columns) -> PyResult<Tables> {
    let mut output = vec![];
    parse(py, engine, tables, columns, |rows| {
        output.push(rows.to_arrow().map_err(io::Error::other)?);
        Ok(())
    })?;
    Ok(output.into_iter().filter(|table| table.num_rows() > 0).map(PyArrowType).collect())
}

/// Parses each list of tables that `batches` gives. Returns the numbers of documents, words and errors.
#[pyfunction]
pub fn write_parquet(
    py: Python,
    engine: &Engine,
    batches: Bound<PyAny>,
    columns: Columns,
    path: PathBuf,
) -> PyResult<[u64; 3]> {
    let file = File::create_new(path)?;
    let (mut joiner, mut segment, mut totals) = (Joiner::new(&file)?, Segment::new()?, [0; 3]);
    for tables in batches.try_iter()? {
        let counts = parse(py, engine, tables?.extract()?, columns.clone(), |rows| {
            segment.write(rows)?;
            if segment.is_full() {
                joiner.append(std::mem::replace(&mut segment, Segment::new()?).finish()?)
            } else {
                Ok(())
            }
        })?;
        totals = std::array::from_fn(|index| totals[index] + counts[index]);
    }
    py.detach(|| joiner.append(segment.finish()?).and_then(|()| joiner.finish()).and_then(|()| file.sync_data()))?;
    Ok(totals)
}

fn parse(
    py: Python,
    engine: &Engine,
    tables: Tables,
    (text, id, keep): Columns,
    mut take: impl FnMut(Rows) -> io::Result<()> + Send,
) -> PyResult<[u64; 3]> {
    if engine.markup != Markup::Text {
        return Err(PyValueError::new_err("a table holds running text, so it needs format=\"text\""));
    }
    let (fields, due) = (
        Fields { text, id, keep, conditions: vec![] },
        tables.iter().map(|table| table.0.num_rows() as u64).sum::<u64>(),
    );
    let rows = rows_of(tables.into_iter().map(|table| table.0).collect(), &fields);
    let (mut reader, mut more) = (Reader::new(Ok(rows), "", InputFormat::Parquet, fields), true);
    let mut stream = engine.stream(|parsed| (Sentences::of(&parsed), parsed));
    let (mut documents, mut counts, mut fault) = (Documents::new(engine.options.offsets), [0; 3], None);
    loop {
        py.detach(|| {
            while more && !stream.is_full() {
                more = engine.work(Stage::Read, || {
                    reader.fetch();
                    reader.feed(&mut stream.batcher)
                });
                if !more {
                    stream.batcher.flush();
                }
            }
        });
        let Some((sentences, parsed)) = stream.next(py)? else { break };
        counts[1] += parsed.word_count() as u64;
        for part in parsed.parts() {
            let mut problems = part.problems();
            (counts[0], counts[2]) = (counts[0] + u64::from(part.is_last()), counts[2] + problems.len() as u64);
            fault = problems.pop().or(fault);
        }
        py.detach(|| {
            engine.work(Stage::Compress, || documents.add(&parsed, &sentences).into_iter().try_for_each(&mut take))
        })?;
    }
    if counts[0] != due {
        let cause = fault.map(|problem| problem.cause).unwrap_or_default();
        return Err(Error::new_err(format!("a column cannot be carried; leave it out with keep: {cause}")));
    }
    py.detach(|| engine.work(Stage::Compress, || take(documents.take())))?;
    Ok(counts)
}

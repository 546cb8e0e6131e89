"""Parses a Spark DataFrame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import pyarrow
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from ._native import schema
from ._parsers import Parser
from ._workers import Job

# Spark sends ten thousand rows at a time, whatever their size, and results are some twenty times their text.
_SLICE_BYTES = 2 << 20


def parse(
    frame: DataFrame,
    parser: Parser | None = None,
    *,
    text: str = "text",
    id: str | None = None,
    keep: str | Sequence[str] | None = None,
) -> DataFrame:
    """The rows that `parser.parse_arrow` gives. Each task keeps to `spark.task.cpus` cores.

    A model file must be at the same path on every executor.
    """
    job = Job(parser, text, id, keep)

    def chunkpass(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        task = TaskContext.get()
        for batch in batches:
            rows = max(1, _SLICE_BYTES * len(batch) // max(1, batch.nbytes))
            for start in range(0, len(batch), rows):
                yield from job.parse(batch.slice(start, rows), task.cpus() if task else 1).to_batches()

    return frame.mapInArrow(chunkpass, from_arrow_schema(schema()))

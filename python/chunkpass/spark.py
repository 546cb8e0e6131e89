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
            for table in job.parse(batch, task.cpus() if task else 1):
                yield from table.to_batches()

    return frame.mapInArrow(chunkpass, from_arrow_schema(schema()))

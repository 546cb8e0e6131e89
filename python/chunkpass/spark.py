"""Parses a Spark DataFrame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from ._native import schema
from ._parsers import Name, Parser, Totals
from ._workers import Job, write_folder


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
        for batch in batches:
            for table in job.parse(batch, _cores()):
                yield from table.to_batches()

    return frame.mapInArrow(chunkpass, from_arrow_schema(schema()))


def write_parquet(
    frame: DataFrame,
    folder: Name,
    parser: Parser | None = None,
    *,
    text: str = "text",
    id: str | None = None,
    keep: str | Sequence[str] | None = None,
) -> Totals:
    """Runs `parse`, and has each task write its rows to a file in an empty folder that all executors share."""
    job = Job(parser, text, id, keep)

    def run(drafts: Path) -> list[dict[str, Any]]:
        def chunkpass(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            yield job.write(batches, drafts, _cores())

        rows = frame.mapInArrow(chunkpass, "draft string, documents long, words long, errors long").collect()
        return [row.asDict() for row in rows]

    return write_folder(folder, run)


def _cores() -> int:
    task = TaskContext.get()
    return task.cpus() if task else 1

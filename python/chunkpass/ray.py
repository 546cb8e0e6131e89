"""Parses a Ray Data dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._parsers import Name, Parser, Totals
from ._workers import Job, write_folder

if TYPE_CHECKING:
    import pyarrow
    from ray.data import Dataset


def parse(
    dataset: Dataset,
    parser: Parser | None = None,
    *,
    text: str = "text",
    id: str | None = None,
    keep: str | Sequence[str] | None = None,
    cores: int = 1,
    task_rows: int = 4096,
) -> Dataset:
    """The rows that `parser.parse_arrow` gives. Each task takes about `task_rows`, reserves `cores` and keeps to them.

    Ray runs a task again if its worker dies. A model file must be at the same path on every node.
    """
    job = Job(parser, text, id, keep)

    def chunkpass(batch: pyarrow.Table) -> Iterator[pyarrow.Table]:
        yield from job.parse(batch, cores)

    return _map(dataset, chunkpass, cores, task_rows)


def write_parquet(
    dataset: Dataset,
    folder: Name,
    parser: Parser | None = None,
    *,
    text: str = "text",
    id: str | None = None,
    keep: str | Sequence[str] | None = None,
    cores: int = 1,
    task_rows: int = 4096,
) -> Totals:
    """Runs `parse`, and has each task write its rows to a file in an empty folder that all nodes share."""
    job = Job(parser, text, id, keep)

    def run(drafts: Path) -> list[dict[str, Any]]:
        def chunkpass(batch: pyarrow.Table) -> Iterator[pyarrow.Table]:
            import pyarrow

            yield pyarrow.table(job.write([batch], drafts, cores))

        return list(_map(dataset, chunkpass, cores, task_rows).take_all())

    return write_folder(folder, run)


def _map(
    dataset: Dataset, task: Callable[[pyarrow.Table], Iterator[pyarrow.Table]], cores: int, task_rows: int
) -> Dataset:
    # Ray sizes blocks by bytes, and text is so small for its work that most cores would get none.
    blocks = dataset.repartition(target_num_rows_per_block=task_rows)
    return blocks.map_batches(task, batch_format="pyarrow", batch_size=None, zero_copy_batch=True, num_cpus=cores)

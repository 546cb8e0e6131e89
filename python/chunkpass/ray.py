"""Parses a Ray Data dataset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ._parsers import Parser
from ._workers import Job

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

    # Ray sizes blocks by bytes, and text is so small for its work that most cores would get none.
    blocks = dataset.repartition(target_num_rows_per_block=task_rows)
    return blocks.map_batches(chunkpass, batch_format="pyarrow", batch_size=None, zero_copy_batch=True, num_cpus=cores)

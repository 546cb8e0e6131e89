"""Parses a Ray Data dataset."""

from __future__ import annotations

from collections.abc import Sequence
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
    batch_size: int = 1024,
) -> Dataset:
    """The rows that `parser.parse_arrow` gives. Each task reserves `cores` and keeps to them.

    Ray runs a task again if its worker dies. A model file must be at the same path on every node.
    """
    job = Job(parser, text, id, keep)

    def chunkpass(batch: pyarrow.Table) -> pyarrow.Table:
        return job.parse(batch, cores)

    return dataset.map_batches(
        chunkpass, batch_format="pyarrow", batch_size=batch_size, zero_copy_batch=True, num_cpus=cores
    )

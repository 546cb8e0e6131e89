"""What the Ray and Spark adapters share: one parser for each worker process."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ._parsers import Parser

if TYPE_CHECKING:
    import pyarrow

# An engine's batch can have any size, and results are some twenty times their text.
_SLICE_BYTES = 2 << 20

# The parser of the job that this process last worked on.
_loaded: dict[uuid.UUID, Parser] = {}


class Job:
    """What is sent to the workers. Each task gets a copy, but a worker loads the model once."""

    def __init__(self, parser: Parser | None, text: str, id: str | None, keep: str | Sequence[str] | None) -> None:
        self.key, self.parser, self.columns = uuid.uuid4(), copy.copy(parser or Parser()), (text, id, keep)

    def parse(self, batch: pyarrow.Table | pyarrow.RecordBatch, cores: int) -> Iterator[pyarrow.Table]:
        parser = _loaded.get(self.key)
        if parser is None:
            _loaded.clear()
            parser = _loaded[self.key] = self.parser
            parser._threads = cores
        rows = max(1, _SLICE_BYTES * len(batch) // max(1, batch.nbytes))
        for start in range(0, len(batch), rows):
            yield parser.parse_arrow(batch.slice(start, rows), *self.columns)

"""What the Ray and Spark adapters share: one parser for each worker process."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ._parsers import Parser

if TYPE_CHECKING:
    import pyarrow

# The parser of the job that this process last worked on.
_loaded: dict[uuid.UUID, Parser] = {}


class Job:
    """What is sent to the workers. Each task gets a copy, but a worker loads the model once."""

    def __init__(self, parser: Parser | None, text: str, id: str | None, keep: str | Sequence[str] | None) -> None:
        self.key, self.parser, self.columns = uuid.uuid4(), copy.copy(parser or Parser()), (text, id, keep)

    def parse(self, batch: object, cores: int) -> pyarrow.Table:
        parser = _loaded.get(self.key)
        if parser is None:
            _loaded.clear()
            parser = _loaded[self.key] = self.parser
            parser._threads = cores
        return parser.parse_arrow(batch, *self.columns)

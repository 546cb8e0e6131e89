"""What the Ray and Spark adapters share: one parser for each worker process."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._parsers import Parser

if TYPE_CHECKING:
    import pyarrow


@functools.lru_cache(maxsize=4)
def _load(pickled: bytes, cores: int) -> Parser:
    parser: Parser = pickle.loads(pickled)
    parser._threads = cores
    return parser


@dataclass(frozen=True)
class Job:
    """What is sent to the workers."""

    parser: bytes
    text: str
    id: str | None
    keep: str | Sequence[str] | None

    @staticmethod
    def of(parser: Parser | None, text: str, id: str | None, keep: str | Sequence[str] | None) -> Job:
        return Job(pickle.dumps(parser or Parser()), text, id, keep)

    def parse(self, batch: object, cores: int) -> pyarrow.Table:
        return _load(self.parser, cores).parse_arrow(batch, self.text, self.id, self.keep)

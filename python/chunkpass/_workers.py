"""What the Ray and Spark adapters share: one parser for each worker process, and a folder of files."""

from __future__ import annotations

import copy
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._parsers import Name, Parser, Totals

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

    def _parser(self, cores: int) -> Parser:
        if self.key not in _loaded:
            _loaded.clear()
            _loaded[self.key] = self.parser
            self.parser._threads = cores
        return _loaded[self.key]

    def _with_ids(self, batch: pyarrow.Table | pyarrow.RecordBatch) -> pyarrow.Table | pyarrow.RecordBatch:
        """Each call would number its documents from 1, so those that lack ids get some that no other task gives."""
        import pyarrow

        if self.columns[1] is not None or "id" in batch.column_names:
            return batch
        prefix = uuid.uuid4().hex[-16:]
        ids = pyarrow.array([f"{prefix}-{row + 1}" for row in range(len(batch))], pyarrow.string())
        return batch.append_column("id", ids)

    def parse(self, batch: pyarrow.Table | pyarrow.RecordBatch, cores: int) -> Iterator[pyarrow.Table]:
        rows = max(1, _SLICE_BYTES * len(batch) // max(1, batch.nbytes))
        for start in range(0, len(batch), rows):
            yield self._parser(cores).parse_arrow(self._with_ids(batch.slice(start, rows)), *self.columns)

    def write(
        self, batches: Iterable[pyarrow.Table | pyarrow.RecordBatch], drafts: Path, cores: int
    ) -> pyarrow.RecordBatch:
        """Writes a file of its own, however often its task is run, and returns one row that tells of it."""
        import pyarrow

        if not drafts.is_dir():
            raise FileNotFoundError(f"this worker does not see {drafts.parent}; every node must share that folder")
        name = uuid.uuid4().hex
        totals = self._parser(cores).write_parquet(map(self._with_ids, batches), drafts / name, *self.columns)
        return pyarrow.RecordBatch.from_pylist([{"draft": name, **totals._asdict()}])


def write_folder(folder: Name, run: Callable[[Path], Sequence[Mapping[str, Any]]]) -> Totals:
    """`run` has each task call `Job.write`, and returns their rows. Only the files that those name are kept."""
    if "://" in os.fspath(folder):
        raise ValueError(f"{folder} is no folder; for an object store, give what parse returns to the engine's writer")
    drafts = Path(folder, "_drafts").absolute()
    drafts.parent.mkdir(parents=True, exist_ok=True)
    if any(drafts.parent.iterdir()):
        raise FileExistsError(f"{folder} is not empty")
    drafts.mkdir()
    try:
        rows = run(drafts)
    except BaseException:
        shutil.rmtree(drafts, ignore_errors=True)
        raise
    for number, row in enumerate([row for row in rows if row["documents"]] or rows[:1]):
        (drafts / row["draft"]).rename(drafts.parent / f"part-{number:05}.parquet")
    shutil.rmtree(drafts, ignore_errors=True)
    return Totals(*(sum(row[name] for row in rows) for name in Totals._fields))

"""A parser in this process, and a client of a server. They have the same methods and give the same results."""

from __future__ import annotations

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _native
from ._native import Document, Engine

if TYPE_CHECKING:
    import pyarrow

Format = Literal["text", "sentences", "tokens", "conllu"]
Name = str | os.PathLike[str]

# Engines that came through a fork. Their threads did not, and may have held locks, so they are never dropped.
_inherited: list[Engine] = []


class Totals(NamedTuple):
    """What was written. Every input row is a document, even one with errors."""

    documents: int
    words: int
    errors: int


def _names(names: str | Sequence[str]) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names)


def _anchored(name: Name) -> str:
    """A copy of a parser may open the file from another working directory."""
    return os.fspath(name) if name in _native.BUILT_IN else os.path.abspath(name)


def _batches(batch: Any, columns: _native._Columns) -> list[pyarrow.RecordBatch]:  # noqa: ANN401
    import pyarrow

    is_pandas = type(batch).__module__.startswith("pandas")
    table = pyarrow.Table.from_pandas(batch, preserve_index=False) if is_pandas else pyarrow.table(batch)
    text, id, keep = columns
    for name in (text, id, *(keep or ())):
        if name and name not in table.column_names and name.split(".")[0] not in table.column_names:
            raise ValueError(f"there is no column {name!r}; the columns are: {', '.join(table.column_names)}")
    for at, column in enumerate(table.columns):
        try:
            column.validate(full=True)
        except pyarrow.ArrowInvalid:
            # Spark's strings can hold bad UTF-8. As bytes, that is a fault of its own row.
            table = table.set_column(at, table.field(at).name, column.cast(pyarrow.large_binary()))
    return list(table.to_batches())


class _Base:
    """Holds its settings, from which each process makes an engine of its own."""

    def __init__(self, annotate: str | Sequence[str], chunker: str | None, probabilities: bool, format: Format) -> None:
        self._request = {
            "annotate": _names(annotate),
            "chunker": chunker,
            "probabilities": probabilities,
            "format": format,
        }
        self._started: tuple[int, Engine] | None = None
        self._engine()

    def _start(self) -> Engine:
        raise NotImplementedError

    def _engine(self) -> Engine:
        if self._started is None or self._started[0] != os.getpid():
            _inherited.extend(self._started[1:] if self._started else ())
            self._started = (os.getpid(), self._start())
        return self._started[1]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_started": None}

    @property
    def entity_types(self) -> list[str]:
        """The types of named entity that its model finds, if it was trained on any."""
        return self._engine().entity_types

    def parse(self, text: str, id: object = None) -> Document:
        """Parses one document."""
        return self._engine().parse_short(text, None if id is None else str(id)) or next(self.pipe([(id, text)]))

    __call__ = parse

    def pipe(self, texts: Iterable[str | tuple[object, str]]) -> Iterator[Document]:
        """Parses texts, or pairs of an id and a text, and gives their documents in order.

        It reads some thousand words ahead for each core. If `texts` raises, the documents before that come first.
        """
        if isinstance(texts, str):
            raise TypeError("pipe takes an iterable of texts; for one text, call parse")
        return self._pipe(iter(texts))

    def _pipe(self, texts: Iterator[str | tuple[object, str]]) -> Iterator[Document]:
        stream, process, fault = self._engine().documents(), os.getpid(), None

        def take() -> list[Document] | None:
            if os.getpid() != process:
                raise _native.Error("a pipe cannot go on after a fork; start another")
            return stream.take()

        while True:
            try:
                item = next(texts)
                id, text = item if isinstance(item, tuple) else (None, item)
                full = stream.push(text, None if id is None else str(id))
            except StopIteration:
                break
            except Exception as error:
                fault = error
                break
            while full:
                yield from take() or ()
                full = stream.is_full()
        stream.flush()
        while (documents := take()) is not None:
            yield from documents
        if fault is not None:
            raise fault

    def parse_arrow(
        self, batch: object, text: str = "text", id: str | None = None, keep: str | Sequence[str] | None = None
    ) -> pyarrow.Table:
        """Parses the rows of an Arrow table or batch, or of anything that `pyarrow.table` takes.

        `text`, `id` and `keep` name columns, as `--text-field`, `--id-field` and `--keep-fields` do. The result has
        the schema of our Parquet files. A row that cannot be parsed has its cause in the column `error`.
        """
        import pyarrow

        columns = (text, id, None if keep is None else _names(keep))
        batches = _native.parse_arrow(self._engine(), _batches(batch, columns), columns)
        return pyarrow.Table.from_batches(batches, _native.schema())

    def write_parquet(
        self,
        batches: Iterable[object],
        path: Name,
        text: str = "text",
        id: str | None = None,
        keep: str | Sequence[str] | None = None,
    ) -> Totals:
        """Writes the rows that `parse_arrow` gives for each batch to a new file, which appears once it is whole."""
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(path))
        if hasattr(batches, "columns"):
            batches = [batches]
        columns = (text, id, None if keep is None else _names(keep))
        with tempfile.TemporaryDirectory(prefix=".chunkpass-", dir=Path(path).parent) as folder:
            draft, tables = os.path.join(folder, "draft"), (_batches(batch, columns) for batch in batches)
            totals = Totals(*_native.write_parquet(self._engine(), tables, columns, draft))
            os.rename(draft, path)
        return totals


class Parser(_Base):
    """Parses in this process. Threads can share it; it can be pickled, and works after a fork.

    Args:
        model: A built-in model's name, or a model file.
        annotate: Any of words, tags, lemmas, trees, phrases, entities, triples and chunks.
        chunker: What finds phrases: `tree`, `en-cascade` or a file. It implies phrases.
        probabilities: Whether each word gets the probability that its head is right.
        format: How much of its structure a text already gives.
        threads: The cores that a long text or many texts are parsed on. By default, all.
    """

    def __init__(
        self,
        model: Name = "en-fast",
        *,
        annotate: str | Sequence[str] = "trees",
        chunker: Name | None = None,
        probabilities: bool = False,
        format: Format = "text",
        threads: int | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError("threads must be 1 or more")
        self._model, self._threads = _anchored(model), threads
        super().__init__(annotate, None if chunker is None else _anchored(chunker), probabilities, format)

    def _start(self) -> Engine:
        return Engine.local(self._model, self._threads, self._request)

    def __repr__(self) -> str:
        return f"Parser({self._model!r})"


class Client(_Base):
    """Parses on a `chunkpass-server`. The keywords that are not listed are those of `Parser`.

    Args:
        address: `HOST:PORT`, or `https://HOST:PORT` for TLS.
        model: The name of one of the server's models. By default, its first.
        token: The bearer token. By default, `$CHUNKPASS_TOKEN`. A pickle holds one that is given here.
        tls_ca: A PEM certificate to trust in place of the system's.
        retry_seconds: How long to try to reconnect after the connection is lost.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        model: str = "",
        annotate: str | Sequence[str] = "trees",
        chunker: str | None = None,
        probabilities: bool = False,
        format: Format = "text",
        token: str | None = None,
        tls_ca: Name | None = None,
        retry_seconds: int = 60,
    ) -> None:
        self._address, self._model, self._retry_seconds = address, model, retry_seconds
        self._access = (token, None if tls_ca is None else Path(tls_ca).read_bytes())
        super().__init__(annotate, chunker, probabilities, format)

    def _start(self) -> Engine:
        return Engine.remote(self._address, self._model, self._access, self._retry_seconds, self._request)

    def __repr__(self) -> str:
        return f"Client({self._address!r})"

from collections.abc import Iterable, Iterator, Mapping
from typing import final

import pyarrow
from spacy.tokens import Doc
from spacy.vocab import Vocab

__all__ = [
    "BUILT_IN",
    "Document",
    "DocumentStream",
    "Engine",
    "Error",
    "Phrase",
    "Sentence",
    "ServerError",
    "Triple",
    "Word",
    "parse_arrow",
    "schema",
    "write_parquet",
]

BUILT_IN: tuple[str, ...]

class Error(Exception):
    """A model, chunker or server could not be used."""

class ServerError(Error):
    """A server could not be reached, or refused the call."""

def schema() -> pyarrow.Schema:
    """The schema of what `parse_arrow` gives, and of our Parquet files."""

@final
class Word:
    """A line of CoNLL-U. A column that was not asked for is `_`, or `None` for the head."""

    @property
    def id(self) -> int:
        """From 1, in its sentence."""
    @property
    def form(self) -> str: ...
    @property
    def lemma(self) -> str: ...
    @property
    def upos(self) -> str: ...
    @property
    def xpos(self) -> str: ...
    @property
    def feats(self) -> str: ...
    @property
    def head(self) -> int | None:
        """The id of its head, or 0 for the root."""
    @property
    def deprel(self) -> str: ...
    @property
    def head_probability(self) -> float | None: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def space_after(self) -> bool: ...
    @property
    def parent(self) -> Word | None:
        """Its head, unless it is the root."""
    @property
    def children(self) -> list[Word]: ...
    @property
    def sentence(self) -> Sentence: ...

@final
class Phrase:
    """A phrase, an entity or one of the parser's chunks. `first`, `last` and `head` are the ids of words."""

    @property
    def type(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def first(self) -> int: ...
    @property
    def last(self) -> int: ...
    @property
    def head(self) -> int: ...
    @property
    def words(self) -> list[Word]: ...
    @property
    def sentence(self) -> Sentence: ...

@final
class Triple:
    """A collapsed relation, such as `prep_on(letter, shelf)`."""

    @property
    def relation(self) -> str: ...
    @property
    def head(self) -> Word: ...
    @property
    def dependent(self) -> Word: ...

@final
class Sentence:
    """It iterates over its words. Reading a layer that was not asked for raises `ValueError`."""

    @property
    def id(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def cut(self) -> bool:
        """Whether it is a piece of something that was over a limit."""
    @property
    def words(self) -> list[Word]: ...
    @property
    def root(self) -> Word | None: ...
    @property
    def phrases(self) -> list[Phrase]: ...
    @property
    def entities(self) -> list[Phrase]: ...
    @property
    def chunks(self) -> list[Phrase]: ...
    @property
    def triples(self) -> list[Triple]: ...
    def to_tree(self) -> str:
        """The tree as `--to tree` draws it."""
    def _repr_html_(self) -> str: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Word]: ...

@final
class Document:
    """It iterates over its sentences. Offsets index `text`."""

    @property
    def id(self) -> str | None: ...
    @property
    def text(self) -> str: ...
    @property
    def sentences(self) -> list[Sentence]: ...
    @property
    def words(self) -> list[Word]: ...
    @property
    def phrases(self) -> list[Phrase]: ...
    @property
    def entities(self) -> list[Phrase]: ...
    @property
    def triples(self) -> list[Triple]: ...
    @property
    def errors(self) -> list[tuple[int, str]]:
        """The line and cause of each stretch that was not parsed."""
    @property
    def _has_columns(self) -> bool: ...
    def to_conllu(self) -> str: ...
    def to_json(self) -> str:
        """The line that `--to jsonl` writes."""
    def to_html(self) -> str:
        """The page that `--to html` writes."""
    def to_spacy(self, vocab: Vocab | None = None) -> Doc: ...
    def _repr_html_(self) -> str: ...
    def __iter__(self) -> Iterator[Sentence]: ...

@final
class DocumentStream:
    def push(self, text: str, id: str | None) -> bool: ...
    def is_full(self) -> bool: ...
    def flush(self) -> None: ...
    def take(self) -> list[Document] | None: ...

@final
class Engine:
    entity_types: list[str]
    @staticmethod
    def local(model: str, threads: int | None, request: Mapping[str, object]) -> Engine: ...
    @staticmethod
    def remote(
        address: str,
        model: str,
        access: tuple[str | None, bytes | None],
        retry_seconds: int,
        request: Mapping[str, object],
    ) -> Engine: ...
    def parse_short(self, text: str, id: str | None) -> Document | None: ...
    def documents(self) -> DocumentStream: ...

_Columns = tuple[str, str | None, list[str] | None]

def parse_arrow(engine: Engine, tables: list[pyarrow.RecordBatch], columns: _Columns) -> list[pyarrow.RecordBatch]: ...
def write_parquet(
    engine: Engine, batches: Iterable[list[pyarrow.RecordBatch]], columns: _Columns, path: str
) -> list[int]: ...

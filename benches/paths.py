"""Times every format, annotation, model and command, through every interface, on five kinds of text, on one core.

Run it with a Python that has the package's release wheel and pyarrow.
"""

import argparse
import gzip
import itertools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chunkpass
import pyarrow
import pyarrow.parquet
from harness import CHUNKPASS, CORES, Arguments, build, decompressed, drive, output, server, timed

TEXT_BYTES = 5_000_000
SENTENCE = "They hid the letter on the shelf."
ANNOTATIONS = ["words", "tags", "lemmas", "phrases", "entities", "triples"]


def sample(texts: list[str]) -> list[str]:
    """TEXT_BYTES of them, going round again if need be."""
    sizes = itertools.accumulate(len(text.encode()) for text in itertools.cycle(texts))
    return list(itertools.islice(itertools.cycle(texts), next(n for n, size in enumerate(sizes) if size > TEXT_BYTES)))


def joined(texts: list[str], between: str, size: int) -> list[str]:
    ends = itertools.accumulate(map(len, texts))
    groups = itertools.groupby(zip(texts, ends, strict=True), key=lambda pair: pair[1] // size)
    return [between.join(text for text, _ in group) for _, group in groups]


def sentences_of(conllu: str) -> list[str]:
    return re.findall(r"^# text = (.*)", conllu, re.MULTILINE)


def documents_of(path: Path) -> list[str]:
    """The texts of a JSONL file, or the paragraphs of a CoNLL-U file, by document."""
    if ".conllu" not in path.suffixes:
        return [json.loads(line)["text"] for line in decompressed(path).splitlines()]
    content = output([CHUNKPASS, "parse", path, "--annotate", "words"])
    documents = (
        re.split(r"^# newpar", text, flags=re.MULTILINE) for text in re.split(r"(?m)^# newdoc", content) if text
    )
    return ["\n\n".join(" ".join(sentences_of(part)) for part in parts).strip() for parts in documents]


@dataclass
class Kind:
    """One kind of text, in each format that it is asked for."""

    texts: list[str]
    folder: Path

    @property
    def is_short(self) -> bool:
        return self.texts == [SENTENCE]

    @cached_property
    def table(self) -> pyarrow.Table:
        return pyarrow.table({"text": self.texts})

    @cached_property
    def words(self) -> int:
        return len(re.findall(r"^\d+\t", self.file("conllu").read_text(), re.MULTILINE))

    def file(self, extension: str) -> Path:
        path = self.folder / f"in.{extension}"
        if not path.exists():
            self.folder.mkdir(exist_ok=True)
            path.write_bytes(self._content(extension))
        return path

    def _content(self, extension: str) -> bytes:
        def parsed(*flags: str) -> str:
            return output([CHUNKPASS, "parse", self.file("jsonl"), *flags])

        def parquet() -> bytes:
            pyarrow.parquet.write_table(self.table, sink := pyarrow.BufferOutputStream())
            return bytes(sink.getvalue())

        def tokens() -> Iterator[str]:
            for block in self.file("conllu").read_text().split("\n\n"):
                yield " ".join(re.findall(r"^\d+\t([^\t]*)", block, re.MULTILINE))

        makers: dict[str, Callable[[], str | bytes]] = {
            "jsonl": lambda: "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in self.texts),
            "jsonl.zst": lambda: subprocess.check_output(["zstd", "-c", self.file("jsonl")]),
            "jsonl.gz": lambda: gzip.compress(self.file("jsonl").read_bytes(), 6),
            "parquet": parquet,
            "text": lambda: "\n\n".join(self.texts),
            "lines": lambda: "\n".join(text.replace("\n", " ") for text in self.texts),
            "sentences": lambda: "\n".join(sentences_of(self.file("conllu").read_text())),
            "tokens": lambda: "\n".join(tokens()),
            "conllu": parsed,
            "iob": lambda: parsed("--to", "iob"),
        }
        content = makers[extension]()
        return content.encode() if isinstance(content, str) else content


Way = Callable[[Kind], float]


def command(arguments: Callable[[Kind], Arguments]) -> Way:
    """The whole process. `OUT` in an argument stands for a new file."""

    def run(kind: Kind) -> float:
        with tempfile.TemporaryDirectory(dir=kind.folder.parent) as folder:
            line = [
                CHUNKPASS,
                *(f"{folder}/{word}" if str(word).startswith("OUT") else word for word in arguments(kind)),
            ]
            return timed(lambda: output(line))

    return run


def parse(*flags: str, source: str = "jsonl", to: str = "OUT") -> Way:
    return command(lambda kind: ["parse", kind.file(source), "--from", source.split(".")[0], "-o", to, *flags])


def rust(way: str, *flags: str) -> Way:
    return lambda kind: (
        drive([way, kind.file("jsonl"), *flags, "--repeats", "201" if kind.is_short else "1"], 1).seconds
    )


def python(work: Callable[[chunkpass.Parser, Kind], object], make: Callable[[], object] = chunkpass.Parser) -> Way:
    def run(kind: Kind) -> float:
        parser: chunkpass.Parser = make()  # type: ignore[assignment]
        # A first call imports what it needs.
        work(parser, Kind([SENTENCE], kind.folder))
        return timed(lambda: work(parser, kind), 201 if kind.is_short else 1)

    return run


def pipe(parser: chunkpass.Parser, kind: Kind) -> None:
    for _ in parser.pipe(kind.texts):
        pass


def pipe_and_read(parser: chunkpass.Parser, kind: Kind) -> None:
    for document in parser.pipe(kind.texts):
        for word in document.words:
            _ = word.form, word.head


def write_parquet(parser: chunkpass.Parser, kind: Kind) -> None:
    parser.write_parquet(kind.table, path := kind.folder.parent / "out.parquet")
    path.unlink()


def interfaces(address: str, annotate: str = "trees", model: str = "en-fast") -> dict[str, Way]:
    flags = ("--annotate", annotate, "--model", model)
    return {
        "command line": parse(*flags),
        "gRPC stream": rust("stream", "--server", address, *flags),
        "gRPC unary": rust("unary", "--server", address, *flags),
        "Rust Pipeline": rust("pipeline", *flags),
        "Python pipe": python(pipe, lambda: chunkpass.Parser(model, annotate=annotate)),
    }


def ways(address: str) -> dict[str, Way]:
    def grep(pattern: str, source: str = "conllu") -> Way:
        return command(lambda kind: ["grep", pattern, kind.file(source), "-o", "OUT"])

    sources = ["jsonl.zst", "jsonl.gz", "parquet", "text", "lines", "sentences", "tokens", "conllu", "iob"]
    return {
        **interfaces(address),
        "gRPC stream, joined strings": rust("stream-joined", "--server", address),
        "command line, --server": parse("--server", address),
        "Python Client pipe": python(pipe, lambda: chunkpass.Client(address)),
        "Python pipe, reading each word": python(pipe_and_read),
        "Python parse_arrow": python(lambda parser, kind: parser.parse_arrow(kind.table)),
        "Python write_parquet": python(write_parquet),
        "Rust Parser, a document a call": rust("parser"),
        "Python parse, a document a call": python(lambda parser, kind: sum(bool(parser(text)) for text in kind.texts)),
        **{f"from {source}": parse(source=source) for source in sources},
        **{f"to {to}": parse(to=f"OUT.{to}") for to in ["conllu.zst", "conllu.gz", "jsonl", "jsonl.zst", "parquet"]},
        **{f"to {to}": parse("--to", to) for to in ["brackets", "iob", "triples", "tree", "html"]},
        **{f"--annotate {what}": parse("--annotate", what) for what in [*ANNOTATIONS, "chunks"]},
        "--chunker en-cascade": parse("--chunker", "en-cascade", "--annotate", "phrases"),
        "--probabilities": parse("--probabilities"),
        "--offsets utf16": parse("--offsets", "utf16"),
        "--model en-accurate": parse("--model", "en-accurate"),
        "eval, two CoNLL-U files": command(lambda kind: ["eval", kind.file("conllu"), kind.file("conllu")]),
        "eval, parsing the text": command(lambda kind: ["eval", kind.file("conllu")]),
        "grep phrases, in CoNLL-U": grep("~give NP to NP"),
        "grep arcs, in CoNLL-U": grep("VERB >nsubj NOUN >obj NOUN"),
        "grep phrases, in text": grep("~give NP to NP", "jsonl"),
        "count, in CoNLL-U": command(lambda kind: ["count", kind.file("conllu"), "-o", "OUT"]),
        "count, in text": command(lambda kind: ["count", kind.file("jsonl"), "-o", "OUT"]),
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path, help="JSONL or CoNLL-U, of a million words or more")
    flags.add_argument("non_latin", type=Path, help="the same, in another script")
    flags.add_argument("--only", default="", help="a regular expression for the rows to run")
    flags.add_argument("--repeats", type=int, default=2, help="each cell is the best of so many")
    arguments = flags.parse_args()
    build()
    os.sched_setaffinity(0, CORES[:1])

    def cell(way: Way, kind: Kind) -> str:
        seconds = min(way(kind) for _ in range(arguments.repeats))
        return f"{1000 * seconds:.3g} ms" if kind.is_short else f"{kind.words / seconds / 1e6:.2f}"

    def print_table(columns: list[str], rows: dict[str, list[tuple[Way, Kind]]]) -> None:
        print(f"\n| Million words/s | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        for name, cells in rows.items():
            if re.search(arguments.only, name):
                print(f"| {name} | {' | '.join(itertools.starmap(cell, cells))} |", flush=True)

    with tempfile.TemporaryDirectory() as folder, server(1, "--model", "en-fast", "--model", "en-accurate") as address:
        usual = Kind(sample(documents_of(arguments.corpus)), Path(folder, "usual"))
        sentences = sentences_of(usual.file("conllu").read_text())
        foreign = joined(" ".join(documents_of(arguments.non_latin)).split(". "), ". ", 500)
        texts = {
            "Tiny documents": sentences,
            "Long documents": joined(usual.texts, "\n\n", 250_000),
            "Long sentences": joined([re.sub(r"[.!?]+$", ",", text.lower()) for text in sentences], " and ", 2000),
            "Non-Latin": sample(foreign),
            "One sentence": [SENTENCE],
        }
        kinds = {"Documents": usual} | {name: Kind(each, Path(folder, name)) for name, each in texts.items()}
        print_table([*kinds], {name: [(way, kind) for kind in kinds.values()] for name, way in ways(address).items()})
        asked = {what: interfaces(address, what) for what in ANNOTATIONS}
        asked["en-accurate"] = interfaces(address, model="en-accurate")
        rows = {f"{name}, on documents": [(way, usual) for way in each.values()] for name, each in asked.items()}
        print_table([*interfaces(address)], rows)


if __name__ == "__main__":
    main()

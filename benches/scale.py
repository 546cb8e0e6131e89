"""Shows that time and memory keep in step with the input, however large or odd it is.

It writes up to 400 MB of temporary files at a time.
"""

import argparse
import itertools
import json
import string
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import CHUNKPASS, build, decompressed, output, parse

FORMATS = ["conllu", "jsonl", "parquet"]


def records(texts: Iterator[str]) -> bytes:
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


def wide_records(texts: list[str]) -> bytes:
    """In one zstd frame with a 2 GiB window."""
    fields = ({f"f{k}": k * n if k % 2 else f"value {n % 97}" for k in range(70)} for n in itertools.count())
    lines = "".join(json.dumps({**more, "text": text}) + "\n" for text, more in zip(texts, fields, strict=False))
    return subprocess.run(["zstd", "-1", "--long=31"], input=lines.encode(), capture_output=True, check=True).stdout


def made_up_words(count: int) -> bytes:
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=6))
    return "".join(" ".join(itertools.islice(words, 20)) + ".\n\n" for _ in range(count // 20)).encode()


def odd_inputs(prose: str, sentences: list[str]) -> dict[str, Callable[[int], bytes]]:
    """Each makes its input at half size for 1, and at full size for 2."""

    def tiny(count: int) -> Iterator[str]:
        return itertools.islice(itertools.cycle(sentences), count)

    def long_text(size: int) -> str:
        return (prose * (size // len(prose) + 1))[:size]

    return {
        "50 MB of letters.txt": lambda n: b"abcde" * 5_000_000 * n,
        "a million words without a stop.txt": lambda n: b"and the old boat " * 125_000 * n,
        "runs of punctuation.txt": lambda n: b"\n\n".join(run * 50_000 * n for run in b'. ! ( " a.'.split()),
        "emoji and marks.txt": lambda n: f"http://a.org/{'😀' * 100_000 * n} e{chr(0x301) * 500_000 * n}".encode(),
        "a million tiny documents.jsonl": lambda n: records(s * bool(i % 10) for i, s in enumerate(tiny(500_000 * n))),
        "5,000-word sentences.jsonl": lambda n: records(iter(["the boat " * 2500, *tiny(100)] * 100 * n)),
        "a 200 MB document.txt": lambda n: long_text(100_000_000 * n).encode(),
        "a 200 MB record.jsonl": lambda n: records(iter([long_text(97_000_000 * n)])),
        "20 million different words.txt": lambda n: made_up_words(10_000_000 * n),
        "wide characters and CRLF.txt": lambda n: "The fee is 5€ 😀 a day.\r\n\r\n".encode() * 300_000 * n,
        "every hundredth bad.jsonl": lambda n: (records(tiny(99)) + b"bad\n") * 500 * n,
        "100 MB of blank lines.txt": lambda n: b"One." + b"\n" * 50_000_000 * n + b"Two.",
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path, help="JSONL in zstd, of about two million words")
    flags.add_argument(
        "--only", default="", help="run only the odd inputs whose name holds this, or with `sizes` the rest"
    )
    arguments = flags.parse_args()
    corpus: Path = arguments.corpus
    build()
    prose = "".join(json.loads(line)["text"] + "\n\n" for line in decompressed(corpus).splitlines())
    lines = output([CHUNKPASS, "parse", corpus]).split("\n")
    sentences = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]

    with tempfile.TemporaryDirectory() as folder:

        def stored(name: str, content: bytes) -> Path:
            for old in Path(folder).iterdir():
                old.unlink()
            (path := Path(folder, name)).write_bytes(content)
            return path

        if arguments.only in ("", "sizes"):
            short, long = (parse([stored("in.jsonl.zst", corpus.read_bytes() * copies)]) for copies in (10, 100))
            tiny = parse([stored("in.jsonl", records(itertools.islice(itertools.cycle(sentences), 1_000_000)))])
            wide = parse([stored("in.jsonl.zst", wide_records(sentences * 3)), "--keep-fields", "f1,f2"])
            rows = {
                "10 copies": short,
                "100 copies": long,
                "a million one-sentence documents": tiny,
                "records with 70 fields": wide,
            }
            for name, run in rows.items():
                print(f"{name:36}{run.speed:12,.0f} words/s ({run.speed / short.speed:4.0%}) {run.megabytes:5.0f} MB")

        print(f"{'seconds, against half size, and MB':36}" + "".join(f"{name:>22}" for name in FORMATS))
        for name, make in odd_inputs(prose, sentences).items():
            if arguments.only in name:
                runs = []
                for size in (1, 2):
                    path, errors = stored(name, make(size)), 500 * size * ("bad" in name)
                    runs.append([parse([path, "--to", to], errors=errors) for to in FORMATS])
                cells = (
                    f"{full.seconds:10.2f} {full.seconds / half.seconds:4.1f}x {full.megabytes:5.0f}"
                    for half, full in zip(*runs, strict=True)
                )
                print(f"{name:36}" + "".join(cells), flush=True)


if __name__ == "__main__":
    main()

"""The tests use the installed package, and the programs of `cargo build`."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("CHUNKPASS_PROGRAM", ROOT / "target/debug/chunkpass"))
TEXT = (ROOT / "tests/fixtures/harbour.txt").read_text()
PARAGRAPHS = [paragraph.strip() for paragraph in TEXT.split("\n\n")]


def command_line(*arguments, input=""):
    return subprocess.run([PROGRAM, *arguments], input=input, capture_output=True, text=True, check=False).stdout


def comparable(table):
    """The rows in order. A sentence's id starts with its file and record there, and with its document's id here."""
    rows = sorted(table.to_pylist(), key=lambda row: (row["id"], row["part"]))
    for row in rows:
        row["metadata"] = json.loads(row["metadata"])
        for sentence in row["sentences"]:
            sentence["id"] = sentence["id"].split("-")[-2:]
    return rows


@contextlib.contextmanager
def serving(address="127.0.0.1:0"):
    with subprocess.Popen([f"{PROGRAM}-server", "--listen", address], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[-1] for line in process.stderr if line.startswith("listening on"))
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A Parquet file with an empty, a null and a very long text, and the rows that the command line makes of it."""
    folder = tmp_path_factory.mktemp("corpus")
    texts = [*PARAGRAPHS * 20, "", None, "Ünïcödé 🌊 waves.", TEXT * (300_000 // len(TEXT))]
    table = pyarrow.table({"id": [f"d{n}" for n in range(len(texts))], "text": texts, "year": range(len(texts))})
    pyarrow.parquet.write_table(table, folder / "in.parquet", row_group_size=16)
    command_line("parse", folder / "in.parquet", "-o", folder / "out.parquet")
    return folder / "in.parquet", pyarrow.parquet.read_table(folder / "out.parquet")


def check_rows(table, expected):
    rows = comparable(table)
    [bad] = [row for row in rows if row["errors"]]
    assert "null" in bad["error"] and bad["sentences"] == [] and bad["id"].startswith("d")
    assert [row for row in rows if row is not bad] == comparable(expected)
    assert any(row["part"] == 1 for row in rows)

"""Trains a model on each treebank with no recipe, and scores and times it. `udeval` is from the PyPI package udtools.

A treebank is a folder with train.conllu.zst, dev.conllu, test.conllu, and test.txt if it has running text.
Models that are in the work folder already are not trained again.
"""

import argparse
import time
from pathlib import Path

from harness import CHUNKPASS, build, decompressed, f1, median, output, parse

TIMED_WORDS = 1_000_000


def train(treebank: Path, model: Path) -> float:
    """Returns the minutes that it took."""
    record = model.with_suffix(".minutes")
    if not model.exists():
        start = time.perf_counter()
        output(
            [
                CHUNKPASS,
                "train",
                "--train",
                treebank / "train.conllu.zst",
                "--dev",
                treebank / "dev.conllu",
                "-o",
                model,
            ]
        )
        record.write_text(str((time.perf_counter() - start) / 60))
    return float(record.read_text())


def running_text(treebank: Path, path: Path) -> Path:
    """The train file's text, in paragraphs of five sentences, repeated. It is more varied than a test file."""
    paragraphs, words = [""], 0
    for number, sentence in enumerate(decompressed(treebank / "train.conllu.zst").decode().split("\n\n"), 1):
        covered = 0
        for row in (line.split("\t") for line in sentence.splitlines() if line[0] != "#"):
            last = row[0].split("-")[-1]
            words += row[0].isdigit()
            if last.isdigit() and int(last) > covered:
                covered = int(last)
                paragraphs[-1] += row[1] + ("" if "SpaceAfter=No" in row[9] else " ")
        paragraphs += [""] * (number % 5 == 0)
    path.write_text("\n\n".join(paragraphs * (TIMED_WORDS // words)))
    return path


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("treebanks", type=Path, nargs="+", help="the first is English, on which en-fast is timed")
    flags.add_argument("--work", type=Path, required=True)
    flags.add_argument("--train-only", action="store_true")
    arguments = flags.parse_args()
    build()
    work: Path = arguments.work
    work.mkdir(exist_ok=True)
    minutes = [train(treebank, work / f"{treebank.name}.model") for treebank in arguments.treebanks]
    if arguments.train_only:
        return
    english = running_text(arguments.treebanks[0], work / "english.txt")
    print(
        "| Treebank | Words | Sentences | UPOS | Lemmas | UAS | LAS | Crossing arcs | Minutes | Words/s | Of en-fast |"
    )
    for treebank, took in zip(arguments.treebanks, minutes, strict=True):
        model, gold, system = work / f"{treebank.name}.model", treebank / "test.conllu", work / "system.conllu"
        source = text if (text := treebank / "test.txt").exists() else gold
        output([CHUNKPASS, "parse", source, "--model", model, "--force", "-o", system])
        table = output(["udeval", "--verbose", gold, system])
        scores = [f"{f1(table, metric):.2f}" for metric in ["Words", "Sentences", "UPOS", "Lemmas", "UAS", "LAS"]]
        errors = output([CHUNKPASS, "eval", gold, system, "--errors"]).splitlines()
        crossing = (line.split("|") for line in errors if line.startswith("crossing"))
        recall = next((f"{row[3].strip()} of {row[1].strip()}" for row in crossing), "")
        text = running_text(treebank, work / "timed.txt")
        rounds = [(parse([text, "--model", model], 1), parse([english], 1)) for _ in range(3)]
        speed, base = (median(runs).speed for runs in zip(*rounds, strict=True))
        print(
            "|",
            " | ".join([treebank.name, *scores, recall, f"{took:.1f}", f"{speed:,.0f}", f"{speed / base:.0%}"]),
            "|",
        )


if __name__ == "__main__":
    main()

"""Compares the orders of outside parser and the kinds of count, with one network that learns from a treebank alone.

The treebank is a folder with train.conllu.zst, dev.conllu and test.conllu. Whatever is in the work folder already is
not made again.
"""

import argparse
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import CHUNKPASS, CORES, Arguments, build, f1, median, output, parse, pinned

ORDERS = {"spanning-tree": 3, "eisner": 1, "sibling": 1, "grandchild": 1, "grand-sibling": 3, "tri-sibling": 1}
# For each, whose trees are counted, and the kinds of count.
COUNTS = {
    "surface": ("en-fast", ["surface"]),
    "syntactic-own": ("own", ["syntactic"]),
    "syntactic-en-fast": ("en-fast", ["syntactic"]),
    "both-en-fast": ("en-fast", ["surface", "syntactic"]),
}
# The most nodes that a third-order chart takes unpruned.
UNPRUNED_WORDS = 45


@dataclass
class Bench:
    treebank: Path
    silver: list[Path]
    work: Path

    def train(self, name: str, *settings: str, more: Arguments = ()) -> Path:
        model = self.work / f"{name}.model"
        data: Arguments = ["--train", self.treebank / "train.conllu.zst", "--dev", self.treebank / "dev.conllu"]
        changes = [
            f"--set={setting}" for setting in ["training.steps=1200", "training.checkpoint_steps=1200", *settings]
        ]
        if not model.exists():
            output([CHUNKPASS, "train", *data, "--threads", "1", *changes, *more, "-o", model])
        return model

    def order(self, order: str, seed: int = 1) -> Path:
        return self.train(f"{order}-{seed}", f"stages.outside={order}", f"seed={seed}")

    def table(self, parser: str) -> Path:
        table, model = self.work / f"{parser}.counts", self.order("spanning-tree") if parser == "own" else parser
        only = ["--only", "syntactic"] if parser == "own" else []
        if not table.exists():
            output(
                [CHUNKPASS, "count", *self.silver, "--reparse", "--model", model, *only, "--min-count=2", "-o", table]
            )
        return table

    def counted(self, name: str) -> Path:
        parser, kinds = COUNTS[name]
        settings = ["stages.outside=grand-sibling", *(f"counts.{kind}=true" for kind in kinds)]
        return self.train(name, *settings, more=["--counts", self.table(parser)])

    def unpruned(self, chunker: str) -> Path:
        """Time does not depend on the weights here, but for the chunker's."""
        start: Arguments = ["--init", self.order("tri-sibling")] if chunker == "roles" else []
        settings = ["stages.outside=tri-sibling", f"stages.chunker={chunker}", "chart.pruning=0.0", "training.steps=1"]
        return self.train(f"unpruned-{chunker}", *settings, "training.batch_words=20", more=start)


def row(bench: Bench, name: str, models: list[Path], against: Path, text: Path) -> None:
    def evaluate(model: Path) -> str:
        gold = bench.treebank / "test.conllu"
        return output([CHUNKPASS, "eval", gold, "--gold-words", "--model", model, "--against-model", against])

    tables, cells = [evaluate(model) for model in models], [name]
    for scores in ([f1(table, metric) for table in tables] for metric in ["UAS", "LAS"]):
        spread = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
        cells.append(f"{statistics.mean(scores):.2f}{spread}")
    cells.append(re.findall(r"p = (\S+)", tables[0])[0])
    cells.append(f"{median(parse([text, '--model', models[0]], 1) for _ in range(3)).speed:,.0f}")
    print("|", " | ".join(cells), "|", flush=True)


def outside_nanoseconds(model: Path, corpus: Path) -> float:
    command = pinned(1, [CHUNKPASS, "parse", corpus, "--model", model, "--stats"])
    log = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True).stderr
    return float(next(line for line in log.splitlines() if line.startswith("outside")).split()[-1])


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("treebank", type=Path)
    flags.add_argument("--silver", type=Path, nargs="+", required=True, help="CoNLL-U, whose words are parsed again")
    flags.add_argument("--work", type=Path, required=True)
    flags.add_argument("--train-only", action="store_true")
    arguments = flags.parse_args()
    build()
    bench = Bench(arguments.treebank, arguments.silver, arguments.work)
    bench.work.mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(CORES)) as pool:
        orders = {name: [pool.submit(bench.order, name, 1 + n) for n in range(seeds)] for name, seeds in ORDERS.items()}
        models = {name: [run.result() for run in runs] for name, runs in orders.items()}
        list(pool.map(bench.table, ["en-fast", "own"]))
        counted = dict(zip(COUNTS, pool.map(bench.counted, COUNTS), strict=True))
        unpruned = list(pool.map(bench.unpruned, ["roles", "none"]))
    if arguments.train_only:
        return

    text, short = bench.work / "timed.txt", bench.work / "short.conllu"
    text.write_text("".join((bench.treebank / f"{part}.txt").read_text() + "\n\n" for part in ["dev", "test"]) * 6)
    print("| Outside parser | UAS | LAS | p of UAS, seed 1 | Words/s |")
    for name, runs in models.items():
        row(bench, name, runs, models["spanning-tree"][0], text)
    for name, model in counted.items():
        row(bench, f"grand-sibling, {name}", [model], models["grand-sibling"][0], text)

    sentences = (bench.treebank / "test.conllu").read_text().split("\n\n")
    short.write_text("\n\n".join(one for one in sentences if len(re.findall(r"(?m)^\d+\t", one)) <= UNPRUNED_WORDS))
    chunks, words = (outside_nanoseconds(model, short) for model in unpruned)
    print(f"Model 2 unpruned, ns a word: {chunks:,.0f} over chunks, {words:,.0f} over words: {words / chunks:.1f} x")

    start = time.perf_counter()
    command = pinned(
        1, [CHUNKPASS, "count", *bench.silver, "--min-count=2", "--force", "-o", bench.work / "timed.counts"]
    )
    summary = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr.strip()
    speed = int(re.findall(r"(\d+) words", summary)[0]) / (time.perf_counter() - start)
    print(f"Counting parsed text on one core: {speed:,.0f} words/s; {summary}")


if __name__ == "__main__":
    main()

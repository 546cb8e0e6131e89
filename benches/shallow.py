"""Reproduces the table of shallow parsing figures.

The chunkers that it trains on Wall Street Journal text are for these measurements only, and are deleted.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import CHUNKPASS, ROOT, Arguments, build, decompressed, median, output, parse

Item = tuple[str, int, int, int, int]
"""A phrase's type, start and end, or a triple's relation and the starts and ends of its words."""


def items(arguments: Arguments, layer: str) -> Iterator[Item]:
    """Positions count the characters of the forms so far, which two splittings of one text agree on."""
    at = 0
    for line in output([CHUNKPASS, "parse", "--to", "jsonl", "--annotate", layer, *arguments]).split("\n")[:-1]:
        for sentence in json.loads(line)["sentences"]:
            edges = [at] + [at := at + len("".join(word["form"].split())) for word in sentence["words"]]
            found: list[dict[str, Any]] = sentence[layer]
            for item in found:
                if layer == "phrases":
                    yield item["type"], edges[item["first"] - 1], edges[item["last"]], 0, 0
                else:
                    head, dependent = item["head"], item["dependent"]
                    yield item["relation"], edges[head - 1], edges[head], edges[dependent - 1], edges[dependent]


def agreement(gold: Path, text: Path, layer: str, *more: str | Path, only: str = "") -> str:
    runs: list[Arguments] = [[gold, "--keep-annotation"], [text, *more]]
    due, found = ({item for item in items(arguments, layer) if only in ("", item[0])} for arguments in runs)
    return f"{200 * len(due & found) / (len(due) + len(found)):.2f}"


def f_score(arguments: Arguments) -> str:
    return output([CHUNKPASS, "eval", *arguments]).splitlines()[1].split()[-1]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--conll2000", type=Path, help="a folder with train.txt.zst and test.txt.zst")
    flags.add_argument("--base-np", type=Path, help="likewise")
    flags.add_argument("--entities", type=Path, help="an IOB file to score en-fast on")
    flags.add_argument("--treebank", type=Path, help="a folder with train.conllu.zst, SPLIT.conllu and SPLIT.txt")
    flags.add_argument("--split", default="test")
    flags.add_argument("--corpus", type=Path, help="JSONL to time; it needs --treebank too")
    arguments = flags.parse_args()
    build()

    def show(name: str, figure: str) -> None:
        print(f"{name:56}{figure}", flush=True)

    with tempfile.TemporaryDirectory() as folder:

        def trained(data: Path, method: str, *more: str) -> Path:
            path = Path(folder, f"{method}{len(more)}")
            command: Arguments = [
                CHUNKPASS,
                "train-chunker",
                "--method",
                method,
                "--train",
                data,
                "-o",
                path,
                "--force",
            ]
            log = subprocess.run([*command, *more], check=True, capture_output=True, text=True).stderr.splitlines()
            if method == "rules" and data.name.endswith(".txt.zst"):
                print(*log[:4], *log[4 :: len(log) // 8], log[-1], sep="\n")
            return path

        for name, data, classic in [
            ("CoNLL-2000", arguments.conll2000, "window"),
            ("Base NP", arguments.base_np, "rules"),
        ]:
            for method, *more in [["baseline"], [classic], ["recurrent", "--init", "en-fast"]] if data else []:
                chunker = trained(data / "train.txt.zst", method, *more)
                show(f"{name}, {method}", f_score([data / "test.txt.zst", "--chunker", chunker]))
        if arguments.entities:
            show("Entities, gold words", f_score([arguments.entities, "--entities"]))
        if treebank := arguments.treebank:
            gold, text = (treebank / f"{arguments.split}.{kind}" for kind in ("conllu", "txt"))
            rules = trained(treebank / "train.conllu.zst", "rules")
            show("Phrases from raw text, against the gold trees'", agreement(gold, text, "phrases"))
            show("Triples, likewise", agreement(gold, text, "triples"))
            show(
                "Noun phrases of en-cascade, likewise",
                agreement(gold, text, "phrases", "--chunker", "en-cascade", only="NP"),
            )
            show("Phrases of rules from the treebank, likewise", agreement(gold, text, "phrases", "--chunker", rules))
        if corpus := arguments.corpus:
            jobs: dict[str, Arguments] = {
                "Full parse": [],
                "Entities without trees": ["--annotate", "entities"],
                "Phrases from rules without trees": ["--annotate", "phrases", "--chunker", rules],
                "Phrases from en-cascade without trees": ["--annotate", "phrases", "--chunker", "en-cascade"],
            }
            rounds = [[parse([corpus, *job], 1) for job in jobs.values()] for _ in range(5)]
            runs = [median(repeats) for repeats in zip(*rounds, strict=True)]
            for name, run in zip(jobs, runs, strict=True):
                show(f"{name}, one core", f"{run.speed:,.0f} words/s, {run.speed / runs[0].speed:.2f} x")
            texts = (json.loads(line)["text"] for line in decompressed(corpus).splitlines())
            (plain := Path(folder, "corpus.txt")).write_text("\n\n".join(texts), encoding="utf-8")
            bench: Arguments = ["cargo", "bench", "--quiet", "--bench", "chunkers", "--", plain, rules, "en-cascade"]
            subprocess.run(bench, cwd=ROOT, check=True)


if __name__ == "__main__":
    main()

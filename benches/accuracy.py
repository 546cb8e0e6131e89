"""Scores a model with the official `udeval`, and shows how well its probabilities are calibrated.

It also checks that `chunkpass eval` prints the same table, and that `udvalidate` accepts the output.
Both tools come from the PyPI package udtools.
"""

import argparse
import json
import tempfile
from pathlib import Path

from harness import CHUNKPASS, build, output

EDGES = [0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.001]


def calibration(gold: Path, model: str) -> None:
    rows = (line.split("\t") for line in gold.read_text(encoding="utf-8").split("\n"))
    heads = [int(row[6]) for row in rows if row[0].isdigit()]
    documents = output([CHUNKPASS, "parse", gold, "--model", model, "--to", "jsonl", "--probabilities"])
    sentences = (sentence for line in documents.split("\n")[:-1] for sentence in json.loads(line)["sentences"])
    words = (word for sentence in sentences for word in sentence["words"])
    outcomes = [(word["head_probability"], word["head"] == head) for word, head in zip(words, heads, strict=True)]
    print("probability   words    mean   right")
    error = 0.0
    for low, high in zip(EDGES, EDGES[1:], strict=False):
        if band := [outcome for outcome in outcomes if low <= outcome[0] < high]:
            mean, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            error += abs(mean - right) * len(band) / len(outcomes)
            print(f"{low:.2f} to {high:.2f}{len(band):7}{mean:8.3f}{right:8.3f}")
    print(f"expected calibration error: {error:.3f}")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("gold", type=Path, help="CoNLL-U")
    flags.add_argument("text", type=Path, help="its running text")
    flags.add_argument("--model", default="en-fast")
    arguments = flags.parse_args()
    build()
    with tempfile.TemporaryDirectory() as folder:
        system = Path(folder, "system.conllu")
        for name, source in [("raw text", arguments.text), ("gold words and sentences", arguments.gold)]:
            output([CHUNKPASS, "parse", source, "--model", arguments.model, "--force", "-o", system])
            output(["udvalidate", "--lang", "ud", "--level", "2", system])
            table = output([CHUNKPASS, "eval", arguments.gold, system])
            if not output(["udeval", "--verbose", arguments.gold, system]).startswith(table):
                raise SystemExit(f"udeval does not agree with:\n{table}")
            print(f"From {name}:\n{table}")
    calibration(arguments.gold, arguments.model)


if __name__ == "__main__":
    main()

"""Accounts for a word's time stage by stage, and shows what chunks and overlapping stages buy."""

import argparse
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import CHUNKPASS, CORES, build, decompressed, drive, median, pinned

REPEATS = 3
SERIAL = ["read", "write"]


def account(corpus: Path, model: str, output: Path) -> dict[str, float]:
    """Each stage's busy nanoseconds a word, on one core."""

    def once() -> dict[str, float]:
        output.unlink(missing_ok=True)
        command = pinned(1, [CHUNKPASS, "parse", corpus, "--model", model, "--stats", "-o", output])
        log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        return {stage: float(time) for stage, time in re.findall(r"(?m)^([a-z]+) [ .\d]+ (\d+)$", log)}

    runs = [once() for _ in range(REPEATS)]
    return {stage: statistics.median(run[stage] for run in runs) for stage in runs[0]}


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path, help="JSONL")
    flags.add_argument("models", nargs="*", default=["en-fast"], help="names or files")
    arguments = flags.parse_args()
    build()
    with tempfile.TemporaryDirectory() as folder:
        (plain := Path(folder, "corpus.jsonl")).write_bytes(decompressed(arguments.corpus))
        for model in arguments.models:
            print(model)
            for to in ["conllu", "conllu.zst", "parquet"]:
                times = account(arguments.corpus, model, Path(folder, f"out.{to}"))
                total, serial = sum(times.values()), [times[stage] for stage in SERIAL]
                print(f"  to .{to}, ns a word: {', '.join(f'{stage} {time:.0f}' for stage, time in times.items())}")
                print(
                    f"    all {total:.0f}; reading and writing together sustain {1e3 / sum(serial):.1f} million"
                    f" words/s; the slower of them is full at {total / max(serial):.0f} cores"
                )
            for cores in sorted({1, len(CORES)}):
                # The two take turns, so that the machine's drift falls on both.
                ways = {"overlapped": "pipeline", "in turn": "in-turn"}
                rounds = [
                    [drive([way, plain, "--model", model], cores) for way in ways.values()] for _ in range(REPEATS)
                ]
                speeds = (median(runs).speed for runs in zip(*rounds, strict=True))
                cells = (f"{name} {speed:,.0f}" for name, speed in zip(ways, speeds, strict=True))
                print(f"  from memory to trees, words/s on {cores} of the cores: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()

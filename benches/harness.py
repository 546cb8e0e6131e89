"""What the benchmarks share: running the release build as a user would, on Linux."""

import functools
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CHUNKPASS = Path(os.environ.get("CHUNKPASS_PROGRAM", ROOT / "target/release/chunkpass"))
CORES = sorted(os.sched_getaffinity(0))

Arguments = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    """A whole process, from its start to its exit."""

    words: int
    seconds: float
    megabytes: float

    @property
    def speed(self) -> float:
        return self.words / self.seconds


def build() -> None:
    if "CHUNKPASS_PROGRAM" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)


def pinned(cores: int, command: Arguments) -> list[str | Path]:
    return ["taskset", "--cpu-list", ",".join(map(str, CORES[:cores])), *command]


def parse(arguments: Arguments, cores: int = len(CORES), *, errors: int = 0) -> Run:
    """Times `chunkpass parse`. Its output is discarded unless the arguments name a file."""
    # GNU time reports the program's own peak; a child of ours would start from this process's.
    with tempfile.NamedTemporaryFile("r") as peak:
        command = pinned(cores, ["time", "--quiet", "--format=%M", "--output", peak.name, CHUNKPASS, "parse"])
        start = time.perf_counter()
        log = subprocess.run([*command, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - start
        summary = re.search(rb"(\d+) words?,.* (\d+) errors? in ", log.stderr)
        if not summary or int(summary[2]) != errors:
            raise SystemExit(log.stderr[-2000:].decode())
        return Run(int(summary[1]), seconds, int(peak.read()) * 1.024e-3)


@functools.cache
def _driver() -> str:
    built = ["cargo", "build", "--release", "--bench", "drive", "--message-format", "json"]
    lines = subprocess.run(built, cwd=ROOT, check=True, capture_output=True).stdout.splitlines()
    return str(next(line["executable"] for line in map(json.loads, lines) if "/drive-" in str(line.get("executable"))))


def drive(arguments: Arguments, cores: int) -> Run:
    """Runs drive.rs, which times its own calls."""
    words, seconds = output(pinned(cores, [_driver(), *arguments])).split()
    return Run(int(words), float(seconds), 0)


def median(runs: Iterable[Run]) -> Run:
    ordered = sorted(runs, key=lambda run: run.seconds)
    return ordered[len(ordered) // 2]


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median, in seconds."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return sorted(once() for _ in range(repeats))[repeats // 2]


def output(arguments: Arguments) -> str:
    run = subprocess.run(arguments, check=False, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(run.stderr[-2000:])
    return run.stdout


def f1(table: str, metric: str) -> float:
    """From the table that `udeval` and `chunkpass eval` print."""
    return float(next(line for line in table.splitlines() if line.startswith(metric)).split("|")[3])


def decompressed(path: Path) -> bytes:
    return subprocess.run(["zstd", "-dcf", path], check=True, capture_output=True).stdout


@contextmanager
def server(cores: int, *flags: str) -> Iterator[str]:
    """The address of a server that runs for the length of the block."""
    command = pinned(cores, [f"{CHUNKPASS}-server", "--listen", "127.0.0.1:0", *flags])
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[-1] for line in process.stderr or [] if line.startswith("listening on"))
        finally:
            process.kill()

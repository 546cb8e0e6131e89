"""Times chunkpass beside spaCy's small English model, on one JSONL corpus, in one run.

Run it with a Python that has spaCy and en_core_web_sm. Our times are of the whole process, from
the compressed file to a CoNLL-U file. spaCy's leave out loading, reading and writing.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import CHUNKPASS, CORES, Run, build, decompressed, median, parse, server

REPEATS = 5


def time_spacy(corpus: Path, documents: int | None) -> tuple[str, Run]:
    """The same job as ours: words, sentences, tags, lemmas and trees, paragraph by paragraph."""
    os.sched_setaffinity(0, CORES[:1])
    import spacy  # Its libraries size their thread pools on import.

    texts = (json.loads(line)["text"] for line in decompressed(corpus).splitlines()[:documents])
    paragraphs = [" ".join(part.split()) for text in texts for part in re.split(r"\n\s*\n", text) if part.strip()]
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    list(nlp.pipe(paragraphs[:50]))
    start = time.perf_counter()
    words = sum(map(len, nlp.pipe(paragraphs, batch_size=128)))
    seconds = time.perf_counter() - start
    os.sched_setaffinity(0, CORES)
    return spacy.about.__version__, Run(words, seconds, 0)


def first_result_seconds() -> float:
    start = time.perf_counter()
    subprocess.run([CHUNKPASS, "parse"], input=b"They hid the letter on the shelf.", capture_output=True, check=True)
    return time.perf_counter() - start


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path)
    flags.add_argument("--spacy-documents", type=int, help="time spaCy on the first so many only")
    arguments = flags.parse_args()
    build()
    version, peer = time_spacy(arguments.corpus, arguments.spacy_documents)
    print(f"{'spaCy ' + version + ', one core':36}{peer.speed:12,.0f} words/s")

    with tempfile.TemporaryDirectory() as folder, server(2) as address:

        def row(name: str, cores: int, *more: str, to: str = "conllu", base: Run = peer, of: str = "spaCy") -> Run:
            def once() -> Run:
                (path := Path(folder, f"out.{to}")).unlink(missing_ok=True)
                return parse([arguments.corpus, "-o", path, *more], cores)

            run = median(once() for _ in range(REPEATS))
            print(f"{name:36}{run.speed:12,.0f} words/s {run.speed / base.speed:7.2f} x {of:10}{run.megabytes:5.0f} MB")
            return run

        one = row("one core", 1)
        two = row("two cores", 2, base=one, of="one core")
        row("through the server, same two cores", 2, "--server", address, base=two, of="two cores")
        if "avx512_vnni" in Path("/proc/cpuinfo").read_text():
            row("one core, AVX2", 1, "--kernel", "avx2")
        row("one core, en-accurate", 1, "--model", "en-accurate")
        for to in ["conllu.zst", "jsonl", "parquet"]:
            row(f"one core, to .{to}", 1, to=to)
    print(f"one sentence, start to exit: {1000 * statistics.median(first_result_seconds() for _ in range(21)):.0f} ms")


if __name__ == "__main__":
    main()

"""Times the Python package beside the command line and spaCy, and on Ray and Spark.

Run it with a Python that has the package's release wheel, pyarrow, and what the parts that are named need.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import chunkpass
import pyarrow
import pyarrow.parquet
from harness import CORES, build, decompressed, median, parse, timed

CLUSTER_COPIES = 10


def views(texts: list[str]) -> None:
    os.sched_setaffinity(0, CORES[:1])
    import spacy  # Its libraries size their thread pools on import.

    nlp, parser = spacy.load("en_core_web_sm", exclude=["ner"]), chunkpass.Parser()
    paragraphs = [" ".join(part.split()) for text in texts[:600] for part in re.split(r"\n\s*\n", text) if part.strip()]
    counts = {}

    def ours() -> None:
        counts["ours"] = sum(
            len([(word.form, word.head) for word in document.words]) for document in parser.pipe(texts)
        )

    def theirs() -> None:
        counts["theirs"] = sum(
            len([(token.text, token.head.i) for token in doc]) for doc in nlp.pipe(paragraphs, batch_size=128)
        )

    list(nlp.pipe(paragraphs[:50]))
    times = {"ours": timed(ours, 3), "theirs": timed(theirs)}
    speed, peer = (counts[name] / times[name] for name in times)
    print(f"pipe, one core: {speed:,.0f} words/s, {speed / peer:.0f} x spaCy's {peer:,.0f}")
    print(f"one sentence: {1e6 * timed(lambda: parser.parse('They hid the letter on the shelf.'), 2001):.0f} µs")
    os.sched_setaffinity(0, CORES)


def compare(name: str, work: Callable[[], object], corpus: Path, repeats: int, start_up: float = 0) -> None:
    whole = timed(work, repeats)
    runs = {to: median(parse([corpus, "--to", to]) for _ in range(repeats)) for to in ["parquet", "conllu"]}

    def show(label: str, took: float) -> None:
        shares = ", ".join(f"{run.seconds / took:.0%} of the command line to {to}" for to, run in runs.items())
        print(f"{label}: {runs['conllu'].words / took:,.0f} words/s, {shares}", flush=True)

    show(name, whole)
    if start_up:
        show(f"  less {start_up:.1f} s of start-up", whole - start_up)


def on_ray(small: Path, large: Path, out: Path) -> None:
    import chunkpass.ray
    import ray

    def by_us(corpus: Path) -> None:
        chunkpass.ray.write_parquet(ray.data.read_parquet(str(corpus)), tempfile.mkdtemp(dir=out))

    def by_ray(corpus: Path) -> None:
        parsed = chunkpass.ray.parse(ray.data.read_parquet(str(corpus)))
        parsed.write_parquet(tempfile.mkdtemp(dir=out), compression="zstd", write_statistics=False)

    # Without this file, Ray asks the clouds' metadata services where it runs, even with its statistics off.
    (out / "ray_bootstrap_config.yaml").write_text("{provider: {type: local}, max_workers: 0}")
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_USAGE_STATS_REPORT_URL="", HOME=str(out))
    ray.init(num_cpus=len(CORES), include_dashboard=False, logging_level="error", _node_ip_address="127.0.0.1")
    ray.data.DataContext.get_current().enable_progress_bars = False
    by_us(small)
    # Ray takes seconds to list the files of each job. This one reads the same files, and keeps one row.
    start_up = timed(lambda: ray.data.read_parquet(str(large)).take(1))
    for name, job in [("Ray, write_parquet", by_us), ("Ray, parse and its own writer", by_ray)]:
        compare(name, partial(job, large), large, 1, start_up)
    ray.shutdown()


def on_spark(small: Path, large: Path, out: Path) -> None:
    import chunkpass.spark
    from pyspark.sql import SparkSession

    def by_us(corpus: Path) -> None:
        chunkpass.spark.write_parquet(spark.read.parquet(str(corpus)), tempfile.mkdtemp(dir=out))

    def by_spark(sink: str, corpus: Path) -> None:
        frame = chunkpass.spark.parse(spark.read.parquet(str(corpus)))
        frame.write.format(sink).mode("overwrite").option("compression", "zstd").save(tempfile.mkdtemp(dir=out))

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master(f"local[{len(CORES)}]").config("spark.ui.showConsoleProgress", "false")
    with builder.config("spark.ui.enabled", "false").config("spark.driver.memory", "4g").getOrCreate() as spark:
        jobs: dict[str, Callable[[Path], None]] = {
            "Spark, write_parquet": by_us,
            "Spark, parse to its own rows": partial(by_spark, "noop"),
            "Spark, parse and its own writer": partial(by_spark, "parquet"),
        }
        for name, job in jobs.items():
            job(small)
            compare(name, partial(job, large), large, 1)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("corpus", type=Path, help="JSONL")
    flags.add_argument("parts", nargs="+", choices=["views", "arrow", "ray", "spark"])
    arguments = flags.parse_args()
    build()
    texts = [json.loads(line)["text"] for line in decompressed(arguments.corpus).splitlines()]
    table = pyarrow.table({"id": [f"d{number}" for number in range(len(texts))], "text": texts})
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        for corpus, copies in [(small, len(CORES)), (large, CLUSTER_COPIES)]:
            corpus.mkdir()
            for copy in range(copies):
                pyarrow.parquet.write_table(table, corpus / f"{copy}.parquet", row_group_size=2048)
        if "views" in arguments.parts:
            views(texts)
        if "arrow" in arguments.parts:
            parser = chunkpass.Parser()
            compare("parse_arrow", lambda: parser.parse_arrow(table), small / "0.parquet", 5)
        for name, run in [("ray", on_ray), ("spark", on_spark)]:
            if name in arguments.parts:
                run(small, large, Path(folder))


if __name__ == "__main__":
    main()

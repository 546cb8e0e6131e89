"""The adapters on the real engines, which the tests start on this machine."""

import os
import signal
import sys

import pyarrow
import pyarrow.parquet
import pytest
from conftest import check_rows


def check_folder(folder, totals, corpus):
    check_rows(pyarrow.parquet.read_table(folder), corpus[1])
    assert all(path.match("part-*.parquet") for path in folder.iterdir())
    words = sum(len(sentence["words"]) for row in corpus[1]["sentences"].to_pylist() for sentence in row)
    assert totals == (len(pyarrow.parquet.read_table(corpus[0])), words, 1)


def test_ray_with_two_nodes_and_a_worker_that_is_killed(corpus, tmp_path, monkeypatch):
    # Even with its statistics off, Ray reports that they are, and without this file asks the clouds' metadata services.
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_USAGE_STATS_REPORT_URL="", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{provider: {type: local}, max_workers: 0}")
    monkeypatch.setenv("HOME", str(tmp_path))
    import chunkpass.ray
    import ray
    from ray.cluster_utils import Cluster

    log, loads = tmp_path / "calls", tmp_path / "loads"

    class Watched(chunkpass.Parser):
        """Dies once in each method, after the work of its third call or a later one."""

        def _start(self):
            with loads.open("a") as file:
                print(os.getpid(), self._threads, file=file)
            return super()._start()

        def watch(self, method, result):
            with log.open("a") as file:
                print(method, ray.get_runtime_context().get_node_id(), file=file)
            if log.read_text().count(method) >= 3 and not (tmp_path / method).exists():
                (tmp_path / method).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        def parse_arrow(self, *arguments):
            return self.watch("arrow", super().parse_arrow(*arguments))

        def write_parquet(self, *arguments):
            return self.watch("parquet", super().write_parquet(*arguments))

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 300 << 20}
    cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
    try:
        cluster.add_node(**node)
        ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
        table = pyarrow.parquet.read_table(corpus[0])
        dataset = ray.data.from_arrow([table.slice(start, 8) for start in range(0, len(table), 8)])
        chunkpass.ray.parse(dataset, Watched(), task_rows=8).write_parquet(str(tmp_path / "out"))
        workers = [line.split() for line in loads.read_text().splitlines()][1:]
        totals = chunkpass.ray.write_parquet(dataset, tmp_path / "direct", Watched(), task_rows=8)
    finally:
        ray.shutdown()
        cluster.shutdown()

    check_rows(pyarrow.parquet.read_table(tmp_path / "out"), corpus[1])
    check_folder(tmp_path / "direct", totals, corpus)
    assert (tmp_path / "arrow").exists() and (tmp_path / "parquet").exists()
    assert len(set(log.read_text().split()[1::2])) == 2
    assert len({process for process, _ in workers}) == len(workers) and {threads for _, threads in workers} == {"1"}


def test_local_spark(corpus, tmp_path):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    import chunkpass.spark
    from pyspark.sql import SparkSession

    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
        frame = spark.read.parquet(str(corpus[0])).repartition(4)
        chunkpass.spark.parse(frame).write.parquet(str(tmp_path / "out"))
        check_folder(tmp_path / "direct", chunkpass.spark.write_parquet(frame, tmp_path / "direct"), corpus)
        nameless = frame.drop("id").where("length(text) < 9999")
        chunkpass.spark.write_parquet(nameless, tmp_path / "nameless")
        for rows in (chunkpass.spark.parse(nameless), spark.read.parquet(str(tmp_path / "nameless"))):
            ids = [row.id for row in rows.select("id").collect()]
            assert len(set(ids)) == len(ids) == nameless.count()
        with pytest.raises(FileExistsError):
            chunkpass.spark.write_parquet(frame, tmp_path / "direct")
        with pytest.raises(Exception, match="there is no column"):
            chunkpass.spark.write_parquet(frame, tmp_path / "failed", text="body")
        assert list((tmp_path / "failed").iterdir()) == []
    check_rows(pyarrow.parquet.read_table(tmp_path / "out"), corpus[1])

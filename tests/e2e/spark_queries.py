"""A real local Spark converts the ranks of a job, a task for each eight, and queries them. Run by `.ci/run spark`."""

import subprocess
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from helpers import CUDUMP, cudump
from large_job import ANOTHER_KERNEL, ODD_RANK, RANKS, SLOW_RANK, SLOWEST, record_job


def test_spark_converts_and_queries_a_job(monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    record_job()
    tables = Path("tables").resolve()
    export = [str(word) for word in (CUDUMP, "export", Path("trace").resolve(), "--format", "parquet", "-o", tables)]
    with SparkSession.builder.master("local[2]").config("spark.ui.enabled", False).getOrCreate() as spark:
        firsts = spark.sparkContext.parallelize(range(0, RANKS, 8))
        firsts.foreach(lambda first: subprocess.run([*export, "--rank", f"{first}-{first + 7}"], check=True))
        for folder in tables.iterdir():
            spark.read.parquet(str(folder)).createOrReplaceTempView(folder.name)
        assert spark.sql(SLOWEST).first()["rank"] == SLOW_RANK
        assert [(row["rank"], row["kernel"]) for row in spark.sql(ANOTHER_KERNEL).collect()] == [
            (ODD_RANK, "other_step")
        ]
        assert len(spark.table("calls").collect()) == len(cudump("show", "trace").stdout.splitlines())
        assert [len(spark.table(name).collect()) for name in ("copies", "allocations", "stacks")] == [
            RANKS,
            5 * RANKS,
            0,
        ]

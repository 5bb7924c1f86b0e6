import os
import re
import shutil
import socket
import sys
from pathlib import Path

import pytest

QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
# A window may span all rows only if those are items, in the order of their counts.
ONE_PARTITION = r"OVER \((?!\s*PARTITION BY|ORDER BY\s+(count|coalesce)\(.*?\) DESC|\) AS is_head)"
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": QUICK_START,
    "spark.executor.extraJavaOptions": QUICK_START,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    # A zone far from UTC, which must change nothing.
    "spark.sql.session.timeZone": "Asia/Tokyo",
    # On logs this small, compiling, compressing and describing a plan cost more than running it.
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "1000",
    "spark.broadcast.compress": "false",
    "spark.shuffle.compress": "false",
}


def pytest_addoption(parser):
    parser.addoption("--connect", action="store_true", help="reach Spark through Connect")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def start(request, tmp_path_factory):
    """Starts real Spark on loopback. It is slow, so only a run that names this folder gets it."""
    config = request.config
    named = [(config.invocation_params.dir / a.partition("::")[0]).resolve() for a in config.args]
    if not any(path.is_relative_to(Path(__file__).resolve().parent) for path in named):
        pytest.skip("Spark runs only when asked: pytest tests/spark")
    pytest.importorskip("pyspark", reason="pyspark is not installed")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        pytest.skip("Spark needs Java 17, and none is installed")
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)

    def start(master, settings):
        warehouse = {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
        builder = SparkSession.builder.master(master).config(map=SETTINGS | warehouse | settings)
        session = builder.getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        return session

    return start


@pytest.fixture(scope="module")
def settings():
    """What a module adds to SETTINGS."""
    return {}


@pytest.fixture
def context(spark):
    """The SparkContext behind the session, or behind its Connect server."""
    from pyspark import SparkContext

    return SparkContext.getOrCreate()


@pytest.fixture
def distributed(spark, monkeypatch):
    """Fails a test that collects rows, or has a window in one partition, unless over items."""
    sql, frame = spark.sql, type(spark.range(1))
    collect = frame.collect

    def planned(query):
        assert not re.search(ONE_PARTITION, query, re.IGNORECASE), query
        return sql(query)

    def collected(self):
        rows = collect(self)
        assert len(rows) <= 20
        return rows

    monkeypatch.setattr(spark, "sql", planned)
    monkeypatch.setattr(frame, "collect", collected)


@pytest.fixture(scope="module")
def spark(request, start, settings):
    """A session with the module's MASTER: classic, or with --connect a client of that one."""
    master = getattr(request.module, "MASTER", "local[2]")
    if not request.config.getoption("--connect"):
        session = start(master, settings)
        yield session
        session.stop()
        return
    from pyspark.sql.connect.session import SparkSession

    port = free_port()
    server = start(
        master,
        settings
        | {
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
        },
    )
    client = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    yield client
    client.stop()
    server.stop()

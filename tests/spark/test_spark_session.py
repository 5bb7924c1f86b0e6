"""What sqlsplit does to the user's session, and what it needs of it."""

import gc
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from comparing import log_of
from engines import assert_same_parts, assert_same_rows, both, frame_of
from pages import ROOT

import sqlsplit

pytestmark = pytest.mark.xdist_group("spark")
ROWS = log_of([(1, "a", 1), (1, "b", 2), (2, "a", 3), (2, "c", 4)])


def settings_of(spark):
    return dict(map(tuple, spark.sql("SET").toLocalIterator()))


@pytest.fixture
def unusual_settings(spark):
    settings = {
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.ansi.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.caseSensitive": "true",
        "spark.sql.crossJoin.enabled": "false",
        "spark.sql.groupByOrdinal": "false",
        "spark.sql.orderByOrdinal": "false",
        "spark.sql.parser.quotedRegexColumnNames": "true",
    }
    for name, value in settings.items():
        spark.conf.set(name, value)
    yield settings
    for name in settings:
        spark.conf.unset(name)


def test_the_sessions_settings_change_no_row_and_are_kept(spark, unusual_settings):
    table = sqlsplit.read(ROOT / "docs" / "examples" / "ratings.csv").table
    on_spark, on_duckdb = (
        sqlsplit.leave_last_out(log, validation=1) for log in both(spark, table, ties="hash")
    )
    assert_same_parts(on_spark, on_duckdb, ["train", "test"])
    assert on_spark.train.join(on_spark.test, "user_id").count() == on_duckdb.train.num_rows
    assert {name: spark.conf.get(name) for name in unusual_settings} == unusual_settings


def test_a_part_outlives_its_split(spark):
    def views():
        return {row.viewName for row in spark.sql("SHOW VIEWS").toLocalIterator()}

    before = views()
    table = ROWS.append_column("${user.dir}", ROWS["item_id"])
    split = sqlsplit.leave_last_out(frame_of(spark, table), ties="hash")
    test, train = split.test, split.train.where("user_id = 2")
    assert views() - before
    del split
    gc.collect()
    assert not views() - before
    assert_same_rows(test, table.take([1, 3]))
    assert_same_rows(train, table.take([2]))


def test_two_threads_leave_the_settings_as_they_were(spark, monkeypatch):
    frame, before, sql = frame_of(spark, ROWS), settings_of(spark), spark.sql
    first = []
    inside, second_inside, first_done = (threading.Event() for _ in range(3))

    def interleaved(query):
        """If it can, the second thread starts within a statement of the first, and ends last."""
        if not inside.is_set():
            first.append(threading.current_thread())
            inside.set()
            second_inside.wait(1)
        elif threading.current_thread() not in first:
            second_inside.set()
            first_done.wait(0.2)
        assert spark.conf.get("spark.sql.variable.substitute") == "false"
        return sql(query)

    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(spark, "sql", interleaved)
        one = pool.submit(sqlsplit.read, frame)
        one.add_done_callback(lambda _: first_done.set())
        one.add_done_callback(lambda _: inside.set())
        inside.wait()
        logs = [pool.submit(sqlsplit.read, frame).result(), one.result()]
    assert [log.table.count() for log in logs] == [4, 4]
    assert settings_of(spark) == before


def test_a_split_warns_of_nothing(spark, context):
    """Spark tells of a deprecated setting in its log, and through Connect as a warning."""
    frame, log4j = frame_of(spark, ROWS), context._jvm.org.apache.logging.log4j
    written = context._jvm.java.io.StringWriter()
    appender = log4j.core.appender.WriterAppender.createAppender(
        None, None, written, "test", False, True
    )
    appender.start()
    logger = log4j.LogManager.getLogger("org.apache.spark.sql.internal.SQLConf")
    logger.addAppender(appender)
    logger.setLevel(log4j.Level.WARN)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert sqlsplit.leave_last_out(frame, ties="hash").test.count() == 2
    assert [str(each.message) for each in caught if each.category is not ResourceWarning] == []
    assert written.toString() == ""
    with warnings.catch_warnings(action="ignore"):
        spark.conf.unset("spark.sql.optimizer.metadataOnly")
    assert "deprecated" in written.toString()
    logger.removeAppender(appender)


def test_the_users_sql_reaches_spark_as_written(spark):
    table = ROWS.append_column("QUALIFY", [["it's", "a\\d", "QUALIFY 1", None]])
    log = sqlsplit.read(frame_of(spark, table))
    condition = r"""QUALIFY IN ("it's", r'a\d') AND 7 DIV 2 = 3 -- QUALIFY"""
    kept = log.where(condition).derive(rest=r"regexp_replace(QUALIFY, '\\\\|\'', '') || (7 DIV 2)")
    assert_same_rows(kept.table, table.take([0, 1]).append_column("rest", [["its3", "ad3"]]))


def test_a_spark_that_is_too_old_is_refused(spark, monkeypatch):
    frame = frame_of(spark, ROWS)
    monkeypatch.setattr(type(spark), "version", property(lambda _: "3.4.4"))
    with pytest.raises(sqlsplit.SplitError, match=r"needs Spark 3\.5, .* not 3\.4\.4"):
        sqlsplit.read(frame)


def test_a_spark_with_no_qualify_names_the_extra_that_it_needs(spark, monkeypatch):
    monkeypatch.setattr(type(spark), "version", property(lambda _: "4.1.0"))
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "sqlsplit.spark.qualify", raising=False)
    with pytest.raises(sqlsplit.SplitError, match=r"needs sqlglot.*\[spark\]"):
        sqlsplit.leave_last_out(frame_of(spark, ROWS), ties="hash")


def test_serverless_spark_is_refused_with_the_way_round(spark, monkeypatch):
    from pyspark.errors import AnalysisException

    def withheld(_, name, *default):
        raise AnalysisException(f"[CONFIG_NOT_AVAILABLE] Configuration {name} is not available.")

    frame = frame_of(spark, ROWS)
    with monkeypatch.context() as patch:
        patch.setattr(type(spark.conf), "get", withheld)
        with pytest.raises(sqlsplit.SplitError, match=r"^Serverless .* checkpoints.* Parquet"):
            sqlsplit.leave_last_out(frame)

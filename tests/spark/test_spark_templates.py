"""A few calls that between them run every rule's templates, and give DuckDB's rows."""

from datetime import datetime

import pyarrow as pa
import pytest
from comparing import log_of, quietly
from engines import assert_same_rows, both, small_log
from id_types import ID_COLUMNS

import sqlsplit
from sqlsplit.core.engine.base import Engine
from sqlsplit.core.rules import cleaning, filters, protocols

pytestmark = pytest.mark.xdist_group("spark")
VISITS = {"session": "visit"}
BOUGHT = {"eligible": "bought"}
CLEANING = {
    "expressions": lambda log: (
        log.where("rating > 1")
        .derive(seen="count(*) OVER (PARTITION BY item_id)")
        .where("seen > avg(seen) OVER (PARTITION BY user_id)")
    ),
    "rekey": lambda log: log.sessionize("1h").rekey(user="session_id").dedup("last"),
    "k_core": lambda log: log.drop_repeats().k_core(5, rounds=1),
    "without_repeats": lambda log: log.k_core(3, without_repeats=True),
}
SPLITS = {
    "leave_last_out": lambda log: sqlsplit.leave_last_out(
        log, validation=1, look_ahead=True, **VISITS, **BOUGHT
    ),
    "user_ratio": lambda log: sqlsplit.user_ratio(
        log, 0.3, validation=0.1, session="timestamp"
    ).drop_seen(),
    "last_window": lambda log: sqlsplit.last_window(log, duration="3d").pick_targets(
        "last", min_history=2, share=0.7
    ),
    "plain_time_cut": lambda log: sqlsplit.time_cut(log, 0.2),
    "time_cut_by_duration": lambda log: sqlsplit.time_cut(log, "200d").drop_seen(frozen=True),
    "time_cut": lambda log: sqlsplit.time_cut(
        log,
        0.2,
        validation=0.2,
        validation_min_rows=2,
        quantile=True,
        target="last_session",
        **VISITS,
    ),
    "rolling": lambda log: sqlsplit.rolling(
        log, folds=1, horizon="200d", end="2017-06-01", validation="200d", target="random", **BOUGHT
    )[0],
    "user_counts": lambda log: sqlsplit.holdout_users(
        log, 6, validation=4, fold_in=0.5, fold_in_by="random", **VISITS
    ),
    "stable_users": lambda log: sqlsplit.holdout_users(log, 0.4, stable=True).drop_cold(
        history=True
    ),
    "holdout_items": lambda log: sqlsplit.holdout_items(log, by="newest"),
    "stable_items": lambda log: sqlsplit.holdout_items(log, stable=True).train_k_core(3, rounds=1),
    "random_split": lambda log: sqlsplit.random_split(log),
    "per_user": lambda log: sqlsplit.random_split(log, per_user=True),
    "stable_rows": lambda log: sqlsplit.random_split(log, validation=0.2, stable=True, **VISITS),
    "k_fold": lambda log: sqlsplit.k_fold(log, 2)[1],
}


@pytest.fixture(scope="module")
def logs(spark):
    return both(spark, small_log(), ties="hash", tie_seed=1)


def test_the_calls_reach_every_template_of_every_rule(monkeypatch):
    rendered, render = set(), Engine.render

    def recording(engine, template, /, **values):
        rendered.add(template)
        return render(engine, template, **values)

    monkeypatch.setattr(Engine, "render", recording)
    log = sqlsplit.read(small_log(), ties="hash")
    with quietly():
        for call in (CLEANING | SPLITS).values():
            call(log)
    rules = [*cleaning.RULES.values(), *protocols.RULES.values(), *filters.FILTERS.values()]
    missed = {stage.template for rule in rules for stage in rule.stages} - rendered
    # Spark runs none of these shortcuts. The checks of ties and look-ahead have tests below.
    unused = ["last_times", "ranked_users", "stored"]
    unused += ["from_first_outcome", "held_by_time", "starts_in_one_sort"]
    unused += ["at_first_times", "at_scored_times", "at_shared_times"]
    of_ties = ("checks/ties.", "checks/dedup.tied")
    missed = {template for template in missed if not template.startswith(of_ties)}
    assert missed <= {"checks/log.looked_ahead", *(f"shortcuts.{name}" for name in unused)}


@pytest.mark.parametrize("name", CLEANING)
def test_cleaning_keeps_the_same_rows(logs, name):
    on_spark, on_duckdb = (CLEANING[name](log).table for log in logs)
    assert 0 < on_duckdb.num_rows < small_log().num_rows
    assert_same_rows(on_spark, on_duckdb)


@pytest.mark.parametrize("name", SPLITS)
def test_a_split_has_the_same_parts(logs, name):
    with quietly():
        on_spark, on_duckdb = map(SPLITS[name], logs)
    assert on_duckdb.test.num_rows
    assert on_spark.fingerprint() == on_duckdb.fingerprint()


def test_the_figures_and_the_written_files_are_the_same(logs, tmp_path):
    assert logs[0].stats() == pytest.approx(logs[1].stats())
    on_spark, on_duckdb = (sqlsplit.time_cut(log, "300d", validation="200d") for log in logs)
    assert on_spark.summary() == on_duckdb.summary()
    assert str(on_spark.audit()) == str(on_duckdb.audit())
    on_spark.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    assert_same_rows(on_spark.test, loaded.test)
    assert loaded.refit().fingerprint() == on_duckdb.refit().fingerprint()


def test_ties_are_probed_where_there_is_no_input_order(spark):
    table = pa.table({"user": [1, 1, 1], "item": [7, 7, 8], "time": [1, 2, 2]})
    log, _ = both(spark, table)
    for call in (log.drop_repeats, lambda: sqlsplit.leave_last_out(log)):
        with pytest.raises(sqlsplit.SplitError, match="ties='hash'"):
            call()


def test_copies_are_dropped_and_a_look_ahead_is_refused(spark):
    table = log_of([(1, 7, 1), (1, 8, 2), (1, 8, 2), (2, 9, 3), (2, 9, 3)])
    log, _ = both(spark, table, ties="hash")
    assert sqlsplit.leave_last_out(log).summary()["dropped"] == {"duplicate": 1, "short_user": 2}
    assert sqlsplit.leave_last_out(log, short_users="train").train.count() == 3
    with quietly():
        held = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, by="newest")
    assert held.summary()["dropped"] == {"short_user": 2}
    assert log.dedup(by=["user_id", "timestamp"]).table.count() == 3
    with pytest.raises(sqlsplit.SplitError, match="look_ahead=True"):
        sqlsplit.time_cut(log.k_core(2), cutoff=3)


def test_ids_that_spark_spells_otherwise_break_ties_alike(spark):
    """Their spelling is a long expression, and here it passes through the rewriting of QUALIFY."""
    pairs = [(user, item) for user in range(12) for item in range(5)]
    users, items = zip(*pairs, strict=True)
    columns = {"user": ID_COLUMNS["float64"].take(users), "item": ID_COLUMNS["binary"].take(items)}
    table = pa.table(columns | {"time": [0.5] * len(pairs)})
    on_spark, on_duckdb = (
        sqlsplit.leave_last_out(log) for log in both(spark, table, ties="hash", exact_ids=True)
    )
    assert_same_rows(on_spark.test, on_duckdb.test)


@pytest.mark.parametrize(
    "arguments", [{"cutoff": "2050-01-01"}, {"test": 0.3, "session": "it's\\"}]
)
def test_a_message_spells_times_and_names_as_on_duckdb(spark, arguments):
    times = [datetime(2020, 1, day, 3, 4, 5, 678) for day in (1, 2, 3)]
    table = log_of([(1, 1, time) for time in times]).append_column("it's\\", [[1, None, 2]])
    messages = []
    for log in both(spark, table, ties="hash"):
        with pytest.raises(sqlsplit.SplitError) as raised:
            sqlsplit.time_cut(log, **arguments)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]

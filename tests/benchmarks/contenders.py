"""The work that is timed in memory. Each function takes a frame and returns materialised parts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import checks
import frames
import numpy as np

CORE = 10
NEGATIVES = 100
REPLAY_COLUMNS = {"query_column": "user_id", "divide_column": "user_id"}


@dataclass(frozen=True)
class Contender:
    label: str
    work: Callable
    load: Callable
    # Turns the result into parts to compare. Not timed.
    parts: Callable
    environment: str | None
    # Imported before the clock starts, and reported with their versions.
    modules: tuple[str, ...]
    # A frame that remembers answers is loaded again for each repeat.
    reload: bool
    # Why the rows may differ from ours.
    rule: str


CONTENDERS: dict[str, Contender] = {}


def contender(label, load, modules, *, parts=None, environment=None, reload=False, rule=""):
    def register(work):
        CONTENDERS[work.__name__] = Contender(
            label, work, load, parts or _as_given, environment, tuple(modules), reload, rule
        )
        return work

    return register


def _as_given(result, frame, path):
    return result


def _of_split(split, frame, path):
    return {part: getattr(split, part) for part in ["train", "validation", "test", "dropped"]}


def _materialised(split, *parts):
    for part in parts or ["train", "test"]:
        getattr(split, part)
    return split


def ours(label="sqlsplit", load=frames.arrow, parts=_of_split, reload=False):
    return contender(
        label, load, ["sqlsplit.front", "duckdb", "pyarrow"], parts=parts, reload=reload
    )


def replay(rule):
    modules = ["replay.splitters", "replay.preprocessing.filters", "polars"]
    return contender("RePlay on Polars", frames.polars, modules, environment="replay", rule=rule)


@ours()
def sqlsplit_last(table):
    import sqlsplit

    return _materialised(sqlsplit.leave_last_out(table))


@ours()
def sqlsplit_validation(table):
    import sqlsplit

    split = sqlsplit.leave_last_out(table, validation=1)
    return _materialised(split, "train", "validation", "test")


@ours()
def sqlsplit_ratio(table):
    import sqlsplit

    return _materialised(sqlsplit.user_ratio(table, 0.2))


@ours()
def sqlsplit_cut(table):
    import sqlsplit

    return _materialised(sqlsplit.time_cut(table, 0.1))


@ours(load=str)
def sqlsplit_csv(path):
    import sqlsplit

    return _materialised(sqlsplit.leave_last_out(path))


@ours(parts=_as_given)
def sqlsplit_core(table):
    import sqlsplit

    return {"kept": sqlsplit.read(table).k_core(CORE).table}


@ours("sqlsplit audit", frames.split, checks.audit_passed, reload=True)
def sqlsplit_audit(split):
    return split.audit().counts()


@ours(load=frames.split, parts=checks.our_negatives, reload=True)
def sqlsplit_negatives(split):
    task = split.task(negatives=NEGATIVES, exclude_seen=True)
    return task.queries, task.candidates


@ours("the 20th filter", partial(frames.filtered, times=19))
def sqlsplit_late_filter(split):
    return _materialised(split.drop_seen(), "test")


@ours("the 4th filter", partial(frames.filtered, times=3))
def sqlsplit_early_filter(split):
    return _materialised(split.drop_seen(), "test")


@replay("It holds out the only row of a user.")
def replay_last(frame):
    from replay.splitters import LastNSplitter

    train, test = LastNSplitter(1, **REPLAY_COLUMNS).split(frame)
    return {"train": train, "test": test}


@replay("It holds out both rows of a user who has two, and trains on a user's only row.")
def replay_validation(frame):
    from replay.splitters import LastNSplitter

    # Two rows a user and then one of those, so that the whole log is sorted only once.
    train, held = LastNSplitter(2, **REPLAY_COLUMNS).split(frame)
    validation, test = LastNSplitter(1, **REPLAY_COLUMNS).split(held)
    return {"train": train, "validation": validation, "test": test}


@replay("It holds out a user's only row, and rounds a row's relative rank to a thousandth.")
def replay_ratio(frame):
    from replay.splitters import RatioSplitter

    train, test = RatioSplitter(0.2, **REPLAY_COLUMNS).split(frame)
    return {"train": train, "test": test}


@replay("It cuts by position, so rows tied at the cut fall on both sides.")
def replay_cut(frame):
    from replay.splitters import TimeSplitter

    train, test = TimeSplitter(0.1, query_column="user_id").split(frame)
    return {"train": train, "test": test}


@replay("")
def replay_core(frame):
    from replay.preprocessing.filters import InteractionEntriesFilter

    core = InteractionEntriesFilter(min_inter_per_user=CORE, min_inter_per_item=CORE)
    return {"kept": core.transform(frame)}


def _decoded(parts, frame, path):
    _, ids = frame
    return {
        name: part.assign(
            timestamp=part["datetime"].astype("datetime64[s]").astype("int64"),
            **{column: values.take(part[column]) for column, values in ids.items()},
        )
        for name, part in parts.items()
    }


@contender(
    "RecTools",
    frames.rectools,
    ["rectools.model_selection", "pandas"],
    parts=_decoded,
    environment="rectools",
    rule="With its filters off, its fastest form, it holds out the only row of a user.",
)
def rectools_last(frame):
    from rectools.model_selection import LastNSplitter

    interactions, _ = frame
    splitter = LastNSplitter(
        1, filter_cold_users=False, filter_cold_items=False, filter_already_seen=False
    )
    [(train, test, _)] = splitter.split(interactions)
    return {"train": interactions.df.take(train), "test": interactions.df.take(test)}


@contender("pandas loop", frames.pandas, ["pandas"])
def pandas_loop(frame):
    import pandas as pd

    train, test = [], []
    for _, rows in frame.sort_values(["user_id", "timestamp"], kind="stable").groupby("user_id"):
        if len(rows) > 1:
            train.append(rows.iloc[:-1])
            test.append(rows.iloc[-1:])
    return {"train": pd.concat(train), "test": pd.concat(test)}


@contender("tuned Polars", frames.polars, ["polars"], rule="It holds out the only row of a user.")
def polars_tuned(frame):
    import polars as pl

    last = (
        frame.lazy()
        .select("user_id", "timestamp")
        .with_row_index()
        .filter(pl.col("timestamp") == pl.col("timestamp").max().over("user_id"))
        .group_by("user_id")
        .agg(pl.col("index").max())
        .collect()
    )
    held = np.zeros(frame.height, dtype=bool)
    held[last["index"].to_numpy()] = True
    mask = pl.Series(held)
    return {"train": frame.filter(~mask), "test": frame.filter(mask)}


@contender("one DuckDB window", frames.duckdb_table, ["duckdb"])
def duckdb_window(connection):
    import pyarrow.compute as pc

    ranked = connection.sql("""
        SELECT *, row_number() OVER (latest ORDER BY timestamp DESC, rowid DESC) = 1 AS is_test
        FROM log
        WINDOW latest AS (PARTITION BY user_id)
        QUALIFY count(*) OVER latest > 1
    """).to_arrow_table()
    rows, is_test = ranked.drop_columns("is_test"), ranked["is_test"]
    return {"train": rows.filter(pc.invert(is_test)), "test": rows.filter(is_test)}


def _with_connection(path):
    import duckdb

    return frames.arrow(path), duckdb.connect(config={"perfect_ht_threshold": 22})


@contender("floor", _with_connection, ["duckdb"], rule="It holds out the only row of a user.")
def duckdb_floor(frame):
    """The least that DuckDB and Arrow must do, if the ranges of the ids and times were known."""
    import pyarrow as pa

    table, connection = frame
    size = len(table)
    keys = table.select(["user_id", "timestamp"]).append_column("pos", pa.arange(0, size))
    connection.register("keys", keys.to_reader(122_880))
    last = connection.sql(f"""
        SELECT max(timestamp * {size} + pos) % {size} AS pos
        FROM keys GROUP BY user_id::UINTEGER % {size // 100}::UINTEGER
    """).fetchnumpy()["pos"]
    train = np.ones(size, dtype=bool)
    train[last] = False
    mask, cuts = pa.array(train), [(start, 1 << 18) for start in range(0, size, 1 << 18)]
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        pieces = list(threads.map(lambda cut: table.slice(*cut).filter(mask.slice(*cut)), cuts))
    return {"train": pa.concat_tables(pieces), "test": table.take(last)}


@contender("DuckDB read_csv, no split", str, ["duckdb"], parts=lambda *_: {})
def duckdb_csv(path):
    import duckdb

    connection = duckdb.connect()
    connection.execute("CREATE TABLE log AS FROM read_csv(?)", [path])
    # Returned, so that freeing the table falls outside the timing.
    return connection


@contender("NumPy rejection sampler", frames.split_arrays, ["numpy"], parts=checks.negatives)
def numpy_negatives(arrays):
    users, items, targets = arrays
    rng = np.random.default_rng(0)
    catalogue = np.flatnonzero(np.bincount(items))
    width = items.max() + 1
    touched = np.sort(users * width + items)
    # Keys in ascending order make the binary search run through memory once.
    order = np.argsort(targets)
    base = targets[order, None] * width
    drawn = catalogue[rng.integers(len(catalogue), size=(len(targets), NEGATIVES))]
    pending = np.arange(len(targets))
    while len(pending):
        rows = np.sort(drawn[pending], axis=1)
        keys = base[pending] + rows
        rejected = touched.take(np.searchsorted(touched, keys), mode="clip") == keys
        rejected[:, 1:] |= rows[:, 1:] == rows[:, :-1]
        rows[rejected] = catalogue[rng.integers(len(catalogue), size=rejected.sum())]
        drawn[pending] = rows
        pending = pending[rejected.any(axis=1)]
    return targets[order], drawn

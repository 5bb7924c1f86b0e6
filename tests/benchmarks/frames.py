"""A log in each contender's own in-memory form. Loading is never timed.

Libraries are imported where they are used: no environment has them all, and one that is loaded
for nothing would count towards a contender's memory.
"""

from pathlib import Path
from types import SimpleNamespace

import trials


def arrow(path):
    import pyarrow.parquet as pq

    return pq.read_table(path)


def polars(path):
    import polars as pl

    return pl.read_parquet(path).rechunk()


def pandas(path):
    return arrow(path).to_pandas()


def duckdb_table(path):
    import duckdb

    connection = duckdb.connect()
    connection.read_parquet(path).create("log")
    return connection


def duckdb_split(path):
    """Also a table `targets`, with the `moment` of each user's last row."""
    last = f"SELECT user_id, max({trials.PACKED}) AS moment FROM log GROUP BY user_id"
    return duckdb_table(path).execute(f"CREATE TABLE targets AS {last}")


def rectools(path):
    """RecTools works on integer ids, so it is given text ids already encoded."""
    import pandas as pd
    from rectools.dataset import Interactions

    frame = pandas(path).rename(columns={"rating": "weight", "timestamp": "datetime"})
    frame["datetime"] = pd.to_datetime(frame["datetime"], unit="s")
    ids = {}
    for name in ["user_id", "item_id"]:
        if frame[name].dtype.kind != "i":
            frame[name], ids[name] = pd.factorize(frame[name])
    return Interactions(frame), ids


def split(path):
    """A new leave-last-out split, with its train and test built."""
    import sqlsplit

    made = sqlsplit.leave_last_out(arrow(path))
    assert made.train.num_rows and made.test.num_rows
    return made


def filtered(path, times):
    """That split after so many filters."""
    made = split(path)
    for number in range(times):
        made = made.drop_seen() if number % 2 else made.drop_cold()
    return made


def split_arrays(path):
    """What a sampler needs of the same split: the log's pairs, train's items, the test users."""
    log, made = arrow(path), split(path)
    columns = [log["user_id"], log["item_id"], made.train["item_id"], made.test["user_id"]]
    return [column.to_numpy() for column in columns]


def macros(path):
    """A DuckDB table, with the macros loaded."""
    connection = duckdb_table(path)
    return connection.execute((Path(__file__).parents[2] / "sql/sqlsplit.sql").read_text("utf-8"))


def polars_split(path):
    """Each user's last row as test, in Polars."""
    import polars as pl

    log = polars(path).with_row_index()
    last = log.sort("timestamp", maintain_order=True).unique("user_id", keep="last")["index"]
    held = pl.col("index").is_in(last.implode())
    return SimpleNamespace(
        train=log.filter(~held).drop("index"), test=log.filter(held).drop("index")
    )


def _recommended(users, items):
    """A hundred distinct items for each user, with random scores."""
    import numpy as np

    random, users, items = np.random.default_rng(0), np.unique(users), np.unique(items)
    places = random.integers(len(items), size=(len(users), 1)) + np.arange(100)
    columns = {"user_id": users.repeat(100), "item_id": items[places.ravel() % len(items)]}
    return columns | {"score": random.random(100 * len(users))}


def lists(path):
    import pyarrow as pa

    made = split(path)
    columns = _recommended(made.test["user_id"].to_numpy(), made.train["item_id"].to_numpy())
    return SimpleNamespace(split=made, recommended=pa.table(columns))


def polars_lists(path):
    import polars as pl

    made = polars_split(path)
    columns = _recommended(made.test["user_id"].to_numpy(), made.train["item_id"].to_numpy())
    return SimpleNamespace(test=made.test, recommended=pl.DataFrame(columns))

"""A log in each contender's own in-memory form. Loading is never timed.

Libraries are imported where they are used: no environment has them all, and one that is loaded
for nothing would count towards a contender's memory.
"""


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


def split_arrays(path):
    """What a sampler needs of the same split: the log's pairs, train's items, the test users."""
    log, made = arrow(path), split(path)
    columns = [log["user_id"], log["item_id"], made.train["item_id"], made.test["user_id"]]
    return [column.to_numpy() for column in columns]

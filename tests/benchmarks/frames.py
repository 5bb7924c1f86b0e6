"""A log in each contender's own in-memory form. Loading is never timed.

Libraries are imported where they are used: no environment has them all, and one that is loaded
for nothing would count towards a contender's memory.
"""

import tempfile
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
    """What a sampler needs of the same split: the log's pairs, and the test users."""
    log, made = arrow(path), split(path)
    columns = [log["user_id"], log["item_id"], made.test["user_id"]]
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


def arrays_and_lists(path):
    """Each user's last row, and a hundred distinct scored items for each user.

    A third of the lists hold their user's last item. The scores are random.
    """
    import numpy as np

    log = arrow(path)
    users, items, times = (log[key].to_numpy() for key in ("user_id", "item_id", "timestamp"))
    moments = np.zeros(users.max() + 1, np.int64)
    np.maximum.at(moments, users, times * len(users) + np.arange(len(users)))
    last = moments[np.bincount(users) > 1] % len(users)
    random, catalogue = np.random.default_rng(0), np.flatnonzero(np.bincount(items))
    starts = np.where(
        random.random(len(last)) < 1 / 3,
        np.searchsorted(catalogue, items[last]),
        random.integers(len(catalogue), size=len(last)),
    )
    listed = catalogue.take(starts[:, None] + np.arange(100), mode="wrap").ravel()
    test = {"user_id": users[last], "item_id": items[last]}
    scores = random.random(len(listed))
    return test, {"user_id": users[last].repeat(100), "item_id": listed, "score": scores}


def lists(path):
    import pyarrow as pa

    return SimpleNamespace(split=split(path), recommended=pa.table(arrays_and_lists(path)[1]))


def polars_lists(path):
    import polars as pl

    test, columns = arrays_and_lists(path)
    return SimpleNamespace(test=pl.DataFrame(test), recommended=pl.DataFrame(columns))


def cut(path):
    import sqlsplit

    return sqlsplit.time_cut(arrow(path), 0.1)


def lists_and_features(path):
    """Two of twenty genres for each item."""
    import numpy as np

    made = lists(path)
    items = np.unique(arrow(path)["item_id"])
    made.features = {"item_id": items.repeat(2), "genre": np.c_[items % 7, 7 + items % 13].ravel()}
    return made


def sparse_scores(path):
    """A task, and ten stored scores for each of its queries."""
    import numpy as np
    from scipy.sparse import csr_array

    encoded = split(path).encode()
    task, random = encoded.task(), np.random.default_rng(0)
    shape = len(task), len(encoded.item_map)
    rows = np.arange(len(task)).repeat(10)
    cells = rows, random.integers(shape[1], size=len(rows))
    return SimpleNamespace(task=task, scores=csr_array((random.random(len(rows)), cells), shape))


def predictions(path):
    """A task of ratings, and the same prediction for each user and item."""
    import pyarrow as pa

    made = cut(path)
    pairs = made.test.group_by(["user_id", "item_id"]).aggregate([])
    predicted = pairs.append_column("prediction", pa.repeat(3.0, len(pairs)))
    return SimpleNamespace(task=made.task(rating="rating"), predicted=predicted)


def files(path):
    """The paths of the log, of its written split, and of lists for that split."""
    import pyarrow.parquet as pq

    made, folder = lists(path), tempfile.TemporaryDirectory()
    paths = {"log": path, "split": f"{folder.name}/split", "lists": f"{folder.name}/model.parquet"}
    made.split.write(paths["split"])
    pq.write_table(made.recommended, paths["lists"])
    return SimpleNamespace(folder=folder, **paths)


def labelled(path):
    return macros(path).execute("CREATE TABLE labelled AS FROM leave_last_out('log')")


def macro_task(path):
    import pyarrow as pa

    connection = labelled(path).execute("CREATE TABLE requests AS FROM task('labelled')")
    connection.from_arrow(pa.table(arrays_and_lists(path)[1])).create("lists")
    return connection

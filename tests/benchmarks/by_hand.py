"""The core of each job as one would write it in Polars: no checks, no account of dropped rows."""

import tempfile

try:
    import polars as pl
except ImportError:  # RecTools' environment, which runs none of this
    pl = None

DAY = 86_400


def _parted(log, held):
    log = log.with_columns(held=held)
    return log.filter(~pl.col("held")), log.filter("held")


def _latest(column="timestamp"):
    return pl.col(column).max().over("user_id")


def last_window(log):
    return _parted(log, pl.col("timestamp") > _latest() - 30 * DAY)


def last_eligible(log):
    log = log.with_columns(top=pl.when(pl.col("rating") > 4).then("timestamp"))
    return _parted(log, (pl.col("timestamp") >= _latest("top")).fill_null(False))


def cut_with_last_targets(log):
    train, window = _parted(log, pl.col("timestamp") >= log["timestamp"].quantile(0.9))
    return train, window.sort("timestamp", maintain_order=True).unique("user_id", keep="last")


def cut_of_liked(log):
    liked = where(log)["kept"]
    return _parted(liked, pl.col("timestamp") >= liked["timestamp"].quantile(0.9))


def rolling(log):
    time, last = pl.col("timestamp"), log["timestamp"].max()
    ends = [last - 30 * DAY * later for later in (2, 1, 0)]
    return [_parted(log.filter(time <= end), time > end - 30 * DAY) for end in ends]


def _drawn(log, column):
    return pl.col(column).is_in(log[column].unique().sample(fraction=0.2, seed=0).implode())


def users_with_fold_in(log):
    train, held = _parted(log, _drawn(log, "user_id"))
    place = pl.col("timestamp").rank("ordinal").over("user_id")
    return train, held.filter(place > (pl.len().over("user_id") * 0.8).floor())


def items(log):
    return _parted(log, _drawn(log, "item_id"))


def where(log):
    return {"kept": log.filter(pl.col("rating") >= 3)}


def derive(log):
    return log.with_columns(day=pl.col("timestamp") // DAY)


def dedup(log):
    ordered = log.sort("timestamp", maintain_order=True)
    return {"kept": ordered.unique(["user_id", "item_id"], keep="first")}


def sessionize(log):
    user, time = pl.col("user_id"), pl.col("timestamp")
    opens = ((user != user.shift()) | (time.diff() > 1800)).fill_null(True)
    return log.sort(user, time).with_columns(session_id=opens.cum_sum())


def stats(log):
    pairs, moments = (log.n_unique(["user_id", other]) for other in ("item_id", "timestamp"))
    return pairs, moments, log["user_id"].n_unique(), log["item_id"].n_unique()


def drop_seen(split):
    keys = ["user_id", "item_id"]
    return split.test.join(split.train.join(split.test, keys, "semi"), keys, "anti")


def drop_cold(split):
    known = (
        pl.col(key).is_in(split.train[key].unique().implode()) for key in ("user_id", "item_id")
    )
    return split.test.filter(*known)


def train_k_core(split):
    train, enough = split.train, [pl.len().over(key) >= 10 for key in ("user_id", "item_id")]
    while len(kept := train.filter(*enough)) < len(train):
        train = kept
    return train


def pick_targets(split):
    users = split.train.group_by("user_id").len().filter(pl.col("len") >= 5)
    return split.test.join(users, "user_id", "semi")


def summary(split):
    time = pl.col("timestamp")
    figures = [pl.col("user_id", "item_id").n_unique(), time.min(), time.max().alias("last")]
    return [part.select(figures) for part in (split.train, split.test)]


def write(split):
    with tempfile.TemporaryDirectory() as folder:
        split.train.write_parquet(f"{folder}/train.parquet")
        split.test.write_parquet(f"{folder}/test.parquet")


def matrix(split):
    import numpy as np
    from scipy.sparse import csr_array

    ids = split.train.select(pl.col("user_id", "item_id").rank("dense") - 1)
    return csr_array((np.ones(len(ids)), (ids["user_id"].to_numpy(), ids["item_id"].to_numpy())))


def history(split):
    return split.train.sort("user_id", "timestamp", maintain_order=True)


def sequences(split):
    lists = history(split).group_by("user_id").agg(history=pl.col("item_id").tail(50))
    return split.test.join(lists, "user_id")


def popular(split):
    top = split.train.group_by("item_id").len().top_k(10, by="len")
    return split.test.select("user_id").join(top, how="cross")

"""The peers' side of peer_rows.py, run in a peer's environment: peer_calls.py PEER LOG OUT.json.

Each function yields the peer's call as text, and the parts that it gives.
"""

import json
import sys
from pathlib import Path

import pandas as pd

CUTOFF = 1_375_000_000
WEEK = 7 * 24 * 3600


def replay(log):
    from replay import splitters
    from replay.preprocessing import filters

    user = {"query_column": "user_id"}
    each = {**user, "divide_column": "user_id"}
    cold = {"drop_cold_users": True, "drop_cold_items": True}
    calls = {
        "LastNSplitter(1)": splitters.LastNSplitter(1, **each),
        "LastNSplitter(3)": splitters.LastNSplitter(3, **each),
        "LastNSplitter(1, drop_cold_*=True)": splitters.LastNSplitter(1, **cold, **each),
        "LastNSplitter(604800, strategy='timedelta')": splitters.LastNSplitter(
            WEEK, strategy="timedelta", **each
        ),
        "RatioSplitter(0.2)": splitters.RatioSplitter(0.2, **each),
        "TimeSplitter(0.1)": splitters.TimeSplitter(0.1, **user),
        f"TimeSplitter({CUTOFF})": splitters.TimeSplitter(CUTOFF, **user),
        "NewUsersSplitter(0.2)": splitters.NewUsersSplitter(0.2, **user),
        "ColdUserRandomSplitter(0.2)": splitters.ColdUserRandomSplitter(0.2, seed=0, **user),
        "RandomSplitter(0.2)": splitters.RandomSplitter(0.2, seed=0, **user),
    }
    for call, splitter in calls.items():
        yield call, _named(splitter.split(log))
    yield "KFolds(5)", _named(next(iter(splitters.KFolds(5, seed=0, **user).split(log))))
    core = filters.InteractionEntriesFilter(min_inter_per_user=5, min_inter_per_item=5)
    yield "InteractionEntriesFilter(5, 5)", {"kept": core.transform(log)}


def replay_polars(log):
    import polars as pl

    return replay(pl.from_pandas(log))


def rectools(log):
    from rectools.dataset import Interactions
    from rectools.model_selection import LastNSplitter, RandomSplitter, TimeRangeSplitter

    dated = log.assign(weight=1.0, datetime=pd.to_datetime(log["timestamp"], unit="s"))
    off = {"filter_cold_users": False, "filter_cold_items": False, "filter_already_seen": False}
    calls = {
        "LastNSplitter(1)": LastNSplitter(1),
        "LastNSplitter(1, filter_*=False)": LastNSplitter(1, **off),
        "TimeRangeSplitter('7D')": TimeRangeSplitter("7D"),
        "TimeRangeSplitter('7D', 3)": TimeRangeSplitter("7D", 3),
        "RandomSplitter(0.2, filter_*=False)": RandomSplitter(0.2, random_state=0, **off),
    }
    for call, splitter in calls.items():
        train, test, _ = next(splitter.split(Interactions(dated)))
        yield call, _named([log.take(train), log.take(test)])


def recommenders(log):
    from recommenders.datasets import python_splitters as splitters
    from recommenders.datasets.split_utils import filter_k_core

    log = log.rename(columns={"user_id": "userID", "item_id": "itemID"})
    for function, ratio in [
        (splitters.python_chrono_split, 0.8),
        (splitters.python_chrono_split, 0.75),
        (splitters.python_chrono_split, [0.6, 0.2, 0.2]),
        (splitters.python_stratified_split, 0.8),
        (splitters.python_random_split, 0.8),
    ]:
        yield f"{function.__name__}({ratio})", _named(function(log.copy(), ratio))
    yield "filter_k_core(5)", {"kept": filter_k_core(log, 5)}


def _named(parts):
    names = ["train", "test"] if len(parts) == 2 else ["train", "validation", "test"]
    return dict(zip(names, parts, strict=True))


if __name__ == "__main__":
    peer, log_file, out = sys.argv[1:]
    calls = {call.__name__: call for call in [replay, replay_polars, rectools, recommenders]}[peer]
    rows = {
        call: {name: part["row"].to_list() for name, part in parts.items()}
        for call, parts in calls(pd.read_parquet(log_file))
    }
    Path(out).write_text(json.dumps(rows))

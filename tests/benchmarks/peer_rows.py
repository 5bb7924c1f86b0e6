"""Run the peers' splitters on MovieTweetings 100K and compare their rows with ours.

SQLSPLIT_DATA names a folder that holds movietweetings-100k/ratings.dat. The exit status is 1 if a
pair of calls that should give the same rows does not.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import environments
import pandas as pd
from peer_calls import CUTOFF
from tables import table

import sqlsplit


@dataclass(frozen=True)
class Pair:
    theirs: str
    # Evaluated as it is printed, so that the table cannot show another call than the one run.
    ours: str
    # "same" rows are required; a "rule" or a "draw" is known to differ.
    expected: str = "same"


_FILTERED = ".drop_cold().drop_seen()"
_ROUNDED = "rounding='round', short_users='train'"
_REPLAY = [
    Pair("LastNSplitter(1)", "leave_last_out(log)", "rule"),
    Pair("LastNSplitter(3)", "leave_last_out(log, 3)", "rule"),
    Pair("LastNSplitter(1, drop_cold_*=True)", "leave_last_out(log).drop_cold()"),
    Pair("LastNSplitter(604800, strategy='timedelta')", "last_window(log, '7d')", "rule"),
    Pair("RatioSplitter(0.2)", "user_ratio(log, 0.2)", "rule"),
    Pair("TimeSplitter(0.1)", "time_cut(log, 0.1)"),
    Pair(f"TimeSplitter({CUTOFF})", f"time_cut(log, cutoff={CUTOFF})"),
    Pair("NewUsersSplitter(0.2)", "holdout_users(log, 0.2, by='newest', fold_in=0)", "rule"),
    Pair("ColdUserRandomSplitter(0.2)", "holdout_users(log, 0.2, fold_in=0)", "draw"),
    Pair("RandomSplitter(0.2)", "random_split(log, 0.2)", "draw"),
    Pair("KFolds(5)", "k_fold(log, 5)[0]", "draw"),
    Pair("InteractionEntriesFilter(5, 5)", "read(log).k_core(5)"),
]
# By function in peer_calls.py: the title, the environment and the pairs.
PEERS = {
    "replay": ("RePlay on pandas", "replay", _REPLAY),
    "replay_polars": ("RePlay on Polars", "replay", _REPLAY),
    "rectools": (
        "RecTools",
        "rectools",
        [
            Pair("LastNSplitter(1)", f"leave_last_out(log){_FILTERED}"),
            Pair("LastNSplitter(1, filter_*=False)", "leave_last_out(log)", "rule"),
            Pair("TimeRangeSplitter('7D')", f"time_cut(log, cutoff='2013-08-26'){_FILTERED}"),
            Pair("TimeRangeSplitter('7D', 3)", f"rolling(log, 3, '7d')[0]{_FILTERED}", "rule"),
            Pair("RandomSplitter(0.2, filter_*=False)", "random_split(log, 0.2)", "draw"),
        ],
    ),
    "recommenders": (
        "Microsoft Recommenders",
        "recommenders",
        [
            Pair("python_chrono_split(0.8)", f"user_ratio(log, 0.2, {_ROUNDED})"),
            Pair("python_chrono_split(0.75)", f"user_ratio(log, 0.25, {_ROUNDED})", "rule"),
            Pair(
                "python_chrono_split([0.6, 0.2, 0.2])",
                f"user_ratio(log, 0.2, validation=0.2, {_ROUNDED})",
                "rule",
            ),
            Pair("python_stratified_split(0.8)", "random_split(log, 0.2, per_user=True)", "draw"),
            Pair("python_random_split(0.8)", "random_split(log, 0.2)", "draw"),
            Pair("filter_k_core(5)", "read(log).k_core(5)"),
        ],
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=environments.CACHE, metavar="DIR")
    cache = parser.parse_args().cache
    ratings = Path(os.environ.get("SQLSPLIT_DATA", "")) / "movietweetings-100k" / "ratings.dat"
    if not ratings.exists():
        parser.error("set SQLSPLIT_DATA to a folder that holds movietweetings-100k/ratings.dat")
    names = ["user_id", "item_id", "rating", "timestamp"]
    log = pd.read_csv(ratings, sep="::", names=names, engine="python").reset_index(names="row")
    surprises = []
    for peer, (title, environment, pairs) in PEERS.items():
        theirs = _their_rows(environments.peer(environment, cache), peer, log)
        rows = []
        for pair in pairs:
            result = _compare(theirs[pair.theirs], _our_rows(pair.ours, log), pair.expected)
            rows.append([f"`{pair.theirs}`", f"`{pair.ours}`", result])
            if pair.expected == "same" and not result.startswith("same rows"):
                surprises.append(f"{title}: {pair.theirs}")
        print(f"## {title}\n\n{table(['Theirs', 'Ours', 'Their rows against ours'], rows)}\n")
    if surprises:
        sys.exit(f"Expected the same rows from {'; '.join(surprises)}")


def _their_rows(python, peer, log):
    script = Path(__file__).with_name("peer_calls.py")
    with tempfile.TemporaryDirectory() as scratch:
        log_file, out = Path(scratch, "log.parquet"), Path(scratch, "rows.json")
        log.to_parquet(log_file)
        subprocess.run([python, "-W", "ignore", script, peer, log_file, out], check=True)
        return json.loads(out.read_text())


def _our_rows(call, log):
    made = eval(call, {**vars(sqlsplit), "log": log})
    if isinstance(made, sqlsplit.Log):
        return {"kept": set(made.table["row"].to_pylist()), "short": set()}
    dropped = made.dropped.to_pandas()
    parts = ["train", "validation", "test"]
    rows = {part: set(getattr(made, part)["row"].to_pylist()) for part in parts}
    return rows | {"short": set(dropped["row"][dropped["drop_reason"] == "short_user"])}


def _compare(theirs, ours, expected):
    if expected == "draw":
        return f"another draw: test {len(theirs['test']):,} against {len(ours['test']):,}"
    found = []
    for part, rows in theirs.items():
        added, lacking = set(rows) - ours[part], ours[part] - set(rows)
        short = added & ours["short"]
        counts = [("+{:,} of short users", short), ("+{:,}", added - short), ("-{:,}", lacking)]
        if words := [text.format(len(some)) for text, some in counts if some]:
            found.append(f"{part} {', '.join(words)}")
    sizes = ", ".join(f"{part} {len(rows):,}" for part, rows in theirs.items())
    return "; ".join(found) or f"same rows ({sizes})"


if __name__ == "__main__":
    main()

"""Runs that were saved in each format still open, and `task.score` still gives the newest."""

from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pages import ROOT

import sqlsplit

pytest.importorskip("scipy")
SAMPLES = {n: Path(__file__).with_name(f"format_{n}") / "runs.parquet" for n in (1, 2)}


def sample_runs():
    """What the sample of format 2 holds. That file must never be written again."""
    for fold, split in enumerate(sqlsplit.rolling(ROOT / "docs/examples/ratings.csv", 2, "60d")):
        task, labels = split.task(frozen=True), {"fold": fold, "dataset": "example"}
        labels["metrics"] = ["ndcg", "auc", "popularity", "coverage"]
        yield task.score("popular", **labels)
        items = sorted(set(split.train["item_id"].to_pylist()))
        for seed in range(3):
            lists = dict.fromkeys(task.queries["user_id"].to_pylist(), items[seed:])
            yield task.score(lists, model="β-slice", seed=seed, **labels)


@pytest.mark.parametrize("format", SAMPLES)
def test_the_sample_is_compared_whole(format):
    rows = pq.read_table(SAMPLES[format]).to_pylist()
    found = sqlsplit.compare(SAMPLES[format], against="popular")
    assert found.users == len({row["user"] for row in rows}) and found.table.num_rows == 8
    for line in found.table.to_pylist():
        values = [row[line["metric"]] for row in rows if row["model"] == line["model"]]
        assert line["mean"] == pytest.approx(sum(values) / len(values))
        assert line["seeds"] == {"popular": 1, "β-slice": 3}[line["model"]]


@pytest.mark.slow
def test_a_saved_run_goes_with_a_new_one():
    now = [row for run in islice(sample_runs(), 2) for row in run.to_pylist()]
    saved = pq.read_table(SAMPLES[2]).to_pylist()[: len(now)]
    assert saved == [pytest.approx({key: row[key] for key in saved[0]}) for row in now]


def test_one_runs_mean_is_the_tasks():
    task = sqlsplit.time_cut(ROOT / "docs" / "examples" / "ratings.csv", 0.2).task(per="target")
    lists = task.baseline("next")
    found = sqlsplit.compare(task.score(lists, [3, 10], model="next")).table.to_pydict()
    means = dict(zip(found["metric"], found["mean"], strict=True))
    assert means == pytest.approx(task.evaluate(lists, [3, 10]), abs=1e-12)

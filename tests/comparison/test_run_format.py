"""Runs that were saved in each format still open, and `task.score` still gives the newest."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pages import ROOT

import sqlsplit

pytest.importorskip("scipy")
SAMPLES = {n: Path(__file__).with_name(f"format_{n}") / "runs.parquet" for n in (1,)}


@pytest.mark.parametrize("format", SAMPLES)
def test_the_sample_is_compared_whole(format):
    rows = [row for row in pq.read_table(SAMPLES[format]).to_pylist() if not row.get("by")]
    found = sqlsplit.compare(SAMPLES[format], against="popular")
    assert found.users == len({row["user"] for row in rows}) and found.table.num_rows == 8
    for line in found.table.to_pylist():
        values = [row[line["metric"]] for row in rows if row["model"] == line["model"]]
        assert line["mean"] == pytest.approx(sum(values) / len(values))
        assert line["seeds"] == {"popular": 1, "β-slice": 3}[line["model"]]


def test_one_runs_mean_is_the_tasks():
    task = sqlsplit.time_cut(ROOT / "docs" / "examples" / "ratings.csv", 0.2).task(per="target")
    lists = task.baseline("next")
    found = sqlsplit.compare(task.score(lists, [3, 10], model="next")).table.to_pydict()
    means = dict(zip(found["metric"], found["mean"], strict=True))
    assert means == pytest.approx(task.evaluate(lists, [3, 10]), abs=1e-12)

"""Tables that a release made stay usable. The files under stored/ must never change.

Each is of this chain over docs/examples/ratings.csv, written with COPY:

    dedup(keep_dropped := true), then
    time_cut(0.2, validation := 0.1, gap := '1d', target := 'last', ties := 'hash'), then drop_cold

release_0.2.parquet had keep_assigned := true, and task_1.parquet is task(per := 'target').
"""

from pathlib import Path

import pytest

import sqlsplit

STORED = Path(__file__).with_name("stored")
FINGERPRINT = "21acf25bd3fe411c"
NDCG = 0.227704402


def test_the_macros_take_them(shell):
    old, new, task = (
        f"'{STORED / name}.parquet'" for name in ("release_0.2", "labelled_1", "task_1")
    )
    adopted = (
        "WITH old AS ({}), adopted AS (FROM from_column('old', ties := 'hash')) FROM {}('adopted')"
    )
    lists = f"WITH lists AS (FROM baseline({new}, {task}, 'popular'))"
    *digests, theirs, ours, means = shell.run(
        [
            f"FROM fingerprint({new})",
            adopted.format(f"FROM {old}", "fingerprint"),
            adopted.format(f"SELECT * EXCLUDE (assigned) FROM {old}", "fingerprint"),
            adopted.format(f"FROM {old}", "task").replace(
                "'adopted')", "'adopted', per := 'target')"
            ),
            f"FROM {task}",
            f"{lists} FROM evaluate({new}, {task}, 'lists')",
        ]
    )
    assert [each["fingerprint"].to_pylist() for each in digests] == [[FINGERPRINT]] * 3
    assert theirs.to_pylist() == ours.to_pylist()
    assert means["ndcg"].to_pylist() == [pytest.approx(NDCG)]


@pytest.mark.parametrize(
    ("name", "options"), [("release_0.2", {"ties": "hash"}), ("labelled_1", {})]
)
def test_python_takes_them(name, options):
    split = sqlsplit.from_column(STORED / f"{name}.parquet", **options)
    task = split.task(per="target")
    assert split.fingerprint() == FINGERPRINT
    assert task.evaluate(task.baseline("popular"))["ndcg"] == pytest.approx(NDCG)

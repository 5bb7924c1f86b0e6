"""Lists and runs that were made for something else than they are scored on."""

import pyarrow as pa
import pytest
from pages import ROOT

import sqlsplit
from sqlsplit import SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


@pytest.fixture(scope="module")
def split():
    split = sqlsplit.leave_last_out(ROOT / "docs/examples/ratings.csv", validation=1)
    return split.drop_cold().drop_seen()


@pytest.fixture(scope="module")
def task(split):
    return split.task(exclude_seen=True)


def test_sampled_lists_warn_on_any_other_task(split, task):
    drawn = split.task(negatives=12)
    lists = drawn.candidates.append_column("rank", drawn.candidates["item_id"])
    drawn.evaluate(lists, 5)
    drawn.evaluate(drawn.top(lists, 12), 5)
    for call in (
        lambda: task.score(lists, 5, model="mine"),
        lambda: task.compare({"mine": lists}, 5, baselines=False),
        lambda: split.task(negatives=12, seed=1).evaluate(lists, 5),
    ):
        with pytest.warns(SplitWarning, match="as with sampled negatives"):
            call()


def test_a_baseline_on_other_terms(split, task):
    popular = task.baseline("popular")
    assert task.evaluate(popular) == task.evaluate(split.task().baseline("popular", 70))
    with pytest.warns(SplitWarning, match="fewer than k=20 .* made for a lower k"):
        task.evaluate(popular, 20)
    with pytest.warns(SplitWarning, match="on other terms"):
        task.evaluate(split.task().baseline("popular"))
    whole = sqlsplit.leave_last_out(ROOT / "docs/examples/ratings.csv", validation=1)
    with pytest.warns(SplitWarning, match="made for validation .* scored on test"):
        whole.task().evaluate(whole.task("validation").baseline("popular"))


@pytest.mark.parametrize("column", ["model", "fold"])
def test_several_runs_in_one_table(task, column):
    tables = [
        lists.append_column(column, pa.repeat(name, len(lists))).replace_schema_metadata()
        for name in ("popular", "recent")
        for lists in [task.baseline(name)]
    ]
    task.evaluate(tables[0])
    with pytest.warns(SplitWarning) as caught:
        task.evaluate(pa.concat_tables(tables))
    assert f"'{column}' has 2 values" in str(caught[0].message)


@pytest.mark.parametrize(
    ("label", "values", "problem"),
    [
        ("fold", [0, 1], "folds 0, 1 have one task"),
        ("seed", [None, 1], "with a seed and one without"),
        ("seed", [0, 1, 2], "3 seeds of 'mine' score alike"),
    ],
)
def test_one_run_under_several_labels(task, label, values, problem):
    lists = task.baseline("popular")
    runs = [task.score(lists, model="mine", metrics="ndcg", **{label: value}) for value in values]
    with pytest.warns(SplitWarning, match=problem):
        sqlsplit.compare(runs)


def test_errors_point_to_the_mix_up(task):
    with pytest.raises(sqlsplit.SplitError, match="another part, fold or encoding"):
        task.evaluate({"query_index": [len(task)], "item_id": [1], "rank": [1]})
    with pytest.raises(sqlsplit.SplitError, match=r"'99' and 50 more\."):
        task.evaluate(pa.table({str(item): [0.5] for item in range(150)}))

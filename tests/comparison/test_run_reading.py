"""Runs give one table in every form that they are saved in, and bad ones are refused by name."""

import json
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from made_runs import TERMS, run_of, study

import sqlsplit
from sqlsplit.command.main import main

pytest.importorskip("scipy")


def changed(run, **columns):
    for name, values in columns.items():
        values = values if isinstance(values, list) else [values] * len(run)
        run = run.set_column(run.column_names.index(name), name, [values])
    return run


@pytest.fixture(scope="module")
def runs():
    runs = study({"007": (0.3, [0, 1]), "NA b": (0.2, [None])}, (0, 1), size=30)
    return [changed(run, user=[f"0{user}" for user in run["user"].to_pylist()]) for run in runs]


def saved(runs, folder, write=pq.write_table, suffix="parquet"):
    for number, run in enumerate(runs):
        write(run, folder / f"{number}.{suffix}")
    return str(folder / f"*.{suffix}")


def through(library):
    def form(runs, folder):
        module = pytest.importorskip(library)
        one = pa.concat_tables(runs[2:])
        return [*runs[:2], one.to_pandas() if library == "pandas" else module.from_arrow(one)]

    return form


def partitioned(runs, folder):
    pq.write_to_dataset(pa.concat_tables(runs), folder, ["fold"], use_threads=False)
    return folder


FORMS = {
    "one table": lambda runs, folder: pa.concat_tables(runs),
    "generator": lambda runs, folder: iter(runs),
    "pattern": saved,
    "folder": lambda runs, folder: saved(runs, folder) and folder,
    "partitioned": partitioned,
    "csv": lambda runs, folder: saved(runs, folder, pyarrow.csv.write_csv, "csv"),
    "mixed": lambda runs, folder: [
        saved(runs[:2], folder, pyarrow.csv.write_csv, "csv"),
        *runs[2:],
    ],
    "duckdb": lambda runs, folder: duckdb.from_arrow(pa.concat_tables(runs)),
    "pandas": through("pandas"),
    "polars": through("polars"),
    "fewer columns": lambda runs, folder: [
        run.drop_columns(["format", "like", "dataset"]) for run in runs
    ],
    "padded": lambda runs, folder: [changed(run, dataset=" ", like=" ") for run in runs],
    "in pieces": lambda runs, folder: [p for run in runs for p in (run[:7], run[7:].to_pydict())],
}


@pytest.mark.sampled(4)
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form, runs, tmp_path):
    found = sqlsplit.compare(FORMS[form](runs, tmp_path), by="fold").table.to_pylist()
    expected = sqlsplit.compare(runs, by="fold").table.to_pylist()
    assert found == [pytest.approx(row) for row in expected]


def test_files_with_other_metrics_share_those_that_all_have(tmp_path):
    both = {"ndcg@5": [0, 1], "ndcg@10": [0, 1]}
    pattern = saved([run_of("a", both | {"auc": [0, 1]}), run_of("b", both)], tmp_path)
    found = sqlsplit.compare(pattern)
    assert sqlsplit.compare(pattern, metrics="ndcg").table == found.table
    assert sqlsplit.compare(pattern, metrics=["ndcg@10"]).table.num_rows == 2


A, B = run_of("a", [0.0, 0.5, 1.0]), run_of("b", [0.5, 0.5, 1.0], seed=3)
LATER = run_of("a", [0.0, 1.0], fold=1)


def on_terms(fold=None, **terms):
    return run_of("b", [0.5, 0.5, 1.0], task="other", fold=fold, terms=TERMS | terms)


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        ([A, changed(B, task="x")], {}, r"'b' \(seed 3\) and the run of 'a' .* rows differ"),
        ([A, on_terms(frozen=True)], {}, "'b'.* terms: frozen=True and the default frozen"),
        ([A, on_terms(fold=1, part="validation")], {}, "part='validation' and part='test'"),
        ([A, on_terms(catalogue=7)], {}, "'b'.* catalogues: 7 and 50 items"),
        ([A, changed(B, terms="{")], {}, "'b'.* damaged terms"),
        ([A, B.drop_columns("terms")], {}, "'b'.* no terms"),
        ([A, B.drop_columns(["terms", "format"])], {}, "'b'.* formats 1 and 2"),
        ([changed(A, fold=0), changed(A, fold=1)], {}, "have one task, and so are no two folds"),
        ([A, changed(B, model="a")], {}, "with and without a seed"),
        ([changed(run, baseline=True, model="a", seed=0) for run in (A, B)], {}, "has nan"),
        ([A], {"by": "group"}, r"no groups. Make it with task.score\(by="),
        ([A], {"better": {"ndcg@10": "more"}}, "better must give"),
        ([A], {"better": {"speed": "higher"}}, "better names 'speed'"),
        ([A.append_column("x", [["1", "a", "2"]])], {"metrics": "x"}, "has nan as x"),
        ([A.append_column("x", [[1, 2, 3]]), B], {"metrics": "x"}, "'b'.* lacks x"),
        ([A.append_column("rmse", [[1, 2, 3]])], {}, "lacks the column ratings"),
        ([A, changed(B, like="recbole")], {}, "'b'.* like='recbole' and like=None"),
        ([A, B, LATER], {}, r"'b' \(fold 1, seed 3\) is missing"),
        ([A, B, B], {}, r"'b' \(seed 3\) is given twice"),
        ([A, B[:2]], {}, "'b'.* lacks queries: it has 2 of 3"),
        ([B.take([0, 1, 1])], {}, "'b'.* has others twice"),
        ([A, changed(B, user=["0", "1", "02"])], {}, "'b'.* different users"),
        ([changed(B, user=["0", "1", None])], {}, "'b'.* no user"),
        ([changed(B, format=3)], {}, "'b'.* has format 3"),
        ([changed(B, **{"ndcg@10": [0, np.nan, 1]})], {}, "'b'.* has nan as ndcg@10"),
        ([changed(B, **{"ndcg@10": ["0", "x", "1"]})], {}, "'b'.* has nan as ndcg@10"),
        ([changed(B, **{"ndcg@10": [0, 50, 1]})], {}, "'b'.* has 50.0 as ndcg@10"),
        ([A, changed(B, **{"ndcg@10": [0, None, 1]})], {}, "'b'.* for 2 and for 3 queries"),
        ([A, run_of("b", {"ndcg@5": [0, 0, 1]})], {}, "'b' lacks ndcg@10; it has ndcg@5"),
        ([A.drop_columns("ndcg@10")], {}, "'a' has no value of a metric"),
        ([A.drop_columns("task")], {}, "lacks the columns task"),
        ([A[:0]], {}, "has no rows"),
        ([], {}, "nothing to compare"),
        ({"a": A}, {}, "not a dict"),
        ("nowhere/*.parquet", {}, "No such file"),
        ([A], {"metrics": ["mrr"]}, "metrics must be some of ndcg@10"),
        ([A], {"by": "user"}, "by must be"),
        ([A], {"against": "c"}, "against must be one of 'a'"),
        ([A, changed(B, dataset="x")], {"against": "a"}, "one of 'b' in 'x', not 'a'"),
        ([A, B], {"max_drop": {"ndcg@10": 0}}, "needs against"),
        ([A, B], {"against": "a", "max_drop": 0.1}, "max_drop must be like"),
        ([A, B], {"against": "a", "max_drop": {"ndcg@5": 0}}, "max_drop names 'ndcg@5'"),
        ([A, B], {"against": "a", "max_drop": {"ndcg@10": np.nan}}, "from 0 up"),
        ([A], {"against": "a", "max_drop": {"ndcg@10": 0}}, "no model to judge"),
    ],
)
def test_bad_runs_and_arguments_are_refused(runs, options, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        sqlsplit.compare(runs, **options)


def test_a_baseline_that_two_jobs_saved_counts_once():
    popular = run_of("popular", [0.0, 0.25, 0.5], baseline=True)
    assert str(sqlsplit.compare([A, popular, B, popular])) == str(sqlsplit.compare([A, popular, B]))


def test_a_file_that_was_cut_off_is_named(runs, tmp_path):
    pattern = saved(runs, tmp_path)
    (tmp_path / "3.parquet").write_bytes((tmp_path / "3.parquet").read_bytes()[:-20])
    with pytest.raises(sqlsplit.SplitError, match=r"3\.parquet"):
        sqlsplit.compare(pattern)


def test_labels_are_checked():
    run = run_of("a", [1], seed=np.int32(3), fold=date(2024, 1, 2))
    assert (run["seed"][0].as_py(), run["fold"][0].as_py()) == (3, "2024-01-02")
    for name, value in {"model": "", "seed": 0.5, "fold": True, "dataset": 1}.items():
        with pytest.raises(sqlsplit.SplitError, match=f"{name} must be"):
            run_of(**{"model": "a", "values": [1], name: value})


@pytest.mark.slow
def test_the_command_prints_the_table_and_gates(runs, tmp_path, capsys):
    def command(*flags):
        return main(["compare", pattern, *flags]), *capsys.readouterr()

    pattern = saved(runs, tmp_path)
    assert command("--by", "fold") == (0, f"{sqlsplit.compare(runs, by='fold')}\n", "")
    assert command("--against", "NA b", "--max-drop", "ndcg@10=0.002")[0] == 0
    failing = ("--against", "007", "--max-drop", "ndcg@10=0.002")
    status, text, _ = command(*failing, "--json")
    assert (status, json.loads(text)["passed"]) == (1, False)
    status, text, errors = command(*failing, "--format", "latex", "--label", "tab:a")
    assert status == 1 and r"\label{tab:a}" in text and "NA b is worse than 007" in errors
    assert command(*failing, "--better", "ndcg=lower")[0] == 0
    assert "must be a number" in command("--against", "007", "--max-drop", "ndcg@10=x")[2]
    assert command("--max-drop", "ndcg@10=0")[0] == command("--caption", "x")[0] == 2

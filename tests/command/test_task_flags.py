"""`task` and `evaluate` give what a task gives in Python, on a split and on folds."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import quietly
from pages import ROOT

import sqlsplit
from sqlsplit.command.main import main

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
TERMS = {"frozen": True, "relevance": "rating >= 3", "negatives": 5, "sample": 15, "seed": 2}
FLAGS = ["--frozen", "--relevance", "rating >= 3", "--negatives", 5, "--sample", 15, "--seed", 2]


@pytest.fixture(scope="module")
def folds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folds")
    splits = sqlsplit.rolling(EXAMPLE, 2, "90d")
    for fold, split in enumerate(splits):
        split.write(folder / f"fold={fold}")
    with quietly():
        return folder, [split.task(per="target", **TERMS) for split in splits]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(map(str, words))), *capsys.readouterr())


def lists_of(task, fold, sign=1):
    rows = task.candidates
    scores = [
        sign * (1000.0 * (row in relevant) - row["item_id"] / 1e3)
        for relevant in [task.targets.drop_columns("relevance").to_pylist()]
        for row in rows.to_pylist()
    ]
    return rows.append_column("score", [scores]).append_column("fold", pa.repeat(fold, len(rows)))


@pytest.mark.slow
def test_a_task_is_written_for_each_fold_and_evaluated_with_no_flags(command, folds):
    folder, tasks = folds
    words = ["task", folder, "--per", "target", *FLAGS, "--max-length", 3, "--columns", "rating"]
    _, out, _ = command(*words, "--out", "task", "--save-recipe", "task.toml", "--json")
    assert [each["queries"] for each in json.loads(out)] == list(map(len, tasks))
    for fold, task in enumerate(tasks):
        expected, candidates = (
            task.sequences(3, ["rating"]).to_pylist(),
            task.candidates.to_pylist(),
        )
        for index, row in enumerate(expected):
            row["candidates"] = [c["item_id"] for c in candidates if c["query_index"] == index]
        assert pq.ParquetFile(f"task/fold={fold}/queries.parquet").read().to_pylist() == expected
    lists = pa.concat_tables(lists_of(task, fold) for fold, task in enumerate(tasks))
    pq.write_table(lists, "mine.parquet")
    scoring = "mine.parquet", "--metrics", "ndcg", "--no-baselines"
    stored = command("evaluate", "task", *scoring)
    assert stored[:2] == (0, command("evaluate", folder, *scoring, "--per", "target", *FLAGS)[1])
    assert "fixed. Leave out --frozen" in command("evaluate", "task", *scoring, "--frozen")[2]
    assert command("audit", "task")[0] == command("verify", "task")[0] == 0
    assert command("run", "task-fold1.toml", EXAMPLE, "--out", "again")[0] == 0
    assert sqlsplit.load("again").fingerprint() == tasks[1].fingerprint()
    assert "gives a task" in command("run", "task-fold1.toml", EXAMPLE, "--drop-cold")[2]


def test_no_output_replaces_an_input(command, tmp_path):
    assert command("leave-last-out", EXAMPLE, "--out", "split")[0] == 0
    (tmp_path / "items.csv").write_text("item_id\n101\n")
    for words in (
        ["task", "split", "--out", "split"],
        ["task", "split", "--candidates", "items.csv", "--out", "t", "--save-recipe", "items.csv"],
        ["run", "split", EXAMPLE, "--drop-cold", "--out", "split"],
    ):
        status, _, error = command(*words, "--overwrite")
        assert status == 2 and "is the input" in error


@pytest.mark.slow
def test_one_file_of_candidates_serves_every_fold_and_its_recipe(command, folds):
    items = pa.table({"fold": [0] * 20 + [1] * 30, "item_id": [*range(101, 121), *range(101, 131)]})
    pq.write_table(items, "items.parquet")
    words = "--candidates", "items.parquet", "--out", "task", "--save-recipe", "t.toml"
    assert command("task", folds[0], *words)[0] == 0
    assert pq.ParquetFile("task/fold=1/candidates.parquet").read() == items.slice(20)
    assert "--given candidates=FILE" in command("run", "t-fold1.toml", EXAMPLE)[2]
    _, out, _ = command("run", "t-fold1.toml", EXAMPLE, "--given", "candidates=items.parquet")
    assert f"the recipe's, {sqlsplit.load('task/fold=1').fingerprint()}" in out


@pytest.mark.slow
def test_folds_are_compared_as_runs_and_the_gate_stops_a_worse_model(command, folds):
    (folder, tasks), runs = folds, []
    for model, sign in (("old", 1), ("new", -1)):
        lists = [lists_of(task, fold, sign) for fold, task in enumerate(tasks)]
        pq.write_table(pa.concat_tables(lists), f"{model}.parquet")
        runs += [
            t.score(lists[n], 3, model=model, fold=n, metrics=["ndcg"]) for n, t in enumerate(tasks)
        ]
    words = ["evaluate", folder, "old.parquet", "new.parquet", "--per", "target", *FLAGS, "-k", 3]
    words += ["--metrics", "ndcg", "--no-baselines", "--json", "--max-drop", "ndcg@3=0.01"]
    status, out, _ = command(*words, "--against", "old", "--save-runs", "runs")
    expected = sqlsplit.compare(runs, against="old").table.sort_by("model").to_pylist()
    assert (status, sorted(json.loads(out)["table"], key=lambda row: row["model"])) == (1, expected)
    assert sqlsplit.compare("runs", against="old").table.sort_by("model").to_pylist() == expected
    assert command(*words, "--against", "new")[0] == 0


def test_files_and_folds_that_do_not_go_together(command, folds):
    folder, tasks = folds
    lists = pa.concat_tables(lists_of(task, fold) for fold, task in enumerate(tasks))
    pq.write_table(lists, "both.parquet")
    pq.write_table(lists.drop_columns("fold"), "plain.parquet")
    assert "plain: DIR holds 2 folds" in command("evaluate", folder, "plain.parquet")[2]
    assert "hold several folds" in command("evaluate", folder / "fold=0", "both.parquet")[2]


def test_reading_flags_are_for_the_recommendations(command, tmp_path):
    sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]}).write(tmp_path / "s")
    (tmp_path / "kaggle.csv").write_text("customer_id,prediction\n1,7 8\n")
    reading = ["--lists", "--user-delimiter", ",", "--skip", 1]
    _, out, _ = command(
        "evaluate", "s", "kaggle.csv", *reading, "--no-exclude-seen", "--metrics", "mrr", "--json"
    )
    assert json.loads(out)["table"][0]["mean"] == 0.5


@pytest.mark.slow
def test_audit_and_verify_take_each_fold(command, folds, tmp_path):
    status, out, _ = command("audit", folds[0], "--json")
    assert (status, [each["fold"] for each in json.loads(out)]) == (0, [0, 1])
    assert command("audit", folds[0], "--max", "rows=1")[0] == 1
    for fold in range(2):
        sqlsplit.load(folds[0] / f"fold={fold}").write(tmp_path / "copy" / f"fold={fold}")
    assert command("verify", "copy")[0] == 0
    (tmp_path / "copy" / "fold=0" / "test.parquet").write_bytes(b"")
    status, out, _ = command("verify", "copy")
    assert status == 1 and "test.parquet has changed" in out and "fold=1 matches" in out


def test_folds_of_two_draws_are_not_pooled(tmp_path, capsys):
    folds = str(tmp_path / "folds")
    for n in "01":
        assert main(["k-fold", str(EXAMPLE), "--fold", n, "--seed", n, "--out", folds]) == 0
    assert main(["task", folds, "--out", str(tmp_path / "task")]) == 2
    assert "made with different arguments" in capsys.readouterr().err

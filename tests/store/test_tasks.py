"""A task that was written, or made from its recipe, is the same task."""

import hashlib
import json
import subprocess
import sys
import tomllib

import pyarrow as pa
import pyarrow.csv
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from pages import ROOT

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.features.store import manifest

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
LOG = {"user": [1, 1, 1, 2, 2, 2], "item": list("abcbad"), "ts": [1, 2, 3, 1, 2, 3]}
ITEMS = list(range(101, 131))
TERMS = {
    "plain": {},
    "drawn": {"per": "target", "negatives": 3, "negatives_by": "popularity", "seed": 4},
    "graded": {"part": "validation", "relevance": "rating - 2", "frozen": True, "sample": 9},
    "catalogue": {"candidates": {"item_id": ITEMS}, "ids": "log", "equal_scores": "worst"},
    "given": {"negatives": dict.fromkeys(range(1, 61), ITEMS[:3]), "ids": "log"},
    "features": {"features": {"item_id": ITEMS, "feature": ["a", "b", "c"] * 10}, "ids": "log"},
    "ratings": {"rating": "rating"},
    "train": {"part": "train", "per": "target"},
}


@pytest.fixture(scope="module")
def split():
    log = sqlsplit.read(EXAMPLE).where("rating > 1")
    return sqlsplit.time_cut(log, 0.2, validation=0.1).drop_cold().encode(ids="cleaned")


@pytest.fixture
def folder(tmp_path):
    task = sqlsplit.leave_last_out(LOG).task(candidates={"item": list("acd")})
    task.write(tmp_path / "task")
    return tmp_path / "task"


@pytest.mark.sampled(8)
@pytest.mark.parametrize("name", TERMS)
def test_a_task_comes_back_from_its_folder_and_its_recipe(split, tmp_path, name):
    task = split.task(**TERMS[name])
    task.write(tmp_path / "task")
    loaded = sqlsplit.load(tmp_path / "task")
    (tmp_path / "task.toml").write_text(loaded.recipe())
    stored = {term: tmp_path / "task" / f"{term}.parquet" for term in task._state.sources}
    for again in (loaded, sqlsplit.run(tmp_path / "task.toml", EXAMPLE, **stored)):
        assert again.fingerprint() == task.fingerprint()
        assert again.summary()["terms"] == task.summary()["terms"]
        assert (again.targets, again.candidates) == (task.targets, task.candidates)
        assert again.split.test == split.test
    queries = pq.read_table(tmp_path / "task" / "queries.parquet")
    assert queries["history"].to_pylist() == task.sequences()["history"].to_pylist()


def test_what_is_stored_is_the_source_as_it_was_read(tmp_path):
    (file := tmp_path / "c.csv").write_text("who,what\n1,c\n1,d\n2,c\n2,d\n")
    task = sqlsplit.leave_last_out(LOG).task(
        candidates=sqlsplit.read(file, user="who", item="what")
    )
    file.unlink()
    task.write(tmp_path / "task")
    assert sqlsplit.load(tmp_path / "task").candidates == task.candidates


def test_a_recipe_names_a_file_of_candidates_and_needs_it_again(tmp_path):
    (file := tmp_path / "items.csv").write_text("item\na\nc\nd\n")
    task = sqlsplit.leave_last_out(LOG).task(candidates=file)
    (recipe := tmp_path / "task.toml").write_text(task.recipe())
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    stated = tomllib.loads(task.recipe())["task"]
    assert stated["files"] == [{"term": "candidates", "name": "items.csv", "sha256": digest}]
    assert str(tmp_path) not in task.recipe()
    with pytest.raises(SplitError, match=rf"'items\.csv' with SHA-256 {digest}. Pass candidates="):
        sqlsplit.run(recipe, LOG)
    with pytest.raises(SplitError, match="no task that was given negatives"):
        sqlsplit.run(recipe, LOG, candidates=file, negatives=file)
    other = {"item": list("cd")}
    with pytest.raises(SplitError, match="a source is not the one"):
        sqlsplit.run(recipe, LOG, candidates=other)
    assert (
        sqlsplit.run(recipe, LOG, candidates=other, check=False).fingerprint()
        != stated["fingerprint"]
    )
    assert sqlsplit.run(recipe, LOG, candidates=file).fingerprint() == stated["fingerprint"]


@pytest.mark.parametrize("other", [{"stars": [1, 2, 3, 4, 5, 1]}, {"feature": list("xyy")}])
def test_other_ratings_or_features_are_not_the_recipes_task(tmp_path, other):
    log, features = (
        LOG | {"stars": [1, 2, 3, 4, 5, 5]},
        {"item": list("abc"), "feature": list("xxy")},
    )
    task = sqlsplit.leave_last_out(log).task(rating="stars", features=features)
    (recipe := tmp_path / "task.toml").write_text(task.recipe())
    (log if "stars" in other else features).update(other)
    with pytest.raises(SplitError, match=r"Cannot make the task.*its fingerprint is"):
        sqlsplit.run(recipe, log, features=features)


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", ["queries.parquet", "candidates.parquet", "manifest.json"])
def test_a_changed_file_is_named(folder, name):
    changed = (folder / name).read_bytes().replace(b'"frozen": false', b'"frozen": true')
    (folder / name).write_bytes(changed + b" ")
    with pytest.raises(SplitError, match=f"{name} has changed"):
        sqlsplit.load(folder)


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"exclude_seen": False}, "The terms were edited"),
        ({"relevance": "ts IN (FROM 'other.csv')"}, "has a subquery.*trusted=True"),
        ({"candidates": "other.csv"}, "cannot be 'other.csv'"),
        ({"features": "given"}, r"features\.parquet"),
        ({"per": 3}, "per must be"),
    ],
)
def test_terms_that_were_edited_and_sealed_again_are_refused(folder, edit, message):
    stated = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").unlink()
    del stated["sha256"]
    manifest.seal(folder, stated | {"task": stated["task"] | edit})
    with pytest.raises(SplitError, match=rf"manifest\.json.*{message}"):
        sqlsplit.load(folder)


def test_a_trusted_task_may_use_any_sql(tmp_path):
    task = sqlsplit.leave_last_out(LOG).task(relevance="ts IN (SELECT 3)")
    task.write(tmp_path)
    with pytest.raises(SplitError, match="trusted=True"):
        sqlsplit.run(tmp_path, LOG)
    for again in (sqlsplit.load(tmp_path, trusted=True), sqlsplit.run(tmp_path, LOG, trusted=True)):
        assert again.fingerprint() == task.fingerprint()


@pytest.mark.slow
def test_a_task_goes_to_another_file_system(folder, tmp_path):
    there = pa.fs.SubTreeFileSystem(str(tmp_path), pa.fs.LocalFileSystem())
    task = sqlsplit.load(folder)
    task.write("there", filesystem=there)
    assert sqlsplit.load("there", filesystem=there).fingerprint() == task.fingerprint()


FIRST_LAB = """
import sys, pathlib, pyarrow.parquet as pq, sqlsplit
split = sqlsplit.time_cut(sys.argv[1], 0.2, ties="hash").drop_cold()
task = split.task(per="target", frozen=True, relevance="rating >= 3", negatives=9, seed=7)
pathlib.Path("task.toml").write_text(task.recipe())
pq.write_table(task.score(task.baseline("next"), 5, model="theirs"), "theirs.parquet")
print(task.evaluate(task.baseline("next"), 5)["ndcg"])
"""
SECOND_LAB = """
import json, sqlsplit
task = sqlsplit.run("task.toml", "log.parquet")
lists = task.candidates.append_column("score", task.candidates["item_id"])
table = sqlsplit.compare(["theirs.parquet", task.score(lists, 5, model="ours")], metrics=["ndcg@5"])
print(json.dumps([table.table.to_pylist(), str(table), task.evaluate(lists, 5)["ndcg"]]))
"""


@pytest.mark.slow
def test_a_second_lab_adds_its_model_to_the_table_with_no_term_typed(tmp_path):
    def lab(name, program, *arguments):
        words = [sys.executable, "-c", program, *arguments]
        done = subprocess.run(words, cwd=tmp_path / name, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    (tmp_path / "first").mkdir()
    theirs = lab("first", FIRST_LAB, EXAMPLE)
    (tmp_path / "first").rename(tmp_path / "second")
    pq.write_table(pa.csv.read_csv(EXAMPLE), tmp_path / "second" / "log.parquet")
    rows, printed, ours = lab("second", SECOND_LAB)
    means = {row["model"]: row["mean"] for row in rows}
    assert means == pytest.approx({"theirs": theirs, "ours": ours})
    assert "frozen=True" in printed and "negatives=9" in printed

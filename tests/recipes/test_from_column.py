"""A labelled table is a split like any other."""

import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest
from comparing import rows_by_part
from pages import ROOT

import sqlsplit
from sqlsplit import SplitError

# A coarse clock makes ties.
LOG = duckdb.sql(
    "SELECT * REPLACE (timestamp // 864000 AS timestamp) FROM read_csv(?)",
    params=[str(ROOT / "docs" / "examples" / "ratings.csv")],
).to_arrow_table()
CUT = {"test": 0.2, "validation": 0.2, "gap": 1, "target": "random", "look_ahead": True}
CUT_IN_SQL = "time_cut('core', test := 0.2, validation := 0.2, gap := 1, target := 'random'"


@pytest.fixture(scope="module")
def macros():
    with duckdb.connect() as connection:
        connection.execute((ROOT / "sql" / "sqlsplit.sql").read_text("utf-8"))
        connection.from_arrow(LOG).create("log")
        connection.execute("CREATE TABLE core AS FROM k_core('log', 2, keep_dropped := true)")
        connection.execute(f"CREATE TABLE cut AS FROM {CUT_IN_SQL}, look_ahead := true)")
        connection.execute("CREATE TABLE warm AS FROM pick_targets('cut', min_history := 14)")
        yield lambda query: connection.sql(query).to_arrow_table()


@pytest.fixture(scope="module")
def cut():
    return sqlsplit.time_cut(sqlsplit.read(LOG).k_core(2), **CUT)


def labelled(split):
    labels = split.labels
    return pa.table([*LOG.columns, *labels.columns], LOG.column_names + labels.column_names)


def assert_same(theirs, ours, parts=("validation", "test")):
    assert rows_by_part(theirs) == rows_by_part(ours)
    assert theirs.fingerprint() == ours.fingerprint()
    assert theirs.audit().counts() == ours.audit().counts()
    for part in parts:
        histories = [each.task(part, per="target").sequences() for each in (theirs, ours)]
        assert histories[0].equals(histories[1])


@pytest.mark.slow
def test_what_a_macro_made_is_pythons_split(macros, cut):
    assert {"k_core", "gap", "after_target"} <= set(cut.summary()["dropped"])
    split = sqlsplit.from_column(macros("FROM cut"))
    assert split.summary()["arguments"] == {"column": "split", "validation": True, "assigned": True}
    assert_same(split, cut, ("train", "validation", "test"))
    for terms in ({"frozen": True}, {"part": "validation", "per": "target"}):
        assert split.task(**terms).fingerprint() == cut.task(**terms).fingerprint()
    assert_same(split.drop_cold().refit(), cut.drop_cold().refit(), ["test"])


@pytest.mark.slow
def test_filters_that_the_labels_show_are_kept(macros, cut, tmp_path):
    split, warm = sqlsplit.from_column(macros("FROM warm")), cut.pick_targets(min_history=14)
    assert warm.summary()["dropped"]["no_target"]
    assert_same(split, warm)
    split.write(tmp_path)
    for each in (split, sqlsplit.load(tmp_path)):
        with pytest.raises(SplitError, match=r"cannot apply afresh.*before any filter"):
            each.refit()


@pytest.mark.slow
def test_it_is_written_loaded_reported_and_made_again(macros, tmp_path, duckdb_cli):
    duckdb.from_arrow(macros("FROM warm")).to_parquet(str(file := tmp_path / "labelled.parquet"))
    split = sqlsplit.from_column(file).encode().pick_targets(min_history=3)
    split.write(tmp_path / "split", fingerprint=True)
    loaded = sqlsplit.load(tmp_path / "split")
    assert_same(loaded, split)
    (tmp_path / "split.toml").write_text(split.recipe())
    for recipe in ("split", "split.toml"):
        assert rows_by_part(sqlsplit.run(tmp_path / recipe, file)) == rows_by_part(split)
    loaded.report(tmp_path / "report.html")
    assert "from_column" in (tmp_path / "report.html").read_text("utf-8")
    assert split.fingerprint() in loaded.describe()
    parts = [line.split(",")[-2] for line in duckdb_cli(split.sql).stdout.splitlines()[1:]]
    assert parts == split.labels["split"].to_pylist()
    with pytest.raises(SplitError, match="cannot apply afresh"):
        loaded.refit()


@pytest.mark.slow
def test_without_the_struct_the_times_tell_what_was_validations(cut):
    assert_same(sqlsplit.from_column(labelled(cut)), cut)
    with pytest.raises(SplitError, match="after_target, context were validation's"):
        sqlsplit.from_column(labelled(cut)).refit()
    plain = sqlsplit.time_cut(LOG, 0.2, validation=0.2, gap=1)
    assert_same(sqlsplit.from_column(labelled(plain)).refit(), plain.refit(), ["test"])


def test_a_drawn_fold_in_needs_its_argument():
    ours = sqlsplit.holdout_users(LOG, 0.3, fold_in=0.5, fold_in_by="random")
    with pytest.raises(SplitError, match="pass drawn_context=True"):
        sqlsplit.from_column(labelled(ours))
    assert_same(sqlsplit.from_column(labelled(ours), drawn_context=True), ours, ["test"])


@pytest.mark.slow
def test_a_partitioned_folder_keeps_tied_rows_in_the_history(tmp_path):
    ours = sqlsplit.leave_last_out(sqlsplit.read(LOG).k_core(2), validation=1)
    assert ours.summary()["tied_users"]
    duckdb.from_arrow(labelled(ours)).to_parquet(str(tmp_path / "all"), partition_by=["split"])
    split = sqlsplit.from_column(sqlsplit.read(tmp_path / "all").where("drop_reason IS NULL"))
    assert split.dropped.num_rows == ours.dropped.num_rows
    assert split.fingerprint() == ours.fingerprint()
    assert split.train.to_pylist() == ours.train.to_pylist()
    assert split.task().sequences()["history"].equals(ours.task().sequences()["history"])


@pytest.mark.slow
def test_a_rule_of_your_own_on_the_command_line(tmp_path):
    (tmp_path / "log.csv").write_text("user,item,ts\n1,a,1\n1,b,2\n1,c,3\n")
    rule = "part=['train', 'dropped', 'test'][ts]"
    call = ["from-column", "log.csv", "--derive", rule, "--column", "part", "--out", "split"]
    subprocess.run([sys.executable, "-m", "sqlsplit", *call], cwd=tmp_path, check=True)
    split = sqlsplit.load(tmp_path / "split")
    assert split.test.to_pylist() == [{"user": 1, "item": "c", "ts": 3}]
    assert split.dropped["drop_reason"].to_pylist() == ["given"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"part": ["train", "test"]}, "column='split' is not a column"),
        ({"split": ["train", "val"]}, "holds 'val', not train, validation"),
        ({"split": ["train", None]}, "holds NULL"),
        ({"split": [0, 1]}, "holds '0'"),
        ({"split": ["train", "test"], "drop_reason": [None, "bot"]}, "Only a dropped row"),
        ({"split": ["train", "dropped"], "drop_reason": [None, "test"]}, "taken for a part"),
        ({"split": ["train", "test"], "assigned": ["ann", "bo"]}, "your own, rename it"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, message):
    with pytest.raises(SplitError, match=message):
        sqlsplit.from_column({"user": [1, 1], "item": [7, 8]} | labels)


def test_a_reason_for_each_row_is_refused():
    log = {"user": [1] * 51, "item": range(51), "split": ["dropped"] * 51, "drop_reason": range(51)}
    with pytest.raises(SplitError, match="at most 50"):
        sqlsplit.from_column(log)


def test_labels_as_people_type_them(tmp_path):
    rows = "1, a, 1, Train,\n1, b, 2, dropped, k_core\n1, c, 3, TEST,\n1, d, 4, dropped, \x1b[2J\n"
    (file := tmp_path / "log.csv").write_text(f"User, Item, Time, SPLIT, Drop Reason\n{rows}")
    split = sqlsplit.from_column(file)
    assert split.labels["drop_reason"].to_pylist() == [None, "k_core", None, "\x1b[2J"]
    assert split.task().sequences()["history"].to_pylist() == [["a"]]
    assert "\x1b" not in str(split)

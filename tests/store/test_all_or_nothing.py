"""A write leaves the new split, the earlier one or none, and `verify` notices any change."""

import errno
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from comparing import log_of

import sqlsplit
from sqlsplit.features.store import manifest, output

ROWS = [(1, "a", 1), (1, "b", 2), (1, "c", 3)]
WRITER = """
import sys, duckdb, sqlsplit
rows = duckdb.sql("SELECT range % 999 user_id, range item_id, range ts FROM range(2000000)")
sqlsplit.leave_last_out(rows).write(sys.argv[1], "csv", overwrite=True)
"""


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def later():
    return sqlsplit.leave_last_out(log_of(ROWS), 2)


@pytest.fixture
def folder(tmp_path):
    sqlsplit.leave_last_out(log_of(ROWS)).write(tmp_path / "split")
    return tmp_path / "split"


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_writer_stopped_part_way_leaves_the_earlier_split(folder, later, stop):
    before = contents(folder)
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], stderr=subprocess.PIPE) as writer:
        while not any(file.stat().st_size > 1000 for file in folder.glob(".*/new/train.csv")):
            assert writer.poll() is None, writer.stderr.read()
            time.sleep(0.002)
        writer.send_signal(stop)
        assert writer.wait() != 0
    assert before.items() <= contents(folder).items()
    assert stop == signal.SIGKILL or contents(folder) == before
    assert sqlsplit.load(folder).test["item_id"].to_pylist() == ["c"]
    later.write(folder, overwrite=True)
    assert contents(folder).keys() == before.keys()


@pytest.mark.sampled(4)
@pytest.mark.parametrize("moves", range(15))
def test_a_swap_that_stops_after_any_move_is_undone(folder, later, monkeypatch, moves):
    before, rename, count = contents(folder), Path.rename, iter(range(99))

    def interrupted(source, target):
        if next(count) == moves:
            assert not (folder / "manifest.json").exists() or not manifest.mismatches(folder)
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        later.write(folder, overwrite=True)
    assert contents(folder) == before


def test_a_full_disk_leaves_what_was_there(folder, later, monkeypatch, tmp_path):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(tmp_path)
    monkeypatch.setattr("pyarrow.parquet.ParquetWriter.write_table", full)
    for target in (folder, tmp_path / "new"):
        with pytest.raises(sqlsplit.SplitError, match=r"No space left.*another disk"):
            later.write(target, overwrite=True)
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_overwrite_replaces_only_what_a_manifest_lists(folder, later):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(sqlsplit.SplitError, match="overwrite=True"):
        later.write(folder)
    later.write(folder, "csv", overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"
    assert not (folder / "train.parquet").exists()
    (folder / "test.tsv").write_text("mine")
    before = contents(folder)
    with pytest.raises(sqlsplit.SplitError, match=r"test\.tsv is in the way"):
        later.write(folder, "tsv", overwrite=True)
    assert contents(folder) == before


def test_the_input_is_never_overwritten(folder):
    split = sqlsplit.leave_last_out(folder / "train.parquet")
    with pytest.raises(sqlsplit.SplitError, match=r"train\.parquet is the input"):
        split.write(folder, overwrite=True)
    with pytest.raises(sqlsplit.SplitError, match="is the input"):
        sqlsplit.load(folder).encode().write(folder, overwrite=True)
    assert sqlsplit.load(folder).train.num_rows == 2


@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
def test_an_empty_part_does_not_replace_a_good_split(folder, tmp_path):
    before, empty = contents(folder), sqlsplit.leave_last_out(log_of(ROWS[:1]), short_users="train")
    with pytest.raises(sqlsplit.SplitError, match=r"no test rows.* which has 1\."):
        empty.write(folder, overwrite=True)
    assert contents(folder) == before
    for _ in range(2):
        empty.write(tmp_path / "all in train", overwrite=True)


def test_a_file_is_replaced_only_on_request_and_only_when_whole(tmp_path, later):
    (page := tmp_path / "index.html").write_text("<!doctype html>mine")
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    before = contents(tmp_path)
    with pytest.raises(sqlsplit.SplitError, match=r"index\.html exists. Pass overwrite=True"):
        later.report(page)
    with pytest.raises(KeyboardInterrupt), output.file(page, overwrite=True) as staged:
        staged.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == before
    # As after a kill, nothing cleans up.
    killed = output.file(page, overwrite=True)
    killed.__enter__().write_text("half")
    later.report(page, overwrite=True)
    assert "mine" not in page.read_text()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["index.html", "manifest.json"]


def test_an_empty_folder_and_the_current_one_can_be_written(tmp_path, later, monkeypatch):
    monkeypatch.chdir(tmp_path)
    later.write(".")
    assert sqlsplit.load(".").test.equals(later.test)


def changed_byte(folder):
    data = bytearray((folder / "test.parquet").read_bytes())
    data[len(data) // 2] ^= 1
    (folder / "test.parquet").write_bytes(data)


def swapped(folder):
    (folder / "test.parquet").rename(folder / "held")
    (folder / "train.parquet").rename(folder / "test.parquet")
    (folder / "held").rename(folder / "train.parquet")


@pytest.mark.sampled(3)
@pytest.mark.parametrize("check", [sqlsplit.verify, sqlsplit.load])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (changed_byte, r": test\.parquet has changed\.$"),
        (swapped, r"test\.parquet has changed; train\.parquet has changed"),
        (lambda folder: (folder / "context.parquet").unlink(), r"context\.parquet is missing"),
        (lambda folder: (folder / "manifest.json").unlink(), "no manifest.json"),
        (lambda folder: (folder / "manifest.json").write_text("[1"), "damaged"),
    ],
)
def test_damage_is_named(folder, check, damage, message):
    check(folder)
    damage(folder)
    with pytest.raises(sqlsplit.SplitError, match=message):
        check(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format_version": 4, "files": None}, "format version 4.*newer sqlsplit"),
        ({"files": {"../precious": {"sha256": ""}}}, "outside its folder"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(folder, later, edit, message):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | edit))
    for use in (sqlsplit.load, sqlsplit.verify, lambda path: later.write(path, overwrite=True)):
        with pytest.raises(sqlsplit.SplitError, match=message):
            use(folder)

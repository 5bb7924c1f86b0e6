"""Labels, positions and tables for other tools, and files that other programs open."""

import csv
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_by_part, rows_of
from reference import PARTS

import sqlsplit

TABLE = log_of([(1, "c", 3), (2, "a", 1), (1, "a", 1), (1, "b", 2)])
LABELS = [("test", None), ("dropped", "short_user"), ("train", None), ("validation", None)]


@pytest.fixture
def split():
    return sqlsplit.leave_last_out(TABLE, validation=1)


def test_labels_and_indices_follow_the_input(split):
    assert split.labels.column_names == ["split", "drop_reason"]
    assert rows_of(split.labels) == LABELS
    assert [split.indices(part).to_pylist() for part in PARTS] == [[2], [3], [0], [], [1]]
    assert split.indices("train").type == pa.int64()
    with pytest.warns(sqlsplit.SplitWarning):
        empty = sqlsplit.leave_last_out(TABLE.slice(0, 0))
    assert (empty.labels.schema, len(empty.indices("train"))) == (split.labels.schema, 0)


def test_to_table_stays_within_the_users_transaction(split):
    connection, name = duckdb.connect(), 'my "rows"; --'
    connection.execute("CREATE SCHEMA s; BEGIN")
    split.to_table(f"s.{name}", connection=connection)
    with pytest.raises(sqlsplit.SplitError, match="overwrite=True"):
        split.to_table(f"s.{name}", connection=connection)
    stored = connection.sql('FROM s."my ""rows""; --"')
    assert stored.fetchall() == [a + b for a, b in zip(rows_of(TABLE), LABELS, strict=True)]
    rows = stored.project("* EXCLUDE (drop_reason)")
    sqlsplit.leave_last_out(rows, connection=connection).to_table("again")
    assert connection.table("again").columns[-3:] == ["split", "split_", "drop_reason"]
    assert len(connection.sql("SHOW ALL TABLES").fetchall()) == 2
    connection.execute("ROLLBACK")
    assert connection.sql("SHOW ALL TABLES").fetchall() == []
    with pytest.raises(sqlsplit.SplitError, match="connection="):
        split.to_table("labelled")


def test_siblings_with_long_names_are_written_at_once(tmp_path, monkeypatch):
    together, write = Barrier(3), pq.ParquetWriter.close
    folders = [tmp_path / f"{'é' * 70}{n}" for n in range(3)]
    splits = [sqlsplit.leave_last_out(TABLE) for _ in folders]

    def close(writer):
        """A fourth writer starts while the three are under way."""
        if writer.is_open and str(writer.where).endswith("train.parquet"):
            if together.wait(60) == 0:
                splits[0].write(tmp_path / f"{'é' * 70}3", "csv")
            together.wait(60)
        write(writer)

    monkeypatch.setattr(pq.ParquetWriter, "close", close)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(sqlsplit.Split.write, splits, folders))
    assert [sqlsplit.load(folder).test.num_rows for folder in tmp_path.iterdir()] == [1] * 4


@pytest.mark.parametrize("cache", ["s_pre_adj_mat.npz", "saved/data-for-BPR-dataloader.pth"])
def test_a_frameworks_cache_stops_an_overwrite(tmp_path, cache):
    split = sqlsplit.leave_last_out(log_of([(1, 1, 1), (1, 2, 2), (2, 2, 1), (2, 1, 2)]))
    split.write(tmp_path, "lightgcn")
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "BPR-Jan-01.pth").touch()
    (tmp_path / cache).touch()
    with pytest.raises(sqlsplit.SplitError, match=cache):
        split.write(tmp_path, "lightgcn", overwrite=True)
    (tmp_path / cache).unlink()
    split.write(tmp_path, "lightgcn", overwrite=True)


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "'=1", "''@"]
HARMLESS = ["-1", "+44", "-", "a=b", "'a"]


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_formulas_are_escaped_and_load_undoes_it(tmp_path, format, delimiter, shell):
    ids = [*FORMULAS, *HARMLESS, "last"]
    table = log_of([(1, item, n) for n, item in enumerate(ids)])
    split = sqlsplit.leave_last_out(
        table.append_column("=n", pa.array([-1.5e-9] * len(ids))), exact_ids=True
    )
    with pytest.raises(sqlsplit.SplitError, match=r"header holds '=n'.*escape_formulas=False"):
        split.write(tmp_path / "plain", format)
    split.write(tmp_path / "plain", format, escape_formulas=False)
    split.write(tmp_path / "safe", format, escape_formulas=True)
    with (tmp_path / "safe" / f"train.{format}").open(newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter)
    assert (header[-1], rows[0][-1]) == ("'=n", "-1.5e-9")
    assert [row[1] for row in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
    for name in ("plain", "safe"):
        loaded = sqlsplit.load(tmp_path / name)
        assert loaded.train.equals(split.train)
    [result] = shell.run([(loaded.sql, "SELECT item_id FROM split")])
    assert result["item_id"].to_pylist() == ids


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "\t=A1", "-2+cmd|x", "+x\n(1)"])
def test_a_formula_is_refused_unless_escaping_is_stated(tmp_path, text):
    split = sqlsplit.leave_last_out(log_of([(1, "a", 1), (1, text, 2)]))
    with pytest.raises(sqlsplit.SplitError, match=r"'item_id' holds .*escape_formulas=True"):
        split.write(tmp_path / "split", "csv")
    assert list(tmp_path.iterdir()) == []


def test_ids_and_numbers_are_no_formulas(tmp_path):
    ids = [*HARMLESS, "--Zq_3", "@ann", "+44 20 7946"]
    split = sqlsplit.leave_last_out(log_of([(-1, item, n) for n, item in enumerate(ids)]))
    with warnings.catch_warnings(action="error"):
        split.write(tmp_path, "csv")
    assert '"--Zq_3"' in (tmp_path / "train.csv").read_text()
    with pytest.raises(sqlsplit.SplitError, match="escape_formulas does not apply"):
        split.write(tmp_path, overwrite=True, escape_formulas=True)


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_ids_that_cleaning_removed_come_back_as_null(tmp_path, format):
    required = pa.schema(column.with_nullable(False) for column in TABLE.schema)
    log = sqlsplit.read(TABLE.cast(required)).where("user_id = 1")
    split = sqlsplit.leave_last_out(log).encode(ids="cleaned")
    split.write(tmp_path, format)
    loaded = sqlsplit.load(tmp_path)
    assert rows_of(loaded.dropped) == [(None, 0, 1, "filtered")]
    assert rows_by_part(loaded) == rows_by_part(split)
    assert loaded.fingerprint() == split.fingerprint() != split.fingerprint(dropped=False)

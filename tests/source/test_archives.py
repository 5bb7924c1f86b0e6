"""Zip and tar archives, as they are downloaded."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import tomllib
import unicodedata
import zipfile

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_of

import sqlsplit
from sqlsplit import SplitError
from sqlsplit.readers import limits

ROWS = [(1, "a", 1), (1, "b", 2)]
TEXT = b"user_id,item_id,timestamp\n1,a,1\n1,b,2\n"
MOVIELENS = {"ml/README.txt": b"Hello", "ml/ratings.csv": TEXT, "__MACOSX/ml/._ratings.csv": b"\0"}


def packed(members, kind="zip"):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return file.getvalue()
    with tarfile.open(fileobj=file, mode=f"w:{kind.partition('.')[2]}") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    """Reads bytes as a file. A refusal must leave nothing in the spill folder."""
    (spill := tmp_path / "spill").mkdir()

    def read(data, name="log.bin", **options):
        (tmp_path / name).write_bytes(data)
        connection, before = duckdb.connect(config={"temp_directory": spill}), {*spill.iterdir()}
        try:
            return sqlsplit.read(tmp_path / name, connection=connection, **options)
        except SplitError:
            assert {*spill.iterdir()} <= before
            raise

    return read


@pytest.mark.sampled(2)
@pytest.mark.parametrize("kind", ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"])
def test_a_member_is_named_by_its_path_or_its_last_name(read, kind):
    for table in ("ratings.csv", "ml/ratings.csv"):
        assert rows_of(read(packed(MOVIELENS, kind), table=table).table) == ROWS
    with pytest.raises(SplitError, match=r"table=.*has 'ml/README.txt', 'ml/ratings.csv'\.$"):
        read(packed(MOVIELENS, kind))


def test_the_only_member_needs_no_name_and_may_be_of_any_kind(read):
    pq.write_table(log_of(ROWS), parquet := io.BytesIO())
    for name, data in {"a.csv.gz": gzip.compress(TEXT), "a/b": parquet.getvalue()}.items():
        assert rows_of(read(packed({name: data, ".DS_Store": b""})).table) == ROWS


def test_one_archive_may_be_within_another(read):
    inner = packed(MOVIELENS, "tar.gz")
    outer = packed({"Yelp/terms.pdf": b"%PDF-", "Yelp/data.tar": inner})
    assert rows_of(read(outer, table="ratings.csv").table) == ROWS
    with pytest.raises(SplitError, match="more than 4 times over"):
        read(packed({"b.zip": packed({"a.zip": outer})}), table="ratings.csv")


def test_a_compressed_file_may_be_of_any_kind_and_name(read):
    pq.write_table(log_of(ROWS), parquet := io.BytesIO())
    for name, data in [
        ("log.parquet.gz", gzip.compress(parquet.getvalue())),
        ("log.csv", gzip.compress(TEXT)),
        ("log.csv.xz", lzma.compress(TEXT)),
        ("log.csv.bz2", bz2.compress(TEXT)),
        ("log.tar.zst", pa.compress(packed({"a.csv": TEXT}, "tar"), "zstd", asbytes=True)),
    ]:
        assert rows_of(read(data, name).table) == ROWS


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_zips_names_may_be_utf_8_without_the_flag(read, form):
    name = unicodedata.normalize(form, "évalué.csv").encode()
    data = packed({"x" * len(name): TEXT, "other.csv": b""}).replace(b"x" * len(name), name)
    assert rows_of(read(data, table="évalué.csv").table) == ROWS


def test_a_name_must_fit_one_member(read):
    data = packed({"a/log.csv": TEXT, "b/log.csv": b"", "b/a/log.csv": b""})
    assert rows_of(read(data, table="a/log.csv").table) == ROWS
    for table, problem in [("log.csv", "several files"), ("og.csv", "no file")]:
        with pytest.raises(SplitError, match=f"has {problem} named '{table}'.*'b/log.csv'"):
            read(data, table=table)


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_what_is_refused(read, kind, monkeypatch):
    for cut in (5, 60):
        with pytest.raises(SplitError, match=f"Cannot unpack .*log.{kind}.*cut off"):
            read(packed(MOVIELENS, kind)[:-cut], f"log.{kind}", table="ratings.csv")
    monkeypatch.setattr(limits, "ANY_RATIO", 1000)
    with pytest.raises(SplitError, match=r"more than its limit of [\d,]+ bytes"):
        read(packed({"log.csv": bytes(2_000_000)}, kind))


@pytest.mark.parametrize("length", [1024, 1100])
def test_a_tar_that_is_cut_at_or_inside_a_header_is_refused(read, length):
    with pytest.raises(SplitError, match=r"Cannot unpack .*unexpected end"):
        read(packed({"1.csv": TEXT, "2.csv": TEXT}, "tar")[:length])


def test_a_tar_with_an_endless_name_is_refused(read):
    entry = tarfile.TarInfo("././@LongLink")
    entry.type, entry.size = tarfile.GNUTYPE_LONGNAME, 3_000_000_000
    with pytest.raises(SplitError, match="Cannot unpack"):
        read(gzip.compress(entry.tobuf(tarfile.GNU_FORMAT) + b"a" * 10_000))


def test_the_diagonals_of_a_vast_matrix_are_refused(read):
    pytest.importorskip("scipy.sparse")
    np.savez(file := io.BytesIO(), format="dia", shape=(2**31, 2**31), data=[[1]], offsets=[0])
    with pytest.raises(SplitError, match="more than its limit"):
        read(file.getvalue(), "log.npz")


def test_a_members_name_is_not_where_it_is_unpacked(read, tmp_path):
    for name in ("../../../out.csv", f"{tmp_path}/out.csv"):
        assert rows_of(read(packed({name: TEXT})).table) == ROWS
    assert not (tmp_path / "out.csv").exists()


def test_a_link_is_not_followed(read, tmp_path):
    (tmp_path / "mine.csv").write_bytes(TEXT)
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        link = tarfile.TarInfo("log.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "mine.csv")
        archive.addfile(link)
    with pytest.raises(SplitError, match="an archive with no files"):
        read(file.getvalue())


def test_messages_name_the_member_and_not_its_copy(read, tmp_path):
    place = f"ml/log.csv in {tmp_path / 'log.bin'}"
    with pytest.raises(SplitError, match=f"^{place}, line 4, has .*fewer fields"):
        read(packed({"ml/log.csv": TEXT + b"1,c\n"}))


def test_a_recipe_names_the_member_and_runs_with_or_without_the_archive(read, tmp_path):
    data = packed(MOVIELENS)
    split = sqlsplit.leave_last_out(read(data, "ml.zip", table="ratings.csv"))
    recipe = tomllib.loads(split.recipe())
    assert recipe["read"] == {"table": "ratings.csv"}
    digest = hashlib.sha256(data).hexdigest()
    assert recipe["expect"]["files"] == [{"name": "ml.zip", "sha256": digest}]
    (tmp_path / "split.toml").write_text(split.recipe())
    (tmp_path / "ratings.csv").write_bytes(TEXT)
    for name in ("ml.zip", "ratings.csv"):
        assert rows_of(sqlsplit.run(tmp_path / "split.toml", tmp_path / name).test) == ROWS[1:]
    assert "FROM interactions" in split.sql and "spill" not in split.sql

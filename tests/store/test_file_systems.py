"""Names, listings and handles on fsspec's file systems, and on a real S3 server on loopback."""

import io
import json
import random
import tarfile
import tomllib

import pytest
from buckets import bucket, s3_server  # noqa: F401
from comparing import log_of, rows_of
from pyarrow import fs
from test_object_stores import TABLE, TEXT, parquet, split  # noqa: F401

import sqlsplit


@pytest.fixture
def memory():
    kind = pytest.importorskip("fsspec.implementations.memory").MemoryFileSystem
    return type("Own", (kind,), {"store": {}, "pseudo_dirs": [""], "cachable": False})()


@pytest.fixture
def store(bucket):
    return bucket.filesystem


def items(source, **options):
    return sqlsplit.read(source, **options).table["item_id"].to_pylist()


def line(item):
    return f"user_id,item_id,timestamp\n1,{item},1\n".encode()


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", ["run[1]", "run*", "run?"])
def test_a_name_that_fsspec_would_take_for_a_pattern_is_refused(memory, split, name):
    split.write("g/run1", filesystem=memory)
    before = memory.cat(memory.find("g"))
    for filesystem in (memory, fs.PyFileSystem(fs.FSSpecHandler(memory))):
        with pytest.raises(sqlsplit.SplitError, match="for a pattern"):
            split.write(f"g/{name}", overwrite=True, filesystem=filesystem)
    assert memory.cat(memory.find("g")) == before


@pytest.mark.slow
def test_in_a_bucket_such_a_name_is_no_pattern(bucket, store, split):
    for name in ("run1", "run[1]", "run[1]"):
        split.write(f"{bucket.name}/{name}", overwrite=True, filesystem=store)
    for name in ("run1", "run[1]"):
        sqlsplit.verify(f"{bucket.name}/{name}", filesystem=store)


def test_files_that_share_one_handle_are_read_one_by_one(tmp_path):
    kind = pytest.importorskip("fsspec.implementations.tar").TarFileSystem
    with tarfile.open(tmp_path / "log.tar.gz", "w:gz", compresslevel=1) as archive:
        for n in range(16):
            data = line(f"{n:02}{random.Random(n).randbytes(40_000).hex()}")
            entry = tarfile.TarInfo(f"{n:02}.csv")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    found = items("*.csv", filesystem=kind(str(tmp_path / "log.tar.gz")))
    assert found == [f"{n:02}{random.Random(n).randbytes(40_000).hex()}" for n in range(16)]


def test_a_pattern_at_the_root(memory, tmp_path):
    memory.pipe("a.csv", TEXT)
    (tmp_path / "a.csv").write_bytes(TEXT)
    for filesystem in (memory, fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())):
        for pattern in ("*.csv", "**/*.csv", "./*.csv"):
            assert items(pattern, filesystem=filesystem) == list("abc")
    assert items("/*.csv", filesystem=memory) == list("abc")


@pytest.mark.slow
def test_what_another_client_added_is_read(bucket, store):
    for count in (1, 2):
        bucket.put(f"st/{count}.csv", line(count))
        assert items(f"{bucket.name}/st/*.csv", filesystem=store) == [1, 2][:count]


def test_a_mistyped_bucket_is_not_made(bucket, store, split):
    for _ in range(2):
        with pytest.raises(sqlsplit.SplitError, match="The bucket lakke does not exist"):
            split.write("lakke/out", filesystem=store)


def test_markers_of_folders_are_no_files(bucket, store):
    for marker in ("zero", "zero_$folder$", "zero/shop=1", "zero/shop=1_$folder$"):
        bucket.put(marker, b"")
    bucket.put("zero/shop=1/a.parquet", parquet(TABLE))
    for path in ("zero", "zero/*/*", "z*/**"):
        assert items(f"{bucket.name}/{path}", filesystem=store) == list("abc")


def test_percent_signs_in_a_url_are_decoded(bucket):
    for key, item in [("a b/c d.csv", 1), ("e f.csv", 2), ("e%20f.csv", 3)]:
        bucket.put(key, line(item))
    for path, item in [("a%20b/c%20d.csv", 1), ("a%20b/c%20*", 1), ("e%2520f.csv", 3)]:
        assert items(bucket.url(path)) == [item]


def test_keys_that_a_disk_would_confuse_get_copies_of_their_own(memory):
    for n, key in enumerate(["at=1:0/A.parquet", "at=1:0/a.parquet", "at=1%3A0/a.parquet"]):
        memory.pipe(f"log/{key}", parquet(log_of([(1, n, n)])))
    log = sqlsplit.read("log", filesystem=memory)
    assert sorted(rows_of(log.table)) == [(1, n, n, "1:0") for n in range(3)]
    copies = {str(file).casefold() for file in log._state.rows.files}
    assert len(copies) == 3 and not any(":" in copy[2:] for copy in copies)


def test_file_urls(tmp_path):
    (tmp_path / "a b.csv").write_bytes(TEXT)
    assert items((tmp_path / "a b.csv").as_uri()) == list("abc")


def test_a_source_that_has_changed_gets_no_checksum(tmp_path):
    (file := tmp_path / "log.csv").write_bytes(TEXT)
    split = sqlsplit.leave_last_out(sqlsplit.read(file).derive(one="1"))
    file.write_bytes(TEXT + b"2,a,1\n")
    assert tomllib.loads(split.recipe())["expect"]["files"] == [{"name": "log.csv"}]
    split.write(tmp_path / "out")
    written = json.loads((tmp_path / "out/manifest.json").read_text())
    assert written["source"]["files"] == [{"name": "log.csv"}]

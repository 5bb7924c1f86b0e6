"""Reading, writing, loading and verifying elsewhere: a real S3 server on loopback, and fsspec."""

import gzip
import hashlib
import io
import pickle
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from buckets import bucket, s3_server  # noqa: F401
from comparing import log_of, rows_by_part, rows_of
from pyarrow import fs

import sqlsplit

TABLE = log_of([(1, "a", 1), (1, "b", 2), (1, "c", 3)])
TEXT = b"user_id,item_id,timestamp\n1,a,1\n1,b,2\n1,c,3\n"


def parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def split():
    return sqlsplit.leave_last_out(TABLE)


@pytest.mark.slow
def test_files_patterns_and_partitions_are_read(bucket):
    bucket.put("raw/my log.csv.gz", data := gzip.compress(TEXT))
    for day in (1, 2):
        bucket.put(f"days/shop={day}/0.parquet", parquet(log_of([(1, day, 0)])))
    bucket.put("days/_temporary/0.parquet", parquet(log_of([(1, 9, 0)])))
    for path in ("raw/my log.csv.gz", "raw/m? log*"):
        split = sqlsplit.leave_last_out(bucket.url(path))
        assert rows_of(split.test) == [(1, "c", 3)]
    [file] = split._state.log.rows.files
    assert file.name == "my log.csv.gz"
    assert hashlib.sha256(file.read_bytes()).digest() == hashlib.sha256(data).digest()
    for path in (f"{bucket.name}/days", f"s3://{bucket.name}/days/?{bucket.options}"):
        split = sqlsplit.leave_last_out(path, filesystem=bucket.filesystem)
        assert rows_of(split.test) == [(1, 2, 0, "2")]
    travelled = pickle.dumps(sqlsplit.leave_last_out(bucket.url("days/**/*.parquet")))
    assert rows_of(pickle.loads(travelled).test) == [(1, 2, 0)]


@pytest.mark.slow
def test_a_listing_goes_on_past_a_thousand_files(bucket):
    for n in range(1050):
        bucket.put(f"logs/{n:04}.csv", f"user_id,item_id,timestamp\n1,{n},0\n".encode())
    split = sqlsplit.leave_last_out(bucket.url("logs/*49.csv"))
    assert split.train["item_id"].to_pylist() == list(range(49, 1000, 100))
    assert rows_of(split.test) == [(1, 1049, 0)]


@pytest.mark.slow
def test_a_split_goes_there_and_comes_back(bucket, split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    split.write(bucket.url("v1"))
    assert list(tmp_path.iterdir()) == []
    split.write("local")
    assert bucket.contents() == {f"v1/{f.name}": f.read_bytes() for f in Path("local").iterdir()}
    bucket.put("v1/notes.txt", b"mine")
    with pytest.raises(sqlsplit.SplitError, match="overwrite=True"):
        split.write(bucket.url("v1"))
    there = {"folder": f"{bucket.name}/v1", "filesystem": bucket.filesystem}
    split.encode().write(format="csv", overwrite=True, **there)
    assert {"v1/notes.txt", "v1/train.parquet"} & bucket.contents().keys() == {"v1/notes.txt"}
    sqlsplit.verify(**there)
    assert rows_by_part(sqlsplit.load(**there)) == rows_by_part(split.encode())
    bucket.put("v1/test.csv", b"changed")
    for check in (sqlsplit.verify, sqlsplit.load):
        with pytest.raises(sqlsplit.SplitError, match=rf"s3://{bucket.name}/v1 .*test\.csv has ch"):
            check(bucket.url("v1"))


@pytest.mark.slow
def test_neither_the_input_nor_a_strangers_file_is_replaced(bucket, split):
    split.write(bucket.url("v1"))
    bucket.put("v1/test.csv", b"mine")
    before = bucket.contents()
    with pytest.raises(sqlsplit.SplitError, match=r"test\.csv is in the way"):
        split.write(bucket.url("v1"), "csv", overwrite=True)
    with pytest.raises(sqlsplit.SplitError, match=r"train\.parquet is the input"):
        sqlsplit.leave_last_out(bucket.url("v1/train.parquet")).write(
            bucket.url("v1"), overwrite=True
        )
    assert bucket.contents() == before


def test_a_missing_bucket_is_named_and_not_made(bucket, split):
    for use in (sqlsplit.read, sqlsplit.load, sqlsplit.verify, split.write):
        with pytest.raises(sqlsplit.SplitError, match="The bucket s3://absent does not exist"):
            use(bucket.url("v1", "absent"))


@pytest.mark.slow
@pytest.mark.parametrize("key", ["/new/test.csv", "v1/test.csv", "/old/test.parquet"])
def test_a_write_that_fails_part_way_leaves_the_earlier_split(bucket, split, monkeypatch, key):
    from moto.s3.exceptions import AccessForbidden
    from moto.s3.models import S3Backend

    def refusing(real):
        def put(backend, *given, **named):
            if any(str(each).endswith(key) for each in [*given, *named.values()]):
                raise AccessForbidden("not allowed")
            return real(backend, *given, **named)

        return put

    split.write(bucket.url("v1"))
    before = bucket.contents()
    with monkeypatch.context() as patch:
        for method in ("put_object", "create_multipart_upload"):
            patch.setattr(S3Backend, method, refusing(getattr(S3Backend, method)))
        with pytest.raises(sqlsplit.SplitError, match=f"Cannot write to s3://{bucket.name}/v1"):
            split.write(bucket.url("v1"), "csv", overwrite=True)
    assert bucket.contents() == before


@pytest.mark.slow
def test_credentials_reach_nothing(bucket, tmp_path):
    bucket.put("log.csv", TEXT)
    bucket.put("cut.parquet", parquet(TABLE)[:-9])
    split = sqlsplit.leave_last_out(bucket.url("log.csv"))
    split.write(bucket.url("v1"))
    split.report(tmp_path / "report.html")
    loaded = sqlsplit.load(bucket.url("v1"))
    assert f"s3://{bucket.name}/v1/test.parquet" in loaded.sql
    texts = [split.sql, loaded.sql, str(split), (tmp_path / "report.html").read_text()]
    texts += [split.recipe(), split.describe(), bucket.contents()["v1/manifest.json"].decode()]
    for fail in (
        lambda: sqlsplit.read(bucket.url("cut.parquet")),
        lambda: sqlsplit.read(bucket.url("none.csv")),
        lambda: sqlsplit.read([bucket.url("log.csv"), bucket.url("v1/test.parquet")]),
        lambda: sqlsplit.read(bucket.url("v1")),
        lambda: sqlsplit.read(bucket.url("log.csv") + "&no_such_option=1"),
        lambda: sqlsplit.read(bucket.url("log.csv") + " &a b=%"),
        lambda: sqlsplit.read(Path(bucket.url("log.csv"))),
        lambda: sqlsplit.load(bucket.url("v2")),
        lambda: split.write(bucket.url("v1")),
        lambda: split.report(bucket.url("report.html")),
    ):
        with pytest.raises(sqlsplit.SplitError, match=f"s3://{bucket.name}/") as caught:
            fail()
        texts.append(str(caught.value))
    assert [text for text in texts if "dummy" in text or "Secret" in text] == []


def test_a_delta_table_is_read_there(bucket, tmp_path):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(tmp_path, log_of([(1, "old", 9)]))
    deltalake.write_deltalake(tmp_path, TABLE, mode="overwrite")
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        bucket.put(f"events/{file.relative_to(tmp_path).as_posix()}", file.read_bytes())
    split = sqlsplit.leave_last_out(bucket.url("events"))
    assert rows_of(split.train) + rows_of(split.test) == rows_of(TABLE)


@pytest.mark.parametrize("kind", ["subtree", "memory"])
def test_any_file_system_will_do(split, tmp_path, kind):
    filesystem = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    if kind == "memory":
        filesystem = pytest.importorskip("fsspec").filesystem("memory")
    folder = f"{tmp_path.name}/v1"
    split.write(folder, "csv", filesystem=filesystem)
    split.write(folder, overwrite=True, filesystem=filesystem)
    sqlsplit.verify(folder, filesystem=filesystem)
    assert rows_by_part(sqlsplit.load(folder, filesystem=filesystem)) == rows_by_part(split)
    again = sqlsplit.leave_last_out(f"{folder}/tr*.parquet", filesystem=filesystem)
    assert rows_of(again.test) == [(1, "b", 2)]


def test_what_is_no_place_is_refused(split, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, options, message in [
        ("-", {}, "Name a folder"),
        ("unknown://me:S/e@cret@lake/v1", {}, "^unknown://lake/v1 is a URL.*filesystem="),
        ("v1", {"filesystem": "s3"}, "pyarrow or fsspec"),
    ]:
        with pytest.raises(sqlsplit.SplitError, match=message):
            split.write(folder, **options)
    with pytest.raises(sqlsplit.SplitError, match="filesystem is for paths"):
        sqlsplit.read(pa.table(TABLE), filesystem=fs.LocalFileSystem())
    assert list(tmp_path.iterdir()) == []

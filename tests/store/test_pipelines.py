"""The calls of docs/pipelines.md that need another library, each against the real one.

.ci/pipelines installs and starts what those for PostgreSQL and Iceberg need.
"""

import os
import re
import shutil
import zipfile

import pyarrow.compute as pc
import pyarrow.csv
import pytest
from buckets import bucket, s3_server  # noqa: F401
from comparing import log_of, rows_of
from pages import ROOT

import sqlsplit

PAGE = (ROOT / "docs" / "pipelines.md").read_text(encoding="utf-8")
RATINGS = ROOT / "docs" / "examples" / "ratings.csv"


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    (tmp_path / "docs" / "examples").mkdir(parents=True)
    shutil.copy(RATINGS, tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)


def example(heading):
    return re.search(rf"^## {heading}\n.*?^```py\n(.*?)^```", PAGE, re.M | re.S)[1]


def run(code):
    exec(code, names := {})
    return names


@pytest.mark.slow
def test_object_stores(bucket):
    bucket.put("ratings/all.csv", RATINGS.read_bytes())
    code = re.sub(r'\w+://\w+/([^"]*)', lambda url: bucket.url(url[1]), example("Object stores"))
    assert run(code)["again"].test.equals(sqlsplit.leave_last_out(RATINGS).test)


def test_delta():
    pytest.importorskip("deltalake")
    kept = pyarrow.csv.read_csv(RATINGS).filter(pc.field("rating") >= 3)
    assert rows_of(run(example("Delta"))["split"].test) == rows_of(
        sqlsplit.leave_last_out(kept).test
    )


def test_a_zip_archive():
    pytest.importorskip("fsspec")
    with zipfile.ZipFile("ml.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(RATINGS, "ml/ratings.csv")
    assert run(example("Other file systems"))["split"].test.equals(
        sqlsplit.leave_last_out(RATINGS).test
    )


@pytest.mark.slow
def test_scikit_learn():
    pytest.importorskip("sklearn")
    names = run(example("scikit-learn"))
    times = names["frame"]["timestamp"]
    assert len(names["scores"]) == 3
    assert all(times[train].max() < times[test].min() for train, test in names["cv"])


def test_iceberg(tmp_path):
    catalogs = pytest.importorskip("pyiceberg.catalog")
    where = {"uri": "sqlite:///catalog.db", "warehouse": tmp_path.as_uri()}
    catalog = catalogs.load_catalog("lake", type="sql", **where)
    catalog.create_namespace("shop")
    rows = log_of([(1, "a", 1), (1, "b", 2), (1, "gone", 3)])
    table = catalog.create_table("shop.events", rows.schema)
    table.append(rows)
    table.delete("item_id = 'gone'")
    split = run(example("Iceberg"))["split"]
    assert (rows_of(split.train), rows_of(split.test)) == ([(1, "a", 1)], [(1, "b", 2)])
    with pytest.raises(sqlsplit.SplitError, match="an Iceberg table"):
        sqlsplit.read(table.location() + "/data")


def test_postgresql(monkeypatch):
    if not (url := os.environ.get("SQLSPLIT_POSTGRES")):
        pytest.skip("SQLSPLIT_POSTGRES does not name a server; .ci/pipelines starts one")
    dbapi = pytest.importorskip("adbc_driver_postgresql.dbapi")
    with dbapi.connect(url, autocommit=True) as database, database.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE events AS SELECT event_id, 1 AS user_id, item_id,"
            " TIMESTAMPTZ '2024-01-01 00:00+00' AS created_at"
            " FROM (VALUES (2, 'last'), (1, 'first')) AS rows (event_id, item_id)"
        )
    monkeypatch.setenv("DATABASE_URL", url)
    split = run(example("PostgreSQL"))["split"]
    assert [part["item_id"].to_pylist() for part in (split.train, split.test)] == [
        ["first"],
        ["last"],
    ]

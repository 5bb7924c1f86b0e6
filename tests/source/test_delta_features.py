"""Delta tables as Databricks writes them. deltalake cannot, so the logs are made here."""

import json
import struct
import uuid
import zlib
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_of

import sqlsplit
from sqlsplit import SplitError

deltalake = pytest.importorskip("deltalake")
pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")

FEATURES = [None, "deletionVectors"]
ROWS = [(1, "a", 1), (1, "b", 2), (1, "c", 3)]
TYPES = {"int64": "long", "string": "string", "timestamp[us, tz=UTC]": "timestamp"}


def write(folder, table, feature=None, **added):
    mapped, fields = feature == "columnMapping", []
    for n, column in enumerate(table.schema, 1):
        ids = {"delta.columnMapping.id": n, "delta.columnMapping.physicalName": f"col-{n}"}
        field = {"name": column.name, "type": TYPES[str(column.type)], "nullable": True}
        fields.append(field | {"metadata": ids if mapped else {}})
    stored = table.rename_columns(["col-1", "col-2", "col-3"]) if mapped else table
    file = folder / "0.parquet"
    pq.write_table(stored, file, use_deprecated_int96_timestamps=True, store_schema=False)
    protocol = {"minReaderVersion": 3 if feature else 1, "minWriterVersion": 7 if feature else 2}
    protocol |= {"readerFeatures": [feature], "writerFeatures": [feature]} if feature else {}
    about = {"id": "1", "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    about["schemaString"] = json.dumps({"type": "struct", "fields": fields})
    about["configuration"] = {"delta.columnMapping.mode": "name"} if mapped else {}
    add = {"path": file.name, "size": file.stat().st_size, "modificationTime": 1}
    add |= {"partitionValues": {}, "dataChange": True, "stats": '{"numRecords": 3}', **added}
    actions = [{"protocol": protocol}, {"metaData": about}, {"add": add}]
    (folder / "_delta_log").mkdir()
    (folder / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    return folder


@pytest.mark.parametrize("feature", ["deletionVectors", "columnMapping", "vacuumProtocolCheck"])
def test_a_reader_feature_changes_no_row_or_type(tmp_path, feature):
    assert sqlsplit.read(write(tmp_path, log_of(ROWS), feature)).table.equals(log_of(ROWS))


def test_a_deletion_vector_is_applied_here_and_elsewhere(tmp_path):
    from pyarrow import fs

    # The protocol's portable Roaring bitmap of row 1, in a file named for the UUID of zeros.
    bitmap = struct.pack("<IQI IIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)
    framed = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (tmp_path / f"deletion_vector_{uuid.UUID(int=0)}.bin").write_bytes(framed)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "cardinality": 1}
    vector["sizeInBytes"] = len(bitmap)
    write(tmp_path, log_of(ROWS), "deletionVectors", deletionVector=vector)
    assert rows_of(sqlsplit.read(tmp_path).table) == ROWS[::2]
    elsewhere = fs.SubTreeFileSystem(str(tmp_path.parent), fs.LocalFileSystem())
    assert rows_of(sqlsplit.read(tmp_path.name, filesystem=elsewhere).table) == ROWS[::2]


def test_it_refuses_if_the_order_of_a_scan_decides_a_tie(tmp_path):
    write(tmp_path, log_of([*ROWS[:2], (1, "c", 2)]), "deletionVectors")
    for options in ({}, {"ordered": True}):
        with pytest.raises(SplitError, match=r"keeps no order.*ties='hash'"):
            sqlsplit.read(tmp_path, **options)
    assert len(sqlsplit.read(tmp_path, ties="hash").table) == 3


@pytest.mark.parametrize("feature", FEATURES)
def test_the_end_of_time_keeps_its_year(tmp_path, feature):
    times = pa.array([datetime(y, 12, 31) for y in (2020, 9999, 1)], pa.timestamp("us", "UTC"))
    table = log_of(ROWS).set_column(2, "timestamp", times)
    assert sqlsplit.read(write(tmp_path, table, feature)).table.equals(table)


@pytest.mark.parametrize("feature", [None, "deletionVectors"])
@pytest.mark.parametrize("path", ["../0.parquet", "file://{}/0.parquet"])
def test_a_file_outside_the_table_is_not_read(tmp_path, feature, path):
    (folder := tmp_path / "table").mkdir()
    pq.write_table(log_of(ROWS), tmp_path / "0.parquet")
    with pytest.raises(SplitError, match="outside its folder"):
        sqlsplit.read(write(folder, log_of(ROWS), feature, path=path.format(tmp_path)))

"""Ctrl-C stays Ctrl-C when it lands in Python that DuckDB or Arrow called."""

import signal

import duckdb
import pyarrow as pa
import pytest

import sqlsplit

ROWS = pa.table({"user_id": [1, 1], "item_id": [1, 2], "timestamp": [1, 2]})


def press_ctrl_c(item: int) -> bool:
    signal.raise_signal(signal.SIGINT)
    return True


@pytest.fixture
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.create_function("press_ctrl_c", press_ctrl_c)
        yield connection


def test_in_a_condition(connection):
    log = sqlsplit.read(ROWS, connection=connection)
    with pytest.raises(KeyboardInterrupt):
        log.where("press_ctrl_c(item_id)")


def test_in_a_relation(connection):
    with pytest.raises(KeyboardInterrupt):
        sqlsplit.read(connection.from_arrow(ROWS).filter("press_ctrl_c(item_id)"))


def test_in_a_stream():
    def batches():
        yield from ROWS.to_batches()
        press_ctrl_c(1)

    with pytest.raises(KeyboardInterrupt):
        sqlsplit.read(pa.RecordBatchReader.from_batches(ROWS.schema, batches()))


@pytest.mark.parametrize("note", ["Query interrupted", "KeyboardInterrupt: by a user"])
def test_a_value_that_reads_like_an_interrupt_is_none(note):
    log = sqlsplit.read(ROWS.append_column("note", [[note, note]]))
    with pytest.raises(sqlsplit.SplitError, match=note):
        log.where("note::INTEGER > 0")

"""Compares what sqlsplit returns with the reference."""

import warnings
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pyarrow as pa
import reference

import sqlsplit


@contextmanager
def quietly():
    """Generated logs have holes and empty parts on purpose."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sqlsplit.SplitWarning)
        yield


def log_of(rows):
    """An Arrow table from (user, item, time) rows."""
    names = ["user_id", "item_id", "timestamp"]
    return pa.table([list(column) for column in zip(*rows, strict=True)], names=names)


def rows_of(table):
    """The rows as tuples that are equal exactly if the values are, NaN included."""
    columns = [["NaN" if v != v else v for v in reference.values(c)] for c in table.columns]
    return list(zip(*columns, strict=True))


def rows_by_part(split):
    return {part: rows_of(getattr(split, part)) for part in reference.PARTS}


def input_rows(table, log):
    """The table's rows, with the session_id that the reference's `log` gave them, if any."""
    sessions = {row.pos: row.cells.get("session_id") for row in log.rows}
    if "session_id" in table.column_names or set(sessions.values()) <= {None}:
        return rows_of(table)
    return [(*row, sessions.get(pos)) for pos, row in enumerate(rows_of(table))]


def assert_same_split(split, expected, table):
    """Each part holds the reference's rows of `table`, in order, and the same drop reasons."""
    rows, outcomes = rows_of(table), expected.outcomes
    for part in reference.PARTS:
        found = getattr(split, part)
        wanted = expected.positions(part)
        assert rows_of(found.select(table.column_names)) == [rows[pos] for pos in wanted], part
    reasons = [outcomes[pos] for pos in expected.positions("dropped")]
    assert split.dropped["drop_reason"].to_pylist() == reasons


def same_time(shown, exact):
    """Whether a time in a summary is the reference's. Summaries stop at microseconds."""
    if isinstance(shown, datetime):
        since = shown.replace(tzinfo=shown.tzinfo or UTC) - reference.EPOCH
        return abs(Fraction(since // timedelta(microseconds=1), 10**6) - exact) < Fraction(1, 10**6)
    return shown == exact or (isinstance(shown, float) and shown == float(exact))

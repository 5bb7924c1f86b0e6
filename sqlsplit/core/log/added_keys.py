"""Keys that the source has no column for: its one user, or a time from a year, month and day."""

from __future__ import annotations

from dataclasses import replace

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows


def with_added_keys(rows: Rows, keys: Keys, options: ReadOptions) -> tuple[Rows, Keys]:
    if options.user is False:
        user = pa.field("user_id", pa.int64())
        rows = _with_column(rows, user, rows.engine.expression("keys.only_user"), "user=False")
        keys = replace(keys, user=user.name)
    if options.has_date_parts:
        if options.time_format is not None:
            raise SplitError("time_format cannot go with a year, a month and a day. Leave it out.")
        labels = [find_column(rows.schema.names, name, "time") for name in options.time_columns]
        parts = [rows.names[label] for label in labels]
        values = {"source": rows.view_of(labels), "parts": parts, "labels": str(labels)}
        rows.engine.check("checks/keys.date_parts", **values)
        time = pa.field("_".join(labels), pa.timestamp("us"))
        value = rows.engine.expression("keys.from_parts", parts=parts)
        rows, keys = (
            _with_column(rows, time, value, f"time={labels}"),
            replace(keys, time=time.name),
        )
    return rows, keys


def _with_column(rows: Rows, column: pa.Field, value: Sql, option: str) -> Rows:
    if column.name in rows.schema.names:
        raise SplitError(
            f"{option} adds the column {column.name!r}, and the log has one. Use or rename it."
        )
    return rows.with_columns([column], "keyed", "keys.with_key", column=column.name, value=value)

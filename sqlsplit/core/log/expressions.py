"""The user's own SQL, as `where` and `derive` run it, and the columns that steps add."""

from __future__ import annotations

import re
from dataclasses import replace

from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import QueryError, SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.rows import in_input_order


def has_window(sql: str) -> bool:
    return re.search(r"\bover\b", sql, re.IGNORECASE) is not None


def run(log: LogState, step: str, sql: str, /, **values: object) -> Step:
    rows, keys = log.rows, log.keys
    usual = {"user_id": keys.user, "item_id": keys.item, "timestamp": keys.time}
    columns = {alias: rows.names[key] for alias, key in usual.items() if key is not None}
    taken = {name.lower() for name in rows.names.values()}
    aliases = {
        Name(alias): column
        for alias, column in (columns | {"input_row": rows.position}).items()
        if alias not in taken
    }
    seen = {"rows": rows, "removed": log.removed, "aliases": aliases, "ordered": has_window(sql)}
    visible = log.engine.view("visible", "log.visible", **seen)
    try:
        return log.engine.table(
            step, f"cleaning/{step}", visible=visible, position=rows.position, **values
        )
    except QueryError as error:
        raise SplitError(f"{step}({sql!r}) failed: {error}") from None


def with_column(log: LogState, name: str, values: Step, value: str) -> LogState:
    """The log with the column `value` of a step that has `pos`, as `name`."""
    field = log.engine.schema_of(values).field(value).with_name(name).with_nullable(True)
    given = {"column": name, "values": values, "value": Name(value)}
    rows = log.rows.with_columns([field], "input", "log.with_column", **given)
    if not log.rows.in_memory:
        return replace(log, rows=rows)
    # Beside the other columns, the new one needs no join at each use.
    engine = rows.duckdb("Arrow")
    found = engine.arrow("log.column", values=values, value=Name(value), removed=log.removed)
    [(_, whole)] = log.rows.batches(whole=True)
    column = in_input_order(found, 0).column(0).cast(field.type)
    beside = from_table(engine, whole.replace_schema_metadata().append_column(field, column))
    engine.release(values)
    beside = replace(beside, files=rows.files, stamps=rows.stamps, from_lists=rows.from_lists)
    return replace(log, rows=replace(beside, view=beside.view.scripted(rows.view)))

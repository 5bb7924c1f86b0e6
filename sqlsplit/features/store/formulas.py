"""Text that a spreadsheet would run as a formula. An apostrophe before it makes it text."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import warn

# A sign before digits alone is a number.
_START = r"[=@\t\r]|[+-][0-9.]*[^0-9.]"
FORMULA = f"^(?:{_START})"
# What only looks escaped is escaped too, so that undoing has one answer.
TO_ESCAPE = f"^('*(?:{_START}))"
ESCAPED = f"^'('*(?:{_START}))"


def safe_id_map(engine: Engine, ids: Step, file: str, escape: bool) -> Step:
    """A map of `id` and `index` as it goes into a text file: escaped, or else with a warning."""
    if escape:
        return engine.view("escaped", "store.escaped_ids", map=ids, pattern=TO_ESCAPE)
    for found in engine.records("store.first_formula", map=ids, pattern=FORMULA):
        warn_of(file, found["id"])
    return ids


def warn_of(place: str, text: str) -> None:
    warn(
        f"{place} holds {text[:40]!r}, which a spreadsheet would run as a formula. If the files "
        "may be opened in one, write with escape_formulas=True (--escape-formulas)."
    )


def first_in(table: pa.Table) -> tuple[str, str] | None:
    """A column that holds a formula or is named as one, and that formula."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if re.match(FORMULA, name):
            return name, name
        if _is_text(column):
            for found in column.filter(pc.match_substring_regex(column, FORMULA)):
                return name, found.as_py()
    return None


def escaped(table: pa.Table) -> pa.Table:
    return _replaced(table, TO_ESCAPE, r"'\1")


def unescaped(table: pa.Table) -> pa.Table:
    return _replaced(table, ESCAPED, r"\1")


def _replaced(table: pa.Table, pattern: str, by: str) -> pa.Table:
    columns = [pc.replace_substring_regex(c, pattern, by) if _is_text(c) else c for c in table]
    fields = [column.with_name(re.sub(pattern, by, column.name)) for column in table.schema]
    return pa.table(columns, schema=pa.schema(fields))


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())

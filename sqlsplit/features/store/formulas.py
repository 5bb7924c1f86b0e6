"""Text that a spreadsheet would run as a formula. An apostrophe before it makes it text."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.types import is_text

# What a spreadsheet would run: a formula, or a sign before a call, a link or a command.
FORMULA = r"(?s)^(?:[\t\r]*=.|[-+@\t\r].*[(|!])"
# What it would not show as it is. A sign before digits alone is a number.
_START = r"[=@\t\r]|[+-][0-9.]*[^0-9.]"
# What only looks escaped is escaped too, so that undoing has one answer.
TO_ESCAPE = f"^('*(?:{_START}))"
ESCAPED = f"^'('*(?:{_START}))"


def safe_id_map(engine: Engine, ids: Step, file: str, escape: bool | None) -> Step:
    """A map of `id` and `index` as it goes into a text file."""
    if escape:
        return engine.view("escaped", "store.escaped_ids", map=ids, pattern=TO_ESCAPE)
    if escape is None:
        for found in engine.records("store.first_formula", map=ids, pattern=FORMULA):
            raise _refusal(file, found["id"])
    return ids


def refuse_any(table: pa.Table) -> None:
    """Raises if a column holds a formula, or is named as one."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        if re.match(FORMULA, name):
            raise _refusal("The header", name)
        if is_text(column.type):
            for found in column.filter(pc.match_substring_regex(column, FORMULA)):
                raise _refusal(f"The column {name!r}", found.as_py())


def _refusal(place: str, text: str) -> SplitError:
    return SplitError(
        f"{place} holds {text[:40]!r}, which a spreadsheet would run as a formula. Pass "
        "escape_formulas=True (--escape-formulas) to put an apostrophe before such text, or "
        "escape_formulas=False (--no-escape-formulas) to write it as it is."
    )


def escaped(table: pa.Table) -> pa.Table:
    return _replaced(table, TO_ESCAPE, r"'\1")


def unescaped(table: pa.Table) -> pa.Table:
    return _replaced(table, ESCAPED, r"\1")


def _replaced(table: pa.Table, pattern: str, by: str) -> pa.Table:
    columns = [pc.replace_substring_regex(c, pattern, by) if is_text(c.type) else c for c in table]
    fields = [column.with_name(re.sub(pattern, by, column.name)) for column in table.schema]
    return pa.table(columns, schema=pa.schema(fields))

"""The struct column `sqlsplit`, in which a table that the SQL macros made remembers its terms."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.rows import Rows

COLUMN = "sqlsplit"
_FORMAT = 1
_READING = ("user", "item", "time", "ties", "tie_seed", "time_unit", "null_words", "exact_ids")


def terms_of(rows: Rows) -> dict[str, Any]:
    """The terms that were not as by default. It is empty if nothing is remembered."""
    if not (rows.size and {"format", "terms"} <= _fields(rows)):
        return {}
    values = {"view": rows.view_of([COLUMN]), "column": rows.names[COLUMN]}
    [found] = rows.engine.records("remembered.terms", **values)
    if (found["format"] or 0) > _FORMAT:
        raise SplitError("A later release of sqlsplit made this table. Upgrade to read it.")
    return dict(json.loads(found["terms"] or "{}"))


def has_labels(rows: Rows) -> bool:
    """Whether a protocol left the column, and not just a cleaning step."""
    return {"format", "assigned", "pos"} <= _fields(rows)


def with_remembered(options: ReadOptions, rows: Rows) -> ReadOptions:
    """The options that the macros were given, wherever the user has stated no other."""
    if options.like or not options.timed:
        return options
    stated, columns = options.recorded, {name.lower() for name in rows.names}

    def applies(name: str, value: Any) -> bool:
        named = [value] if name in ("user", "item", "time") else value
        is_there = not isinstance(named, list) or columns.issuperset(map(str.lower, named))
        return name in _READING and name not in stated and is_there

    return replace(options, **{k: v for k, v in terms_of(rows).items() if applies(k, v)})


def _fields(rows: Rows) -> set[str]:
    kind = rows.schema.field(COLUMN).type if COLUMN in rows.names else pa.null()
    return {each.name for each in kind} if pa.types.is_struct(kind) else set()

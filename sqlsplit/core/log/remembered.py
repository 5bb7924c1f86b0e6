"""The struct column `sqlsplit`, in which a table that the SQL macros made remembers its terms."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.rows import Rows

COLUMN = "sqlsplit"
_FORMAT = 1
# A cleaning macro leaves only the first two.
_TERMS = (
    *("format", "looked_ahead", "options", "keeps_copies", "has_eligible", "folds_in"),
    *("drawn_context", "knows_cut", "warm"),
)


def terms_of(rows: Rows) -> dict[str, Any]:
    """What holds for all rows, with `options` as a dict. It is empty if nothing is remembered."""
    kind = rows.schema.field(COLUMN).type if COLUMN in rows.names else pa.null()
    fields = [each.name for each in kind] if pa.types.is_struct(kind) else []
    if not (rows.size and "format" in fields):
        return {}
    wanted = [Name(name) for name in _TERMS if name in fields]
    [terms] = rows.engine.records(
        "remembered.terms", view=rows.view_of([COLUMN]), column=rows.names[COLUMN], fields=wanted
    )
    if (terms["format"] or 0) > _FORMAT:
        raise SplitError("A later release of sqlsplit made this table. Upgrade to read it.")
    return {**terms, "options": json.loads(terms.get("options") or "{}")}


def with_remembered(options: ReadOptions, rows: Rows) -> ReadOptions:
    """The options that the macros were given, wherever the user has stated no other."""
    if options.like or not options.timed:
        return options
    stated, columns = options.recorded, {name.lower() for name in rows.names}

    def applies(name: str, value: Any) -> bool:
        named = [value] if name in ("user", "item", "time") else value
        is_there = not isinstance(named, list) or columns.issuperset(map(str.lower, named))
        return name not in (*stated, "session") and is_there

    earlier = terms_of(rows).get("options", {})
    return replace(options, **{k: v for k, v in earlier.items() if applies(k, v)})

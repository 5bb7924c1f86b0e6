"""The rating that a layout writes: a column of the log, or 1 for implicit feedback."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.columns import find_column
from sqlsplit.features.export.files import Export

_USUAL = ("rating", "overall", "stars")
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def choose(
    export: Export, rating: str | None, implicit: bool, *, positive: bool = False
) -> tuple[str | None, Step]:
    """The column, and each row's rating. `positive` refuses train rows rated 0 or less."""
    if implicit and rating is not None:
        raise SplitError("implicit writes 1 for every rating. Pass it or rating, not both.")
    rows = export.split.log.rows
    column = None if implicit else _column(export, rating)
    kind = pa.int64() if column is None else rows.schema.field(column).type
    if not any(test(kind) for test in _NUMERIC):
        raise export.refusal(
            f"the rating {column!r} holds {kind}, not numbers. Name another column with "
            "rating=... (--rating), or write 1 for every rating with implicit=True (--implicit)."
        )
    ratings = export.engine.view(
        "ratings",
        "export/lines.ratings",
        labelled=export.split.labelled(),
        rows=rows,
        column=None if column is None else rows.names[column],
        boolean=pa.types.is_boolean(kind),
    )
    if column is not None:
        export.check("ratings", ratings=ratings, column=column, positive=positive)
    return column, ratings


def _column(export: Export, rating: str | None) -> str | None:
    log = export.split.log
    if rating is not None:
        return find_column(log.rows.schema.names, rating, "rating")
    found = [
        name
        for name in log.rows.schema.names
        if name.strip().casefold().removesuffix(":float") in _USUAL
        and name not in vars(log.keys).values()
    ]
    if len(found) > 1:
        raise SplitError(
            f"The rating could be {' or '.join(map(repr, found))}. Choose with rating=... "
            "(--rating)."
        )
    return found[0] if found else None

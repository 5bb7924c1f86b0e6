"""The rating that a layout writes: a column of the log, or 1 for implicit feedback."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.words import counted
from sqlsplit.features.export.files import Export

_USUAL = ("rating", "overall", "stars")
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
_AS_ONES = "write 1 for every rating with implicit=True (--implicit)"


@dataclass(frozen=True)
class Ratings:
    column: str | None
    # pos, part and rating.
    rows: Step


def choose(
    export: Export, rating: str | None, implicit: bool, *, positive: bool = False
) -> Ratings:
    """`positive` is for a framework that skips the train rows rated 0 or less."""
    if implicit and rating is not None:
        raise SplitError("implicit writes 1 for every rating. Pass it or rating, not both.")
    rows = export.split.log.rows
    column = None if implicit else _column(export, rating)
    kind = pa.int64() if column is None else rows.schema.field(column).type
    if not any(test(kind) for test in _NUMERIC):
        raise export.refusal(
            f"the rating {column!r} holds {kind}, not numbers. Name another column with "
            f"rating=... (--rating), or {_AS_ONES}."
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
        [bad] = export.engine.records("export/checks.bad_ratings", ratings=ratings)
        remedy = f"Filter them out with where (--where), or {_AS_ONES}."
        if bad["missing"]:
            raise export.refusal(
                f"the rating {column!r} is missing or infinite in "
                f"{counted(bad['missing'], 'row')}. {remedy}"
            )
        if positive and bad["not_positive"]:
            raise export.refusal(
                f"its loader would skip the {bad['not_positive']:,} train rows whose {column!r} "
                f"is 0 or less. {remedy}"
            )
    return Ratings(column, ratings)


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

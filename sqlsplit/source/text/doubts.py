"""Warnings about keys that have been read, but may not mean what they seem to."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.errors import warn
from sqlsplit.source.columns import Keys, ReadOptions, other_times
from sqlsplit.source.rows import Rows
from sqlsplit.source.text.readings import NO_ID
from sqlsplit.source.types import is_text

# No Unix time since March 1973 is below this, but every clock in digits is.
_LEAST_INSTANT = 100_000_000
_ODD_IDS = {
    "rounded": ". If a spreadsheet has rounded long ids, different ones have become the same.",
    "total": " in its last row, which is read as an interaction. Delete a row of totals.",
    "marker": (
        " among ids of text, so it counts as one id. If it stands for none, leave those rows out "
        "with where."
    ),
}


def warn_of_ids(rows: Rows, keys: Keys, source: str, sample: int | None = None) -> None:
    for label in (keys.user, keys.item):
        if not is_text(rows.schema.field(label).type):
            continue
        holds = f"The column {label!r} of {source} holds"
        values = {"view": rows.view_of([label]), "column": rows.names[label]}
        extent = {"position": rows.position, "last": rows.size - 1, "sample": sample}
        for odd in rows.engine.records(
            "source/text/probes.odd_ids", markers=NO_ID, **values, **extent
        ):
            if odd["kind"] in _ODD_IDS:
                warn(f"{holds} {odd['text']!r}{_ODD_IDS[odd['kind']]}")
                continue
            for twin in rows.engine.records("source/text/probes.twin_ids", **values):
                warn(
                    f"{holds} {twin['whole']!r} and {twin['text']!r}, which count as different "
                    "ids. If they are one, save every id as an integer, or mend them with derive "
                    "and rekey."
                )


def warn_of_other_times(rows: Rows, keys: Keys, options: ReadOptions) -> None:
    """A column of small numbers beside a date may be a clock, or the seconds watched."""
    if options.time or keys.time is None:
        return
    kind, others = rows.schema.field(keys.time).type, other_times(rows.schema.names, keys)
    if others and (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        values = {"view": rows.view_of([keys.time]), "column": rows.names[keys.time]}
        if not rows.engine.records("source/text/probes.at_least", least=_LEAST_INSTANT, **values):
            warn(
                f"The time could be {keys.time!r} or {others[0]!r}, and {keys.time!r} is used, "
                f"though its numbers are small. Choose with time={keys.time!r} or "
                f"time={others[0]!r}. A clock written as 18:00 goes with its date, as "
                f"time={[others[0], keys.time]}."
            )

"""What frameworks ask of a split. Each check raises or warns, with the reason and the remedy."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.errors import warn
from sqlsplit.core.split.state import Part
from sqlsplit.core.words import counted
from sqlsplit.features.encoding import Role
from sqlsplit.features.export.files import Export

_NO_PLACE = {
    "validation": "Return them to train with refit() (--refit), or split without validation.",
    "context": (
        "Split with target='all' or 'first', or with fold_in=0; or keep them as histories with "
        "format='recbole' and sequential=True, or as a part with format='parquet'."
    ),
}


def rows_in(export: Export, *parts: Part) -> None:
    for part in parts:
        if not export.split.sizes[part]:
            remedy = (
                "Split with validation=... (--validation), and do not refit."
                if part == "validation"
                else "The split's summary shows where the rows went."
            )
            raise export.refusal(f"it needs {part} rows, and there are none. {remedy}")


def no_rows_in(export: Export, *parts: Part) -> None:
    for part in parts:
        if size := export.split.sizes[part]:
            raise export.refusal(f"it has no place for the {size:,} {part} rows. {_NO_PLACE[part]}")


def no_cold(export: Export, *roles: Role) -> None:
    """For frameworks that take their users, or their items too, from train alone."""
    remedy = (
        "drop_cold() (--drop-cold)"
        if "item" in roles
        else "drop_cold(items=False) (--drop-cold users)"
    )
    for role in roles:
        [cold] = export.engine.records(
            "export/checks.cold", labelled=export.split.labelled(), role=Sql(role)
        )
        if cold["size"]:
            raise export.refusal(
                f"it knows only the {role}s in train, and {cold['size']:,} scored rows have "
                f"another, such as {cold['example']!r}. Drop them with {remedy}."
            )


def warn_of_repeats(export: Export) -> None:
    """For frameworks that rank each item once, and never one that the user has in train."""
    [found] = export.engine.records("export/checks.repeats", labelled=export.split.labelled())
    if found["size"]:
        warn(
            f"format={export.format!r} expects each user and item once, and this split repeats a "
            f"pair in {counted(found['size'], 'row')}, as for user {found['example']!r}. Even a "
            "perfect model may then miss scored rows. Clean the log with dedup() (--dedup)."
        )

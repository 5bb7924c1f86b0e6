"""What frameworks ask of a split. Each check raises with the reason and the remedy."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.split.state import Part
from sqlsplit.core.words import counted
from sqlsplit.features.encoding import Role
from sqlsplit.features.export.files import Export

_NO_PLACE = {
    "validation": "Return them to train with refit() (--refit), or split without validation.",
    "context": (
        "Split with target='all' or 'first', or with fold_in=0; or keep them with "
        "format='recbole' or format='parquet'."
    ),
}


def train_and_test(export: Export) -> None:
    for part in ("train", "test"):
        if not export.split.sizes[part]:
            remedy = "The split's summary shows where the rows went."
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


def no_repeats(export: Export) -> None:
    """For frameworks that rank each item once, and never one that the user has in train."""
    [found] = export.engine.records("export/checks.repeats", labelled=export.split.labelled())
    if found["size"]:
        raise export.refusal(
            f"it ranks an item once for each user, and would count a miss in "
            f"{counted(found['size'], 'scored row')} whose user has the item in another row, "
            f"such as user {found['example']!r}. Clean the log with dedup() (--dedup)."
        )

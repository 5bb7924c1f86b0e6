"""The flags that make a task of a written split, or of each of its folds."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any, TypeAlias, cast

from sqlsplit.command.flags import connection_of, flag, flags_of, given
from sqlsplit.core.arguments import helps_of
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.store import manifest
from sqlsplit.front.sources import load
from sqlsplit.front.split import Split
from sqlsplit.front.task import Task
from sqlsplit.readers.locations import locate

Fold: TypeAlias = int | None


def task_flags(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="A written split, or a folder of folds.")
    group = parser.add_argument_group("the task")
    flags_of(group, Split.task)
    for name, shown in (("negatives", "N|FILE"), ("candidates", "scored|FILE")):
        group.add_argument(
            flag(name), metavar=shown, help=helps_of(Split.task)[name], default=SUPPRESS
        )


def splits_of(flags: Namespace) -> Iterator[tuple[Fold, Split]]:
    """One at a time, so that a backtest holds one fold."""
    connection = connection_of(flags)
    for fold, folder in manifest.folds(locate(flags.folder)).items():
        yield fold, load(cast(Any, folder), connection=connection)


def task_of(flags: Namespace, fold: Fold, split: Split, **terms: Any) -> Task:
    terms |= given(flags, Split.task)
    for name in {"negatives", "candidates"} & vars(flags).keys():
        value = getattr(flags, name)
        if name == "negatives" and value.isdecimal():
            value = int(value)
        elif (name, value) != ("candidates", "scored"):
            value = of_fold(ItemTable.of(split._state, value, name), fold)
        terms[name] = value
    return split.task(**terms)


def of_fold(offer: ItemTable, fold: Fold) -> ItemTable:
    if offer.column("fold") is None:
        return offer
    if fold is not None:
        return offer.in_fold(fold)
    events = offer.log.events(value=offer.column("fold") or "")
    if offer.log.engine.figures("listings.values", events=events)[0]["size"] > 1:
        raise SplitError(
            f"The {offer.noun} hold several folds, and DIR is one split. Give the folder of the "
            "folds, or one fold's rows."
        )
    return offer

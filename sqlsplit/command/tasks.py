"""`sqlsplit task`, and the flags that make a task of a written split or of each of its folds."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any, TypeAlias, cast

from sqlsplit.command import results
from sqlsplit.command.flags import connection_of, flag, flags_of, given, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import helps_of
from sqlsplit.core.errors import SplitError
from sqlsplit.features.recipes.tasks import of_fold
from sqlsplit.features.store import manifest
from sqlsplit.front.sources import load
from sqlsplit.front.split import Split
from sqlsplit.front.task import Task
from sqlsplit.readers.locations import locate

Fold: TypeAlias = int | None
_SOURCES = {"negatives": "N|FILE", "candidates": "scored|FILE", "features": "FILE"}


def task(parser: ArgumentParser) -> Action:
    task_flags(parser)
    results.output_flags(parser, Task.write, needs_out=True)
    running_flags(parser)
    parser.set_defaults(report=None)
    return _write


def _write(flags: Namespace) -> Result:
    folds = manifest.folds(locate(flags.folder))
    results.check_folds(flags, 1 + max(-1 if fold is None else fold for fold in folds))
    for fold in folds:
        results.check_places(flags, fold)
    return results.written(flags, ((f, task_of(flags, f, each)) for f, each in stored(flags)))


def task_flags(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="A written split or task, or its folds.")
    flags_of(parser, load)
    group = parser.add_argument_group("the task, if DIR is a split")
    flags_of(group, Split.task)
    for name, shown in _SOURCES.items():
        help = helps_of(Split.task)[name]
        group.add_argument(flag(name), metavar=shown, help=help, default=SUPPRESS)


def stored(flags: Namespace) -> Iterator[tuple[Fold, Split | Task]]:
    """What DIR holds, one fold at a time, so that a backtest holds only one in memory."""
    connection = connection_of(flags)
    folds = manifest.folds(locate(flags.folder))
    made = [manifest.read(folder)["arguments"] for folder in folds.values()]
    if len({repr(each | {"fold": None}) for each in made if "fold" in each}) > 1:
        raise SplitError("The folds in DIR were made with different arguments. Write all again.")
    for fold, folder in folds.items():
        yield fold, load(cast(Any, folder), connection=connection, **given(flags, load))


def task_of(flags: Namespace, fold: Fold, loaded: Split | Task, **defaults: Any) -> Task:
    """A stored task as it is, or a split's task by the flags, and else by these `defaults`."""
    terms = given(flags, Split.task) | {k: v for k, v in vars(flags).items() if k in _SOURCES}
    if isinstance(loaded, Task):
        if terms:
            raise SplitError(
                f"DIR holds a task, whose terms are fixed. Leave out {flag(min(terms))}, "
                "or give the folder of a split."
            )
        return loaded
    for name in terms.keys() & _SOURCES:
        if name == "negatives" and terms[name].isdecimal():
            terms[name] = int(terms[name])
        elif (name, terms[name]) != ("candidates", "scored"):
            terms[name] = of_fold(loaded._state, terms[name], name, fold)
    return loaded.task(**defaults | terms)

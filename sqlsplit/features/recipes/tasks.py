"""Makes a task again from what a manifest or a recipe holds of it, which may be a stranger's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlsplit.core.errors import SplitError
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.features.recipes import guard
from sqlsplit.features.recipes.refusals import MismatchError

# The terms that may be a source, and the one word besides "given" that each may be instead.
SOURCES = {"negatives": None, "candidates": "scored", "features": None}


def check(record: Mapping[str, Any]) -> None:
    known = Terms().as_dict()
    if unknown := sorted(record.keys() - {*known, "fingerprint", "files"}):
        raise SplitError(f"{unknown[0]!r} is no term of a task. They are {', '.join(known)}.")
    for name, word in SOURCES.items():
        if (value := record.get(name)) not in (None, "given", word) and type(value) is not int:
            raise SplitError(f'{name} cannot be {value!r}. For a source, write {name} = "given".')


def given(record: Mapping[str, Any]) -> list[str]:
    """The terms whose rows come from a source."""
    return [name for name in SOURCES if record.get(name) == "given"]


def remade(split: Any, record: Mapping[str, Any], sources: Mapping[str, Any], trusted: bool) -> Any:
    """The `Task` of a `Split`, which must have the record's fingerprint if that has one."""
    check(record)
    log, relevance = split._state.log, record.get("relevance")
    if not trusted and isinstance(relevance, str) and relevance not in log.rows.names:
        guard.check(relevance, guard.columns_of(log), log.engine.dialect)
    terms = {name: value for name, value in record.items() if name not in ("fingerprint", "files")}
    task = split.task(**{**terms, **sources})
    if "fingerprint" in record and task.fingerprint() != record["fingerprint"]:
        raise MismatchError(
            f"its fingerprint is {task.fingerprint()!r}, not {record['fingerprint']!r}. The terms "
            "were edited, the log's other columns differ, or a source is not the one that the "
            "task was given."
        )
    return task


def of_fold(split: SplitState, source: Any, noun: str, fold: int | None) -> ItemTable:
    """One file may serve every fold of a backtest, with or without a column `fold`."""
    table = ItemTable.of(split, source, noun)
    if (column := table.column("fold")) is None:
        return table
    if fold is not None:
        return table.in_fold(fold)
    events = table.log.events(value=column)
    if table.log.engine.figures("listings.values", events=events)[0]["size"] > 1:
        raise SplitError(
            f"The {noun} hold several folds, and this is one split. Give the folder of the folds, "
            "or one fold's rows."
        )
    return table

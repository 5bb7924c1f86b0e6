"""Makes a task again from what a manifest or a recipe holds of it, which may be a stranger's."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.features.recipes import guard
from sqlsplit.features.store import manifest
from sqlsplit.readers.locations import Location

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
    """The `Task` of a `Split`. The caller compares its fingerprint."""
    check(record)
    log, relevance = split._state.log, record.get("relevance")
    if not trusted and isinstance(relevance, str) and relevance not in log.rows.names:
        guard.check(relevance, guard.columns_of(log), log.engine.dialect)
    terms = {name: value for name, value in record.items() if name not in ("fingerprint", "files")}
    return split.task(**{**terms, **sources})


def loaded(
    split: Any, record: Mapping[str, Any], folder: Path, *, origin: Location, trusted: bool
) -> Any:
    """The task that was written to `origin`, of which `folder` may be a copy."""
    sources = {term: folder / f"{term}.parquet" for term in given(record)}
    try:
        task = remade(split, record, sources, trusted)
    except SplitError as error:
        raise SplitError(
            f"Cannot make the task of {origin / manifest.NAME}: {legible(str(error))}"
        ) from None
    if task.fingerprint() != record.get("fingerprint"):
        raise SplitError(
            f"{origin / manifest.NAME} states a task with the fingerprint "
            f"{record.get('fingerprint')!r}, but its terms and files give {task.fingerprint()!r}."
        )
    return task

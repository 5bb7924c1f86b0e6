"""The recipe of a split that was made, from the record that a manifest also holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import RECORDED
from sqlsplit.core.split.state import EARLIER_CLEANING, EARLIER_FILTERS, SplitState
from sqlsplit.features.recipes.recipe import KEPT, Recipe
from sqlsplit.features.recipes.steps import Call, shortest
from sqlsplit.features.store import record
from sqlsplit.features.store.fingerprint import fingerprint

Record = Mapping[str, Any]
_FOUND = ("validation", "assigned", "session", "eligible", "copies", "folds_in", "warm")


def toml_of(split: SplitState, task: Record | None = None) -> str:
    made = record.steps_taken(split, files=record.source_files(split.log))
    return recipe_of(made | {"fingerprint": fingerprint(split), "task": task}).as_toml()


def recipe_of(made: Record) -> Recipe:
    if made["protocol"] == "from_parts":
        raise SplitError("A split from from_parts has no raw log, and so no recipe.")
    options = made["source"].get("options", {})
    expect = {
        "raw_rows": made["rows"],
        "complete_rows": complete_rows(made),
        "fingerprint": made.get("fingerprint"),
        "files": made["source"]["files"] or None,
    }
    return Recipe(
        read={k: v for k, v in options.items() if k in RECORDED and v is not None},
        steps=steps_of(made),
        expect={k: v for k, v in expect.items() if v is not None},
        task=made.get("task"),
    )


def complete_rows(made: Record) -> int:
    """The first change to any log removes the rows that lack a key."""
    return int(made["rows"] - made["cleaning"][0]["removed"])


def steps_of(made: Record) -> list[Call]:
    if made["protocol"] == "from_column":
        made = _as_it_was_called(made)
    steps, left = [], complete_rows(made)
    for change in made["cleaning"][1:]:
        left -= change["removed"]
        steps.append(replace(shortest(change["name"], change["arguments"]), rows=left))
    return steps + _from_protocol_on(made)


def _as_it_was_called(made: Record) -> Record:
    """Without what `from_column` found in the labels, which it will find again."""
    own = dict(made)
    own["arguments"] = {k: v for k, v in made["arguments"].items() if k not in _FOUND}
    own["cleaning"] = [each for each in made["cleaning"] if each["name"] != EARLIER_CLEANING]
    own["filters"] = [each for each in made["filters"] if each["name"] != EARLIER_FILTERS]
    if own["filters"] != made["filters"]:
        own["counts_before_filters"] = None
        if place := made["source"].get("encoded_after"):
            own["source"] = {"encoded_after": place | {"filters": place["filters"] - 1}}
    return own


def _from_protocol_on(made: Record) -> list[Call]:
    """`refit` applies the filters afresh, so it may stand before them whenever it was called."""
    protocol = shortest(made["protocol"], made["arguments"])
    refit = [Call("refit", {})] if made["refit"] else []
    filters = [shortest(change["name"], change["arguments"]) for change in made["filters"]]
    parts: dict[str, int] = {part: made["counts"][part] for part in KEPT}
    steps, removed = [protocol, *refit, *filters], [each["removed"] for each in made["filters"]]
    rows: list[Any] = [None] * len(refit)
    rows += [sum(parts.values()) + sum(removed[n:]) for n in range(len(removed))] + [parts]
    if before := made.get("counts_before_filters"):
        rows[len(refit)] = {part: before[part] for part in KEPT}
    steps = [replace(step, rows=count) for step, count in zip(steps, rows, strict=True)]
    if "encoding" not in made:
        return steps
    encode = shortest("encode", made["encoding"])
    place = made["source"].get("encoded_after")
    count = place["filters"] if place else len(filters)
    if refit and place and not place["refit"]:
        later = [*refit, *filters[count:]]
        return [protocol, *filters[:count], encode, *later[:-1], replace(later[-1], rows=parts)]
    steps.insert(1 + len(refit) + count, encode)
    return steps

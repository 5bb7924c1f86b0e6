"""The recipe of a split that was made, from the record that a manifest also holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any

from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.rows.options import RECORDED
from sqlsplit.core.split.state import EARLIER_CLEANING, EARLIER_FILTERS, SplitState
from sqlsplit.core.split.summary import making
from sqlsplit.features.recipes import guard, limits
from sqlsplit.features.recipes.recipe import KEPT, Recipe
from sqlsplit.features.recipes.steps import Call, shortest
from sqlsplit.features.store import record
from sqlsplit.features.store.fingerprint import fingerprint

Record = Mapping[str, Any]
_FOUND = ("validation", "assigned")


def toml_of(split: SplitState) -> str:
    recipe = recipe_of(record_of(split))
    text = recipe.as_toml()
    try:
        limits.text_of(BytesIO(text.encode()))
        limits.check_steps(len(recipe.steps))
        guard.check_steps(recipe.steps, split.log)
    except SplitError as refusal:
        warn(f"This recipe runs only with trusted=True. Without it, run will say: {refusal}")
    return text


def record_of(split: SplitState) -> Record:
    figures = {"counts": split.sizes, "fingerprint": fingerprint(split)}
    rebuilding = record.for_rebuilding(split, record.source_files(split.log))
    return making(split) | rebuilding | figures


def recipe_of(made: Record) -> Recipe:
    if made["protocol"] == "from_parts":
        raise SplitError("A split from from_parts has no raw log, and so no recipe.")
    expect = {
        "raw_rows": made["rows"],
        "complete_rows": complete_rows(made),
        "fingerprint": made.get("fingerprint"),
        "files": made.get("source", {}).get("files") or None,
    }
    return Recipe(
        _reading(made), steps_of(made), {k: v for k, v in expect.items() if v is not None}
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


def has_reading_options(made: Record) -> bool:
    """The first release kept only the names of the keys, and the order of ties."""
    return "options" in made.get("source", {})


def _reading(made: Record) -> dict[str, Any]:
    if has_reading_options(made):
        given = {k: v for k, v in made["source"]["options"].items() if k in RECORDED}
    else:
        given = made["columns"] | {"time_unit": made.get("time_unit")}
        given |= {} if made["ties"] == "input" else {k: made[k] for k in ("ties", "tie_seed")}
    return {name: value for name, value in given.items() if value is not None}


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
    if (start := made.get("encoded_from")) is None and "encoding" not in made:
        return steps
    encode = shortest("encode", made.get("encoding", {"start": start}))
    place = made.get("source", {}).get("encoded_after")
    count = place["filters"] if place else len(filters)
    if refit and place and not place["refit"]:
        later = [*refit, *filters[count:]]
        return [protocol, *filters[:count], encode, *later[:-1], replace(later[-1], rows=parts)]
    steps.insert(1 + len(refit) + count, encode)
    return steps

"""The one type that holds every value of a column of JSON arrays or objects."""

from __future__ import annotations

import json
from functools import reduce
from typing import TypeAlias

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step

# As DuckDB's json_structure has it: a type's name, a list of one shape, or a shape for each key.
Shape: TypeAlias = "str | list[Shape] | dict[str, Shape]"

_MOST_SHAPES = 10_000
_MOST_KEYS = 200
_INTEGERS = ("BIGINT", "UBIGINT", "HUGEINT")


def structure(engine: DuckDB, texts: Step, column: Name) -> str | None:
    """The argument for json_transform, or None if the column is better left as JSON text."""
    found = engine.records(
        "source/text/json_shapes", texts=texts, column=column, limit=_MOST_SHAPES + 1
    )
    if len(found) > _MOST_SHAPES:
        return None
    shapes: list[Shape] = [json.loads(text) for text in sorted(record["shape"] for record in found)]
    shape = _usable(reduce(_merged, shapes))
    return None if isinstance(shape, str) else json.dumps(shape)


def _merged(one: Shape, other: Shape) -> Shape:
    if "NULL" in (one, other) or one == other:
        return other if one == "NULL" else one
    if isinstance(one, list) and isinstance(other, list):
        return [_merged(one[0], other[0])]
    if isinstance(one, dict) and isinstance(other, dict):
        return one | {key: _merged(one.get(key, "NULL"), shape) for key, shape in other.items()}
    if one in _INTEGERS and other in _INTEGERS:
        return "BIGINT"
    return "DOUBLE" if all(shape in (*_INTEGERS, "DOUBLE") for shape in (one, other)) else "JSON"


def _usable(shape: Shape) -> Shape:
    if isinstance(shape, list):
        return [_usable(shape[0])]
    if isinstance(shape, dict):
        # The fields of a struct need names that differ in more than case.
        if len({key.lower() for key in shape if key}) < len(shape) or len(shape) > _MOST_KEYS:
            return "JSON"
        return {key: _usable(inner) for key, inner in shape.items()} or "JSON"
    return "BIGINT" if shape in _INTEGERS else "VARCHAR" if shape == "NULL" else shape

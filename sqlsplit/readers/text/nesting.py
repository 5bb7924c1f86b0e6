"""The one type that holds every value of a column of JSON arrays or objects.

DuckDB's json_group_structure would hold the whole column in memory, so it gives only the distinct
shapes, which are merged here.
"""

from __future__ import annotations

import json
from typing import Any

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step

_MOST_SHAPES = 10_000
_MOST_KEYS = 200


def structure(engine: DuckDB, texts: Step, column: Name) -> str | None:
    """The argument for json_transform, or None if the column is better left as JSON text."""
    found = engine.records(
        "source/text/probes.json_shapes", texts=texts, column=column, limit=_MOST_SHAPES + 1
    )
    shape = _merged([json.loads(text) for text in sorted(record["shape"] for record in found)])
    return None if isinstance(shape, str) or len(found) > _MOST_SHAPES else json.dumps(shape)


def _merged(shapes: list[Any]) -> object:
    """A shape is a type's name, a list of one shape, or a shape for each key."""
    shapes = [shape for shape in shapes if shape != "NULL"] or ["VARCHAR"]
    if all(isinstance(shape, list) for shape in shapes):
        return [_merged([shape[0] for shape in shapes])]
    if all(isinstance(shape, dict) for shape in shapes):
        keys = dict.fromkeys(key for shape in shapes for key in shape)
        # The fields of a struct need names that differ in more than case.
        if not 0 < len(keys) == len({key.lower() for key in keys if key}) <= _MOST_KEYS:
            return "JSON"
        return {key: _merged([shape.get(key, "NULL") for shape in shapes]) for key in keys}
    types = {"BIGINT" if shape in ("UBIGINT", "HUGEINT") else str(shape) for shape in shapes}
    return "DOUBLE" if types == {"BIGINT", "DOUBLE"} else "JSON" if len(types) > 1 else types.pop()

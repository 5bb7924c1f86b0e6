"""A JSON object of each user's items. It is read as the dict that it spells."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers import mappings
from sqlsplit.readers.text.files import TextFile, lines_of, origin

_START = re.compile(r'\s*\{\s*"([^"\\]|\\.)*"\s*:\s*([\[{]|null\b)')
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def maps_users(file: TextFile, options: ReadOptions) -> bool:
    """Whether the file is one object that starts with a list, and is no record."""
    if not _START.match(head := file.head.strip()):
        return False
    with suppress(ValueError, RecursionError):
        first, end = json.JSONDecoder().raw_decode(head)
        return end == len(head) and mappings.maps_users(first, options)
    return True


def read(engine: DuckDB, files: Sequence[TextFile], options: ReadOptions) -> tuple[Rows, Keys]:
    options.refuse_those_for_text(but=("names", "lists", "encoding"))
    try:
        objects = [json.loads("".join(lines_of(f)), object_pairs_hook=_once_each) for f in files]
        users = [pair for each in objects for pair in each.items() if pair[1] is not None]
        table = mappings.table_of_pairs(users, True)
    except (ValueError, AttributeError, RecursionError) as error:
        raise SplitError(
            f"Cannot read {origin(files)} as JSON of each user's items: {error}"
        ) from None
    # A long object is seen whole only now.
    if not mappings.maps_users(objects[0], options):
        raise SplitError(f"{origin(files)} holds columns. Save it with one object for each row.")
    # JSON spells every key as text, so ids there are typed as in a delimited file.
    table = table.set_column(0, "user_id", _typed(table["user_id"]))
    if any(isinstance(own, dict) for _, own in users):
        table = table.set_column(1, "item_id", _typed(table["item_id"]))
    return mappings.as_rows(engine, table, options)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise SplitError(f"An object repeats the key {twice!r}.")
    return found


def _typed(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = ids.drop_null().unique().to_pylist()
    if ids.type == pa.string() and all(map(_INTEGER.fullmatch, texts)):
        with suppress(pa.ArrowInvalid):
            return ids.cast(pa.int64())
    return ids

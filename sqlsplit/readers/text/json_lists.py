"""A JSON object of each user's items."""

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


def read(
    engine: DuckDB, files: Sequence[TextFile], options: ReadOptions
) -> tuple[Rows, Keys] | None:
    """None if the files hold records instead."""
    objects: list[dict[str, Any]] = []
    for file in files:
        if (found := _object(file, options)) is None:
            if not objects:
                return None
            raise SplitError(f"{file.path} does not map users to items, as {files[0].path} does.")
        objects.append(found)
    options.refuse_those_for_text(but=("names", "lists", "encoding"))
    try:
        table = mappings.table_of_pairs((pair for each in objects for pair in each.items()), True)
    except SplitError as error:
        raise SplitError(f"{origin(files)}: {error}") from None
    # JSON spells every key as text, so ids there are typed as in a delimited file.
    table = table.set_column(0, "user_id", _typed(table["user_id"]))
    if any(isinstance(own, dict) for each in objects for own in each.values()):
        table = table.set_column(1, "item_id", _typed(table["item_id"]))
    return mappings.as_rows(engine, table, options)


def _object(file: TextFile, options: ReadOptions) -> dict[str, Any] | None:
    if not _START.match(file.head):
        return None
    # A file of many records need not be loaded to tell.
    with suppress(ValueError, RecursionError):
        head = file.head.strip()
        if json.JSONDecoder().raw_decode(head)[1] < len(head):
            return None
    text = "".join(lines_of(file)).strip()
    try:
        found, end = json.JSONDecoder(object_pairs_hook=_once_each).raw_decode(text)
    except SplitError as error:
        raise SplitError(f"{file.path} {error}") from None
    except RecursionError:
        raise SplitError(f"{file.path} is nested too deeply to be a log.") from None
    except ValueError as error:
        raise SplitError(f"{file.path} is not valid JSON, or is cut off: {error}.") from None
    users: dict[str, Any] = {user: [] if own is None else own for user, own in found.items()}
    is_alone = end == len(text) and any(own is not None for own in found.values())
    if not (is_alone and all(map(_could_be_items, users.values()))):
        return None
    return users if mappings.maps_users(users, options) else None


def _could_be_items(own: object) -> bool:
    """A list of objects is one of records."""
    return isinstance(own, dict) or (isinstance(own, list) and dict not in map(type, own[:1]))


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise SplitError(f"has an object that repeats the key {twice!r}.")
    return found


def _typed(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = ids.drop_null().unique().to_pylist()
    if ids.type == pa.string() and all(map(_INTEGER.fullmatch, texts)):
        with suppress(pa.ArrowInvalid):
            return ids.cast(pa.int64())
    return ids

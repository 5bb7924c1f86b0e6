"""Reads a source with a recipe's options, of which some may be for another file than this one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from sqlsplit.errors import SplitError
from sqlsplit.log.log import Log, read
from sqlsplit.log.reading import Source
from sqlsplit.source.opening import TEXT_OPTIONS

# How the reader refuses an option that is for another kind of source, and a key that is not there.
_REFUSED = re.compile(
    r"^(?P<option>\w+) is for |(?:^|: )(?P<key>user|item|time)=.* is not a column"
)


def read_with(
    source: Source, stated: Mapping[str, Any], given: Mapping[str, Any], any_keys: bool
) -> Log:
    """`given` is laid over `stated`. With `any_keys`, a stated key gives way to the usual one."""
    if isinstance(source, Log):
        return read(source, **given)
    if not isinstance(source, str | os.PathLike | list | tuple):
        stated = for_typed(stated)
    try:
        return read(source, **{**stated, **given})
    except SplitError as error:
        fewer = _without_refused(stated, str(error), any_keys)
        is_spent = isinstance(source, pa.RecordBatchReader) or (type(source), source) == (str, "-")
        if is_spent or {**fewer, **given} == {**stated, **given}:
            raise
    return read_with(source, fewer, given, any_keys)


def for_typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that read the same rows once they are no longer text."""
    kept = {k: v for k, v in options.items() if k not in TEXT_OPTIONS}
    return kept | ({"ordered": True} if options.get("lists") else {})


def _without_refused(stated: Mapping[str, Any], refusal: str, any_keys: bool) -> dict[str, Any]:
    found = _REFUSED.search(refusal)
    option, key = found.groups() if found else (None, None)
    if option in TEXT_OPTIONS:
        return for_typed(stated)
    spare = [option, *([key, key == "time" and "time_format"] if any_keys else [])]
    return {name: value for name, value in stated.items() if name not in spare}

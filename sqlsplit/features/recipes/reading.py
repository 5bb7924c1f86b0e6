"""Reads a source with a recipe's options, of which some may be for another file than this one."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import TEXT_OPTIONS, Source
from sqlsplit.features.recipes.recipe import Recipe
from sqlsplit.readers.sources import for_typed

# How the reader refuses an option that is for another kind of source, and a key that is not there.
_REFUSED = re.compile(
    r"^(?P<option>\w+) is for |(?:^|: )(?P<key>user|item|time)=.* is not a column"
)
# A log has either a time or only an order, so to give one of these takes back the others.
_OF_TIME = ("time", "time_format", "time_unit", "ties")
_OF_ORDER = ("ordered", "lists")


def read_with(
    read: Callable[..., Any],
    source: Source,
    recipe: Recipe,
    given: Mapping[str, Any],
    any_keys: bool,
) -> Any:
    """`given` overrides the recipe. With `any_keys`, a stated key gives way to the usual one."""
    stated = recipe.read
    if isinstance(getattr(source, "_state", None), LogState):
        return read(source, **given)
    if any(map(given.get, _OF_ORDER)):
        stated = {name: value for name, value in stated.items() if name not in _OF_TIME}
    elif given.get("time"):
        stated = {name: value for name, value in stated.items() if name not in _OF_ORDER}
    if not isinstance(source, str | os.PathLike | list | tuple):
        stated = for_typed(stated)
    if any_keys and "names" not in stated:
        # Only a paper's own file is known to be in order. Another log may have a time.
        stated = {name: value for name, value in stated.items() if name != "ordered"}
    try:
        return read(source, **{**stated, **given})
    except SplitError as error:
        fewer = _without_refused(stated, str(error), any_keys)
        if recipe.version == 1 and "give quote=" in str(error):
            # Its release read a file with stray quotes as one with no quoting, unasked.
            fewer = {"quote": ""} | fewer
        is_spent = isinstance(source, pa.RecordBatchReader) or (type(source), source) == (str, "-")
        if is_spent or {**fewer, **given} == {**stated, **given}:
            raise
    return read_with(read, source, replace(recipe, read=fewer), given, any_keys)


def _without_refused(stated: Mapping[str, Any], refusal: str, any_keys: bool) -> dict[str, Any]:
    found = _REFUSED.search(refusal)
    option, key = found.groups() if found else (None, None)
    if option in TEXT_OPTIONS:
        return for_typed(stated)
    spare = [option, *([key, key == "time" and "time_format"] if any_keys else [])]
    return {name: value for name, value in stated.items() if name not in spare}

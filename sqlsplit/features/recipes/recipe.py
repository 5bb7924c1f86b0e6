"""A recipe, and its form in TOML. Whatever is wrong with one is refused here, before it runs."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlsplit.core.catalogue import AFTER, BEFORE, SPLITTING
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import RECORDED
from sqlsplit.core.split.state import PARTS
from sqlsplit.core.version import VERSION
from sqlsplit.features.recipes import limits, tasks, toml
from sqlsplit.features.recipes.steps import Call
from sqlsplit.features.store import migration

FORMAT_VERSION = 2
KEPT = [part for part in PARTS if part != "dropped"]

_NOTES = dict.fromkeys(("about", "source", "file", "matched"), str)
_TABLES = {"read": dict, "steps": list, "expect": dict, "datasets": list, "task": dict}
_TOP = {"version": int, **_NOTES, **_TABLES}
_FILE = {"name": str, "sha256": str}
_EXPECT = {"raw_rows": int, "complete_rows": int, "fingerprint": str, "files": list}
_DATASET = {"name": str, "raw_rows": int, "cleaned": dict, "parts": dict}
_TYPES = {int: "a whole number", str: "text", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Recipe:
    read: Mapping[str, Any]
    steps: Sequence[Call]
    expect: Mapping[str, Any] = field(default_factory=dict)
    # Published counts, each for the log that has so many `raw_rows`.
    datasets: Sequence[Mapping[str, Any]] = ()
    # The terms and fingerprint of a task, for a recipe that ends in one.
    task: Mapping[str, Any] | None = None
    # The format that it was written in.
    version: int = FORMAT_VERSION

    def checked(self) -> Recipe:
        _table(self.read, "[read]", dict.fromkeys(RECORDED, object))
        for file in _table(self.expect, "[expect]", _EXPECT).get("files", ()):
            _table(file, "a file of [expect]", _FILE, "name")
        tasks.check(task := self.task or {})
        for file in _table({"files": task.get("files", [])}, "[task]", _EXPECT)["files"]:
            _table(file, "a file of [task]", {"term": str, **_FILE}, "term", "name")
        for each in self.datasets:
            _table(each, "[[datasets]]", _DATASET, "name", "raw_rows")
            _counts(each.get("cleaned", {}), "cleaned", ["rows", "users", "items"])
            _counts(each.get("parts", {}), "parts", KEPT)
        was_split = False
        for number, step in enumerate(self.steps, 1):
            try:
                step.check()
                if was_split != (step.name in AFTER):
                    raise SplitError(
                        f"{step.name} cannot come here. Cleaning steps come first, then one "
                        f"protocol, then any of {', '.join(AFTER)}."
                    )
                was_split = step.name not in BEFORE
                if isinstance(step.rows, dict) and was_split:
                    _counts(step.rows, "rows", KEPT)
                elif step.rows is not None and type(step.rows) is not int:
                    raise SplitError(f"rows must be a whole number, not {step.rows!r}.")
            except SplitError as error:
                raise SplitError(f"step {number}: {error}") from None
        if not was_split:
            raise SplitError(f"no step is a protocol: {', '.join(SPLITTING)}.")
        return self

    def expecting_nothing(self) -> Recipe:
        steps = [replace(step, rows=None) for step in self.steps]
        task = self.task and {k: v for k, v in self.task.items() if k != "fingerprint"}
        return replace(self, steps=steps, expect={}, datasets=(), task=task)

    def as_toml(self) -> str:
        tables = [
            ("", {"version": FORMAT_VERSION}),
            ("[read]", self.read),
            *(("[[steps]]", {step.name: step.arguments, "rows": step.rows}) for step in self.steps),
            ("[expect]", self.expect),
            ("[task]", {k: v for k, v in (self.task or {}).items() if v != []}),
        ]
        title = f"# Written by sqlsplit {VERSION}. To make it again: sqlsplit run RECIPE FILE\n"
        return title + "\n".join(toml.table(header, table) for header, table in tables if table)


def parsed(text: bytes) -> Recipe:
    limits.check_keys(text)
    try:
        document = tomllib.loads(text.decode("utf-8-sig"))
    except RecursionError:
        raise SplitError(limits.TOO_DEEP) from None
    except ValueError as error:
        raise SplitError(f"it is not TOML in UTF-8: {error}.") from None
    limits.check_values(document)
    version = document.get("version")
    if type(version) is int and version > FORMAT_VERSION:
        raise SplitError(
            f"it has version {version}, and this sqlsplit reads up to version {FORMAT_VERSION}. "
            "Install a newer sqlsplit from its repository."
        )
    if version not in (1, FORMAT_VERSION):
        raise SplitError(f"it must begin with version = {FORMAT_VERSION}.")
    _table(document, "its top", _TOP, "steps")
    read = document.get("read", {})
    steps = [_call(number, step) for number, step in enumerate(document["steps"], 1)]
    if version == 1:
        read, given = migration.READING | read, [(step.name, step.arguments) for step in steps]
        steps = [
            replace(s, arguments=migration.arguments(s.name, s.arguments, given)) for s in steps
        ]
    expect, datasets = document.get("expect", {}), document.get("datasets", ())
    return Recipe(read, steps, expect, datasets, task=document.get("task"), version=version)


def _call(number: int, step: Any) -> Call:
    names = [name for name in step if name != "rows"] if isinstance(step, dict) else []
    if len(names) == 1 and isinstance(step[names[0]], dict):
        return Call(names[0], step[names[0]], step.get("rows"))
    raise SplitError(
        f"step {number} must name one step, as in k_core = {{ k = 5 }}, with at most rows beside "
        f"it, and it is {step!r}."
    )


def _counts(value: object, where: str, keys: Sequence[str]) -> None:
    _table(value, where, dict.fromkeys(keys, int))


def _table(value: object, where: str, types: Mapping[str, type], *needed: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise SplitError(f"{where} must be a table, not {value!r}.")
    for key, entry in value.items():
        if key not in types:
            raise SplitError(f"{where} has no key {key!r}. Its keys are {', '.join(types)}.")
        if types[key] not in (object, type(entry)):
            raise SplitError(f"{key} must be {_TYPES[types[key]]}, not {entry!r}.")
    if lacking := [key for key in needed if key not in value]:
        raise SplitError(f"{where} needs the key {lacking[0]}.")
    return value

"""The steps that a recipe may name. What each one takes follows from its signature."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlsplit.core.arguments import arguments_of, spelled
from sqlsplit.core.catalogue import ONE_FOLD, SPLITTING, STEPS
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.protocols import RULES


@dataclass(frozen=True)
class Call:
    """A step with its arguments."""

    name: str
    arguments: Mapping[str, Any]
    # What it should leave: the rows not yet dropped, or the rows of some parts.
    rows: int | Mapping[str, int] | None = None

    def __str__(self) -> str:
        return spelled(self.name, self.arguments)

    @property
    def sql(self) -> dict[str, str]:
        """Any free text counts as SQL, so that no new step can slip past the guard."""
        texts = [each.name for each in arguments_of(STEPS[self.name]) if each.kind.name == "text"]
        return {k: v for k, v in self.arguments.items() if k in (*texts, *self.new_columns)}

    @property
    def new_columns(self) -> list[str]:
        """The arguments that the signature leaves open, as those of `derive`."""
        return [name for name in self._own if name not in _parameters(self.name)]

    def check(self) -> None:
        """Refuse what the step would refuse of its arguments alone."""
        if self.name not in STEPS:
            raise SplitError(f"{self.name!r} is no step. The steps are {', '.join(STEPS)}.")
        function, known = STEPS[self.name], _parameters(self.name)
        is_open = any(p.kind is p.VAR_KEYWORD for p in _signature(self.name))
        for name in self.new_columns:
            if self.name in SPLITTING or not is_open:
                takes = ", ".join(known) or "none"
                raise SplitError(f"{self.name} has no argument {name!r}. It takes {takes}.")
            if not isinstance(self.arguments[name], str):
                raise SplitError(f"{name} must be SQL text, not {self.arguments[name]!r}.")
        for name, parameter in known.items():
            if parameter.default is parameter.empty and name not in self.arguments:
                raise SplitError(f"{self.name} needs the argument {name}.")
        given = {
            each.name: each.checked(self.arguments[each.name])
            for each in arguments_of(function)
            if each.name in self.arguments
        }
        if self._folds:
            count = given.get(self._folds, known[self._folds].default)
            if type(fold := self.arguments.get("fold")) is not int or not 0 <= fold < count:
                raise SplitError(f"{self.name} needs a fold from 0 to {count - 1}, not {fold!r}.")

    def applied_to(self, made: Any) -> Any:
        """The next `Log` or `Split`."""
        return (ONE_FOLD if self._folds else STEPS)[self.name](made, **self.arguments)

    def renamed(self, columns: Mapping[str, str]) -> Call:
        """This call, with other names for the columns that its arguments name."""
        named = [each.name for each in arguments_of(STEPS[self.name]) if each.kind.name == "column"]
        arguments = dict(self.arguments)
        for name, value in self.arguments.items():
            if isinstance(value, list):
                arguments[name] = [columns.get(str(each), each) for each in value]
            elif name in named:
                arguments[name] = columns.get(value, value)
        return Call(self.name, arguments, self.rows)

    @property
    def _folds(self) -> str | None:
        return RULES[self.name].folds if self.name in ONE_FOLD else None

    @property
    def _own(self) -> dict[str, Any]:
        """`fold` picks one of the results, and is no argument of the function."""
        return {k: v for k, v in self.arguments.items() if not (self._folds and k == "fold")}


def shortest(name: str, arguments: Mapping[str, Any]) -> Call:
    """A call without the arguments that are as by default, which the format's version fixes."""
    defaults = {key: p.default for key, p in _parameters(name).items()} if name in STEPS else {}
    return Call(name, {k: v for k, v in arguments.items() if v not in (None, defaults.get(k))})


def _signature(name: str) -> list[inspect.Parameter]:
    return list(inspect.signature(STEPS[name]).parameters.values())[1:]


def _parameters(name: str) -> dict[str, inspect.Parameter]:
    return {p.name: p for p in _signature(name) if p.kind is not p.VAR_KEYWORD}

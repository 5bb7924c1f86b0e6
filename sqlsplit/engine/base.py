"""What every engine does: keep named steps, and answer queries over them."""

from __future__ import annotations

import itertools
import re
import threading
import weakref
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

from sqlsplit.engine import progress
from sqlsplit.engine.templates import Dialect, Query, Sql, Step, render
from sqlsplit.errors import SplitError

Record = dict[str, Any]


class Engine(ABC):
    dialect: Dialect
    has_input_order: bool
    _prefix = ""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._made: weakref.WeakValueDictionary[tuple[str, str], Step]
        self._made = weakref.WeakValueDictionary()
        self._unused: list[tuple[str, str]] = []

    def view(self, purpose: str, template: str, /, **values: object) -> Step:
        """Name a template's query without running it."""
        return self._step("VIEW", purpose, self.render(template, **values))

    def table(self, purpose: str, template: str, /, **values: object) -> Step:
        """Run a template's query and store its rows in the engine."""
        return self._step("TABLE", purpose, self.render(template, **values))

    def records(self, template: str, /, **values: object) -> list[Record]:
        """Run a template whose result is a few rows of figures."""
        query = self.render(template, **values)
        with self._lock, progress.doing(template.rpartition("/")[2], self._fraction_done):
            return self._records(query.sql)

    def expect(self, rows: int) -> None:  # noqa: B027
        """A hint of the log's size, which changes no result."""

    def count(self, step: Step | Sql) -> int:
        return int(self.records("engine/count", step=step)[0]["size"])

    def render(self, template: str, /, **values: object) -> Query:
        return render(
            self.dialect, template, values, lambda name, query: self._step("TABLE", name, query)
        )

    def _step(self, kind: Literal["TABLE", "VIEW"], purpose: str, query: Query) -> Step:
        """Steps never change, so one that is still alive serves every query of the same text."""
        with self._lock:
            step = self._made.get((kind, query.sql))
            if step is None:
                step = self._made[kind, query.sql] = self._new_step(kind, purpose, query)
            return step

    def _new_step(self, kind: Literal["TABLE", "VIEW"], purpose: str, query: Query) -> Step:
        while self._unused:
            self._drop(*self._unused.pop())
        step = Step(self._new_name(purpose), purpose, kind, query)
        with progress.doing(purpose, self._fraction_done):
            self._create(step)
        self._drop_when_unused(step)
        return step

    def _new_name(self, purpose: str) -> str:
        return f"{self._prefix}{purpose}_{next(self._numbers)}"

    def _drop_when_unused(self, step: Step) -> None:
        # The collector may run in the middle of a query, so it only takes a note.
        weakref.finalize(step, self._unused.append, (step.kind, step.name))

    def _fraction_done(self) -> float | None:
        return None

    @abstractmethod
    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        """Write a template's rows: to a file, or on Spark to a folder of them."""

    @abstractmethod
    def _create(self, step: Step) -> None: ...

    @abstractmethod
    def _drop(self, kind: str, name: str) -> None: ...

    @abstractmethod
    def _records(self, sql: str) -> list[Record]: ...


def raised_by_template(error: Exception) -> SplitError | None:
    """The error that a template's own check raised, if that is what the engine reports."""
    found = re.search(
        r"(?:Invalid Input Error:|USER_RAISED_EXCEPTION\]) sqlsplit: (.*)", str(error)
    )
    return SplitError(found[1].partition(" SQLSTATE")[0].strip()) if found else None

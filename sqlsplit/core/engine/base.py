"""What every engine does: keep named steps, and answer queries over them."""

from __future__ import annotations

import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Query, Sql, Step
from sqlsplit.core.engine.templates import Dialect, expression, render
from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.progress import doing

Record = dict[str, Any]


class Engine(ABC):
    dialect: Dialect
    has_input_order: bool

    def __init__(self, prefix: str, steps: int = 0) -> None:
        self._prefix, self._steps = prefix, steps
        self._lock = threading.RLock()
        # The steps that exist in the engine, each with what drops it.
        self._made: weakref.WeakKeyDictionary[Step, weakref.finalize[..., Step]]
        self._made = weakref.WeakKeyDictionary()
        self._unused: list[tuple[str, bool]] = []

    def render(self, template: str, /, **values: object) -> Query:
        return render(self.dialect, template, values)

    def expression(self, template: str, /, **values: object) -> Sql:
        return expression(self.dialect, template, **values)

    def view(self, purpose: str, template: str, /, **values: object) -> Step:
        """Name a template's query without running it."""
        return self._step(purpose, False, self.render(template, **values))

    def table(self, purpose: str, template: str, /, **values: object) -> Step:
        """Run a template's query and store its rows in the engine."""
        step = self.table_if_used(purpose, template, **values)
        with self._working(purpose, step):
            return step

    def table_if_used(self, purpose: str, template: str, /, **values: object) -> Step:
        """The same, but only once a query reads it."""
        return self._step(purpose, True, self.render(template, **values))

    def numbered(self, step: Step, column: str) -> Step:
        """A stored step, with the numbers in a column that `place` of dialect.sql made."""
        return step

    def records(self, template: str, /, **values: object) -> list[Record]:
        """Run a template whose result is a few rows."""
        with self._running(template, values) as sql:
            return self._records(sql)

    def figures(self, template: str, /, **values: object) -> list[Record]:
        """`records` that hold only numbers and text, which an engine may fetch more quickly."""
        return self.records(template, **values)

    def count(self, step: Step) -> int:
        return int(self.records("engine.count", step=step)[0]["size"])

    def check(self, template: str, /, **values: object) -> None:
        """Raise the `problem` that a template of sql/checks/ finds."""
        for found in self.records(template, **values):
            if found["problem"] is not None:
                raise SplitError(found["problem"])

    def guard(self, template: str, /, **values: object) -> None:
        """The same, for a problem that does not stop a recipe whose fingerprint will be checked."""
        for found in self.records(template, **values):
            if found["problem"] is not None:
                refuse(found["problem"])

    def release(self, step: Step) -> None:
        """Free the rows of a step that only a script still needs."""
        with self._lock:
            if drop := self._made.pop(step.original or step, None):
                drop()

    def rows_to_carry(self, step: Step) -> Any:
        """The `data` from which another process makes this step."""
        return step.data

    def _step(self, purpose: str, stored: bool, query: Query | None, data: Any = None) -> Step:
        with self._lock:
            self._steps += 1
            name = f"{self._prefix}{purpose}_{self._steps}"
        return Step(self, name, purpose, stored, query, data)

    @contextmanager
    def _running(self, template: str, values: dict[str, object]) -> Iterator[str]:
        query = self.render(template, **values)
        with self._working(template.replace("/", ".").rpartition(".")[2], *query.inputs):
            yield query.sql

    @contextmanager
    def _working(self, label: str, *steps: Step) -> Iterator[None]:
        """Hold the engine, with these steps made."""
        with self._session(), doing(label, self._fraction_done):
            while self._unused:
                self._drop(*self._unused.pop())
            for step in steps:
                self._make(step)
            yield

    def _make(self, step: Step) -> None:
        step = step.original or step
        if step in self._made:
            return
        for earlier in step.query.inputs if step.query and step.data is None else ():
            self._make(earlier)
        self._create(step)
        # The collector may run in the middle of a query, so it only takes a note.
        self._made[step] = weakref.finalize(step, self._unused.append, (step.name, step.stored))

    def _fraction_done(self) -> float | None:
        return None

    @abstractmethod
    def fetch(self, template: str, /, **values: object) -> Any:
        """A template's rows as users get them: an Arrow table, or on Spark a DataFrame."""

    @abstractmethod
    def schema_of(self, step: Step) -> pa.Schema: ...

    @abstractmethod
    def write_parquet(self, path: Path, template: str, /, **values: object) -> None:
        """Write a template's rows: to a file, or on Spark to a folder of them."""

    @abstractmethod
    def _session(self) -> AbstractContextManager[None]:
        """Holds the lock, and turns the engine's errors into plain ones."""

    @abstractmethod
    def _create(self, step: Step) -> None: ...

    @abstractmethod
    def _drop(self, name: str, stored: bool) -> None: ...

    @abstractmethod
    def _records(self, sql: str) -> list[Record]: ...

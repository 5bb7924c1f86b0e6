"""Runs a template for a task, with each blank filled by what the task has of that name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from sqlsplit.core.arguments import Result
from sqlsplit.core.engine.base import Engine, Record
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.state import LogState
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.evaluation.terms import Terms


@dataclass(frozen=True, eq=False)
class Filling:
    """A blank that a call leaves out is the member, or else the term, of its name."""

    split: SplitState
    terms: Terms
    _kept: dict[object, Any] = field(default_factory=dict, init=False)

    def kept(self, key: object, make: Callable[[], Result]) -> Result:
        """What `make` gives, made once for all calls."""
        if key not in self._kept:
            self._kept[key] = make()
        return cast(Result, self._kept[key])

    def table(self, template: str, /, **values: object) -> Step:
        return self.engine.table(_purpose(template), template, **self._filled(template, values))

    def view(self, template: str, /, **values: object) -> Step:
        return self.engine.view(_purpose(template), template, **self._filled(template, values))

    def query(self, template: str, /, **values: object) -> Query:
        """For what one statement reads once, since a view would be planned twice."""
        return self.engine.render(template, **self._filled(template, values))

    def records(self, template: str, /, **values: object) -> list[Record]:
        return self.engine.figures(template, **self._filled(template, values))

    def result(self, template: str, /, **values: object) -> Any:
        """An Arrow table, or on Spark a DataFrame."""
        return self.engine.fetch(template, **self._filled(template, values))

    def check(self, template: str, /, **values: object) -> None:
        self.engine.check(template, **self._filled(template, values))

    def sorted(self, step: Step, columns: str, by: str = "query_index") -> Any:
        names = {"columns": columns.split(), "by": by.split()}
        return self.result(
            "listings.sorted", step=step, **{k: list(map(Name, v)) for k, v in names.items()}
        )

    def _filled(self, template: str, values: Mapping[str, object]) -> dict[str, object]:
        known = vars(self.terms) | vars(self) | dict(values)
        return {n: known[n] if n in known else getattr(self, n) for n in blanks(template)}

    @property
    def log(self) -> LogState:
        return self.split.log

    @property
    def engine(self) -> Engine:
        return self.log.engine

    @property
    def duckdb(self) -> DuckDB:
        return self.log.rows.duckdb("This method")

    @property
    def on_spark(self) -> bool:
        return self.log.rows.engine.dialect == "spark"


def table_step(template: str) -> cached_property[Step]:
    """A member that stores a template's rows on first use."""
    return cached_property(lambda task: task.table(template))


def view_step(template: str) -> cached_property[Step]:
    return cached_property(lambda task: task.view(template))


def _purpose(template: str) -> str:
    return template.rpartition(".")[2]

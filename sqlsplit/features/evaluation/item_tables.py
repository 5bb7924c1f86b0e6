"""A source of items by query: recommendations, negatives or candidates."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log import expressions
from sqlsplit.core.log.events import Ties, id_kind
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import list_columns, usual_columns
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text, value_type
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.encoding import Role, id_type, is_numeric
from sqlsplit.features.evaluation import frames
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.readers.mappings import table_of
from sqlsplit.readers.sources import open_source

_SHAPE = "Give one row for each user and item, with a number as its score or rank."
_KEYS = {"score", "rank", "query_index", "target_id"}


@dataclass(frozen=True)
class Matches:
    """The log's id for each given user or item, and how many have none."""

    step: Step
    known: int
    unknown: int
    # Whether some place holds NULL or a negative number.
    empty: bool
    problem: str
    # Set if one side's ids are text, and not the other's.
    unlike: str

    def refuse_strangers(self, strictly: bool) -> None:
        if self.unknown and self.unlike and (strictly or not self.known):
            raise SplitError(f"{self.problem} {self.unlike}")
        if self.unknown and not self.known:
            raise SplitError(
                f"{self.problem} Are the ids of one side encoded, and not the other's?"
            )


@dataclass(frozen=True)
class ItemTable:
    # The source, read as a log of its own. With no user column, its user is its item.
    log: LogState
    noun: str
    # Its rows are ranked by their order, if by nothing else.
    ordered: bool = False

    @classmethod
    def of(cls, split: SplitState, source: Any, noun: str, mixed: bool = False) -> ItemTable:
        """Its key columns have the log's names or, failing that, usual ones."""
        if isinstance(source, ItemTable):
            return source
        log, ordered, options = split.log, False, ReadOptions(timeless=True, like=split.log.keys)
        if isinstance(other := getattr(source, "_state", None), LogState):
            source, ordered = source.table, other.has_order and not other.has_times
            options = replace(options, user=other.keys.user, item=other.keys.item)
        elif isinstance(source, Mapping) and not _has_columns(log, source):
            source, ordered = table_of(source, mixed), True
        if log.engine.dialect == "spark":
            source = frames.flat(source, noun)
        try:
            rows, keys = open_source(log.engine, source, options)
        except SplitError as error:
            advice = _reading_advice(source, noun, str(error))
            if not advice and "item=" in str(error):
                advice = f" For {noun}, call that column {log.keys.item!r}, as the log does."
            raise SplitError(f"{error}{advice}") from None
        offered = LogState(rows, keys, Ties("input", 0), None)
        return cls(offered, noun, ordered or rows.listed)

    def in_fold(self, fold: int) -> ItemTable:
        """Its rows whose column `fold` has this number."""
        log, name = self.log, self.log.rows.names[self.column("fold") or "fold"]
        sql = log.engine.expression("listings.in_fold", name=name, fold=fold)
        others = expressions.run(log, "where", sql, condition=sql, windowed=False)
        return replace(self, log=log.after(log.change("where", {}, others)))

    @property
    def has_user(self) -> bool:
        return self.log.keys.user != self.log.keys.item

    def column(self, name: str) -> str | None:
        names = self.log.rows.schema.names
        return next((each for each in names if each.strip().lower() == name.lower()), None)

    def key(self, task: TaskState) -> str | None:
        """The column of `queries` by which it names them, beside the user."""
        if self.column("query_index"):
            return "query_index"
        if self.column("target_id"):
            if task.on_spark:
                raise SplitError(
                    f"The {self.noun} have a target_id, which is a row's place in its part, and a "
                    "Spark DataFrame has no order. Name each query by the query_index of "
                    "split.task(per='target').queries."
                )
            if task.per != "target" and self.noun != "negatives":
                raise SplitError(
                    f"The {self.noun} have a target_id, and this task has per={task.per!r}. "
                    "Make the task with per='target', or give one list for each query."
                )
            return "target_id"
        return "query_key" if task.per_column and self.column(task.per) else None

    @property
    def order(self) -> str:
        """What puts a list in order, as sql/evaluation/recommendations.sql names it."""
        # A file of no rows gives its columns no type to sort by.
        if not self.log.rows.size and (self.column("rank") or self.column("score")):
            return "place"
        if self.column("rank"):
            return "rank"
        if score := self.column("score"):
            return "whole" if pa.types.is_integer(self._type(score)) else "score"
        if not self.ordered:
            columns = list_columns(self.log.rows.schema.names)
            raise SplitError(f"Recommendations need a column score or rank. {columns}")
        return "place"

    def lists(self, task: TaskState, key: str | None, order: str) -> Step:
        used: dict[str, Any] = self._columns(task, key, order)
        if key in ("query_index", "target_id"):
            self._need_numbers(task, used["key_value"])
        if "ordering" in used:
            self._need_numbers(task, used["ordering"])
        values = {"by_user": self.has_user, "key": key, "order": order, "nested": self._nested}
        return task.view(
            "evaluation/recommendations.lists", events=self.log.events(**used), **values
        )

    def need_complete(
        self, task: TaskState, lists: Step, key: str | None, order: str, with_item: bool = True
    ) -> None:
        needed = ["user", "item"] if with_item else ["user"]
        *first, last = *needed, *self._columns(task, key, order).values()
        wanted = f"{', no '.join(first)} or no {last}" if first else last
        task.check(
            "checks/evaluation.complete",
            lists=lists,
            noun=self.noun,
            wanted=wanted,
            with_item=with_item,
        )

    def query_lists(
        self, task: TaskState, names: Step, key: str | None, own_ids: bool = False
    ) -> Step:
        """Which list each query gets. `names` has a row for each list."""
        if not (key or self.has_user):
            columns = list_columns(self.log.rows.schema.names)
            raise SplitError(
                f"The {self.noun} need a column for the user, or query_index. {columns}"
            )
        users = None
        if self.has_user:
            matches = self.matches(task, names, "user", own_ids)
            matches.refuse_strangers(strictly=True)
            if matches.unknown:
                encoded = task.split.encoding and not own_ids
                warn(
                    matches.problem
                    + (" The split is encoded: are these the original ids?" if encoded else "")
                )
            users = matches.step
        values = {"names": names, "users": users, "key": key}
        if key in ("query_index", "target_id"):
            rows = task.scored if key == "target_id" else task.queries
            what = f"{task.part} row" if key == "target_id" else "query"
            task.check("checks/evaluation.keys", rows=rows, label=key, what=what, **values)
        asked = task.table("evaluation/recommendations.asked", **values)
        if key == "query_key" and users is None:
            task.check("checks/evaluation.one_user", asked=asked, noun=self.noun)
        return asked

    def matches(
        self, task: TaskState, lists: Step, role: Role, own_ids: bool, further: Step | None = None
    ) -> Matches:
        log = task.split.decoded.log if own_ids else task.log
        ours, theirs, spelled = id_type(log, role), self._id_type(role), None
        if not self.is_like(log, role):
            spelled = task.engine.expression("keys.id_key", kind=id_kind(theirs), id=Sql("given"))
        step = task.table(
            "evaluation/recommendations.matches",
            lists=lists,
            column=Sql("listed" if role == "item" else "list_user"),
            known=task.known(role, own_ids, further),
            spelled=spelled,
        )
        [found] = task.records("checks/evaluation.unknown", matches=step)
        unknown = found["ids"] - found["known"]
        problem = (
            f"{unknown:,} of the {found['ids']:,} {role}s in the {self.noun} are not in the log, "
            f"such as {found['example']!r}."
        )
        unlike = ""
        if is_text(ours) != is_text(theirs):
            unlike = f"They are {theirs}, and the log's are {ours}. Convert them."
        return Matches(step, found["known"], unknown, bool(found["empty"]), problem, unlike)

    def contradicts_itself(self, task: TaskState, lists: Step, extents: Step) -> bool:
        """Whether it has scores that give another order than its ranks."""
        if not (self.order == "rank" and (score := self.column("score"))):
            return False
        values = {"lists": lists, "extents": extents, "scores": self.log.events(score=score)}
        return is_numeric(self._type(score)) and bool(
            task.records("checks/evaluation.against_rank", **values)[0]["rises"]
        )

    def is_like(self, log: LogState, role: Role) -> bool:
        """Whether its ids compare with the log's as they are."""
        ours = value_type(log.rows.schema.field(getattr(log.keys, role)).type)
        theirs = self._id_type(role)
        return ours == theirs or any(
            is_kind(ours) and is_kind(theirs) for is_kind in (pa.types.is_integer, is_text)
        )

    @property
    def _nested(self) -> bool:
        """As in the table of `Split.negatives`, whose item column holds the targets."""
        column = self.column("negatives")
        return self.noun == "negatives" and bool(column) and pa.types.is_nested(self._type(column))

    def _columns(self, task: TaskState, key: str | None, order: str) -> dict[str, str]:
        """Those that are read beside the user and the item, under the names that the SQL uses."""
        wanted = {
            "key_value": task.per if key == "query_key" else key,
            "ordering": None if order == "place" else "rank" if order == "rank" else "score",
            "negatives": "negatives" if self._nested else None,
        }
        return {
            ours: found for ours, name in wanted.items() if name and (found := self.column(name))
        }

    def _type(self, column: str | None) -> pa.DataType:
        return value_type(self.log.rows.schema.field(column).type)

    def _id_type(self, role: Role) -> pa.DataType:
        if role == "item" and self._nested:
            return value_type(self._type(self.column("negatives")).value_type)
        return self._type(getattr(self.log.keys, role))

    def _need_numbers(self, task: TaskState, column: str) -> None:
        kind = self._type(column)
        if is_text(kind):
            texts = self.log.events(spelled=column)
            task.check("checks/evaluation.numbers", events=texts, column=column, advice=_SHAPE)
        if self.log.rows.size and not is_numeric(kind):
            raise SplitError(f"The column {column!r} of the {self.noun} holds {kind}. {_SHAPE}")


def _has_columns(log: LogState, source: Mapping[Any, Any]) -> bool:
    """A dict of columns has names as its keys, among them the item's, or one such as score."""
    names = list(source)
    if not all(isinstance(name, str) for name in names):
        return False
    named = _KEYS & {name.strip().lower() for name in names}
    return bool(named or log.keys.item in names or usual_columns(names, "item"))


def _reading_advice(source: Any, noun: str, error: str) -> str:
    """No reading option can be given here, so say how to read the file first."""
    if not (isinstance(source, str | os.PathLike) and re.search(r"\w=", error)):
        return ""
    cells: list[str] = []
    with suppress(OSError, ValueError), Path(source).open(errors="replace") as file:
        cells = file.readline(1 << 16).split()
    options = "..."
    if len(cells) == 1 and cells[0].lower().endswith(",prediction"):
        options = "lists=True, user_delimiter=',', skip=1"
    elif cells[1:2] == ["Q0"]:
        options = "names=['user_id', 'q0', 'item_id', 'rank', 'score', 'run']"
    elif len(cells) == 3 and noun == "recommendations":
        options = "names=['user_id', 'item_id', 'score']"
    elif len(cells) > 2:
        options = "lists=True"
    call = f"sqlsplit.read({os.fspath(source)!r}, {options})"
    return f" For {noun}, such options go to read: pass {call}. The command has them as flags."

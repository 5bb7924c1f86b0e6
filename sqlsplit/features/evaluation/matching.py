"""Finds a source's users and items in the log, and which of its lists each query gets."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.events import id_kind
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.types import is_text
from sqlsplit.features.encoding import ROLES, Role, id_type, shape
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState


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


def matches_of(task: TaskState, table: ItemTable, lists: Step, role: Role) -> Matches:
    # The term `ids` is about a task's own sources, and a model's output holds the split's ids.
    own_ids = task.terms.ids == "log" and not table.is_output
    log = task.split.decoded.log if own_ids else task.log
    ours, theirs, spelled = id_type(log, role), id_type(table.log, role), None
    if not are_alike(log, table.log, role):
        spelled = task.engine.expression("keys.id_key", kind=id_kind(theirs), id=Sql("given"))
    step = task.table(
        "evaluation/recommendations.matches",
        lists=lists,
        column=Sql("listed" if role == "item" else "list_user"),
        known=task.known(role, own_ids, task.given if role == "item" else None),
        spelled=spelled,
    )
    [found] = task.records("checks/evaluation.unknown", matches=step)
    unknown = found["ids"] - found["known"]
    problem = (
        f"{unknown:,} of the {found['ids']:,} {role}s in the {table.noun} are not in the log, "
        f"such as {found['example']!r}."
    )
    unlike = ""
    if is_text(ours) != is_text(theirs):
        unlike = f"They are {theirs}, and the log's are {ours}. Convert them."
    return Matches(step, found["known"], unknown, bool(found["empty"]), problem, unlike)


def checked_matches(
    task: TaskState, table: ItemTable, lists: Step, role: Role, *, strictly: bool
) -> Matches:
    """Refuses ids of which none is known, and `strictly` any unknown one of another type."""
    matches = matches_of(task, table, lists, role)
    if not matches.unknown:
        return matches
    if task.split.encoding and (table.is_output or task.terms.ids == "split"):
        size = shape(task.split, "encode")[ROLES.index(role)]
        advice = "score on the split before encode()" if table.is_output else "pass ids='log'"
        values = {"role": role, "size": size, "noun": table.noun, "advice": advice}
        task.check("checks/lists.indexes", matches=matches.step, **values)
    if not matches.known or (strictly and matches.unlike):
        advice = matches.unlike or "Are the ids of one side encoded, and not the other's?"
        raise SplitError(f"{matches.problem} {advice}")
    return matches


def query_lists_of(task: TaskState, table: ItemTable, names: Step, key: str | None) -> Step:
    """Which list each query gets. `names` has a row for each list."""
    users = None
    if table.has_user:
        users = checked_matches(task, table, names, "user", strictly=True).step
    elif key is None:
        raise SplitError(
            f"The {table.noun} need a column for the user, or query_index. {table.columns}"
        )
    values = {"names": names, "users": users, "key": key}
    if key in ("query_index", "target_id"):
        rows = task.scored if key == "target_id" else task.queries
        what = f"{task.terms.part} row" if key == "target_id" else "query"
        task.check("checks/evaluation.keys", rows=rows, label=key, what=what, **values)
    found = task.table("evaluation/recommendations.query_lists", **values)
    if key == "query_key" and users is None:
        task.check("checks/evaluation.one_user", query_lists=found, noun=table.noun)
    return found


def are_alike(log: LogState, other: LogState, role: Role) -> bool:
    """Whether their ids compare as they are."""
    ours, theirs = id_type(log, role), id_type(other, role)
    return ours == theirs or any(
        is_kind(ours) and is_kind(theirs) for is_kind in (pa.types.is_integer, is_text)
    )

"""Reads recommendations in any of their forms, and checks them against the log."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.base import Record
from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.events import Ties
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import list_columns, usual_columns
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.types import is_text, value_type
from sqlsplit.core.split.state import Scored, SplitState
from sqlsplit.features.encoding import Role, id_type, is_numeric
from sqlsplit.features.evaluation import arrays
from sqlsplit.readers.sources import open_source

_SHAPE = "Give one row for each user and item, with a number as its score or rank."


@dataclass(frozen=True)
class Lists:
    """The `lists` of sql/evaluation/lists.sql."""

    rows: Step
    per_target: bool = False
    # The column that has the items' ids as they were given.
    item: str = "item_id"
    # Every user is one of the log's.
    known_users: bool = True
    # What deserves a warning.
    oddities: tuple[str, ...] = ()
    # Of the lists that a user gave, which may be far longer than k.
    extents: Step | None = None


def read(split: SplitState, source: Any, k: int, part: Scored, exclude_seen: bool) -> Lists:
    if arrays.accepts(source):
        source = arrays.ranked(split, source, k, part, exclude_seen)
    elif isinstance(source, Mapping) and not _has_columns(split.log, source):
        source = _from_dict(source)
    # The key columns have the log's names or, failing that, usual ones.
    log, engine = split.log, split.log.engine
    rows, keys = open_source(engine, source, ReadOptions(timeless=True, like=log.keys))
    offered = LogState(rows, keys, Ties("input", 0), None)
    given, per_target = _given(offered)
    users, odd_users = _matches(split, offered, given, "user")
    items, odd_items = _matches(split, offered, given, "item")
    values = {"given": given, "users": users, "items": items}
    lists = engine.view("lists", "evaluation/recommendations.lists", **values)
    item = "given_id" if items else "item_id"
    extents = engine.table("extents", "evaluation/lists.extents", lists=lists, k=k)
    return Lists(lists, per_target, item, not odd_users, (*odd_users, *odd_items), extents)


def _has_columns(log: LogState, source: Mapping[Any, Any]) -> bool:
    """A dict of columns has names as its keys, among them the key columns', or score or rank."""
    names = list(source)
    if not all(isinstance(name, str) for name in names):
        return False
    return all(
        getattr(log.keys, role) in names or usual_columns(names, role) for role in ("user", "item")
    ) or bool({"score", "rank"} & {name.strip().lower() for name in names})


def _from_dict(source: Mapping[Any, Any]) -> pa.Table:
    users: list[Any] = []
    items: list[Any] = []
    ranks: list[int] = []
    for user, ranked in source.items():
        if isinstance(ranked, str | bytes | Mapping | set | frozenset) or not hasattr(
            ranked, "__len__"
        ):
            raise SplitError(
                f"A dict maps each user to a list of items, best first, but {user!r} has "
                f"a {type(ranked).__name__}."
            )
        users += [user] * len(ranked)
        items += ranked.tolist() if hasattr(ranked, "tolist") else ranked
        ranks += range(len(ranked))
    try:
        return pa.table({"user_id": users, "item_id": items, "rank": ranks})
    except (pa.ArrowException, OverflowError) as error:
        raise SplitError(f"The users, and the items, must be ids of one type: {error}") from None


def _given(offered: LogState) -> tuple[Step, bool]:
    schema = offered.rows.schema
    columns = {name.strip().lower(): name for name in schema.names}
    order = "rank" if "rank" in columns else "score"
    if order not in columns:
        raise SplitError(
            f"Recommendations need a column score or rank. {list_columns(schema.names)}"
        )
    per_target = "target_id" in columns
    used = {"ordering": columns[order]} | (
        {"target_id": columns["target_id"]} if per_target else {}
    )
    for column in used.values():
        kind = schema.field(column).type
        if is_text(kind):
            texts = offered.events(spelled=column)
            offered.engine.check(
                "checks/evaluation.numbers", events=texts, column=column, advice=_SHAPE
            )
        if offered.rows.size and not is_numeric(kind):
            raise SplitError(f"The column {column!r} of the recommendations holds {kind}. {_SHAPE}")
    values = {"events": offered.events(**used), "ranked": order == "rank", "per_target": per_target}
    given = offered.engine.view("given", "evaluation/recommendations.given", **values)
    offered.engine.check("checks/evaluation.complete", given=given, order=order)
    return given, per_target


def _matches(
    split: SplitState, offered: LogState, given: Step, role: Role
) -> tuple[Step | None, list[str]]:
    """The log's id for each given one, if their types differ, and a warning of unknown ones."""
    log = split.log
    alike = _family(log, role) == _family(offered, role)
    matches = log.engine.table(
        "matches",
        "evaluation/recommendations.matches",
        given=given,
        events=log.events(everything=True),
        role=Sql(role),
        theirs=None if alike else getattr(offered.draw_keys(), role),
        ours=None if alike else getattr(log.draw_keys(encoded=True), role),
    )
    [found] = log.engine.records("checks/evaluation.unknown", matches=matches)
    kinds = id_type(log, role), id_type(offered, role)
    oddities = [_unknown(found, role, *kinds, bool(split.encoding))] if found["unknown"] else []
    return None if alike else matches, oddities


def _family(log: LogState, role: Role) -> object:
    """Ids of one family compare as they are."""
    kind = value_type(log.rows.schema.field(getattr(log.keys, role)).type)
    return int if pa.types.is_integer(kind) else str if is_text(kind) else kind


def _unknown(
    found: Record, role: Role, ours: pa.DataType, theirs: pa.DataType, encoded: bool
) -> str:
    problem = (
        f"{found['unknown']:,} of the {found['ids']:,} {role}s in the recommendations are not in "
        f"the log, such as {found['example']!r}."
    )
    if is_text(ours) != is_text(theirs):
        raise SplitError(f"{problem} They are {theirs}, and the log's are {ours}. Convert them.")
    if found["unknown"] == found["ids"]:
        raise SplitError(f"{problem} Are the ids of one side encoded, and not the other's?")
    return problem + " The split is encoded: are these the original ids?" * encoded

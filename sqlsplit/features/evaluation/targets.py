"""A part's users, and what came before its rows."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features.encoding import id_type


def entries(split: SplitState, part: Part, feature: str) -> Step:
    """pos, user_id and item_id of the part's rows."""
    values = {"labelled": split.labelled(everything=part == "dropped"), "part": part}
    return split.log.rows.duckdb(feature).view("part", "evaluation/matrix.part", **values)


def users(split: SplitState, part: Part) -> pa.Array:
    engine = split.log.rows.duckdb("users")
    found = engine.arrow("evaluation/matrix.users", entries=entries(split, part, "users"))
    return found["user_id"].cast(id_type(split.log, "user")).combine_chunks()


def warm(split: SplitState, **columns: str) -> Step:
    """The labelled rows that a history can hold."""
    labelled = split.labelled(**columns)
    if "cold_history" not in split.outcomes:
        return labelled
    values = {"labelled": labelled, "labels": split.labels}
    return split.log.engine.view("warm", "evaluation/history.warm", **values)


def timelines(split: SplitState, part: Part, feature: str, session: str | None = None) -> Step:
    """The rows that a model may see of the part's users, in each user's order."""
    labelled = warm(split) if session is None else warm(split, session_id=session)
    return split.log.rows.duckdb(feature).table_if_used(
        "timelines",
        "evaluation/history.timelines",
        labelled=split.for_windows(labelled),
        part=part,
        recency=split.log.recency,
        within_session=session is None,
    )


def history(split: SplitState, part: Part, feature: str, train: bool = False) -> Step:
    """The history's rows. With `train`, all that the part's users have seen."""
    rows = timelines(split, part, feature)
    values = {"timelines": rows, "part": part, "drawn": split.drawn_context}
    return split.log.engine.view("history", "evaluation/history.history", train=train, **values)


def positions(split: SplitState, part: Part) -> Step:
    """The input positions of the history's rows, in its order."""
    split.log.need_time("history")
    rows = history(split, part, "history")
    return split.log.engine.view("positions", "evaluation/history.positions", history=rows)


def sequences(
    split: SplitState, part: Part, max_length: int | None, within_session: bool = True
) -> Step:
    """target_id and history, in the order of the part's rows."""
    values = sequence_blanks(split, part, within_session) | {"max_length": max_length}
    return split.log.engine.view("sequences", "evaluation/history.sequences", **values)


def sequence_blanks(split: SplitState, part: Part, within_session: bool) -> dict[str, Step]:
    split.log.need_time("sequences")
    engine, session = split.log.rows.duckdb("sequences"), _session(split)
    if session is None and not within_session:
        raise SplitError(
            "within_session=False needs sessions. Pass session=... to the protocol, or "
            "sessionize the log."
        )
    if session is not None and within_session:
        _warn_of_baskets(split, part, session)
    rows = timelines(split, part, "sequences", None if within_session else session)
    values = {"timelines": rows, "part": part, "within_session": within_session}
    return {
        "timelines": rows,
        "targets": engine.table("targets", "evaluation/history.targets", **values),
    }


def with_lists(split: SplitState, rows: pa.Table, lists: Step) -> pa.Table:
    """A part's rows, with the target_id and the list of items that were computed for each."""
    found = split.log.rows.duckdb(lists.purpose).arrow("engine.all", step=lists)
    for column in list_columns(split, found.column_names[1]):
        rows = rows.append_column(column, found[column.name].cast(column.type))
    return rows


def list_columns(split: SplitState, name: str) -> list[pa.Field]:
    kinds = {"target_id": pa.int64(), name: pa.list_(id_type(split.log, "item"))}
    for column in kinds:
        split.log.refuse_column(column, "This method")
    return [pa.field(column, kind) for column, kind in kinds.items()]


def _session(split: SplitState) -> str | None:
    """The protocol's session column, or else the one that `sessionize` adds."""
    columns = split.log.rows.schema.names
    if named := split.protocol.arguments.get("session"):
        return find_column(columns, named, "session")
    return "session_id" if "session_id" in columns and split.log.keys.user != "session_id" else None


def _warn_of_baskets(split: SplitState, part: Part, session: str) -> None:
    if not split.protocol.arguments.get("session"):
        return
    values = {"labelled": split.labelled(session_id=session), "part": part}
    [found] = split.log.engine.records("checks/evaluation.baskets", **values)
    if 2 * found["baskets"] > found["sessions"]:
        warn(
            f"In {found['baskets']:,} of {part}'s {found['sessions']:,} sessions of several rows, "
            "all rows have one time, as in a basket, and yet are each other's history. Pass "
            "within_session=False to keep a target's session out of its history."
        )

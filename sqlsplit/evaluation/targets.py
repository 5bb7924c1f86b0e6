"""For each row of a part: the items before it."""

from __future__ import annotations

import pyarrow as pa

from sqlsplit.engine.steps import Step
from sqlsplit.evaluation.encoding import id_type
from sqlsplit.parts.state import Part, SplitState


def timelines(split: SplitState, part: Part, feature: str) -> Step:
    """The rows that a model may see of the part's users, in each user's order."""
    log = split.log
    log.need_time(feature)
    engine, labelled = log.rows.duckdb(feature), split.labelled()
    values = {"labelled": labelled, "part": part, "recency": log.recency}
    return engine.table("timelines", "evaluation/history.timelines", **values)


def history(split: SplitState, part: Part) -> pa.ChunkedArray:
    """The input positions of the history's rows."""
    values = {"timelines": timelines(split, part, "history"), "part": part}
    return split.log.rows.duckdb("history").arrow("evaluation/history.history", **values)["pos"]


def sequences(split: SplitState, part: Part, max_length: int | None) -> Step:
    """target_id and history, in the order of the part's rows."""
    values = {"timelines": timelines(split, part, "sequences"), "max_length": max_length}
    return split.log.engine.view("sequences", "evaluation/history.sequences", part=part, **values)


def with_lists(split: SplitState, rows: pa.Table, lists: Step) -> pa.Table:
    """A part's rows, with the target_id and the list of items that were computed for each."""
    found = split.log.rows.duckdb(lists.purpose).arrow("engine.all", step=lists)
    kinds = (pa.int64(), pa.list_(id_type(split.log, "item")))
    for name, kind in zip(found.column_names, kinds, strict=True):
        split.log.refuse_column(name, "This method")
        rows = rows.append_column(name, found[name].cast(kind))
    return rows

"""`from_column`: a log whose own columns say where each row goes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log import remembered
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.columns import find_column
from sqlsplit.core.rules.cleaning import REASONS
from sqlsplit.core.split.filtering import relabelled
from sqlsplit.core.split.state import EARLIER_CLEANING, EARLIER_FILTERS, Protocol, SplitState

_CLEANING = (*REASONS, "missing_user", "missing_item", "missing_time")
# What a task asks of a split's protocol, and the macros remember.
_OF_PROTOCOL = ("drawn_context", "folds_in", "session", "eligible", "copies", "warm")
# Each outcome has a mask of all rows, and a code of one byte.
_MOST_REASONS = 50


def labelled_by(log: LogState, column: str, drawn_context: bool) -> SplitState:
    columns, terms = _label_columns(log, column), remembered.terms_of(log.rows)
    if in_struct := remembered.has_labels(log.rows):
        columns["said"] = remembered.COLUMN
        log = _in_remembered_order(log)
    else:
        log = _in_order_of_parts(log, columns["label"])
    engine, has_assigned = log.engine, "said" in columns
    known = {
        "has_reason": "reason" in columns,
        "has_assigned": has_assigned,
        "in_struct": in_struct,
    }
    events = log.events(everything=False, rest=False, parts=None, bounded=True, **columns)
    given = engine.view("given", "protocols/from_column.given", events=events, **known)
    values = {"given": given, "has_assigned": has_assigned}
    engine.check("checks/labels.valid", column=column, most_reasons=_MOST_REASONS, **values)
    stated = engine.table(
        "from_column", "protocols/from_column.stated", cleaning=_CLEANING, **values
    )
    # These are the columns of a written split's outcomes, and come apart as those do.
    removed, assigned, filtered = (
        engine.view(stage, "store.stage", stored=stated, stage=stage)
        for stage in ("cleaning", "protocol", "filters")
    )
    log = replace(log, rows=log.rows.without(columns.values()))
    if (cleaning := log.change(EARLIER_CLEANING, {}, removed)).removed:
        log = log.after(cleaning)
    kinds = [each["outcome"] for each in engine.records("outcomes.counts", step=assigned)]
    traits: dict[str, Any] = {
        "validation": any(kind.startswith("validation") for kind in kinds),
        "assigned": has_assigned,
        "drawn_context": drawn_context,
    }
    if in_struct:
        traits |= {name: terms[name] for name in _OF_PROTOCOL if name in terms}
        traits["assigned"] = "cut_unknown" not in terms
    arguments = {"column": column} | {name: value for name, value in traits.items() if value}
    split = SplitState(log, Protocol("from_column", arguments, {}), assigned)
    if has_assigned and engine.count(filtered):
        split = relabelled(split, EARLIER_FILTERS, {}, filtered)
    if split.sizes["context"] and not (split.drawn_context or in_struct):
        engine.guard("checks/parts.late_context", labelled=given, new_users=True)
    return split.warn_if_empty()


def _label_columns(log: LogState, column: str) -> dict[str, str]:
    """The user's columns, by the names that the template has for them."""
    names = log.rows.schema.names
    label = find_column(names, column, "column")
    columns, others = {"label": label}, [name for name in names if name != label]
    for ours, usual in {"reason": "drop_reason", "said": "assigned"}.items():
        alike = [name for name in others if name.strip().lower().replace(" ", "_") == usual]
        if alike:
            columns[ours] = usual if usual in alike else alike[0]
    for name in columns.values():
        if name in (*vars(log.keys).values(), *log.ties.columns):
            raise SplitError(f"The column {name!r} cannot hold both labels and a key or the ties.")
    return columns


def _in_remembered_order(log: LogState) -> LogState:
    """The input's order settles ties, and a table may have been sorted or partitioned since."""
    rows, engine, column = log.rows, log.engine, log.rows.names[remembered.COLUMN]
    engine.check("remembered.one_split", view=rows.view_of([remembered.COLUMN]), column=column)
    if not (
        engine.has_input_order and engine.records("remembered.moved", rows=rows, column=column)
    ):
        return log
    return _reordered(log, engine.table("places", "remembered.places", rows=rows, column=column))


def _in_order_of_parts(log: LogState, label: str) -> LogState:
    """Only a folder that is partitioned by the label has lost the order of its rows."""
    rows, engine = log.rows, log.engine
    if not any(folder.startswith(f"{label}=") for file in rows.files for folder in file.parts[:-1]):
        return log
    places = engine.table("places", "partitions.places", rows=rows, column=rows.names[label])
    return _reordered(log, places)


def _reordered(log: LogState, places: Step) -> LogState:
    rows, engine = log.rows, log.engine
    changes = tuple(
        replace(
            change,
            rows=change.rows
            and engine.table("removed", "partitions.outcomes", step=change.rows, places=places),
        )
        for change in log.changes
    )
    view = engine.table("input", "partitions.rows", rows=rows, places=places)
    rows = replace(rows, view=view, original=None, computed=frozenset(rows.schema.names))
    return replace(log, rows=rows, changes=changes, _found={})

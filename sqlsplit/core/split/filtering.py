"""The steps that make one split from another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlsplit.core.catalogue import AFTER
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import refuse
from sqlsplit.core.log.state import Change
from sqlsplit.core.rules.binding import bind
from sqlsplit.core.rules.cleaning import REASONS
from sqlsplit.core.rules.filters import FILTERS
from sqlsplit.core.rules.running import run
from sqlsplit.core.split.state import EARLIER_FILTERS, SplitState

# The reasons of which even bare labels tell whether they were validation's.
_PLAIN_REASONS = (*REASONS, "gap", "outside_window", "short_user", "given")


def filtered(split: SplitState, name: str, arguments: Mapping[str, Any]) -> SplitState:
    """Give the rows that sql/filters/<name>.sql picks their new outcome."""
    rule, blanks, engine = FILTERS[name], split.blanks, split.log.engine
    if rule.has_windows:
        blanks["labelled"] = split.for_windows(blanks["labelled"])
    values = bind(split.log, AFTER[name], {**rule.extras, **arguments})
    [result] = run(rule, split.log, values | blanks)
    if blanks["labelled"].stored:
        engine.release(blanks["labelled"])
    return relabelled(split, name, rule.recorded(arguments), result["outcomes"])


def relabelled(
    split: SplitState, name: str, arguments: Mapping[str, Any], outcomes: Step
) -> SplitState:
    [found] = split.log.engine.records("outcomes.newly_dropped", labels=split.labels, step=outcomes)
    return split.after(Change(name, arguments, outcomes, found["size"]))


def refitted(split: SplitState) -> SplitState:
    """Return validation's rows to train, and run the filters again."""
    if split.protocol.name == "from_column" and split.protocol.validated:
        _refuse_bare_labels(split)
    assigned = split.log.engine.table("refit", "outcomes.refit", assigned=split.assigned)
    result = replace(split, assigned=assigned, refitted=True, filters=())
    for change in split.filters:
        if change.name == EARLIER_FILTERS:
            result = relabelled(result, change.name, {}, _still_filtered(split, change))
        else:
            result = filtered(result, change.name, change.arguments)
    return result


def _still_filtered(split: SplitState, change: Change) -> Step:
    """For a stored recipe: the rows of filters that are known only by their labels stay put."""
    refuse(
        "refit cannot apply afresh the filters that the labels show, so rows that they dropped "
        "would stay dropped. Call from_column on the table before any filter, and then filter."
    )
    values = {"filtered": change.rows, "assigned": split.assigned}
    return split.log.engine.table("filtered", "outcomes.still_filtered", **values)


def _refuse_bare_labels(split: SplitState) -> None:
    unsure = [
        outcome
        for outcome in replace(split, filters=()).outcomes
        if outcome not in ("validation", "test", *_PLAIN_REASONS)
        and not outcome.startswith("missing_")
    ]
    if unsure and not split.protocol.arguments.get("assigned"):
        refuse(
            f"refit must know which rows of {', '.join(unsure)} were validation's, and the labels "
            "do not say. Label those rows as train yourself, or keep a macro's column sqlsplit."
        )

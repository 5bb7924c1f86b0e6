"""`Split.stats`: the figures of each part, and how far a scored part's items are from train's."""

from __future__ import annotations

from sqlsplit.core.engine.base import Record
from sqlsplit.core.split.state import SplitState

_SCORED = ("validation", "test")


def stats_of(split: SplitState) -> dict[str, Record]:
    return {part: _of_part(split, part) for part in ("train", *_SCORED, "context")}


def _of_part(split: SplitState, part: str) -> Record:
    log, engine = split.log, split.log.engine
    values = {"labelled": split.labelled(), "part": part}
    events = engine.view(part, "audit/stats.part", **values)
    stats = log.stats(events)
    [stats["rows_per_user"]] = engine.records("audit/stats.rows_per_user", events=events)
    stats |= engine.records("audit/stats.item_gini", events=events)[0]
    if part in _SCORED:
        stats |= engine.records("audit/stats.item_shift", **values)[0]
    return stats

"""Recommendations that need no model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import pyarrow as pa

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.log.clock import Ticks
from sqlsplit.core.split.state import Scored, SplitState
from sqlsplit.features.encoding import id_type
from sqlsplit.features.evaluation import targets

Baseline: TypeAlias = Literal["popular", "recent", "repeat", "next"]


@dataclass(frozen=True)
class Past:
    """What is known before a part. Baselines and groups share it."""

    split: SplitState
    part: Scored

    @cached_property
    def blanks(self) -> dict[str, object]:
        split, engine = self.split, self.split.log.rows.duckdb("baseline")
        timelines = targets.timelines(split, self.part, "baseline")
        values = {"timelines": timelines, "part": self.part, "drawn": split.drawn_context}
        return {
            "labelled": split.labelled(),
            "recency": split.log.recency,
            "part": self.part,
            "history": engine.view("history", "evaluation/history.history", **values),
            "seen": engine.view("seen", "evaluation/history.history", train=True, **values),
        }

    def table(self, template: str, /, **values: object) -> Step:
        """Run a template with those of these values, and of ours, that it names."""
        values = self.blanks | values
        named = {blank: values[blank] for blank in blanks(template)}
        return self.split.log.engine.table(template.rpartition(".")[2], template, **named)


def possible(split: SplitState, exclude_seen: bool) -> list[Baseline]:
    fits: dict[Baseline, bool] = {
        "popular": True,
        "recent": split.log.has_common_order,
        "repeat": not exclude_seen,
        "next": split.log.has_order,
    }
    return [name for name, fit in fits.items() if fit]


def lists(
    past: Past,
    name: Baseline,
    k: int,
    exclude_seen: bool,
    window: Ticks | None = None,
    per_target: bool = False,
) -> Step:
    if name == "recent":
        past.split.log.need_common_order("baseline('recent')")
    if name == "next":
        past.split.log.need_time("baseline('next')")
    ranking = past.table(f"evaluation/baselines.{name}", window=window)
    values = {"k": k, "exclude_seen": exclude_seen, "per_target": per_target}
    return past.table("evaluation/baselines.lists", name=name, ranking=ranking, **values)


def as_table(split: SplitState, lists: Step) -> pa.Table:
    log = split.log
    found = log.rows.duckdb("baseline").arrow("evaluation/baselines.listing", lists=lists)
    names = [log.keys.user, log.keys.item, "rank"]
    kinds = [id_type(log, "user"), id_type(log, "item"), pa.int64()]
    return found.rename_columns(names).cast(pa.schema(zip(names, kinds, strict=True)))

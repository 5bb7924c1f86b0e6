"""Scores lists on a task: the metrics, and what in the lists deserves a warning."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlsplit.core.arguments import number
from sqlsplit.core.engine.steps import Name, Query, Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.features.comparison import runs
from sqlsplit.features.comparison.metrics import ACCURACY, METRICS, TRAITS
from sqlsplit.features.evaluation import describing, frames, inputs
from sqlsplit.features.evaluation.forms import Request
from sqlsplit.features.evaluation.lists import Lists, missing, read
from sqlsplit.features.evaluation.task import TaskState

# A model may have little to say about a few users. More short lists than this share are a mistake.
_SHORT_SHARE = 0.1
# Equal scores deserve a warning if their order can move a metric by this share of it.
_TIED_SHARE = 0.25
# With fewer queries, a good model's lists may all hold their targets.
_FEW_QUERIES = 5
_LENGTHEN = (
    "If you cut the lists, give longer ones or lower k. Those of a baseline can simply run out."
)
_REMAKE = (
    "The baseline was made for a lower k or on other terms: make it with those of the scoring."
)


@dataclass(frozen=True)
class Measure:
    """Which metrics, at which k."""

    names: tuple[str, ...]
    cuts: tuple[int, ...]
    # Whether a metric's key names its k.
    suffixed: bool
    like: str | None

    @classmethod
    def of(
        cls,
        k: Any,
        like: str | None = None,
        metrics: Any = None,
        usual: Sequence[str] = (*ACCURACY, "coverage"),
        allowed: Sequence[str] = METRICS,
    ) -> Measure:
        several = isinstance(k, list | tuple | range)
        exact = [number(each) for each in (k if several else [k])]
        cuts = [int(n) for n in exact if n and n.denominator == 1 and 0 < n < 2**63]
        if not cuts or len(cuts) < len(exact):
            raise SplitError(f"k must be a whole number, 1 or more, or a list of such, not {k!r}.")
        names = usual
        if metrics is not None:
            names = metrics if isinstance(metrics, list | tuple) else [metrics]
        if not names or not all(name in allowed for name in names):
            raise SplitError(f"metrics must be some of {', '.join(allowed)}, not {metrics!r}.")
        return cls(tuple(dict.fromkeys(names)), tuple(sorted(set(cuts))), several, like)

    @property
    def columns(self) -> dict[str, tuple[str, int]]:
        """Each key, with its metric and k. auc has no k."""
        return {
            f"{name}@{k}" if self.suffixed and name != "auc" else name: (name, k)
            for k in self.cuts
            for name in self.names
        }

    def request(self, of_split: bool = False) -> Request:
        return Request(self.cuts[-1], "auc" in self.names, "invalid_share" in self.names, of_split)


@dataclass(frozen=True)
class Scores:
    """One model's lists on one task."""

    task: TaskState
    measure: Measure
    lists: Lists
    # In place of the task's rule.
    equal_scores: str | None = None

    @classmethod
    def of(cls, task: TaskState, source: Any, measure: Measure, of_split: bool = False) -> Scores:
        scores = cls(task, measure, read(task, source, measure.request(of_split)))
        for oddity in scores.oddities():
            warn(oddity)
        return scores

    @cached_property
    def top(self) -> Step:
        rule, k = self.equal_scores or self.task.equal_scores, self.measure.cuts[-1]
        contenders = self.lists.contenders
        return self.task.table("evaluation/top.top", contenders=contenders, k=k, equal_scores=rule)

    @cached_property
    def lengths(self) -> Step:
        values = {"asked": self.lists.asked, "extents": self.lists.extents}
        return self.task.view("checks/evaluation.sizes", top=self.top, **values)

    def figures(self, targets: Step | None = None) -> Query:
        """A row for each query and k, and for each segment of these `targets`."""
        task, names, standings = self.task, self.measure.names, self.lists.standings
        if "auc" in names and standings is None:
            standings = task.view("evaluation/top.standings", contenders=self.lists.contenders)
        return task.query(
            "evaluation/metrics.figures",
            top=self.top,
            targets=targets or task.targets,
            grouped=targets is not None,
            k=self.measure.cuts,
            like=self.measure.like,
            standings=standings,
            sizes=standings and task.sizes,
            audiences=None if set(TRAITS).isdisjoint(names) else task.audiences,
            with_coverage="coverage" in names,
            with_gini="gini" in names,
        )

    def means(self) -> dict[str, float]:
        names = list(map(Name, self.measure.names))
        found = self.task.records("evaluation/metrics.means", figures=self.figures(), names=names)
        rows = {row["k"]: row for row in found}
        means = {key: rows[k][name] for key, (name, k) in self.measure.columns.items()}
        if undefined := [key for key, mean in means.items() if mean is None]:
            warn(f"{' and '.join(undefined)} left out every query, and so is NaN.")
        return means | dict.fromkeys(undefined, math.nan)

    def by_query(self, segments: Step | None = None) -> pa.Table:
        """query_index, user_id, target_id, user (its own id as text), and the metrics."""
        found = self.task.fetch("listings.by_query", **self._by_query(segments))
        groups = ["segment", "group"] if segments else []
        return found.rename_columns(
            ["query_index", "user_id", "target_id", "user", *groups, *self.measure.columns]
        )

    def run(self, **labels: Any) -> pa.Table:
        """For `Task.score`."""
        task, names = self.task, list(self.measure.columns)
        labels |= {"like": self.measure.like, "baseline": self.lists.built_in}
        labels["task"] = describing.fingerprint(task)
        if not task.on_spark:
            return runs.as_run(self.by_query().select(["query_index", "user", *names]), **labels)
        by_query = task.view("listings.by_query", **self._by_query(None))
        return frames.run(task, by_query, runs.constants(task.size, **labels), names)

    def _by_query(self, segments: Step | None) -> dict[str, object]:
        task = self.task
        targets = segments and task.table(
            "evaluation/queries.targets", answers=segments, grouped=True
        )
        return {
            "figures": self.figures(targets),
            "own_users": task.known("user", own_ids=True),
            "segments": segments,
            "columns": [(Name(name), k) for name, k in self.measure.columns.values()],
        }

    def listing(self) -> pa.Table:
        """The lists as they were scored."""
        found = self.task.result("listings.top", top=self.top, order=self.lists.order)
        return inputs.named(self.task.log, found)

    def holding_target(self, first: int | None = None) -> int:
        """How many queries, of all or of the `first` few, have a target anywhere in their list."""
        values = {"lists": self.lists.entries, "items": self.lists.items, "asked": self.lists.asked}
        [found] = self.task.records("checks/evaluation.holding_target", first=first, **values)
        return int(found["size"])

    def short(self, k: int | None) -> int:
        """How many lists could be longer, of those that are short of `k`."""
        sizes = self.task.sizes if self.task.restriction else None
        [found] = self.task.records(
            "checks/evaluation.cut_short", lengths=self.lengths, sizes=sizes, k=k
        )
        return int(found["short"])

    def oddities(self) -> Iterator[str]:
        task, lists, k = self.task, self.lists, self.measure.cuts[-1]
        yield from lists.oddities
        if task.equal_scores == "id" and lists.may_tie:
            yield from self._ties()
        if lists.extents is None or (lists.built_in and not lists.other_terms):
            return
        [counts] = task.records("checks/evaluation.odd_lists", lengths=self.lengths, k=k)
        given, flat, short, cut_at_k = counts.values()
        yield from missing(task, given)
        if flat and task.equal_scores == "id":
            yield f"In {flat:,} of {given:,} lists all items tie, so their ids decide the order."
        if task.per == "target" and given and not self.holding_target():
            yield (
                f"No list holds its target in {task.part}. Were they made for another part? "
                "Pass part=..."
            )
        if cut_at_k < given == task.size >= _FEW_QUERIES and self._look_sampled():
            yield (
                "Every list is short and holds its target, as with sampled negatives, but the task "
                "ranks other items too, so the figures are too high. Score on the "
                "split.task(negatives=..., seed=...) or split.task(candidates=...) that the lists "
                "were made for, or rank all items."
            )
        elif short > _SHORT_SHARE * given and (short := self.short(k)) > _SHORT_SHARE * given:
            when = " once exclude_seen has taken the seen ones out" * task.exclude_seen
            if task.restriction:
                when = " among the task's candidates"
            yield (
                f"{short:,} of {given:,} lists have fewer than k={k} items{when}, and the empty "
                f"places count as misses. {_REMAKE if lists.other_terms else _LENGTHEN}"
            )

    def _look_sampled(self) -> bool:
        """Whether each list holds its target, and lacks items that compete with it."""
        task = self.task
        if task.catalogue or self.holding_target(_FEW_QUERIES) < _FEW_QUERIES:
            return False
        if self.holding_target() < task.size:
            return False
        if not task.candidates:
            return self.short(None) == task.size
        values = {"lengths": self.lengths, "contenders": self.lists.contenders}
        return bool(
            task.records("checks/evaluation.other_candidates", **values)[0]["size"] == task.size
        )

    def _ties(self) -> Iterator[str]:
        task, contenders = self.task, self.lists.contenders
        if not task.records("checks/evaluation.tied", contenders=contenders):
            return
        measure = replace(self.measure, names=("hit_rate", "ndcg"))
        lists = replace(self.lists, standings=None)
        worst, best = (Scores(task, measure, lists, rule).means() for rule in ("worst", "best"))
        for key in [key for key in best if best[key] - worst[key] > _TIED_SHARE * best[key]][:1]:
            yield (
                f"Equal scores go by item id, and their order moves {key} between "
                f"{worst[key]:.4g} and {best[key]:.4g}. Break the ties in the model, or settle "
                "them with split.task(equal_scores='worst')."
            )

"""Scores recommendations against a split."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import pyarrow as pa

from sqlsplit.core.arguments import number
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.split.state import Scored, SplitState
from sqlsplit.features.encoding import id_type
from sqlsplit.features.evaluation import recommendations, targets
from sqlsplit.features.evaluation.recommendations import Lists

Like: TypeAlias = Literal["recbole", "replay", "lenskit", "rectools", "mult-vae"]
METRICS = ("hit_rate", "precision", "recall", "ndcg", "mrr", "map")
# A model may have little to say about a few users. More short lists than this share are a mistake.
_SHORT_SHARE = 0.1


@dataclass(frozen=True)
class Task:
    """What is scored, and how."""

    split: SplitState
    cuts: tuple[int, ...]
    # Whether a metric's key names its k.
    suffixed: bool
    part: Scored
    exclude_seen: bool
    like: Like | None

    @classmethod
    def of(
        cls, split: SplitState, k: Any, part: Scored, exclude_seen: bool, like: Like | None
    ) -> Self:
        split.log.rows.duckdb("evaluate")
        several = isinstance(k, list | tuple | range)
        exact = [number(each) for each in (k if several else [k])]
        cuts = [int(n) for n in exact if n and n.denominator == 1 and 0 < n < 2**63]
        if not cuts or len(cuts) < len(exact):
            raise SplitError(f"k must be a whole number, 1 or more, or a list of such, not {k!r}.")
        if not split.sizes[part]:
            raise SplitError(f"{part} is empty, so there is nothing to score.")
        return cls(split, tuple(sorted(set(cuts))), several, part, exclude_seen, like)

    @property
    def engine(self) -> DuckDB:
        return self.split.log.rows.duckdb("evaluate")

    def key(self, metric: str, k: int) -> str:
        return f"{metric}@{k}" if self.suffixed else metric

    def read(self, source: Any) -> Lists:
        return recommendations.read(self.split, source, self.cuts[-1], self.part, self.exclude_seen)

    def scored(self, per_target: bool) -> Step:
        values = {"labelled": self.split.labelled(), "part": self.part, "per_target": per_target}
        return self.engine.table("scored", "evaluation/lists.scored", **values)

    def top(self, lists: Lists, scored: Step) -> Step:
        engine, rows = self.engine, lists.rows
        if lists.per_target and lists.known_users:
            engine.check("checks/evaluation.targets", lists=rows, scored=scored, part=self.part)
        top = self._first(rows, scored, lists.item, lists.extents)
        if not self.exclude_seen:
            return top
        # Only a list with a seen item among its first k changes, and only those are read again.
        values = {"top": top, "unseen": self._unseen(top, scored)}
        changed = engine.table("changed", "shortcuts.changed_lists", **values)
        theirs = engine.table("lists", "shortcuts.rows_of_lists", lists=rows, changed=changed)
        again = self._first(self._unseen(theirs, scored), scored, lists.item)
        return engine.table(
            "top", "shortcuts.replaced_lists", top=top, changed=changed, again=again
        )

    def _unseen(self, rows: Step, scored: Step) -> Step:
        return self.engine.view(
            "unseen",
            "evaluation/lists.unseen",
            lists=rows,
            scored=scored,
            labelled=targets.warm(self.split),
            part=self.part,
            recency=self.split.log.recency,
            drawn=self.split.drawn_context,
        )

    def _first(self, rows: Step, scored: Step, item: str, extents: Step | None = None) -> Step:
        engine, near = self.engine, rows
        if extents:
            near = engine.view("near", "shortcuts.near_the_top", lists=rows, extents=extents)
        top = partial(engine.table, "top", "evaluation/lists.top", scored=scored, k=self.cuts)
        # Merging repeats is most of the work, and matters only if some reach the top. Only then
        # can a row that is not `near` it move up.
        first = top(lists=near, item=Sql(item), repeats=False, short=bool(extents))
        if engine.records("checks/evaluation.repeats", top=first):
            return top(lists=rows, item=Sql(item), repeats=True)
        return first

    def per_list(self, top: Step, scored: Step, grouped: bool = False) -> Step:
        values = {"top": top, "scored": scored, "k": self.cuts, "like": self.like}
        return self.engine.table("scores", "evaluation/metrics.per_list", grouped=grouped, **values)

    def oddities(self, lists: Lists, top: Step, scored: Step) -> list[str]:
        """What deserves a warning."""
        engine, part, k, found = self.engine, self.part, self.cuts[-1], [*lists.oddities]
        values = {"extents": lists.extents, "top": top, "scored": scored}
        sizes = engine.table("sizes", "checks/evaluation.sizes", **values)
        values = {"lists": lists.rows, "scored": scored}
        [counts] = engine.records("checks/evaluation.odd_lists", sizes=sizes, k=k)
        expected, given, flat, short = counts.values()
        if given < expected:
            found.append(
                f"{expected - given:,} of the {expected:,} "
                f"{'targets' if lists.per_target else 'users'} in {part} have no recommendations, "
                "and count as misses."
            )
        if flat:
            found.append(
                f"In {flat:,} of {given:,} lists all items tie, so their ids decide the order."
            )
        if (
            lists.per_target
            and given
            and not engine.records("checks/evaluation.listed_target", **values)
        ):
            found.append(
                f"No list holds its target in {part}. Were they made for another part? "
                "Pass part=..."
            )
        if short > _SHORT_SHARE * given:
            values = {"sizes": sizes, "labelled": self.split.labelled()}
            short = engine.records("checks/evaluation.cut_short", k=k, **values)[0]["short"]
        if short > _SHORT_SHARE * given:
            when = " once exclude_seen has taken the seen ones out" * self.exclude_seen
            found.append(
                f"{short:,} of {given:,} lists have fewer than k={k} items{when}, and the empty "
                "places count as misses. If you cut the lists, give longer ones or lower k. "
                "Those of a baseline can simply run out."
            )
        return found


def means(task: Task, source: Any) -> dict[str, float]:
    _, top, scores = _score(task, source)
    values = {"per_list": scores, "top": top, "labelled": task.split.labelled(), "like": task.like}
    rows = task.engine.records("evaluation/metrics.means", **values)
    return {task.key(name, row["k"]): row[name] for row in rows for name in (*METRICS, "coverage")}


def by_user(task: Task, source: Any) -> pa.Table:
    (lists, _, scores), log = _score(task, source), task.split.log
    found = {
        k: task.engine.arrow("evaluation/metrics.listing", per_list=scores, k=k) for k in task.cuts
    }
    first = found[task.cuts[0]]
    columns = {"target_id": first["target_id"].cast(pa.int64())} if lists.per_target else {}
    columns |= {task.key(name, k): rows[name] for k, rows in found.items() for name in METRICS}
    users = first["user_id"].cast(id_type(log, "user"))
    return pa.table(columns).add_column(0, log.keys.user, users)


def _score(task: Task, source: Any) -> tuple[Lists, Step, Step]:
    lists = task.read(source)
    scored = task.scored(lists.per_target)
    top = task.top(lists, scored)
    for oddity in task.oddities(lists, top, scored):
        warn(oddity)
    return lists, top, task.per_list(top, scored)

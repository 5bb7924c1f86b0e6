"""The release gate: no model may fall further below the reference than `max_drop` allows."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.metrics import has_best
from sqlsplit.features.comparison.statistics import NO_GAP


@dataclass(frozen=True)
class Verdict:
    passed: bool
    # A sentence for each failure, or one for the pass.
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Gate:
    against: str
    drops: Mapping[str, float]
    # The models that must pass.
    models: Collection[str]

    def verdict(self, rows: Sequence[Record]) -> Verdict:
        """What cannot be shown to pass fails."""
        judged = [r for r in rows if r["model"] in self.models and r["metric"] in self.drops]
        reasons = list(filter(None, map(self._failure, judged)))
        for dataset in dict.fromkeys(row.get("dataset") for row in rows):
            scored = {row["metric"] for row in judged if row.get("dataset") == dataset}
            where = "" if dataset is None else f" in {dataset}"
            reasons += [f"Failed: no query{where} has {m}." for m in self.drops if m not in scored]
        if reasons:
            return Verdict(False, tuple(reasons))
        limits = " or ".join(f"{drop:g} in {metric}" for metric, drop in self.drops.items())
        return Verdict(True, (f"Passed: no model drops over {limits} from {self.against}.",))

    def _failure(self, row: Record) -> str | None:
        drop = self.drops[row["metric"]]
        low, high = row.get("difference_low"), row.get("difference_high")
        if low is not None and low >= -drop - NO_GAP:
            return None
        where = ", ".join(row[key] for key in ("dataset", "group") if row.get(key) is not None)
        what = row["metric"] + (f" ({where})" if where else "")
        unsure = f"too few to tell whether {row['model']} is worse than {self.against} in {what}"
        if low is None or high is None:
            return f"Failed: the users are {unsure}."
        found = (
            f"The difference is {row['difference']:+.4f} ({low:+.4f} to {high:+.4f}), "
            f"and a drop of {drop:g} is allowed."
        )
        if high < 0:
            return f"Failed: {row['model']} is worse than {self.against} in {what}. {found}"
        scarce = "seeds" if row.get("mostly_seeds") else "users"
        return f"Failed: the {scarce} are {unsure}. {found}"


def check_against(against: object, models: Collection[str]) -> None:
    if against is not None and not (isinstance(against, str) and against in models):
        raise SplitError(f"against must be one of {', '.join(map(repr, models))}, not {against!r}.")


def gate_of(
    max_drop: object,
    against: str | None,
    models: Collection[str],
    metrics: Sequence[str],
    k: int | None = None,
) -> Gate | None:
    """`models` leaves out the baselines. A key may add `k` to a name that lacks it."""
    if max_drop is None:
        return None
    if not isinstance(max_drop, Mapping) or not max_drop:
        raise SplitError(f"max_drop must be like {{'ndcg@10': 0.002}}, not {max_drop!r}.")
    if against is None:
        raise SplitError("max_drop needs against: the model that the others must keep up with.")
    drops, allowed = {}, [metric for metric in metrics if has_best(metric)]
    for key, drop in max_drop.items():
        if (metric := str(key).removesuffix(f"@{k}")) not in allowed:
            raise SplitError(
                f"max_drop names {key!r}, but takes only a compared metric in which more is "
                f"better: {', '.join(allowed) or 'there is none'}."
            )
        if isinstance(drop, bool) or not isinstance(drop, Real) or not 0 <= float(drop) < math.inf:
            raise SplitError(f"max_drop of {key} must be a number from 0 up, not {drop!r}.")
        drops[metric] = float(drop)
    if not (judged := [model for model in models if model != against]):
        raise SplitError(f"max_drop has no model to judge beside {against!r} and the baselines.")
    return Gate(against, drops, judged)

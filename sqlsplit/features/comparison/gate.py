"""The release gate: no model may be worse than the reference by more than `max_drop` allows."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.metrics import without_k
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
    models: Sequence[str]
    # For each metric, 1 if higher is better, and -1 if lower is.
    directions: Mapping[str, int]

    def verdict(self, rows: Sequence[Record]) -> Verdict:
        """What cannot be shown to pass fails."""
        judged = [r for r in rows if r["model"] in self.models and r["metric"] in self.drops]
        reasons = list(filter(None, map(self._failure, judged)))
        for dataset in dict.fromkeys(row["dataset"] for row in rows):
            scored = {row["metric"] for row in judged if row["dataset"] == dataset}
            where = "" if dataset is None else f" in {dataset}"
            reasons += [f"Failed: no query{where} has {m}." for m in self.drops if m not in scored]
        if reasons:
            return Verdict(False, tuple(reasons))
        limits = " or ".join(f"{drop:g} in {metric}" for metric, drop in self.drops.items())
        return Verdict(True, (f"Passed: no model is worse than {self.against} by over {limits}.",))

    def _failure(self, row: Record) -> str | None:
        drop = self.drops[row["metric"]]
        low, high = row.get("difference_low"), row.get("difference_high")
        where = ", ".join(row[key] for key in ("dataset", "group") if row[key] is not None)
        what = row["metric"] + (f" ({where})" if where else "")
        unsure = f"too few to tell whether {row['model']} is worse than {self.against} in {what}"
        if low is None or high is None:
            return f"Failed: the users are {unsure}."
        least_gain, most_gain = sorted(self.directions[row["metric"]] * end for end in (low, high))
        if least_gain >= -drop - NO_GAP:
            return None
        found = (
            f"The difference is {row['difference']:+.4f} ({low:+.4f} to {high:+.4f}), "
            f"and it may be worse by {drop:g}."
        )
        if most_gain < 0:
            return f"Failed: {row['model']} is worse than {self.against} in {what}. {found}"
        scarce = "seeds" if row.get("mostly_seeds") else "users"
        return f"Failed: the {scarce} are {unsure}. {found}"


def gate_of(
    max_drop: object, against: str | None, models: Collection[str], directions: Mapping[str, int]
) -> Gate | None:
    """`models` leaves out the baselines. A name with no k stands for each k."""
    if max_drop is None:
        return None
    if not isinstance(max_drop, Mapping) or not max_drop:
        raise SplitError(f"max_drop must be like {{'ndcg@10': 0.002}}, not {max_drop!r}.")
    if against is None:
        raise SplitError("max_drop needs against: the model that the others must keep up with.")
    drops: dict[str, float] = {}
    allowed = [metric for metric, direction in directions.items() if direction]
    for key, drop in max_drop.items():
        if not (named := [metric for metric in allowed if key in (metric, without_k(metric))]):
            raise SplitError(
                f"max_drop names {key!r}, but takes only a compared metric with a direction: "
                f"{', '.join(allowed) or 'there is none'}. State one with better=..."
            )
        if isinstance(drop, bool) or not isinstance(drop, Real) or not 0 <= float(drop) < math.inf:
            raise SplitError(f"max_drop of {key} must be a number from 0 up, not {drop!r}.")
        drops |= dict.fromkeys(named, float(drop))
    if not (judged := [model for model in models if model != against]):
        raise SplitError(f"max_drop has no model to judge beside {against!r} and the baselines.")
    return Gate(against, drops, judged, directions)

"""The release gate: no model may be worse than the reference by more than `max_drop` allows."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from numbers import Real

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.checks import grouped
from sqlsplit.features.comparison.metrics import without_k
from sqlsplit.features.comparison.statistics import NO_GAP


def verdict(
    rows: Sequence[Record], max_drop: object, against: str | None, baselines: Collection[str]
) -> tuple[bool | None, list[str]]:
    """Whether all pass, with a sentence for each failure. What cannot be shown to pass fails."""
    if max_drop is None:
        return None, []
    if against is None:
        raise SplitError("max_drop needs against: the model that the others must keep up with.")
    drops = _drops(max_drop, list(dict.fromkeys(r["metric"] for r in rows if r["direction"])))
    judged = [row for row in rows if row["model"] not in (against, *baselines)]
    if not judged:
        raise SplitError(f"max_drop has no model to judge beside {against!r} and the baselines.")
    failures = [_failure(r, against, drops[r["metric"]]) for r in judged if r["metric"] in drops]
    scored = grouped(judged, "dataset", "model", "metric")
    failures += [
        f"Failed: {model} has no {metric}{f' in {dataset}' * bool(dataset)}."
        for (dataset,) in grouped(rows, "dataset")
        for (model,) in grouped(judged, "model")
        for metric in drops
        if (dataset, model, metric) not in scored
    ]
    if any(failures):
        return False, list(filter(None, failures))
    limits = " or ".join(f"{drop:g} in {metric}" for metric, drop in drops.items())
    return True, [f"Passed: no model is worse than {against} by over {limits}."]


def _failure(row: Record, against: str, drop: float) -> str | None:
    low, high = row.get("difference_low"), row.get("difference_high")
    where = ", ".join(row[key] for key in ("dataset", "group") if row[key] is not None)
    worse = (
        f"{row['model']} is worse than {against} in {row['metric']}{f' ({where})' * bool(where)}"
    )
    if low is None or high is None:
        return f"Failed: the users are too few to tell whether {worse}."
    least_gain, most_gain = sorted(row["direction"] * end for end in (low, high))
    if least_gain >= -drop - NO_GAP:
        return None
    scarce = "seeds" if row["mostly_seeds"] else "users"
    return (
        f"Failed: {'' if most_gain < 0 else f'the {scarce} are too few to tell whether '}{worse}. "
        f"The difference is {row['difference']:+.4f} ({low:+.4f} to {high:+.4f}), "
        f"and a loss of {drop:g} is allowed."
    )


def _drops(max_drop: object, metrics: Sequence[str]) -> dict[str, float]:
    """A name with no k stands for each k."""
    if not isinstance(max_drop, Mapping) or not max_drop:
        raise SplitError(f"max_drop must be like {{'ndcg@10': 0.002}}, not {max_drop!r}.")
    drops: dict[str, float] = {}
    for key, drop in max_drop.items():
        if not (named := [metric for metric in metrics if key in (metric, without_k(metric))]):
            raise SplitError(
                f"max_drop names {key!r}, but takes only a compared metric with a direction: "
                f"{', '.join(metrics) or 'there is none'}. State one with better=..."
            )
        if isinstance(drop, bool) or not isinstance(drop, Real) or not 0 <= float(drop) < math.inf:
            raise SplitError(f"max_drop of {key} must be a number from 0 up, not {drop!r}.")
        drops |= dict.fromkeys(named, float(drop))
    return drops

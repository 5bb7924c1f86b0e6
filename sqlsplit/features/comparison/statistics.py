"""Intervals and tests, from the sums of sql/comparison/figures.sql and SciPy's t distribution."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlsplit.core.engine.base import Engine, Record
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import missing_extra
from sqlsplit.features.comparison.checks import grouped
from sqlsplit.features.comparison.metrics import Metric

LEVEL = 0.05
# A smaller gap between two models is the rounding of floats.
NO_GAP = 1e-12

# Two models, by their numbers.
Pair = tuple[int, int]


def t_distribution() -> Any:
    """The module with `stdtr` and its inverse `stdtrit`. It loads far sooner than scipy.stats."""
    try:
        from scipy import special
    except ImportError:
        raise missing_extra("compare", "scipy", "stats") from None
    return special


@dataclass(frozen=True)
class Estimate:
    """A mean or a difference, with Welch and Satterthwaite's degrees of freedom."""

    value: float
    # None if one user is all there is, or the metric has no value for each user.
    error: float | None = None
    freedom: float = 1
    # Whether more seeds would narrow the interval more than more users.
    mostly_seeds: bool = False

    @classmethod
    def of(cls, value: float, users: Record | None, *models: Record) -> Estimate:
        """The users' variance, and that of each model's seeds."""
        if users is None or users["variance"] is None:
            return cls(value)
        parts = [(users["variance"], users["users"] - 1)]
        parts += [(m["seed_sd"] ** 2 / m["seeds"], m["seeds"] - 1) for m in models if m["seed_sd"]]
        if (variance := sum(part for part, _ in parts)) < NO_GAP**2:
            return cls(value, 0.0)
        freedom = 1 / sum((part / variance) ** 2 / freedom for part, freedom in parts)
        return cls(value, math.sqrt(variance), freedom, users["variance"] < variance / 2)

    def interval(self) -> tuple[float | None, float | None]:
        if self.error is None:
            return None, None
        margin = -float(t_distribution().stdtrit(self.freedom, LEVEL / 2)) * self.error
        return self.value - margin, self.value + margin

    def p_value(self) -> float:
        if self.error is None or not self.value:
            return 1.0
        ratio = abs(self.value) / self.error if self.error else math.inf
        return float(2 * t_distribution().stdtr(self.freedom, -ratio))


def figures(
    engine: Engine, scores: Step, scales: Mapping[Metric, int], against: int | None
) -> list[Record]:
    """A row for each segment, metric and model, in that order, unless the metric has no value."""
    metrics = [{"column": m.column, "kind": m.kind, "scale": scale} for m, scale in scales.items()]
    means = engine.records("comparison/figures.means", scores=scores, metrics=metrics)
    per_user = engine.table("users", "comparison/figures.per_user", scores=scores, metrics=metrics)
    values = {"per_user": per_user, "metrics": metrics, "against": against}
    pairs = grouped(engine.records("comparison/figures.variances", **values), "segment")
    rows = []
    for key, own in grouped(means, "segment").items():
        for metric in scales:
            same = {
                "segment": key[0],
                "users": pairs[key][0]["users"],
                "direction": metric.direction,
            }
            models = {
                row["model"]: row[metric.column] for row in own if row[metric.column]["seeds"]
            }
            variances = {
                (row["model"], row["other"]): row[metric.column]
                for row in pairs[key]
                if metric.has_interval and row["model"] in models and row["other"] in models
            }
            rows += [row | same for row in _contest(models, variances, metric, against)]
    return rows


def _contest(
    models: dict[int, Record], variances: Mapping[Pair, Record], metric: Metric, against: int | None
) -> Iterator[Record]:
    """All models' rows for one metric in one segment."""

    def difference(own: int, other: int) -> Estimate:
        gap = models[own]["mean"] - models[other]["mean"]
        users = variances.get(_pair(own, other))
        return Estimate.of(gap if abs(gap) >= NO_GAP else 0.0, users, models[own], models[other])

    # The best was chosen by looking at every pair, so every pair counts as a test.
    p_values = holm({pair: difference(*pair).p_value() for pair in variances if pair[0] != pair[1]})
    reference = against
    if against is None and models and (metric.direction or metric.kind == "own"):
        sign = metric.direction or 1
        reference = max(models, key=lambda model: round(sign * models[model]["mean"], 12))
    for model, means in models.items():
        low, high = Estimate.of(means["mean"], variances.get((model, model)), means).interval()
        row = means | {"model": model, "metric": metric.name, "low": low, "high": high}
        if reference is not None and reference in models and model != reference:
            gap = difference(model, reference)
            row["p_value"], row["difference"] = p_values.get(_pair(model, reference)), gap.value
            row["difference_low"], row["difference_high"] = gap.interval()
            row["mostly_seeds"] = gap.mostly_seeds
        yield row


def holm(p_values: Mapping[Pair, float]) -> dict[Pair, float]:
    corrected, least = {}, 0.0
    for place, pair in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[pair] = least = max(least, min((len(p_values) - place) * p_values[pair], 1.0))
    return corrected


def _pair(one: int, other: int) -> Pair:
    return min(one, other), max(one, other)

"""The metrics, and what a comparison must know of one, from a name such as `ndcg@10`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sqlsplit.core.engine.steps import Name

ACCURACY = ("hit_rate", "precision", "recall", "ndcg", "mrr", "map")
# What a list's items are like, whether or not they are relevant.
TRAITS = ("popularity", "novelty", "tail_share", "invalid_share")
# Of predicted ratings. They have no k.
ERRORS = ("rmse", "mae")
METRICS = (*ACCURACY, "coverage", "auc", *TRAITS, "gini", "diversity", *ERRORS)
DIRECTIONS = {"higher": 1, "lower": -1}

_BETTER = dict.fromkeys((*ACCURACY, "auc"), "higher") | dict.fromkeys(ERRORS, "lower")
# Its square is still a float.
_LARGEST = 1e100
_NAME = re.compile(f"({'|'.join(METRICS)})(@[0-9]+)?")


def is_metric(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def without_k(metric: str) -> str:
    return metric.partition("@")[0]


@dataclass(frozen=True)
class Metric:
    """A built-in metric, or a column of the user's own."""

    name: str
    # Its name in SQL, which no other column has.
    column: Name
    # "higher" or "lower", if the user said which.
    better: str | None = None

    @property
    def kind(self) -> str:
        return without_k(self.name) if is_metric(self.name) else "own"

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if neither is."""
        return DIRECTIONS.get(self.better or _BETTER.get(self.kind, ""), 0)

    @property
    def has_interval(self) -> bool:
        """The others are one figure for all lists, which repeats in each row."""
        return self.kind not in ("coverage", "gini")

    def limits(self, like: str | None) -> tuple[float, float]:
        """The least and the greatest value. Dacrema's hit rate counts the hits."""
        counts = like == "dacrema" and self.kind == "hit_rate"
        unbounded = counts or self.kind in ("own", "popularity", "novelty", *ERRORS)
        return -_LARGEST if self.kind == "own" else 0, _LARGEST if unbounded else 1

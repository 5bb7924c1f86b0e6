"""Which metrics are asked for, and what they need of the lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlsplit.core.arguments import number
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.metrics import ACCURACY, ERRORS, METRICS, is_metric, without_k
from sqlsplit.features.evaluation.terms import Terms

_WITHOUT_K = ("auc", *ERRORS)


@dataclass(frozen=True)
class Measure:
    # Names such as ndcg, or ndcg@5 for a k of their own.
    metrics: tuple[str, ...]
    ks: tuple[int, ...]
    # Whether a metric's key names its k.
    suffixed: bool
    like: str | None

    @classmethod
    def of(
        cls,
        terms: Terms,
        k: Any,
        like: str | None = None,
        metrics: Any = None,
        usual: Sequence[str] = (*ACCURACY, "coverage"),
    ) -> Measure:
        several = isinstance(k, list | tuple | range)
        exact = [number(each) for each in (k if several else [k])]
        ks = [int(n) for n in exact if n and n.denominator == 1 and 0 < n < 2**63]
        if not ks or len(ks) < len(exact):
            raise SplitError(f"k must be a whole number, 1 or more, or a list of such, not {k!r}.")
        if metrics is None:
            metrics = ERRORS if terms.rating else [*usual, *["diversity"] * bool(terms.features)]
        names = metrics if isinstance(metrics, list | tuple) else [metrics]
        if not names or not all(map(_is_known, names)):
            raise SplitError(
                f"metrics must be some of {', '.join(METRICS)}, not {metrics!r}. "
                "One that has a k may name it, as in 'ndcg@10'."
            )
        measure = cls(tuple(names), tuple(sorted(set(ks))), several, like)
        if measure.has(*ERRORS) and not terms.rating:
            raise SplitError("rmse and mae need the ratings: make the task with rating=COLUMN.")
        if measure.has("diversity") and not terms.features:
            raise SplitError("diversity needs the items' features: make the task with features=...")
        return measure

    @property
    def columns(self) -> dict[str, tuple[str, int]]:
        """Each key, with its metric and k."""
        columns = {}
        for k in self.ks:
            for metric in self.metrics:
                name, _, own = metric.partition("@")
                is_bare = own or name in _WITHOUT_K or not self.suffixed
                columns[metric if is_bare else f"{name}@{k}"] = name, int(own or k)
        return columns

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(without_k, self.metrics)))

    @property
    def cuts(self) -> list[int]:
        return sorted({k for _, k in self.columns.values()})

    @property
    def k(self) -> int:
        return self.cuts[-1]

    @property
    def needs_top(self) -> bool:
        """Whether it matters which items come first, and not just how many are above a target."""
        by_counts = {*ACCURACY, *_WITHOUT_K}
        return self.like in ("lenskit", "dacrema") or not by_counts.issuperset(self.names)

    def has(self, *names: str) -> bool:
        return any(name in names for name in self.names)


def _is_known(metric: object) -> bool:
    if not (isinstance(metric, str) and is_metric(metric)):
        return False
    name, _, k = metric.partition("@")
    return not k or (0 < int(k) < 2**63 and name not in _WITHOUT_K)

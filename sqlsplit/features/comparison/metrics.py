"""The metrics, and what a comparison must know of one, from a name such as `ndcg@10`."""

from __future__ import annotations

import re

ACCURACY = ("hit_rate", "precision", "recall", "ndcg", "mrr", "map")
# What a list's items are like, whether or not they are relevant.
TRAITS = ("popularity", "novelty", "tail_share", "invalid_share")
# Of predicted ratings. They have no k.
ERRORS = ("rmse", "mae")
METRICS = (*ACCURACY, "coverage", "auc", *TRAITS, "gini", "diversity", *ERRORS)
# The greater, the better.
_DIRECTED = (*ACCURACY, "auc")
# One figure for all lists, which repeats in each row.
_OF_ALL_LISTS = ("coverage", "gini")
_NAME = re.compile(f"({'|'.join(METRICS)})(@[0-9]+)?")
_GREATEST = {"popularity": 10**9 - 1, "novelty": 64}


def is_metric(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def without_k(metric: str) -> str:
    return metric.partition("@")[0]


def has_best(metric: str) -> bool:
    return without_k(metric) in _DIRECTED


def has_interval(metric: str) -> bool:
    return without_k(metric) not in _OF_ALL_LISTS


def greatest(metric: str) -> int:
    """No value of the metric is above this, or below 0."""
    return _GREATEST.get(without_k(metric), 1)

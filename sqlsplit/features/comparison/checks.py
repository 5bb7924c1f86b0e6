"""Refuses runs that are not whole, or not on the same terms. Each is a row of `runs.inventory`."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.metrics import Metric

KEY = ("dataset", "fold", "model", "seed")
_SAME_TASK = "Score both on one task, or tell them apart with dataset=."


def named(run: Record) -> str:
    given = [f"{key} {run[key]}" for key in ("dataset", "fold", "seed") if run[key] is not None]
    return f"run of {run['model']!r}" + (f" ({', '.join(given)})" if given else "")


def grouped(runs: Sequence[Record], *keys: str) -> dict[tuple[Any, ...], list[Record]]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for run in runs:
        groups.setdefault(tuple(run[key] for key in keys), []).append(run)
    return groups


def terms_of(run: Record) -> dict[str, Any]:
    """With `like` and the size of the `catalogue`. A run of format 1 has only the first."""
    try:
        return {**json.loads(run["terms"] or "{}"), "like": run["like"]}
    except (ValueError, TypeError):
        raise SplitError(f"The {named(run)} has damaged terms: {run['terms']!r}.") from None


def check_runs(runs: Sequence[Record], groups: Sequence[Record], metrics: Sequence[Metric]) -> None:
    for run in (*runs, *groups):
        if problem := run["problem"] or _bad_value(run, metrics):
            raise SplitError(f"The {named(run)} {problem}")
    for dataset in grouped(runs, "dataset").values():
        _check_terms(dataset)
        for fold in grouped(dataset, "fold").values():
            _check_rows(fold)
        _check_labels(dataset)


def check_groups(runs: Sequence[Record], groups: Sequence[Record]) -> None:
    """`groups` has an entry for each run and group."""
    of_run = grouped(groups, *KEY)
    for run in runs:
        if tuple(run[key] for key in KEY) not in of_run:
            raise SplitError(f"The {named(run)} has no groups. Make it with task.score(by=...).")
    _check_same(groups, [group["by"] for group in groups], "are grouped by {!r} and by {!r}.")
    for fold in grouped(runs, "dataset", "fold").values():
        own = [of_run[tuple(run[key] for key in KEY)] for run in fold]
        members = [frozenset((g["group"], g["users_digest"]) for g in each) for each in own]
        _check_same(fold, members, "have different queries in their groups. Score them again.")


def check_against(runs: Sequence[Record], against: str) -> None:
    for (name,), own in grouped(runs, "dataset").items():
        if against not in (models := list(dict.fromkeys(run["model"] for run in own))):
            listed, where = ", ".join(map(repr, models)), f" in {name!r}" * bool(name)
            raise SplitError(f"against must be one of {listed}{where}, not {against!r}.")


def check_metrics(
    runs: Sequence[Record], chosen: Sequence[Metric], known: Sequence[Metric]
) -> None:
    """Of one data set's runs."""
    for metric in chosen:
        for run in runs:
            if not run[metric.column]["size"]:
                own = ", ".join(m.name for m in known if run[m.column]["size"]) or "no metric"
                raise SplitError(
                    f"The {named(run)} lacks {metric.name}; it has {own}. "
                    "Score all runs with the same k and metrics."
                )
        # A trait of a list is null where the list is empty, which differs between models.
        if metric.kind == "own" or (metric.direction and not metric.better):
            for fold in grouped(runs, "fold").values():
                sizes = [run[metric.column]["size"] for run in fold]
                _check_same(fold, sizes, "have {2} for {0:,} and for {1:,} queries.", metric.name)


def _bad_value(run: Record, metrics: Sequence[Metric]) -> str | None:
    for metric in metrics:
        found, (low, high) = run[metric.column], metric.limits(run["like"])
        for value in (found["least"], found["greatest"]) if found["size"] else ():
            # Rounding may leave a perfect list a little above 1.
            if not low - 1e-6 <= value <= high + 1e-6:
                return f"has {value} as {metric.name}, which is a number from {low} to {high}."
    return None


def _check_terms(runs: Sequence[Record]) -> None:
    formats = [2 if run["terms"] else 1 for run in runs]
    problem = "have the formats {} and {}, whose tasks cannot be matched. Score the older again."
    _check_same(runs, formats, problem)
    terms = list(map(terms_of, runs))
    for term in dict.fromkeys(name for own in terms for name in own if name != "catalogue"):
        values = [
            f"{term}={own[term]!r}" if term in own else f"the default {term}" for own in terms
        ]
        _check_same(runs, values, "differ in their terms: {} and {}. " + _SAME_TASK)


def _check_rows(runs: Sequence[Record]) -> None:
    """Of one fold's runs, which have the same terms."""
    sizes = [terms_of(run).get("catalogue") for run in runs]
    _check_same(runs, sizes, "differ in their catalogues: {} and {} items. " + _SAME_TASK)
    cause = "the same terms, but their rows differ" if runs[0]["terms"] else "different tasks"
    problems = {
        "task": f"have {cause}: the fingerprints are {{}} and {{}}. Score both on one split, or "
        "tell them apart with dataset= or fold=.",
        "queries": "have {:,} and {:,} queries of one task. Score them again.",
        "users_digest": "have different users. Were the ids changed, as 007 to 7?",
    }
    for column, problem in problems.items():
        _check_same(runs, [run[column] for run in runs], problem)


def _check_labels(runs: Sequence[Record]) -> None:
    """The folds and seeds of one data set."""
    for run, *others in grouped(runs, *KEY).values():
        if others:
            raise SplitError(f"The {named(run)} is given twice. Leave one out.")
    for same in grouped(runs, "task").values():
        problem = "have one task, and so are no two folds. Label repeats of one task with seed=."
        _check_same(same, [run["fold"] for run in same], problem)
    for own in grouped(runs, "model").values():
        problem = "are one model with and without a seed. Give each run a seed, or leave one out."
        _check_same(own, [run["seed"] is None for run in own], problem)
    folds = grouped(runs, "fold")
    for own in grouped(runs, "model", "seed").values():
        has = grouped(own, "fold")
        for fold, [other, *_] in folds.items():
            if fold not in has:
                raise SplitError(
                    f"The {named(own[0] | {'fold': other['fold']})} is missing, though there is "
                    f"a {named(other)}. Each model and seed needs every fold of its data set."
                )


def _check_same(runs: Sequence[Record], values: Sequence[Any], problem: str, *more: str) -> None:
    """Each run has one of the `values`. The message starts with the odd one out."""
    [(usual, _)] = Counter(values).most_common(1)
    for run, value in zip(runs, values, strict=True):
        if value != usual:
            other, found = runs[values.index(usual)], problem.format(value, usual, *more)
            raise SplitError(f"The {named(run)} and the {named(other)} {found}")

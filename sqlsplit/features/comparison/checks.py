"""Refuses runs that are not whole, or not on the same terms. Each is a row of `runs.inventory`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlsplit.core.engine.base import Record
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.features.comparison.metrics import greatest, has_best, without_k
from sqlsplit.features.comparison.runs import FORMAT

KEY = ("dataset", "fold", "model", "seed")
# With fewer queries, two seeds may well score alike in all.
_FEW_QUERIES = 30


def named(run: Record) -> str:
    given = [f"{key} {run[key]}" for key in ("dataset", "fold", "seed") if run[key] is not None]
    return f"run of {run['model']!r}" + (f" ({', '.join(given)})" if given else "")


def grouped(runs: Sequence[Record], *keys: str) -> dict[tuple[Any, ...], list[Record]]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for run in runs:
        groups.setdefault(tuple(run[key] for key in keys), []).append(run)
    return groups


def check_runs(runs: Sequence[Record], metrics: Sequence[str]) -> None:
    for run, *others in grouped(runs, *KEY).values():
        if problem := _problem(run, bool(others), metrics):
            raise SplitError(f"The {named(run)} {problem}")
    for fold in grouped(runs, "dataset", "fold").values():
        _check_same(
            fold,
            "task",
            "have different tasks: {!r} and {!r}. Score both on one split with the same terms, "
            "or tell them apart with dataset= or fold=.",
        )
        _check_same(fold, "queries", "have {:,} and {:,} queries of one task. Score them again.")
        _check_same(
            fold, "users_digest", "have different users. Were the ids changed, as 007 to 7?"
        )
    for dataset in grouped(runs, "dataset").values():
        _check_same(dataset, "like", "define the metrics differently: like={!r} and like={!r}.")
        _check_folds(dataset)
        for doubt in _doubts(dataset, metrics):
            warn(doubt)


def _doubts(runs: Sequence[Record], metrics: Sequence[str]) -> Iterator[str]:
    """Of one data set's runs: those that count as further folds or seeds, and may be none."""
    for same in grouped(runs, "task").values():
        if len(folds := [str(fold) for (fold,) in grouped(same, "fold")]) > 1:
            yield (
                f"The folds {', '.join(folds)} have one task, and so the same rows. Make each "
                "fold's task from its own split, and label repeats of one with seed=."
            )
    for (model,), own in grouped(runs, "model").items():
        if len(seeds := grouped(own, "seed")) == 1:
            continue
        if (None,) in seeds:
            yield (
                f"{model!r} has runs with a seed and one without, which counts as a further seed. "
                "Is it left from an earlier job?"
            )
        elif all(_are_copies(fold, metrics) for fold in grouped(own, "fold").values()):
            yield (
                f"The {len(seeds)} seeds of {model!r} score alike in every query, so the intervals "
                "hold no variance between seeds. Did the seed reach the model? If it has none, "
                "give one run."
            )


def _are_copies(runs: Sequence[Record], metrics: Sequence[str]) -> bool:
    run = runs[0]
    varies = any(run[metric]["least"] != run[metric]["greatest"] for metric in metrics)
    return varies and run["size"] >= _FEW_QUERIES and len(grouped(runs, "scores_digest")) == 1


def chosen_metrics(runs: Sequence[Record], metrics: Sequence[str], wanted: Any) -> list[str]:
    """Of one data set's runs: those wanted, or else those that all of them have."""
    chosen = [m for m in metrics if all(run[m]["size"] for run in runs)]
    if wanted is not None:
        chosen = _wanted([m for m in metrics if any(run[m]["size"] for run in runs)], wanted)
    if not (chosen := chosen or list(metrics[:1])):
        raise SplitError(f"The {named(runs[0])} has no column of a metric, such as ndcg@10.")
    for metric in chosen:
        for run in runs:
            if not run[metric]["size"]:
                own = ", ".join(m for m in metrics if run[m]["size"]) or "no metric"
                raise SplitError(
                    f"The {named(run)} lacks {metric}; it has {own}. "
                    "Score all runs with the same k and metrics."
                )
    for fold in grouped(runs, "fold").values():
        for metric in filter(has_best, chosen):
            sizes = [run | {"size": run[metric]["size"]} for run in fold]
            _check_same(sizes, "size", f"have {metric} for {{:,}} and for {{:,}} queries.")
    return chosen


def _wanted(metrics: Sequence[str], wanted: Any) -> list[str]:
    """A name with no k stands for each k."""
    chosen = []
    for name in (wanted or [wanted]) if isinstance(wanted, list | tuple) else [wanted]:
        if not (found := [metric for metric in metrics if name in (metric, without_k(metric))]):
            raise SplitError(f"metrics must be some of {', '.join(metrics)}, not {name!r}.")
        chosen += found
    return list(dict.fromkeys(chosen))


def _problem(run: Record, again: bool, metrics: Sequence[str]) -> str | None:
    if run["model"] is not None and run["format"] not in (None, str(FORMAT)):
        return f"has format {run['format']}, and this sqlsplit reads {FORMAT}. Upgrade sqlsplit."
    for column in ("model", "task", "queries"):
        if run[column] is None:
            return f"has rows with no {column}."
    if again or run["size"] > run["queries"]:
        return "is given twice. Leave one out, or tell them apart with seed=, fold= or dataset=."
    if run["size"] < run["queries"]:
        return f"lacks queries: it has {run['size']:,} of {run['queries']:,}."
    if not run["is_numbered"]:
        return "lacks some queries, and has others twice."
    if run["with_user"] < run["size"]:
        return "has rows with no user."
    for metric in metrics:
        for value in (run[metric]["least"], run[metric]["greatest"]):
            # Rounding may leave a perfect list a little above 1.
            if value is not None and not -1e-6 <= value <= greatest(metric) + 1e-6:
                return f"has {value} as {metric}, which is a number from 0 to {greatest(metric):,}."
    return None


def _check_same(runs: Sequence[Record], column: str, problem: str) -> None:
    """The message starts with the odd one out."""
    [(usual, _)] = Counter(run[column] for run in runs).most_common(1)
    for run in runs:
        if run[column] != usual:
            other = next(each for each in runs if each[column] == usual)
            found = problem.format(run[column], usual)
            raise SplitError(f"The {named(run)} and the {named(other)} {found}")


def _check_folds(runs: Sequence[Record]) -> None:
    folds = grouped(runs, "fold")
    for own in grouped(runs, "model", "seed").values():
        has = grouped(own, "fold")
        for fold, [other, *_] in folds.items():
            if fold not in has:
                raise SplitError(
                    f"The {named(own[0] | {'fold': other['fold']})} is missing, though there is "
                    f"a {named(other)}. Each model and seed needs every fold of its data set."
                )

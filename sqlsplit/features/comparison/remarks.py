"""The sentences below a table: each data set's users and terms, and what the figures include."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from sqlsplit.core.engine.base import Record
from sqlsplit.core.words import counted
from sqlsplit.features.comparison.checks import grouped, terms_of


def of_terms(runs: Sequence[Record], users: Mapping[str | None, int]) -> Iterator[str]:
    """Terms that all data sets share are stated once."""
    datasets = grouped(runs, "dataset")
    terms = {name: _spelled(own[0]) for name, own in datasets.items()}
    shared = len(set(terms.values())) == 1
    for (name,), own in datasets.items():
        size = counted(users[name], "user")
        if (folds := len(grouped(own, "fold"))) > 1:
            size += f" in {folds} folds"
        elif items := terms_of(own[0]).get("catalogue"):
            size += f" and {counted(items, 'item')}"
        yield f"{f'{name}: ' if name else ''}{size}." + ("" if shared else f" {terms[name,]}")
    if shared:
        yield _spelled(runs[0])


def of_lists(runs: Sequence[Record]) -> Iterator[str]:
    for (dataset, model), own in grouped(runs, "dataset", "model").items():
        if missing := sum(run["unlisted"] for run in own):
            share, where = (
                missing / sum(run["size"] for run in own),
                f" in {dataset}" * bool(dataset),
            )
            yield f"{model} has no list for {share:.1%} of the queries{where}, which are misses."


def of_seeds(rows: Sequence[Record]) -> Iterator[str]:
    seeded = dict.fromkeys((row["model"], row["seeds"]) for row in rows if row["seeds"] > 1)
    if seeded:
        listed = "; ".join(
            f"{seeds} of {', '.join(model for model, own in seeded if own == seeds)}"
            for seeds in sorted({seeds for _, seeds in seeded})
        )
        yield f"Intervals and tests include the variance between seeds ({listed})."
    if any(seeds == 2 for _, seeds in seeded):
        yield "Two seeds tell little of that variance, so a test errs more often than it says."


def _spelled(run: Record) -> str:
    terms = terms_of(run) | {"catalogue": None}
    stated = [f"{name}={value!r}" for name, value in terms.items() if value is not None]
    unknown = [] if run["terms"] else ["those of the task are not in runs of format 1"]
    return f"Terms: {', '.join(stated + unknown)}."

"""Compares runs, over their seeds, folds and data sets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.base import Record
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import counted
from sqlsplit.features.comparison.checks import KEY, check_runs, chosen_metrics, grouped
from sqlsplit.features.comparison.gate import check_against, gate_of
from sqlsplit.features.comparison.reading import read_runs
from sqlsplit.features.comparison.result import Comparison, table_of
from sqlsplit.features.comparison.statistics import figures, t_distribution

# A data set, and with `by` one of its folds.
Segment = tuple[str | None, str | None]

_RUNS = pa.schema(
    [*((name, pa.string()) for name in KEY), ("segment", pa.int32()), ("number", pa.int32())]
)


def of_runs(
    engine: DuckDB, source: Any, *, against: str | None, by: str | None, metrics: Any, max_drop: Any
) -> Comparison:
    t_distribution()
    saved, present = read_runs(engine, source)
    runs = engine.records("comparison/runs.inventory", rows=saved, metrics=_names(present))
    check_runs(runs, present)
    datasets = {name: own for (name,), own in grouped(runs, "dataset").items()}
    chosen = {name: chosen_metrics(own, present, metrics) for name, own in datasets.items()}
    compared = list(dict.fromkeys(metric for own in chosen.values() for metric in own))
    models = list(dict.fromkeys(run["model"] for run in runs))
    check_against(against, models)
    judged = list(dict.fromkeys(run["model"] for run in runs if not run["baseline"]))
    gate = gate_of(max_drop, against, judged, compared)
    if against is not None:
        _check_everywhere(datasets, [against, *(gate.models if gate else ())])

    segments = [
        (name, fold)
        for name, own in datasets.items()
        for fold in (sorted({run["fold"] for run in own}, key=_naturally) if by else [None])
    ]
    scores = _scores(engine, saved, runs, segments, models, compared, by)
    reference = None if against is None else models.index(against)
    rows: list[Record] = []
    for row in figures(engine, scores, compared, reference):
        dataset, fold = segments[row["segment"]]
        if row["metric"] in chosen[dataset]:
            rows.append(row | {"model": models[row["model"]], "dataset": dataset, "group": fold})
    sizes: list[Record] = engine.records("comparison/runs.users", rows=saved) if by else rows
    users: dict[str | None, int] = {row["dataset"]: row["users"] for row in sizes}
    left_out = [
        metric
        for metric in (present if metrics is None else ())
        if any(run[metric]["size"] and metric not in chosen[run["dataset"]] for run in runs)
    ]
    remarks = [*_of_datasets(datasets, users, by), *_of_seeds(rows)]
    if left_out:
        remarks.append(f"Not every run has {', '.join(left_out)}.")
    return Comparison(
        table_of(rows, grouped=by is not None, against=against is not None, runs=True),
        sum(users.values()),
        _part="",
        _k=None,
        _by=by,
        _settings=tuple(dict.fromkeys(f"like={run['like']!r}" for run in runs if run["like"])),
        _remarks=tuple(remarks),
        _against=against,
        _verdict=gate.verdict(rows) if gate else None,
    )


def _scores(
    engine: DuckDB,
    saved: Step,
    runs: Sequence[Record],
    segments: Sequence[Segment],
    models: Sequence[str],
    metrics: Sequence[str],
    by: str | None,
) -> Step:
    places = {segment: place for place, segment in enumerate(segments)}
    numbered = [
        run
        | {"segment": places[run["dataset"], run["fold"] if by else None]}
        | {"number": models.index(run["model"])}
        for run in runs
    ]
    known = engine.register("runs", pa.Table.from_pylist(numbered, _RUNS))
    values = {"rows": saved, "runs": known, "metrics": _names(metrics)}
    return engine.view("scores", "comparison/runs.scores", **values)


def _check_everywhere(datasets: Mapping[str | None, list[Record]], models: Sequence[str]) -> None:
    for name, runs in datasets.items():
        for model in models:
            if all(run["model"] != model for run in runs):
                raise SplitError(
                    f"The data set {name!r} has no run of {model!r}. The model that is named as "
                    "against, and each that max_drop judges, needs runs of every data set."
                )


def _of_datasets(
    datasets: Mapping[str | None, list[Record]], users: Mapping[str | None, int], by: str | None
) -> Iterator[str]:
    for name, runs in datasets.items():
        folds = len(grouped(runs, "fold"))
        pooled = f", pooled over {folds} folds" if folds > 1 and not by else ""
        if pooled or len(datasets) > 1:
            yield f"{name + ': ' if name else ''}{counted(users[name], 'user')}{pooled}."


def _of_seeds(rows: Sequence[Record]) -> Iterator[str]:
    seeded = dict.fromkeys((row["model"], row["seeds"]) for row in rows if row["seeds"] > 1)
    if seeded:
        listed = "; ".join(
            f"{seeds} of {', '.join(model for model, own in seeded if own == seeds)}"
            for seeds in sorted({seeds for _, seeds in seeded})
        )
        yield f"Intervals and tests include the variance between seeds ({listed})."
    if any(seeds == 2 for _, seeds in seeded):
        yield "Two seeds tell little of that variance, so a test errs more often than it says."


def _names(metrics: Sequence[str]) -> list[Name]:
    return list(map(Name, metrics))


def _naturally(fold: str | None) -> tuple[list[str | int], str]:
    """So that 2 comes before 10."""
    pieces = re.split("([0-9]+)", fold or "")
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], fold or ""

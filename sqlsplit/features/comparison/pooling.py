"""Compares runs, over their seeds, folds, groups and data sets."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.base import Record
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison import checks, remarks
from sqlsplit.features.comparison.checks import KEY, grouped
from sqlsplit.features.comparison.gate import verdict
from sqlsplit.features.comparison.metrics import DIRECTIONS, ERRORS, Metric, without_k
from sqlsplit.features.comparison.reading import read_runs
from sqlsplit.features.comparison.result import Comparison
from sqlsplit.features.comparison.sheets import sheets_of
from sqlsplit.features.comparison.statistics import figures, t_distribution

_TEXT, _REAL, _WHOLE = pa.string(), pa.float64(), pa.int64()
_NUMBERED = pa.schema(
    dict.fromkeys((*KEY, "by", "group"), _TEXT) | dict.fromkeys(("segment", "number"), pa.int32())
)


def compare_runs(
    engine: DuckDB,
    source: Any,
    *,
    against: str | None,
    by: str | None,
    max_drop: Any,
    metrics: Any = None,
    better: Any = None,
) -> Comparison:
    t_distribution()
    wanted = _names(metrics)
    rows, known = read_runs(engine, source, wanted, _checked_better(better))
    rows, inventory = _inventory(engine, rows, known)
    runs = [run for run in inventory if run["by"] is None]
    groups = [run for run in inventory if run["by"] is not None]
    if not runs:
        raise SplitError("The runs hold only the rows of their groups. Give them whole.")
    checks.check_runs(runs, groups, known)
    if by == "group":
        checks.check_groups(runs, groups)
    chosen = {key[0]: _chosen(own, known, wanted) for key, own in grouped(runs, "dataset").items()}
    compared = list(dict.fromkeys(metric for own in chosen.values() for metric in own))
    if unused := set(better or ()) - {name for m in compared for name in (m.name, m.kind)}:
        raise SplitError(f"better names {unused.pop()!r}, which is not among the metrics.")
    if against is not None:
        checks.check_against(runs, against)

    found = _figures(engine, rows, groups if by == "group" else runs, compared, by, against)
    found = [row for row in found if any(m.name == row["metric"] for m in chosen[row["dataset"]])]
    if not found:
        raise SplitError(f"No group has a value of {' or '.join(wanted)}.")
    sizes = engine.records("comparison/runs.users", rows=rows) if by else found
    users = {row["dataset"]: row["users"] for row in sizes}
    baselines = {run["model"] for run in runs} - {r["model"] for r in runs if not r["baseline"]}
    passed, reasons = verdict(found, max_drop, against, baselines)
    return Comparison(
        table=_table(found, by, against),
        users=sum(users.values()),
        passed=passed,
        reasons=reasons,
        _sheets=sheets_of(found, groups[0]["by"] if by == "group" else by, against),
        _against=against,
        _terms=list(remarks.of_terms(runs, users)),
        _remarks=[*remarks.of_seeds(found), *remarks.of_lists(runs)],
    )


def _names(metrics: Any) -> list[str]:
    names = [metrics] if isinstance(metrics, str) else metrics
    if metrics is not None and not (names and isinstance(names, list | tuple)):
        raise SplitError(f"metrics must be like ['ndcg@10'], not {metrics!r}.")
    return list(names or ())


def _checked_better(better: Any) -> Mapping[str, str]:
    better = {} if better is None else better
    if not isinstance(better, Mapping) or any(str(v) not in DIRECTIONS for v in better.values()):
        raise SplitError(f"better must give metrics 'higher' or 'lower', unlike {better!r}.")
    return better


def _inventory(engine: DuckDB, rows: Step, metrics: Sequence[Metric]) -> tuple[Step, list[Record]]:
    """The rows with each baseline once, and an entry for each run and for each of its groups."""
    kinds = {metric.column: metric.kind for metric in metrics}
    runs = engine.records("comparison/runs.inventory", rows=rows, kinds=kinds)
    if any(run["baseline"] and run["size"] > (run["queries"] or 0) for run in runs):
        rows = engine.view("runs", "comparison/runs.baselines_once", rows=rows, metrics=[*kinds])
        runs = engine.records("comparison/runs.inventory", rows=rows, kinds=kinds)
    return rows, runs


def _chosen(runs: Sequence[Record], known: Sequence[Metric], wanted: Sequence[str]) -> list[Metric]:
    """Of one data set: those wanted, where a name with no k is each k, or those of all its runs."""
    present = [metric for metric in known if any(run[metric.column]["size"] for run in runs)]
    if not present:
        raise SplitError(f"The {checks.named(runs[0])} has no value of a metric, such as ndcg@10.")
    chosen = [m for m in present if not wanted and all(run[m.column]["size"] for run in runs)]
    for name in wanted:
        if not (found := [m for m in present if name in (m.name, without_k(m.name))]):
            listed = ", ".join(metric.name for metric in present)
            raise SplitError(f"metrics must be some of {listed} or a run's column, not {name!r}.")
        chosen += found
    checks.check_metrics(runs, chosen or present, known)
    return chosen


def _figures(
    engine: DuckDB,
    rows: Step,
    runs: Sequence[Record],
    metrics: Sequence[Metric],
    by: str | None,
    against: str | None,
) -> list[Record]:
    """Models compete within a segment: a data set, and with `by` one of its folds or groups."""
    models = list(dict.fromkeys(run["model"] for run in runs))
    segments = [
        (name, label)
        for (name,), own in grouped(runs, "dataset").items()
        for label in sorted({run.get(by or "") for run in own}, key=_naturally)
    ]
    places = {segment: place for place, segment in enumerate(segments)}
    numbered = [
        run
        | {"segment": places[run["dataset"], run.get(by or "")]}
        | {"number": models.index(run["model"])}
        for run in runs
    ]
    scores = engine.view(
        "scores",
        "comparison/runs.scores",
        rows=rows,
        runs=engine.register("runs", pa.Table.from_pylist(numbered, _NUMBERED)),
        kinds={metric.column: metric.kind for metric in metrics},
    )
    scales = {metric: _scale(metric, runs) for metric in metrics}
    reference = None if against is None else models.index(against)
    return [
        row
        | dict(zip(("dataset", "group"), segments[row["segment"]], strict=True))
        | {"model": models[row["model"]]}
        for row in figures(engine, scores, scales, reference)
    ]


def _scale(metric: Metric, runs: Sequence[Record]) -> int:
    """The power of two by which each query's total, as a whole number, fills 61 bits."""
    bound = max(abs(run[metric.column][end] or 0) for run in runs for end in ("least", "greatest"))
    if metric.kind in ERRORS:
        bound = max(bound, bound * bound) * max(run["most_ratings"] or 0 for run in runs)
    return 61 - math.frexp(max(bound, 1e-100))[1]


def _table(rows: list[Record], by: str | None, against: str | None) -> pa.Table:
    names = ("dataset", *(["group"] if by else []), "model", "metric")
    types = dict.fromkeys(names, _TEXT) | dict.fromkeys(("mean", "low", "high", "p_value"), _REAL)
    types |= {"users": _WHOLE, "seeds": _WHOLE, "seed_sd": _REAL}
    if against is not None:
        types |= dict.fromkeys(("difference", "difference_low", "difference_high"), _REAL)
    return pa.Table.from_pylist(rows, pa.schema(types))


def _naturally(label: str | None) -> tuple[bool, list[str | int], str]:
    """So that 2 comes before 10, and a missing label last."""
    pieces = re.split("([0-9]+)", label or "")
    numbered = [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
    return label is None, numbered, label or ""

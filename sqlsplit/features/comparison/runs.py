"""The format of a run: one model's metrics on one task, with a row for each query."""

from __future__ import annotations

from datetime import date
from numbers import Integral
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError

# A column, since a table's metadata would not outlive a data frame or a CSV file.
FORMAT = 1


def as_run(per_query: pa.Table, **labels: Any) -> pa.Table:
    """`per_query` has `query_index`, `user`, and a column for each metric."""
    same = constants(len(per_query), **labels)
    types = {"query_index": pa.int64(), "user": pa.string()}
    types |= {name: pa.float64() for name in per_query.column_names if name not in types}
    return pa.table(
        {name: pa.repeat(value, len(per_query)) for name, value in same.items()}
        | {name: per_query[name].cast(kind) for name, kind in types.items()}
    )


def constants(
    queries: int,
    *,
    dataset: object,
    fold: object,
    model: object,
    seed: object,
    task: str,
    like: str | None,
    baseline: bool,
) -> dict[str, pa.Scalar]:
    """The columns that are the same in all rows of a run."""
    return labels(dataset=dataset, fold=fold, model=model, seed=seed) | {
        "task": pa.scalar(task, pa.string()),
        "like": pa.scalar(like, pa.string()),
        "baseline": pa.scalar(baseline, pa.bool_()),
        "format": pa.scalar(FORMAT, pa.int64()),
        "queries": pa.scalar(queries, pa.int64()),
    }


def labels(*, dataset: object, fold: object, model: object, seed: object) -> dict[str, pa.Scalar]:
    """What tells a run from the others, checked."""
    if isinstance(fold, date):
        fold = fold.isoformat()
    numbered = fold is None or _is_whole(fold)
    if not (numbered or _is_name(fold)):
        raise SplitError(f"fold must be a whole number, a name or a date, not {fold!r}.")
    if not _is_name(model):
        raise SplitError(f"model must be a name, such as 'EASE', not {model!r}.")
    if not (dataset is None or _is_name(dataset)):
        raise SplitError(f"dataset must be a name, such as 'ML-1M', not {dataset!r}.")
    if not (seed is None or _is_whole(seed)):
        raise SplitError(f"seed must be a whole number within ±2**63, not {seed!r}.")
    return {
        "dataset": pa.scalar(dataset, pa.string()),
        "fold": pa.scalar(fold, pa.int64() if numbered else pa.string()),
        "model": pa.scalar(model, pa.string()),
        "seed": pa.scalar(seed, pa.int64()),
    }


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and abs(int(value)) < 2**63


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())

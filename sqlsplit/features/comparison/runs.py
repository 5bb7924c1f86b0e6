"""The format of a run: one model's metrics on one task, with a row for each query."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import date
from numbers import Integral
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError

# A column, since a table's metadata would not outlive a data frame or a CSV file.
FORMAT = 2


def as_run(per_query: pa.Table, same: Mapping[str, pa.Scalar]) -> pa.Table:
    """`per_query` has `query_index`, `user` and the metrics, and `same` all other columns."""
    columns = {name: pa.repeat(value, len(per_query)) for name, value in same.items()}
    # The terms would else take more memory than all other columns.
    first = pa.repeat(pa.scalar(0, pa.int32()), len(per_query))
    columns["terms"] = pa.DictionaryArray.from_arrays(first, pa.repeat(same["terms"], 1))
    return pa.table(columns | dict(zip(per_query.column_names, per_query.columns, strict=True)))


def constants(
    *, task: str, terms: Mapping[str, Any], like: str | None, baseline: bool, queries: int
) -> dict[str, pa.Scalar]:
    """The columns beside its `labels` that are the same in all rows of a run."""
    return {
        "task": pa.scalar(task, pa.string()),
        "terms": pa.scalar(json.dumps(terms), pa.string()),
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

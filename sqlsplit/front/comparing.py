"""`compare`: one table from any number of runs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from sqlsplit.core.arguments import Text, checked
from sqlsplit.core.engine.connections import Connection, connect
from sqlsplit.core.engine.duck import DuckDB

if TYPE_CHECKING:
    from sqlsplit.features.comparison.result import Comparison

# The memory and threads with which any number of users are compared within 2 GiB.
_LIMITS = ("1GB", min(os.cpu_count() or 1, 4))


@checked
def compare(
    runs: Any,
    *,
    against: Text | None = None,
    by: Literal["fold", "group"] | None = None,
    metrics: Sequence[str] | None = None,
    better: Mapping[str, str] | None = None,
    max_drop: Mapping[str, float] | None = None,
    connection: Connection | None = None,
) -> Comparison:
    """One table over the seeds, folds and data sets of runs, with intervals and tests. Needs SciPy.

    Args:
        runs: What `Task.score` gave: a list of runs, or any source of them, such as a pattern.
        against: The model that each other is tested against; the best if unset.
        by: Show each fold, or each group of runs that were scored with `by`.
        metrics: Which to show: ndcg@10, ndcg for each k, or a numeric column that you added. If
            unset, the built-in metrics that all runs have.
        better: Which way is better in a metric of your own, as {"latency": "lower"}.
        max_drop: A gate: how much worse than `against` a model may be, as {"ndcg@10": 0.002}.
        connection: Your DuckDB connection, for its tables, or to use more than 1 GB and 4 threads.

    >>> run = {"model": ["a"] * 2, "task": ["t"] * 2, "queries": [2, 2], "query_index": [0, 1]}
    >>> run |= {"user": ["ann", "bo"], "ndcg@10": [1.0, 0.5]}
    >>> sqlsplit.compare([run]).table["mean"].to_pylist()
    [0.75]
    """
    from sqlsplit.features.comparison.pooling import compare_runs

    engine = DuckDB(connect(*_LIMITS) if connection is None else connection)
    return compare_runs(
        engine, runs, against=against, by=by, metrics=metrics, better=better, max_drop=max_drop
    )

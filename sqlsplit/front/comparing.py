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
    by: Literal["fold"] | None = None,
    metrics: Sequence[str] | None = None,
    max_drop: Mapping[str, float] | None = None,
    connection: Connection | None = None,
) -> Comparison:
    """One table over the seeds, folds and data sets of runs, with intervals and tests. Needs SciPy.

    Args:
        runs: What `Task.score` gave: a list of runs, or any source of them, such as a pattern.
        against: The model that each other is tested against; the best if unset.
        by: Show each fold, and do not pool them.
        metrics: Which to show, as ndcg@10, or ndcg for each k; those that all runs have if unset.
        max_drop: A gate: how far each model may fall below `against`, as {"ndcg@10": 0.002}.
        connection: Your DuckDB connection, for its tables, or to use more than 1 GB and 4 threads.

    >>> run = {"model": ["a"] * 2, "task": ["t"] * 2, "queries": [2, 2], "query_index": [0, 1]}
    >>> run |= {"user": ["ann", "bo"], "ndcg@10": [1.0, 0.5]}
    >>> sqlsplit.compare([run]).table["mean"].to_pylist()
    [0.75]
    """
    from sqlsplit.features.comparison.saved import of_runs

    engine = DuckDB(connect(*_LIMITS) if connection is None else connection)
    return of_runs(engine, runs, against=against, by=by, metrics=metrics, max_drop=max_drop)

"""Compares models that were just scored on one split or task."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import SplitError
from sqlsplit.features.comparison.gate import check_against, gate_of
from sqlsplit.features.comparison.metrics import is_metric
from sqlsplit.features.comparison.result import Comparison, table_of
from sqlsplit.features.comparison.statistics import figures


def of_models(
    scores: Mapping[str, pa.Table],
    *,
    part: str,
    k: int | None,
    by: str | None,
    settings: Sequence[str],
    remarks: Sequence[str],
    against: str | None,
    users_first: bool,
    max_drop: Mapping[str, float] | None = None,
    baselines: Collection[str] = (),
) -> Comparison:
    """Each table has a row for each query: `user` and the metrics, and with `by` also `group` and
    its place in the order of groups, `segment`."""
    engine, models, grouped = DuckDB(), list(scores), by is not None
    metrics = list(filter(is_metric, scores[models[0]].column_names))
    check_against(against, models)
    gate = gate_of(max_drop, against, [m for m in models if m not in baselines], metrics, k)
    tables = [engine.register("model", table) for table in scores.values()]
    values = {"tables": tables, "metrics": list(map(Name, metrics)), "grouped": grouped}
    together = engine.view("scores", "comparison/models.scores", **values)
    groups = engine.records("comparison/models.groups", table=tables[0]) if grouped else []
    labels = {group["segment"]: group["label"] for group in groups}
    reference = None if against is None else models.index(against)
    rows = [
        row | {"model": models[row["model"]], "group": labels.get(row["segment"])}
        for row in figures(engine, together, metrics, reference, users_first)
    ]
    if not rows:
        raise SplitError(f"There is nothing to compare: no query has {' or '.join(metrics)}.")
    table = table_of(rows, grouped=grouped, against=against is not None)
    [found] = engine.records("comparison/models.users", table=tables[0])
    verdict = gate.verdict(rows) if gate else None
    return Comparison(
        table, found["users"], part, k, by, tuple(settings), tuple(remarks), against, verdict
    )

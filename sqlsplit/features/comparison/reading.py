"""Runs from tables, frames and files, as one view."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.features.comparison.metrics import Metric, is_metric
from sqlsplit.readers.finding import files_of
from sqlsplit.readers.locations import is_url, reaching
from sqlsplit.readers.sources import is_spark, open_source

_NEEDED = ("model", "task", "queries", "query_index", "user")
_OF_THE_RUN = ("dataset", "fold", "seed", "terms", "like", "baseline", "format")
_LAYOUT = (*_NEEDED, *_OF_THE_RUN, "by", "group", "listed", "ratings")
# The readers keep the spelling of ids, so a model's name is read as one.
_OPTIONS = ReadOptions(user="user", item="model", timeless=True, null_words="ids")
# DuckDB limits the depth of a query, so many sources are joined in a tree.
_AT_ONCE = 32


def read_runs(
    engine: DuckDB, runs: Any, wanted: Sequence[str], better: Mapping[str, str]
) -> tuple[Step, list[Metric]]:
    """Their rows, and the metrics that any has: those built in, and other columns if `wanted`."""
    sources = [_opened(engine, source) for source in _sources(runs)]
    if not sources:
        raise SplitError("There is nothing to compare: the list of runs is empty.")
    names = dict.fromkeys(name for rows in sources for name in rows.schema.names)
    metrics = [
        Metric(name, Name(f"metric_{number}"), better.get(name, better.get(name.partition("@")[0])))
        for number, name in enumerate(names)
        if is_metric(name) or (name in wanted and name not in _LAYOUT)
    ]
    views = [_typed(rows, number, metrics) for number, rows in enumerate(sources)]
    while views[1:]:
        groups = (views[first : first + _AT_ONCE] for first in range(0, len(views), _AT_ONCE))
        views = [engine.view("runs", "engine.together", steps=group) for group in groups]
    return views[0], metrics


def _sources(runs: Any) -> Iterator[Any]:
    """Neighbours with one schema are read as one, which is far quicker."""
    if isinstance(runs, dict) and "model" not in runs:
        raise SplitError("runs must be a list, not a dict: each run holds its model's name.")
    given = runs if isinstance(runs, list | tuple | Iterator) else [runs]
    each = (source for entry in given for source in _files(entry))
    for kind, group in itertools.groupby(each, _kind):
        alike = list(group)
        if kind is None:
            yield from alike
        else:
            yield pa.concat_tables(alike) if kind[0] == "table" else alike


def _files(source: Any) -> list[Any]:
    """A pattern's or a folder's files one by one, since runs may differ in their columns."""
    if not isinstance(source, str | os.PathLike) or is_url(source):
        return [source]
    with reaching(place := Path(source).expanduser()):
        files = files_of(place)
        # The names of such folders are columns, which only the reader of the whole adds.
        partitioned = place.is_dir() and any(place.glob("*=*/"))
    return files if files and not partitioned else [source]


def _kind(source: Any) -> tuple[str, pa.Schema] | None:
    if isinstance(source, pa.Table):
        return "table", source.schema
    if isinstance(source, Path) and source.suffix == ".parquet":
        # What is wrong with a file is the reader's to say.
        with suppress(OSError, pa.ArrowException):
            return "file", pq.read_schema(source)
    return None


def _opened(engine: DuckDB, source: Any) -> Rows:
    if is_spark(source):
        raise SplitError("compare needs DuckDB. Write Spark's runs to Parquet, and give the paths.")
    try:
        rows, _ = open_source(engine, source, _OPTIONS)
    except SplitError as error:
        first = source[0] if isinstance(source, list) and source else source
        where = f" in {first}" if isinstance(first, Path) else ""
        raise SplitError(f"Cannot read the runs{where}. {error}") from None
    named = rows.files[0] if rows.files else "A table"
    if lacking := [name for name in _NEEDED if name not in rows.schema.names]:
        raise SplitError(
            f"{named} is no run of task.score: it lacks the columns {', '.join(lacking)}."
        )
    if not rows.size:
        raise SplitError(f"{named} has no rows.")
    return rows


def _typed(rows: Rows, number: int, metrics: list[Metric]) -> Step:
    return rows.engine.view(
        "run",
        "comparison/runs.typed",
        rows=rows,
        number=number,
        columns={name: rows.names.get(name) for name in _LAYOUT},
        floats=[column.name for column in rows.schema if pa.types.is_floating(column.type)],
        metrics={metric.column: rows.names.get(metric.name) for metric in metrics},
    )

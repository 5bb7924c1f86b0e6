"""The functions that take a split from elsewhere: a folder, another tool's files, or a recipe."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sqlsplit.core.arguments import Folder, Limits, checked
from sqlsplit.core.engine.connections import Connection
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import ReadOptions, Source, reads
from sqlsplit.front.log import opened, read
from sqlsplit.front.split import Split

if TYPE_CHECKING:
    from sqlsplit.features.audit.findings import Audit


@checked
def load(
    folder: Folder,
    *,
    filesystem: Any = None,
    connection: Connection | None = None,
    trusted: bool = False,
) -> Any:
    """The `Split` or the `Task` that was written to a folder, after checking its files.

    Args:
        folder: The folder that `write` filled: a path, or an s3:// or gs:// URL.
        filesystem: The pyarrow or fsspec file system that holds it.
        connection: Your DuckDB connection, for its memory limit and threads.
        trusted: Let the SQL of a stored task's relevance reach beyond the log's columns.

    >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
    >>> split.write("splits/example", overwrite=True)
    >>> sqlsplit.load("splits/example").test.num_rows
    1
    """
    from sqlsplit.features.store.loading import open_folder
    from sqlsplit.readers.locations import locate

    place = locate(folder, filesystem)
    state, stated, here = open_folder(place, connection)
    if stated is None:
        return Split(state)
    from sqlsplit.features.recipes import refusals, tasks

    sources = {term: here / f"{term}.parquet" for term in tasks.given(stated)}
    with refusals.refusing(f"Cannot make the task of {place / 'manifest.json'}: "):
        return tasks.remade(Split(state), stated, sources, trusted)


@checked
def verify(folder: Folder, *, filesystem: Any = None) -> None:
    """Raise `SplitError`, naming the files, unless each one matches the manifest.

    Args:
        folder: The folder of a written split or export: a path, or an s3:// or gs:// URL.
        filesystem: The pyarrow or fsspec file system that holds it.

    >>> sqlsplit.random_split({"user": [1, 2], "item": [7, 8]}, 0.5).write("splits/checked")
    >>> sqlsplit.verify("splits/checked")
    """
    from sqlsplit.features.store.manifest import mismatches
    from sqlsplit.readers.locations import locate

    if problems := mismatches(locate(folder, filesystem)):
        raise SplitError(problems)


@reads
def run(
    recipe: str | os.PathLike[str],
    source: Source,
    *,
    check: bool = True,
    trusted: bool = False,
    negatives: Source = None,
    candidates: Source = None,
    features: Source = None,
    **options: Any,
) -> Any:
    """Make a recipe's `Split` or `Task` from a raw log. Reading options override the recipe's.

    Args:
        recipe: A paper's recipe by name, a TOML file, or a written folder.
        source: Anything that `read` takes.
        check: Raise if the result is not what the recipe expects.
        trusted: Let the recipe's SQL reach beyond the log's columns, to files for example.
        negatives: The source of negatives that the recipe's task was given.
        candidates: The same for its candidates.
        features: The same for its items' features.

    >>> log = {"user": [1] * 20, "item": list(range(20)), "time": list(range(20))}
    >>> sqlsplit.run("tgb", log).test["item"].to_pylist()
    [17, 18, 19]
    """
    from sqlsplit.features.recipes.rebuilding import rebuild

    terms = {"negatives": negatives, "candidates": candidates, "features": features}
    sources = {term: given for term, given in terms.items() if given is not None}
    return rebuild(
        recipe, source, options, read, check=check, trusted=trusted, sources=sources
    ).made


@reads
def from_parts(
    train: Source,
    test: Source,
    validation: Source | None = None,
    context: Source | None = None,
    *,
    drawn_context: bool = False,
    **options: Any,
) -> Split:
    """A split that another tool made. Each part is a source, read with the same options.

    Args:
        train: The rows that a model is fitted on.
        test: The rows that it is scored on.
        validation: The rows that it is tuned on.
        context: Rows that it sees when it predicts.
        drawn_context: Context was drawn at random, and is history whenever it happened.

    >>> sqlsplit.from_parts({"user": [1], "item": [7]}, {"user": [1], "item": [8]}).test.to_pylist()
    [{'user': 1, 'item': 8}]
    """
    from sqlsplit.features.given import joined

    # The order of the input, which settles ties, and is all the order that some logs have.
    others = {"context": context, "validation": validation, "test": test}
    logs = _parts(train, others, ReadOptions.of(options))
    return Split(joined(logs, options, drawn_context))


@reads
def audit(
    train: Source,
    test: Source,
    validation: Source | None = None,
    context: Source | None = None,
    *,
    limits: Limits | None = None,
    **options: Any,
) -> Audit:
    """Audit a split made by any tool. Each part is a source, read with the same options.

    Args:
        train: The rows that a model is fitted on.
        test: The rows that it is scored on.
        validation: The rows that it is tuned on.
        context: Rows that it sees when it predicts.
        limits: The most that each count may be, laid over {"user_leaks": 0, "shared_rows": 0}.

    >>> train = {"user": [1, 1], "item": ["a", "c"], "time": [1, 3]}
    >>> sqlsplit.audit(train, {"user": [1], "item": ["b"], "time": [2]}).counts()["user_leaks"]
    1
    """
    from sqlsplit.features.audit.external import examine_parts

    others = {"validation": validation, "test": test, "context": context}
    return examine_parts(_parts(train, others, ReadOptions.of(options)), limits)


def _parts(
    train: Source, others: Mapping[str, Source], options: ReadOptions
) -> dict[str, LogState]:
    """Each part that was given, on one engine."""
    from sqlsplit.features.audit.separate import check_parts
    from sqlsplit.readers.sources import open_log

    first = opened(train, options)
    logs = {"train": first} | {
        part: open_log(source, first.engine, options)
        for part, source in others.items()
        if source is not None or part == "test"
    }
    check_parts(logs)
    return logs

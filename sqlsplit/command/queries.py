"""`sqlsplit queries`: a task's inputs as a file, for a model in another process."""

from __future__ import annotations

import glob
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.command import tasks
from sqlsplit.command.flags import as_json, flags_of, given, listed, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import helps_of
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.store import manifest, output
from sqlsplit.front.task import Task


def queries(parser: ArgumentParser) -> Action:
    tasks.task_flags(parser)
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="FILE", required=True, help="A .parquet or .jsonl file.")
    group.add_argument("--overwrite", action="store_true", help="Replace that file.")
    flags_of(group, Task.sequences, but=["stream"])
    group.add_argument(
        "--columns", type=listed, metavar="A,B", help=helps_of(Task.sequences)["columns"]
    )
    running_flags(parser)
    return _queries


def _queries(flags: Namespace) -> Result:
    out = manifest.local_path(flags.out)
    if out.suffix not in (".parquet", ".jsonl"):
        raise SplitError(
            f"--out must end in .parquet or .jsonl, which can hold lists, not {flags.out}."
        )
    with output.file(out, overwrite=flags.overwrite) as staged:
        notes = _write(flags, made := staged.with_suffix(".parquet"))
        if out.suffix == ".jsonl":
            _as_json_lines(made)
    if flags.json:
        return as_json({"file": flags.out, "tasks": notes}), 0
    return "\n".join([*map(_line, notes), f"file: {flags.out}"]), 0


def _write(flags: Namespace, file: Path) -> list[dict[str, Any]]:
    """Write the queries of all folds as Parquet, and give a note on each fold's task."""
    notes, writer = [], None
    with ExitStack() as stack:
        for fold, split in tasks.splits_of(flags):
            task = tasks.task_of(flags, fold, split)
            for rows in _rows(task, fold, flags):
                writer = writer or stack.enter_context(pq.ParquetWriter(file, rows.schema))
                writer.write_table(rows)
            notes.append({"fold": fold, "queries": len(task), "task": task.fingerprint()})
    return notes


def _as_json_lines(parquet: Path) -> Path:
    file, files = parquet.with_suffix(".jsonl"), [glob.escape(str(parquet))]
    DuckDB().copy(file, "store.read_parquet", options=Sql("FORMAT json"), files=files)
    return file


def _line(note: dict[str, Any]) -> str:
    fold = "" if note["fold"] is None else f"fold {note['fold']}: "
    return f"{fold}queries: {note['queries']:,}, task: {note['task']}"


def _rows(task: Task, fold: tasks.Fold, flags: Namespace) -> Iterator[pa.Table]:
    candidates = None if task.candidates is None else inputs.candidate_lists(task._state)
    for batch in task.sequences(**given(flags, Task.sequences), columns=flags.columns, stream=True):
        rows = pa.table(batch)
        if candidates is not None:
            rows = rows.append_column("candidates", candidates.take(rows["query_index"]))
        yield rows if fold is None else rows.add_column(0, "fold", pa.repeat(fold, len(rows)))

"""Writes a task: its split, its terms and sources, and the queries for a model elsewhere."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.core.rows import masks
from sqlsplit.features.evaluation import describing, inputs
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.store import record, writing
from sqlsplit.features.store.manifest import Manifest
from sqlsplit.readers.locations import Location


def write(
    task: TaskState, sequences: pa.RecordBatchReader, folder: Location, *, overwrite: bool
) -> None:

    def fill(staging: Path) -> Manifest:
        for name, source in task.sources.items():
            pq.write_table(_rows(task, source), staging / f"{name}.parquet")
        _write_queries(task, sequences, staging / "queries.parquet")
        return writing.write_parts(task.split, "parquet", staging, None) | {"task": record_of(task)}

    read = [file for source in task.sources.values() for file in source.log.rows.files]
    writing.write(task.split, folder, "parquet", fill, overwrite=overwrite, inputs=read)


def record_of(task: TaskState) -> dict[str, Any]:
    """The terms, the fingerprint, and the checksum of each file of a source."""
    files = [
        {"term": name} | file
        for name, source in task.sources.items()
        for file in record.source_files(source.log)
    ]
    terms = {name: value for name, value in task.terms.as_dict().items() if value is not None}
    return terms | {"fingerprint": describing.fingerprint(task), "files": files}


def _rows(task: TaskState, source: ItemTable) -> pa.Table:
    """With its keys under the names of the log, so that it is read again with no option."""
    log, keys = source.log, task.log.keys
    [(_, rows)] = log.rows.batches(whole=True)
    rows = masks.select(rows, log.kept) if log.removed else rows
    return rows.rename_columns({log.keys.user: keys.user} | {log.keys.item: keys.item})


def _write_queries(task: TaskState, sequences: pa.RecordBatchReader, file: Path) -> None:
    candidates = None if task.candidates is None else inputs.candidate_lists(task)
    schema = sequences.schema
    if candidates is not None:
        schema = schema.append(pa.field("candidates", candidates.type))
    with pq.ParquetWriter(file, schema) as writer:
        for batch in sequences:
            beside = [] if candidates is None else [candidates.take(batch["query_index"])]
            writer.write_table(pa.table([*batch.columns, *beside], schema=schema))

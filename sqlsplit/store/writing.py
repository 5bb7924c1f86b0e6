"""Writes a split as its five parts, and whatever else it takes to open it again."""

from __future__ import annotations

import base64
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.engine import progress
from sqlsplit.engine.duck import DuckDB
from sqlsplit.evaluation.encoding import id_map
from sqlsplit.parts import record
from sqlsplit.parts.state import PARTS, Part, SplitState
from sqlsplit.parts.tables import Batch, batches, schema_of
from sqlsplit.source.locations import Location, Remote
from sqlsplit.store import manifest, tables
from sqlsplit.store.fingerprint import fingerprint
from sqlsplit.store.folder import replacing
from sqlsplit.version import VERSION

OUTCOMES = "outcomes.parquet"


def write(
    split: SplitState,
    folder: Location,
    format: str,
    overwrite: bool,
    with_fingerprint: bool,
    fill: Callable[[Path], manifest.Manifest],
) -> None:
    """`fill` writes the format's files into a folder, and returns its entries for the manifest."""
    libraries = ["duckdb", "pyarrow"]
    libraries += ["pyspark"] if split.log.engine.dialect == "spark" else []
    engine, scratch = split.log.engine, None
    if isinstance(folder, Remote) and isinstance(engine, DuckDB):
        scratch = engine.scratch_folder(engine)
    with replacing(folder, overwrite, split.log.rows.files, scratch) as staging:
        contents = {
            "format": format,
            **record.making(split),
            **record.for_rebuilding(split),
            "counts": split.sizes,
            **({"fingerprint": fingerprint(split)} if with_fingerprint else {}),
            "versions": {"sqlsplit": VERSION} | {name: _version(name) for name in libraries},
            **fill(staging),
        }
        with progress.doing("checksums", lambda: None):
            manifest.seal(staging, contents)


def write_parts(
    split: SplitState, format: str, folder: Path, escape: bool = False
) -> manifest.Manifest:
    log = split.log
    if isinstance(log.engine, DuckDB) or format != "parquet":
        _stream_parts(split, format, folder, escape)
    else:
        for part in PARTS:
            log.engine.write_parquet(
                folder / f"{part}.parquet",
                "parts.rows",
                rows=log.rows,
                labels=split.labels,
                part=part,
                ordered=True,
            )
    values = {"labels": split.labels, "assigned": split.assigned, "removed": log.removed}
    outcomes = log.engine.table("outcomes", "store.stored_outcomes", **values)
    log.engine.write_parquet(folder / OUTCOMES, "store.in_input_order", step=outcomes)
    if split.encoding:
        pq.write_table(id_map(split, "user"), folder / "user_map.parquet")
        pq.write_table(id_map(split, "item"), folder / "item_map.parquet")
    return {
        "cuts": {name: str(ticks) for name, ticks in split.protocol.cuts.items()},
        "time_unit": log.time_unit,
        "encoded_from": split.encoding and split.encoding.start,
        **({"escape_formulas": True} if escape else {}),
        "arrow_schema": base64.b64encode(split.decoded.log.rows.schema.serialize()).decode(),
    }


def _stream_parts(split: SplitState, format: str, folder: Path, escape: bool) -> None:
    """One pass over the payload. A thread writes each batch while the next is read and cut."""
    split.log.rows.duckdb(f"format={format!r}")
    done, size = 0, max(split.log.rows.size, 1)
    with ExitStack() as stack:
        writers = {
            part: stack.enter_context(
                tables.writer(folder / f"{part}.{format}", format, schema_of(split, part), escape)
            )
            for part in PARTS
        }
        thread = stack.enter_context(ThreadPoolExecutor(1))
        stack.enter_context(progress.doing("writing", lambda: done / size))
        writing: list[Future[None]] = []
        for batch in batches(split):
            cut = _cut(split, batch)
            for each in writing:
                each.result()
            writing = [thread.submit(writers[part], rows) for part, rows in cut.items()]
            done += batch.rows.num_rows
        for each in writing:
            each.result()


def _cut(split: SplitState, batch: Batch) -> dict[Part, pa.Table]:
    parts = {part: batch.part(part) for part in PARTS if split.sizes[part]}
    return {part: rows for part, rows in parts.items() if rows.num_rows}


def _version(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None

"""Writes a split as its five parts, and whatever else it takes to open it again."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import get_args

import pyarrow.parquet as pq

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.progress import doing
from sqlsplit.core.split.state import PARTS, SplitState
from sqlsplit.core.split.tables import batches, schema_of
from sqlsplit.core.version import VERSION
from sqlsplit.features.encoding import Role, id_map
from sqlsplit.features.store import columns, manifest, output, record, tables
from sqlsplit.features.store.fingerprint import fingerprint
from sqlsplit.readers.locations import Location, Remote
from sqlsplit.readers.types import Categories

OUTCOMES = "outcomes.parquet"


def write(
    split: SplitState,
    folder: Location,
    format: str,
    fill: Callable[[Path], manifest.Manifest],
    *,
    overwrite: bool,
    with_fingerprint: bool = True,
    inputs: Collection[Path] = (),
) -> None:
    """`fill` writes the format's files into a folder, and returns its entries for the manifest."""
    engine, scratch = split.log.engine, None
    libraries = ["duckdb", "pyarrow", *(["pyspark"] if engine.dialect == "spark" else [])]
    if isinstance(folder, Remote) and isinstance(engine, DuckDB):
        scratch = engine.scratch_folder(engine)
    check(split, folder, overwrite=overwrite)
    inputs = [*inputs, *split.log.rows.files]
    with output.folder(folder, overwrite=overwrite, inputs=inputs, scratch=scratch) as staging:
        with ThreadPoolExecutor(1) as thread:
            files = thread.submit(record.source_files, split.log)
            filled = fill(staging)
        contents = {"format": format, **record.steps_taken(split, files=files.result())}
        # An export lacks rows, so its fingerprint could not be worked out later.
        if with_fingerprint or format not in tables.DELIMITERS:
            contents["fingerprint"] = fingerprint(split)
        versions = {name: import_module(name).__version__ for name in libraries}
        contents["versions"] = {"sqlsplit": VERSION} | versions
        with doing("checksums", lambda: None):
            manifest.seal(staging, contents | filled)


def check(split: SplitState, folder: Location, *, overwrite: bool) -> None:
    """Raises if the split may not go there. A feed that broke must not cost a good split."""
    if not output.check_folder(folder, overwrite=overwrite, inputs=split.log.rows.files):
        return
    stored = manifest.read(folder).get("counts", {})
    for part in ("train", "test"):
        if stored.get(part) and not split.sizes[part]:
            raise SplitError(
                f"This split has no {part} rows, so it does not replace the one in {folder}, which "
                f"has {stored[part]:,}. Check the log, or write to another folder."
            )


def write_parts(
    split: SplitState, format: str, folder: Path, escape: bool | None
) -> manifest.Manifest:
    log, schema = split.log, split.decoded.log.rows.schema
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
        for role in get_args(Role):
            column = schema.field(getattr(log.keys, role))
            with columns.kept(column, "an id map"):
                ids = id_map(split, role)
                columns.ids_as(ids["id"][:16], column.type)
                pq.write_table(ids, folder / f"{role}_map.parquet")
    return {
        "cuts": {name: str(ticks) for name, ticks in split.protocol.cuts.items()},
        "time_unit": log.time_unit,
        **({"escape_formulas": True} if escape else {}),
        "arrow_schema": columns.schema_as_text(schema),
    }


def _stream_parts(split: SplitState, format: str, folder: Path, escape: bool | None) -> None:
    """One pass over the payload. A thread writes each batch while the next is read and cut."""
    split.log.rows.duckdb(f"format={format!r}")
    done, size = 0, max(split.log.rows.size, 1)
    pieces = batches(split)
    first = next(pieces)
    tables.check_types(first.rows, format)
    categories = Categories(split.log.rows.schema)
    with ExitStack() as stack:
        writers = {
            part: stack.enter_context(
                tables.writer(folder / f"{part}.{format}", format, schema_of(split, part), escape)
            )
            for part in PARTS
        }
        thread = stack.enter_context(ThreadPoolExecutor(1))
        stack.enter_context(doing("writing", lambda: done / size))
        writing: list[Future[None]] = []
        for batch in itertools.chain([first], pieces):
            cut = {part: batch.part(part) for part in PARTS if split.sizes[part]}
            categories.add(batch.rows)
            for each in writing:
                each.result()
            writing = [thread.submit(writers[part], rows) for part, rows in cut.items() if rows]
            done += batch.rows.num_rows
        for each in writing:
            each.result()
    columns.write_categories(folder, categories.values)

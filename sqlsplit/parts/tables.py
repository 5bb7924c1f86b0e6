"""The parts as rows: Arrow tables, a stream of batches, a DuckDB relation, or a SQL script."""

from __future__ import annotations

import itertools
import mmap
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.arguments import spelled
from sqlsplit.engine.connections import Connection, Relation
from sqlsplit.engine.duck import DuckDB, create_table
from sqlsplit.engine.script import script_of
from sqlsplit.engine.steps import Name
from sqlsplit.log import masks
from sqlsplit.parts.state import PARTS, Part, SplitState, part_of
from sqlsplit.source.arrow import legible
from sqlsplit.source.columns import engine_names
from sqlsplit.source.rows import within
from sqlsplit.version import VERSION

REASON = pa.field("drop_reason", pa.string())


@dataclass(frozen=True)
class Batch:
    """Consecutive input rows, and the outcomes of those that are not train."""

    rows: pa.Table
    outcomes: masks.Outcomes

    def part(self, part: Part) -> pa.Table:
        mask = mask_of(self.outcomes, part)
        rows = masks.select(self.rows, mask)
        if part != "dropped":
            return rows
        reasons = pa.nulls(rows.num_rows, REASON.type)
        for reason in self.outcomes.masks.keys() - PARTS:
            reasons = pc.if_else(self.outcomes.masks[reason].filter(mask), reason, reasons)
        return rows.append_column(REASON, reasons)


def mask_of(outcomes: masks.Outcomes, part: Part) -> pa.Array:
    if part == "train":
        return outcomes.none()
    return outcomes.among(outcomes.masks.keys() - PARTS if part == "dropped" else [part])


def batches(split: SplitState, whole: bool = False) -> Iterator[Batch]:
    outcomes = split.masks
    for start, rows in split.log.rows.batches(whole):
        yield Batch(rows, outcomes.slice(start, rows.num_rows))


def schema_of(split: SplitState, part: Part) -> pa.Schema:
    schema = split.log.rows.schema
    return schema.append(REASON) if part == "dropped" else schema


def indices(split: SplitState, part: Part) -> pa.Array:
    return pc.indices_nonzero(mask_of(_all_outcomes(split, "indices"), part)).cast(pa.int64())


def labels(split: SplitState) -> pa.Table:
    return _labels(_all_outcomes(split, "labels"))


def relation(split: SplitState, part: Part) -> Relation:
    engine, schema = split.log.rows.duckdb("relation"), legible(schema_of(split, part))
    pieces = (batch.part(part).cast(schema) for batch in batches(split))
    return engine.relation(_snapshot(engine, schema, pieces))


def to_table(split: SplitState, name: str, overwrite: bool, connection: Connection | None) -> None:
    rows = split.log.rows
    engine, own = rows.duckdb("to_table"), legible(rows.schema)
    owner, names = engine.owner(connection), [*rows.names.values(), *_label_names(split)]
    schema = pa.schema(zip(names, [*own.types, pa.string(), pa.string()], strict=True))
    pieces = (
        pa.table([*batch.rows.cast(own).columns, *_labels(batch.outcomes).columns], schema=schema)
        for batch in batches(split)
    )
    create_table(owner, name, _snapshot(engine, schema, pieces), overwrite)


def _all_outcomes(split: SplitState, feature: str) -> masks.Outcomes:
    split.log.rows.duckdb(feature)
    return split.masks


def _labels(outcomes: masks.Outcomes) -> pa.Table:
    parts = outcomes.named(part_of)
    reasons = outcomes.named(lambda outcome: None if outcome in PARTS else outcome)
    return pa.table({"split": parts.dictionary_decode(), REASON.name: reasons.dictionary_decode()})


def _label_names(split: SplitState) -> list[Name]:
    """A column of the user's may be called split; ours then takes the next free name."""
    added, _ = engine_names([*split.log.rows.names.values(), "split\0", "drop_reason\0"])
    return list(added.values())[-2:]


def _snapshot(engine: DuckDB, schema: pa.Schema, pieces: Iterator[pa.Table]) -> pa.Table:
    """In memory if it is small, and else a mapped scratch file."""
    held, fits = within(pieces, engine.memory_limit() // 4)
    if fits:
        return pa.concat_tables(held)
    with tempfile.TemporaryFile(dir=engine.scratch_folder(engine)) as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for piece in itertools.chain(held, pieces):
                writer.write_table(piece)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()


def script(split: SplitState) -> str:
    rows, log = split.log.rows, split.log
    engine = rows.duckdb("sql")
    part, reason = _label_names(split)
    calls = [
        *(spelled(change.name, change.arguments) for change in log.changes[1:]),
        spelled(split.protocol.name, split.protocol.arguments),
        *(["refit()"] if split.refitted else []),
        *(spelled(change.name, change.arguments) for change in split.filters),
    ]
    header = "\n--   then ".join(calls)
    result = engine.render("parts.script", rows=rows, labels=split.labels, part=part, reason=reason)
    return f"-- sqlsplit {VERSION}: {header}\n\n{script_of(result)}"

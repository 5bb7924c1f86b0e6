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
from sqlsplit.engine.connections import Relation
from sqlsplit.engine.script import script_of
from sqlsplit.log import masks
from sqlsplit.parts.state import PARTS, Part, SplitState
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
    engine = split.log.rows.duckdb("Reading rows as Arrow")
    for start, rows in split.log.rows.batches(whole):
        yield Batch(rows, masks.Outcomes.of(engine, [split.labels], start, rows.num_rows))


def schema_of(split: SplitState, part: Part) -> pa.Schema:
    schema = split.log.rows.schema
    return schema.append(REASON) if part == "dropped" else schema


def relation(split: SplitState, part: Part) -> Relation:
    """A snapshot of the part: in memory if it is small, and else a mapped scratch file."""
    rows = split.log.rows
    engine, schema = rows.duckdb("relation"), legible(schema_of(split, part))
    pieces = (batch.part(part).cast(schema) for batch in batches(split))
    held, fits = within(pieces, engine.memory_limit() // 4)
    if fits:
        return engine.relation(pa.concat_tables(held))
    with tempfile.TemporaryFile(dir=engine.scratch_folder(engine)) as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for piece in itertools.chain(held, pieces):
                writer.write_table(piece)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return engine.relation(pa.ipc.open_stream(pa.py_buffer(mapped)).read_all())


def script(split: SplitState) -> str:
    rows, log = split.log.rows, split.log
    engine = rows.duckdb("sql")
    # A column of the user's may be called split; ours then takes the next free name.
    added, _ = engine_names([*rows.names.values(), "split\0", "drop_reason\0"])
    part, reason = list(added.values())[-2:]
    calls = [
        *(spelled(change.name, change.arguments) for change in log.changes[1:]),
        spelled(split.protocol.name, split.protocol.arguments),
        *(["refit()"] if split.refitted else []),
        *(spelled(change.name, change.arguments) for change in split.filters),
    ]
    header = "\n--   then ".join(calls)
    result = engine.render("parts.script", rows=rows, labels=split.labels, part=part, reason=reason)
    return f"-- sqlsplit {VERSION}: {header}\n\n{script_of(result)}"

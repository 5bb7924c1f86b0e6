"""The parts as rows: Arrow tables, a stream of batches, a DuckDB relation, or a SQL script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.engine import duck
from sqlsplit.engine.templates import Name
from sqlsplit.log import masks
from sqlsplit.parts.state import PARTS, Part, SplitState
from sqlsplit.source.columns import engine_names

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


def relation(split: SplitState, part: Part) -> duck.Relation:
    rows = split.log.rows
    engine = rows.duckdb("relation")
    return engine.relation("parts/part", rows=rows, labels=split.labels, part=part, ordered=True)


def script(split: SplitState) -> str:
    rows = split.log.rows
    engine = rows.duckdb("sql")
    # A column of the user's may be called split; ours then takes the next free name.
    added, _ = engine_names([*rows.names.values(), "split\0", "drop_reason\0"])
    part, reason = map(Name, list(added.values())[-2:])
    result = engine.render("parts/script", rows=rows, labels=split.labels, part=part, reason=reason)
    steps = dict.fromkeys(step for need in result.needs for step in need.lineage())
    return "\n\n".join(
        [
            engine.render("engine/settings", private=False).sql,
            *(duck.statement(step, (step.script or step.query).sql) for step in steps),
            result.sql + "\n",
        ]
    )

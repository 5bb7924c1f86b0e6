"""The parts as rows: Arrow tables, a stream of slabs, a DuckDB relation, or a SQL script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.engine import duck
from sqlsplit.engine.templates import Name
from sqlsplit.log import masks
from sqlsplit.parts.assignment import Assignment, Part
from sqlsplit.source.columns import engine_names

REASON = pa.field("drop_reason", pa.string())


@dataclass(frozen=True)
class Slab:
    """Consecutive input rows, with an index into `outcomes` for each that is not train."""

    rows: pa.Table
    codes: pa.Array
    outcomes: list[str]

    def part(self, part: Part) -> pa.Table:
        if part == "train":
            return masks.select(self.rows, pc.is_null(self.codes))
        if part != "dropped":
            return masks.select(self.rows, self._where(pc.equal, part))
        mask = self._where(pc.greater, "context")
        reasons = pa.array(self.outcomes, REASON.type).take(self.codes.filter(mask))
        return masks.select(self.rows, mask).append_column(REASON, reasons)

    def _where(self, compare: pc.Function, outcome: str) -> pa.Array:
        code = pa.scalar(self.outcomes.index(outcome), self.codes.type)
        return compare(self.codes, code).fill_null(False)


def slabs(split: Assignment, whole: bool = False) -> Iterator[Slab]:
    engine = split.log.rows.duckdb("Reading rows as Arrow")
    outcomes = ["validation", "test", "context", *split.reasons]
    for start, rows in split.log.rows.slabs(whole):
        coded = engine.arrow(
            "parts/codes",
            labels=split.labels,
            outcomes=outcomes,
            start=start,
            stop=start + rows.num_rows,
        )
        yield Slab(rows, masks.spread(coded["place"], coded["code"], rows.num_rows), outcomes)


def schema_of(split: Assignment, part: Part) -> pa.Schema:
    schema = split.log.rows.schema
    return schema.append(REASON) if part == "dropped" else schema


def relation(split: Assignment, part: Part) -> duck.Relation:
    rows = split.log.rows
    engine = rows.duckdb("relation")
    return engine.relation("parts/part", rows=rows, labels=split.labels, part=part, ordered=True)


def script(split: Assignment) -> str:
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

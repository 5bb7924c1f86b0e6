"""The parts as rows: Arrow tables, a stream of batches, or a SQL script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.arguments import spelled
from sqlsplit.core.engine.script import script_of
from sqlsplit.core.engine.steps import Name
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.columns import engine_names
from sqlsplit.core.split.state import PARTS, Part, SplitState, part_of
from sqlsplit.core.version import VERSION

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
    return labels_of(_all_outcomes(split, "labels"))


def _all_outcomes(split: SplitState, feature: str) -> masks.Outcomes:
    split.log.rows.duckdb(feature)
    return split.masks


def labels_of(outcomes: masks.Outcomes) -> pa.Table:
    parts = outcomes.named(part_of)
    reasons = outcomes.named(lambda outcome: None if outcome in PARTS else outcome)
    return pa.table({"split": parts.dictionary_decode(), REASON.name: reasons.dictionary_decode()})


def label_names(split: SplitState) -> list[Name]:
    """A column of the user's may be called split; ours then takes the next free name."""
    added, _ = engine_names([*split.log.rows.names.values(), "split\0", "drop_reason\0"])
    return list(added.values())[-2:]


def script(split: SplitState) -> str:
    rows, log = split.log.rows, split.log
    engine = rows.duckdb("sql")
    part, reason = label_names(split)
    calls = [
        *(spelled(change.name, change.arguments) for change in log.changes[1:]),
        spelled(split.protocol.name, split.protocol.arguments),
        *(["refit()"] if split.refitted else []),
        *(spelled(change.name, change.arguments) for change in split.filters),
    ]
    header = "\n--   then ".join(calls)
    result = engine.render("parts.script", rows=rows, labels=split.labels, part=part, reason=reason)
    return f"-- sqlsplit {VERSION}: {header}\n\n{script_of(result)}"

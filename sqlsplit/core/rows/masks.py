"""Cuts Arrow rows by what the engine decided, so that the payload is touched once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core import speed
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.rows.types import retyped

# DuckDB holds this many bits for each outcome and thread, and cannot spill them.
_MOST_BITS = 1 << 25


@dataclass(frozen=True)
class Outcomes:
    """For a run of input rows, the mask of each outcome that occurs there."""

    masks: Mapping[str, pa.Array]
    length: int

    @classmethod
    def of(cls, engine: DuckDB, steps: Sequence[Step], start: int, length: int) -> Outcomes:
        runs = [
            cls._run(engine, steps, start + done, min(length - done, _MOST_BITS))
            for done in range(0, length, _MOST_BITS)
        ]
        found = sorted({outcome for run in runs for outcome in run.masks})
        return cls({o: pa.concat_arrays([run.among([o]) for run in runs]) for o in found}, length)

    @classmethod
    def _run(cls, engine: DuckDB, steps: Sequence[Step], start: int, length: int) -> Outcomes:
        found = engine.tuples("outcomes.masks", steps=steps, start=start, length=length)
        masks = {
            outcome: pa.Array.from_buffers(pa.bool_(), length, [None, pa.py_buffer(bits)])
            for outcome, bits in found
        }
        return cls(masks, length)

    def slice(self, start: int, length: int) -> Outcomes:
        return Outcomes(
            {name: mask.slice(start, length) for name, mask in self.masks.items()}, length
        )

    def among(self, outcomes: Iterable[str]) -> pa.Array:
        masks = [self.masks[outcome] for outcome in outcomes if outcome in self.masks]
        if len(masks) > 1:
            return reduce(pc.or_, masks)
        return masks[0] if masks else pa.repeat(False, self.length)

    def named(self, name_of: Callable[[str | None], str | None]) -> pa.DictionaryArray:
        """For each row, the name for its outcome or for None."""
        names = [name_of(None), *map(name_of, self.masks)]
        codes = pa.repeat(pa.scalar(0, pa.int8()), self.length)
        for code, mask in enumerate(self.masks.values(), 1):
            codes = pc.if_else(mask, pa.scalar(code, pa.int8()), codes)
        return pa.DictionaryArray.from_arrays(codes, pa.array(names, pa.string()), safe=False)

    def none(self) -> pa.Array:
        """The rows that have no outcome."""
        return pc.invert(self.among(self.masks))


def select(table: pa.Table, mask: pa.Array) -> pa.Table:
    """The rows where the mask is true."""
    if not mask.true_count:
        return table.schema.empty_table()
    return _picked(table, lambda rows: speed.cut(rows, mask))


def take(table: pa.Table, places: pa.ChunkedArray) -> pa.Table:
    return _picked(table, lambda rows: rows.take(places))


def _picked(table: pa.Table, pick: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """Arrow cannot pick from its view types, so those columns go through another."""
    views = (pa.string_view(), pa.binary_view())
    plain = retyped(table.schema, lambda kind: pa.large_binary() if kind in views else kind)
    if plain == table.schema:
        return pick(table)
    return pick(table.cast(plain)).cast(table.schema)

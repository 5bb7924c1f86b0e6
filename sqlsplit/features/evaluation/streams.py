"""Histories, sequences and negatives as streams of batches, for data larger than memory."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.rows import bytes_in
from sqlsplit.core.split import tables
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features.evaluation import targets

# How many items the lists of one batch hold.
BATCH_ITEMS = 1 << 22
# The most bytes of rows that one pass over the source gathers.
PASS_BYTES = 1 << 28


def rows_at(split: SplitState, positions: Step) -> pa.RecordBatchReader:
    """The input rows at these positions, in their order."""
    rows, engine = split.log.rows, split.log.rows.duckdb("history")
    stored = engine.table("positions", "engine.all", step=positions)
    _, sample = next(rows.batches())
    room = min(PASS_BYTES, engine.memory_limit() // 8)
    length = max(room * sample.num_rows // (bytes_in(sample) + 16 * sample.num_rows + 1), 1)

    def gathered(start: int) -> pa.Table:
        values = {"step": stored, "start": start, "length": length}
        wanted = engine.arrow("evaluation/batches.rows", **values)["pos"].combine_chunks()
        ascending, pieces = wanted.sort(), []
        for first, batch in rows.batches():
            places = pc.subtract(ascending, first)
            inside = pc.and_(pc.greater_equal(places, 0), pc.less(places, batch.num_rows))
            pieces.append(masks.take(batch, places.filter(inside)))
        return masks.take(pa.concat_tables(pieces), pc.subtract(pc.rank(wanted).cast("int64"), 1))

    return _reader(rows.schema, map(gathered, range(0, engine.count(stored), length)))


def sequences(
    split: SplitState, part: Part, max_length: int | None, within_session: bool
) -> pa.RecordBatchReader:
    blanks, engine = targets.sequence_blanks(split, part, within_session), split.log.engine
    values = {"targets": blanks["targets"], "max_length": max_length, "items": BATCH_ITEMS}
    starts = [row["target_id"] for row in engine.records("evaluation/batches.starts", **values)]

    def lists(some: Step) -> Step:
        values = blanks | {"targets": some, "max_length": max_length}
        return engine.view("sequences", "evaluation/history.sequences", **values)

    return _with_lists(split, part, "history", blanks["targets"], starts, lists)


def negatives(split: SplitState, part: Part, lists: Step, n: int) -> pa.RecordBatchReader:
    starts = range(0, split.sizes[part], max(BATCH_ITEMS // n, 1))
    return _with_lists(split, part, "negatives", lists, starts, lambda some: some)


def _with_lists(
    split: SplitState,
    part: Part,
    column: str,
    by_target: Step,
    starts: Iterable[int],
    lists: Callable[[Step], Step],
) -> pa.RecordBatchReader:
    """The part's rows, each run of them with the `lists` of that run of `by_target`."""

    def pieces() -> Iterator[pa.Table]:
        first = 0
        for batch in tables.batches(split):
            rows = batch.part(part)
            end = first + rows.num_rows
            cuts = sorted({first, end, *(start for start in starts if first < start < end)})
            for start, stop in itertools.pairwise(cuts):
                values = {"step": by_target, "start": start, "stop": stop}
                some = split.log.engine.view("batch", "evaluation/batches.targets", **values)
                yield targets.with_lists(split, rows[start - first : stop - first], lists(some))
            first = end

    schema = split.log.rows.schema
    added = targets.list_columns(split, column)
    return _reader(pa.schema([*schema, *added], schema.metadata), pieces())


def _reader(schema: pa.Schema, pieces: Iterable[pa.Table]) -> pa.RecordBatchReader:
    batches = (batch for piece in pieces for batch in piece.to_batches())
    return pa.RecordBatchReader.from_batches(schema, batches)

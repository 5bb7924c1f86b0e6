"""Histories as streams of batches, for data larger than memory."""

from __future__ import annotations

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.steps import Name, Sql, Step
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.rows import bytes_in
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.evaluation.inputs import Histories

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
        wanted = engine.arrow("batches.rows", **values)["pos"].combine_chunks()
        ascending, pieces = wanted.sort(), []
        for first, batch in rows.batches():
            places = pc.subtract(ascending, first)
            inside = pc.and_(pc.greater_equal(places, 0), pc.less(places, batch.num_rows))
            pieces.append(masks.take(batch, places.filter(inside)))
        return masks.take(pa.concat_tables(pieces), pc.subtract(pc.rank(wanted).cast("int64"), 1))

    return _reader(rows.schema, map(gathered, range(0, engine.count(stored), length)))


def sequences(histories: Histories, queries: pa.Table) -> pa.RecordBatchReader:
    """The queries with their histories, in runs that hold about `BATCH_ITEMS` items."""
    task, max_length = histories.task, histories.max_length
    timelines = task.timelines(Sql(histories.value))
    lengths = task.table("evaluation/timelines.lengths", timelines=timelines)
    found = task.records(
        "batches.starts", lengths=lengths, max_length=max_length, items=BATCH_ITEMS
    )
    starts = [row["query_index"] for row in found]

    def run(start: int, stop: int) -> pa.Table:
        column = Name("query_index")
        some = task.view("batches.between", step=lengths, column=column, start=start, stop=stop)
        values = {"timelines": timelines, "lengths": some, "max_length": max_length}
        lists = task.view("evaluation/timelines.sequences", **values)
        return histories.beside(queries[start:stop], lists)

    return _reader(run(0, 0).schema, map(run, starts, [*starts[1:], task.size]))


def _reader(schema: pa.Schema, pieces: Iterable[pa.Table]) -> pa.RecordBatchReader:
    batches = (batch for piece in pieces for batch in piece.to_batches())
    return pa.RecordBatchReader.from_batches(schema, batches)

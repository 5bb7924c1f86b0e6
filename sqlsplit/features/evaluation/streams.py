"""Histories, sequences and negatives as streams of batches, for data larger than memory."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.engine.steps import Name, Sql, Step
from sqlsplit.core.rows import masks
from sqlsplit.core.rows.rows import bytes_in
from sqlsplit.core.split import tables
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features.evaluation import inputs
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


def sequences(histories: Histories, rows: Iterable[pa.Table]) -> pa.RecordBatchReader:
    """`rows` come in the order of the queries, in at least one piece."""
    task, max_length = histories.task, histories.max_length
    timelines = task.timelines(Sql(histories.value))
    lengths = task.table("evaluation/timelines.lengths", timelines=timelines)
    found = task.records(
        "batches.starts", lengths=lengths, max_length=max_length, items=BATCH_ITEMS
    )

    def with_lists(rows: pa.Table, start: int) -> pa.Table:
        some = _between(lengths, "query_index", start, rows.num_rows)
        values = {"timelines": timelines, "lengths": some, "max_length": max_length}
        return histories.beside(rows, task.view("evaluation/timelines.sequences", **values))

    return _in_runs(rows, [row["query_index"] for row in found], with_lists)


def negatives(split: SplitState, part: Part, lists: Step, n: int) -> pa.RecordBatchReader:
    def with_lists(rows: pa.Table, start: int) -> pa.Table:
        return inputs.with_negatives(
            split, rows, _between(lists, "target_id", start, rows.num_rows)
        )

    starts = range(0, split.sizes[part], max(BATCH_ITEMS // n, 1))
    return _in_runs(numbered(split, part, "negatives"), starts, with_lists)


def numbered(split: SplitState, part: Part, adds: str) -> Iterator[pa.Table]:
    first = 0
    for batch in tables.batches(split):
        yield (rows := inputs.numbered(split, batch.part(part), first, adds))
        first += rows.num_rows


def _between(step: Step, column: str, start: int, length: int) -> Step:
    values = {"step": step, "column": Name(column), "start": start, "stop": start + length}
    some: Step = step.engine.view("batch", "batches.between", **values)
    return some


def _in_runs(
    pieces: Iterable[pa.Table],
    starts: Sequence[int],
    with_lists: Callable[[pa.Table, int], pa.Table],
) -> pa.RecordBatchReader:
    """The pieces, cut at these rows too, each with its lists."""
    head = next(pieces := iter(pieces))

    def runs() -> Iterator[pa.Table]:
        first = 0
        for rows in itertools.chain([head], pieces):
            end = first + rows.num_rows
            cuts = sorted({first, end, *(start for start in starts if first < start < end)})
            for start, stop in itertools.pairwise(cuts):
                yield with_lists(rows[start - first : stop - first], start)
            first = end

    return _reader(with_lists(head[:0], 0).schema, runs())


def _reader(schema: pa.Schema, pieces: Iterable[pa.Table]) -> pa.RecordBatchReader:
    batches = (batch for piece in pieces for batch in piece.to_batches())
    return pa.RecordBatchReader.from_batches(schema, batches)

"""A seeded random task of task_reference.py on Spark, beside the same on DuckDB."""

from unittest import mock

import pyarrow as pa
import pytest
import task_reference
from comparing import quietly
from engines import arrow_of, frame_of
from task_reference import FILTERS, PROTOCOLS, Case, random_log

import sqlsplit

# A task is many small statements, whose cost lies in their number of stages.
FEW_STAGES = {"spark.sql.shuffle.partitions": "1", "spark.sql.autoBroadcastJoinThreshold": "-1"}


class Twins:
    """DuckDB gets the rows in the order in which Spark numbers targets, and Spark shuffled."""

    def __init__(self, spark, protocol, seed, **terms):
        order = ["user_id", "item_id" if protocol == "timeless" else "timestamp", "row"]

        def sorted_log(draw):
            return random_log(draw).sort_by([(name, "ascending") for name in order])

        with mock.patch.object(task_reference, "random_log", sorted_log):
            self.case = case = Case(protocol, seed)
        case.terms |= terms
        self.spark, frame = spark, frame_of(spark, case.log.sort_by([("row", "descending")]))
        with quietly():
            if case.timed:
                split = PROTOCOLS[protocol](sqlsplit.read(frame, ties=["row"]))
            else:
                split = sqlsplit.random_split(frame.drop("timestamp"), validation=0.2, ties=["row"])
            split = FILTERS[case.filter](split)
        given = {k: frame_of(spark, v) for k, v in case.terms.items() if isinstance(v, pa.Table)}
        self.on_spark, self.on_duckdb = case.task(split, **given), case.task()

    def assert_same(self, ask):
        assert_same_table(ask(self.on_spark), ask(self.on_duckdb))

    def assert_the_references_figures(self):
        case, values = self.case, [float("-inf"), 0.0, 1.0, 2.0, 3.5]
        scores = [{item: case.draw.choice(values) for item in case.items} for _ in case.queries]
        rows = [
            {"query_index": number, "item_id": item, "score": score}
            for number, own in enumerate(scores)
            for item, score in own.items()
        ]
        frame, expected = frame_of(self.spark, pa.Table.from_pylist(rows)), case.means(scores, 3)
        found = self.on_spark.evaluate(frame, 3, metrics=list(expected))
        assert found == pytest.approx(expected, abs=1e-9, nan_ok=True)


def assert_same_table(frame, table):
    """In the same order too. Spark gives no target_id."""
    table = table.drop_columns([name for name in table.column_names if name == "target_id"])
    assert frame.columns == table.column_names
    found = arrow_of(frame).to_pydict()
    for name, values in table.to_pydict().items():
        inexact = pa.types.is_floating(table[name].type)
        assert found[name] == (pytest.approx(values, abs=1e-9) if inexact else values), name

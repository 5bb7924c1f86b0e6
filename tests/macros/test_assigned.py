"""With `keep_assigned`, a macro knows what Python knows of the protocol. Without, it says so."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import quietly
from dbt_project import Project, needs_dbt
from dbt_project import call as in_dbt
from macro_logs import chain, labels, shop
from shell import call, outcomes

import sqlsplit

CUT = ("time_cut", {"test": 0.3, "validation": 0.2, "gap": 900, "eligible": "bought"})
NEW_USERS = ("holdout_users", {"test": 0.3, "validation": 0.3, "fold_in": 0.5})
FROZEN = ("drop_seen", {"frozen": True})
# The steps, and what the last one must be told in SQL.
CHAINS = [
    ([CUT, FROZEN], {}),
    ([CUT, ("drop_cold", {}), ("pick_targets", {"target": "last"}), FROZEN], {}),
    ([NEW_USERS, ("pick_targets", {"target": "last"}), FROZEN], {"folds_in": True}),
    (
        [("random_split", {"test": 0.4, "validation": 0.3}), ("drop_cold", {}), ("drop_seen", {})],
        {},
    ),
]


def in_sql(steps, told):
    (protocol, arguments), *between, (last, own) = steps
    return [(protocol, arguments | {"keep_assigned": True}), *between, (last, own | told)]


def in_python(table, steps):
    (protocol, arguments), *filters = steps
    with quietly():
        split = getattr(sqlsplit, protocol)(table, **arguments)
        for name, arguments in filters:
            split = getattr(split, name)(**arguments)
    return split


def assert_as_in_python(table, results, folder):
    for number, ((steps, _), rows) in enumerate(zip(CHAINS, results, strict=True)):
        split = in_python(table, steps)
        assert outcomes(rows) == labels(split), steps
        assert rows.column_names == [*table.column_names, "assigned", "split", "drop_reason"]
        split.write(folder / str(number))
        stored = pq.read_table(folder / str(number) / "outcomes.parquet")
        assigned = {row["pos"]: row["assigned"] for row in stored.to_pylist()}
        assert rows["assigned"].to_pylist() == [assigned.get(n, "train") for n in range(len(table))]


@pytest.mark.slow
def test_filters_pass_it_on_and_read_it(shell, tmp_path):
    table = shop(6)
    source = shell.table(table)
    queries = [
        (chain(source, in_sql(*each), f"made_{n}"), f"FROM made_{n}")
        for n, each in enumerate(CHAINS)
    ]
    assert_as_in_python(table, shell.run(queries), tmp_path)


@needs_dbt
def test_dbt_does_the_same(tmp_path):
    project, table, calls = Project(tmp_path), shop(6), []
    log = project.table(table)
    for each in CHAINS:
        source = log
        for name, arguments in in_sql(*each):
            source = in_dbt(name, source, **arguments)
        calls.append(source)
    *results, refused = project.run(
        [*calls, in_dbt("drop_seen", in_dbt(CUT[0], log, **CUT[1]), frozen=True)]
    )
    assert_as_in_python(table, results, tmp_path)
    assert "keep_assigned" in refused


@pytest.mark.slow
def test_frozen_is_refused_where_the_rows_leave_it_open(shell):
    table, keep = shop(6), {"keep_assigned": True}
    source, (users, held) = shell.table(table), NEW_USERS
    eligible = (users, held | keep | {"eligible": "bought"})
    refused = {
        "Give the protocol keep_assigned": [CUT, FROZEN],
        "Set folds_in": [(users, held | keep), FROZEN],
        "Leave out eligible": [eligible, ("drop_seen", {"frozen": True, "folds_in": True})],
    }
    plain = [("time_cut", {"test": 0.3, "validation": 0.2}), FROZEN]
    *errors, rows = shell.run(
        [
            (chain(source, steps[:1], f"made_{n}"), call("drop_seen", f"made_{n}", **steps[1][1]))
            for n, steps in enumerate([*refused.values(), plain])
        ]
    )
    for message, error in zip(refused, errors, strict=True):
        assert message in str(error)
    assert outcomes(rows) == labels(in_python(table, plain))


@pytest.mark.slow
def test_a_column_of_that_name_in_the_log_is_left_alone(shell):
    log = {"user_id": [1, 1, 1], "item_id": [7, 8, 7], "timestamp": [1, 2, 3]}
    source = shell.table(pa.table({"assigned": ["ann", "bo", None], **log}))
    steps = [("leave_last_out", {}), ("drop_seen", {})]
    rows, refused = shell.run(
        [
            (chain(source, steps, "made"), "FROM made"),
            call("leave_last_out", source, keep_assigned=True),
        ]
    )
    assert rows.column_names == ["assigned", *log, "split", "drop_reason"]
    assert rows["assigned"].to_pylist() == ["ann", "bo", None]
    assert outcomes(rows) == ["train", "train", "seen"]
    assert "adds the column assigned" in refused

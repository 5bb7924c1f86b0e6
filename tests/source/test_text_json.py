"""JSON and JSON Lines."""

import json
from decimal import Decimal

import pytest
from texts import columns, saved, table

import sqlsplit
from sqlsplit import SplitWarning

RECORDS = [
    {"user": "007", "item": 1, "time": 5, "rowid": 9, "a/b~": 1.5, "A": True, "a": 'é "x"'},
    {"user": "7", "item": 2, "time": 4, "rowid": 8, "a/b~": 2, "A": None, "a": "NaN"},
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        lines(RECORDS),
        "\ufeff" + lines(RECORDS).replace("\n", "\r\n \r\n"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
    ids=["lines", "windows", "array", "indented array", "indented objects"],
)
def test_forms(tmp_path, content):
    assert table(tmp_path, content).to_pylist() == RECORDS


def test_an_array_may_be_one_line_of_any_length(tmp_path):
    records = [{"user": 1, "item": n, "note": "é" * 1000} for n in range(5000)]
    assert table(tmp_path, json.dumps(records, ensure_ascii=False)).to_pylist() == records


def test_huge_ids_stay_apart(tmp_path):
    found = columns(tmp_path, lines({"user": 1, "item": 10**22 + n} for n in (0, 1)))
    assert found["item"] == [str(10**22), str(10**22 + 1)]


def test_late_fields_and_types_count(tmp_path):
    records = [{"user": 1, "item": 7, "tags": [1]}] * 3000
    records.append({"user": 1, "item": "007", "tags": [0.5], "late": 1})
    assert table(tmp_path, lines(records)).to_pylist()[-2:] == [
        {"user": 1, "item": "7", "tags": [1.0], "late": None},
        records[-1],
    ]


def test_null_and_absent_keys_are_missing(tmp_path):
    records = [{"user": None, "item": 1}, {"item": 2}, {"user": "ann", "item": 3}]
    with pytest.warns(SplitWarning, match="2 of 3 rows have no user"):
        assert table(tmp_path, lines(records)).to_pylist() == records[2:]


def test_fractional_times_keep_every_digit(tmp_path):
    line = '{"user": 1, "item": %d, "page": {"time": 0.5}, "time": 1700000000.00000000%d}\n'
    split = sqlsplit.leave_last_out(saved(tmp_path, line % (1, 2) + line % (2, 1)))
    assert split.test["time"].to_pylist() == [Decimal("1700000000.000000002")]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([["a"], [], None], None),
        ([[], []], None),
        ([[1, -1], [2]], None),
        ([{"a": [{"b": 1}], "c": True}, {"a": [], "c": None}], None),
        (
            [{"a": 1}, {"b": "x"}, {}],
            [{"a": 1, "b": None}, {"a": None, "b": "x"}, {"a": None, "b": None}],
        ),
        ([[1, "1"], [True]], [["1", '"1"'], ["true"]]),
        ([[1, True]], [["1", "true"]]),
        ([[1], {"a": 1}, 3], ["[1]", '{"a":1}', "3"]),
        ([[1], {}], ["[1]", "{}"]),
        ([{}], ["{}"]),
        ([[2**64]], [f"[{2**64}]"]),
        ([{"a": 1, "A": 2}], ['{"a":1,"A":2}']),
    ],
)
def test_nested_values_are_typed_unless_that_loses_something(tmp_path, values, expected):
    found = columns(tmp_path, lines({"user": 1, "item": 1, "x": value} for value in values))
    assert found["x"] == (expected or values)

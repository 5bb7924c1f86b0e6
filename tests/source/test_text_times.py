"""Times in text, in a file and in a column of a typed source."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from texts import HEADER, LONG, saved, table

import sqlsplit
from sqlsplit import SplitError

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


def log_file(folder, texts):
    return saved(folder, HEADER + "".join(f'1,{n},"{text}"\n' for n, text in enumerate(texts)))


def log_json(folder, texts):
    return saved(folder, json.dumps(log_table(folder, texts).to_pylist()))


def log_table(folder, texts):
    return pa.table({"user": [1] * len(texts), "item": range(len(texts)), "time": texts})


def times(source, **options):
    return sqlsplit.read(source, **options).table["time"].to_pylist()


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("texts", "first"),
    [
        (["01/02/2021", "02/01/2021", "01/13/2021"], datetime(2021, 1, 2)),
        (["01.02.2021", "13.01.2021"], datetime(2021, 2, 1)),
        (["3/4/2020", "28-02-2020"], datetime(2020, 4, 3)),
        (["01/01/2021", "02/02/2021"], datetime(2021, 1, 1)),
        (["21-03-15", "99-03-15"], datetime(2021, 3, 15)),
        (["21-03-15", "21-03-99"], datetime(2015, 3, 21)),
        (["12/25/2010 8:26 PM"], datetime(2010, 12, 25, 20, 26)),
        (["2020-01-01", "2020-01-01 09:00:00.5"], datetime(2020, 1, 1)),
        (["2020-01-01T10:00+02:00", "2020-01-01 09:00"], datetime(2020, 1, 1, 8, tzinfo=UTC)),
        (["3 March 2020"], datetime(2020, 3, 3)),
        (["1700000000.5"], 1700000000.5),
        (["1700000000.123456789"], Decimal("1700000000.123456789")),
    ],
)
def test_forms(tmp_path, texts, first):
    assert times(log_file(tmp_path, texts))[0] == first


@pytest.mark.parametrize("source", [log_file, log_table])
@pytest.mark.parametrize(
    ("later", "earlier", "moment"),
    [
        ("12/25/2010 10:03", "12/25/2010 8:26", datetime(2010, 12, 25, 10, 3)),
        ("12/25/10 10:03", "12/25/10 8:26", datetime(2010, 12, 25, 10, 3)),
        ("2020-01-01T09:00:00Z", "2020-01-01T10:00:00+02:00", datetime(2020, 1, 1, 9, tzinfo=UTC)),
    ],
)
def test_times_are_not_compared_as_text(tmp_path, source, later, earlier, moment):
    test = sqlsplit.leave_last_out(source(tmp_path, [later, earlier])).test
    assert test.to_pylist() == [{"user": 1, "item": 0, "time": moment}]


@pytest.mark.sampled(3)
@pytest.mark.parametrize("source", [log_json, log_table])
@pytest.mark.parametrize(("clock", "zone"), [("02:00:00.{}+02:00", "UTC"), ("00:00:00.{}", None)])
def test_nanoseconds_keep_their_digits_and_zone(tmp_path, source, clock, zone):
    texts = ["1970-01-02T" + clock.format(f"{n:09}") for n in (2, 1)]
    split = sqlsplit.leave_last_out(source(tmp_path, texts))
    split.write(tmp_path / "split")
    for test in (split.test, sqlsplit.load(tmp_path / "split").test):
        assert test["time"].type == pa.timestamp("ns", zone)
        assert test["time"][0].value == 86_400 * 10**9 + 2


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["01/02/2021", "02/01/2021"], "'01/02/2021'.*time_format='%d/%m/%Y'.*'%m/%d/%Y'"),
        (["21-03-15"], r"'21-03-15'.*'%d-%m-%y' \(day first\).*'%y-%m-%d' \(year first\)"),
        (["21.03.15"], r"time_format='%d\.%m\.%y'.*time_format='%y\.%m\.%d'"),
        (["01-02-2020", "3/4/2020"], "'%d-%m-%Y'.*'%m-%d-%Y'"),
        (["28-02-2020", "3/15/2020"], "not in the form of the column's other values"),
        (["01-01-15"], "'01-01-15'.*'%y-%m-%d'"),
        (["13/01/2021", "01/13/2021"], "not in the form of the column's other values"),
        (["1.7E+09"], "'1.7E.09'.*spreadsheet"),
    ],
)
def test_what_fits_two_readings_or_none_is_refused(tmp_path, texts, message):
    with pytest.raises(SplitError, match=message):
        times(log_file(tmp_path, texts))


def test_a_time_format_takes_any_mark_between_the_parts_of_a_date(tmp_path):
    found = times(log_file(tmp_path, ["01-02-2020", "3/4/2020"]), time_format="%d-%m-%Y")
    assert found == [datetime(2020, 2, 1), datetime(2020, 4, 3)]


def test_the_last_row_can_decide(tmp_path):
    dates = ["01/02/2021"] * 3000 + ["01/13/2021"]
    assert times(log_file(tmp_path, dates))[0] == datetime(2021, 1, 2)
    assert table(tmp_path, LONG + "1,1,7.5\n")["time"][-1].as_py() == 7.5
    with pytest.raises(SplitError, match="'soon'"):
        table(tmp_path, LONG + "1,1,soon\n")


@pytest.mark.parametrize("source", [log_file, log_table])
@pytest.mark.parametrize(
    ("value", "time_format", "moment"),
    [
        ("01/02/2021", "%d/%m/%Y", datetime(2021, 2, 1)),
        ("21-03-15", "%y-%m-%d", datetime(2021, 3, 15)),
        (20210315, "%Y%m%d", datetime(2021, 3, 15)),
        ("15.03.2021 10h +0200", "%d.%m.%Y %Hh %z", datetime(2021, 3, 15, 8, tzinfo=UTC)),
    ],
)
def test_time_format(tmp_path, source, value, time_format, moment):
    assert times(source(tmp_path, [value]), time_format=time_format) == [moment]


@pytest.mark.parametrize(
    ("time_format", "message"),
    [
        ("%d/%m/%Y", "'01/13/2021', which does not fit time_format"),
        ("%Q", "format specifier %Q"),
        ("dd/mm/yyyy", "must be a strptime pattern"),
    ],
)
def test_a_wrong_time_format_is_refused(tmp_path, time_format, message):
    with pytest.raises(SplitError, match=message):
        times(log_file(tmp_path, ["01/02/2021", "01/13/2021"]), time_format=time_format)


def test_a_clock_may_have_am_or_pm():
    clocks = ["12:05 AM", "1:00am", "9:30", "11:59:59.5 a.m.", "12:00 PM", "13:00", "11:05\u202fPM"]
    rows = {"user": [1] * 7, "item": range(7), "day": ["2021-03-01"] * 7, "at": clocks}
    backwards = {name: list(column)[::-1] for name, column in rows.items()}
    log = sqlsplit.read(backwards, time=["day", "at"])
    histories = sqlsplit.leave_last_out(log).task().sequences()["history"]
    assert histories.to_pylist() == [list(range(6))]
    late = sqlsplit.time_cut(log, cutoff="2021-03-01 23:04:59").test
    assert late["at"].to_pylist() == clocks[-1:]
    with pytest.raises(SplitError, match="'13:00 PM', which is not a clock"):
        sqlsplit.read(rows | {"at": ["13:00 PM"] * 7}, time=["day", "at"])


def test_a_zone_with_a_short_name_is_refused():
    log, pattern = {"user": [1], "item": [1]}, "%Y-%m-%d %H:%M %Z"
    named = sqlsplit.read(log | {"time": ["2026-07-01 12:00 Europe/London"]}, time_format=pattern)
    assert named.stats()["first_time"] == datetime(2026, 7, 1, 11, tzinfo=UTC)
    with pytest.raises(SplitError, match="the zone 'BST'"):
        sqlsplit.read(log | {"time": ["2026-07-01 12:00 BST"]}, time_format=pattern)

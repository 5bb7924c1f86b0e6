"""What a log's keys may be: an order in place of a time, a date and a clock, odd types."""

import json
import random
from datetime import date, datetime, time, timedelta

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlsplit
from sqlsplit import SplitError, SplitWarning

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")


def of_times(times, **columns):
    """One user, whose items are a, b, c and so on."""
    items = list("abcdefgh"[: len(times)])
    return pa.table({"user": ["u"] * len(items), "item": items, "time": times, **columns})


def held(split):
    return split.test["item"].to_pylist()


def histories(split):
    return split.task().sequences()["history"].to_pylist()


def shuffled_log():
    draw = random.Random(3)
    columns = {"user": 5, "item": 4, "note": 1000}
    return pa.table({name: draw.choices(range(n), k=40) for name, n in columns.items()})


def test_the_options_that_differ_from_the_defaults_are_recorded(tmp_path):
    options = {"user": "user", "ties": ("note",), "tie_seed": 0, "connection": duckdb.connect()}
    sqlsplit.random_split(shuffled_log(), **options).write(tmp_path / "out")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["source"]["options"] == {"user": "user", "ties": ["note"]}


def test_a_file_with_no_time_is_told_of_ordered(tmp_path):
    (file := tmp_path / "log.txt").write_text("1 5\n1 6\n1 7\n")
    with pytest.raises(SplitError, match="ordered=True"):
        sqlsplit.leave_last_out(file, names=["user", "item"])
    assert held(sqlsplit.leave_last_out(file, names=["user", "item"], ordered=True)) == [7]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    "split",
    [
        lambda log: sqlsplit.leave_last_out(log.drop_repeats(), validation=1).drop_seen(),
        lambda log: sqlsplit.user_ratio(log.dedup("last"), 0.3),
        lambda log: sqlsplit.time_cut(log, 0.3, validation=0.2, target="last"),
        lambda log: sqlsplit.holdout_users(log, 0.4, by="newest", fold_in=0.5),
        lambda log: sqlsplit.holdout_items(log, 0.3, by="newest"),
    ],
)
@pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
def test_an_ordered_log_splits_as_if_its_positions_were_times(split):
    table = shuffled_log()
    ordered = split(sqlsplit.read(table, ordered=True))
    timed = split(sqlsplit.read(table.append_column("time", pa.arange(0, len(table)))))
    for part in ("train", "validation", "test", "context", "dropped"):
        assert getattr(ordered, part) == getattr(timed, part).drop_columns("time")
    assert ordered.history() == timed.history().drop_columns("time")


def test_draws_and_fingerprints_see_no_time_in_an_ordered_log():
    ordered, plain = (sqlsplit.random_split(shuffled_log(), ordered=o) for o in (True, False))
    assert ordered.test == plain.test
    assert ordered.fingerprint() == plain.fingerprint()


def test_an_ordered_split_is_written_loaded_and_exported(tmp_path):
    log = {"user": [1, 2] * 4, "item": [3, 1, 2, 3, 1, 2, 4, 4], "time": list(range(8, 0, -1))}
    split = sqlsplit.leave_last_out(log, validation=1, ordered=True)
    split.write(tmp_path / "stored")
    loaded = sqlsplit.load(tmp_path / "stored")
    assert histories(loaded) == [[3, 2, 1], [1, 3, 2]]
    loaded.write(tmp_path / "sasrec", format="sasrec")
    [lines] = (tmp_path / "sasrec").glob("*.txt")
    assert lines.read_text().split("\n")[:5] == ["1 3", "1 2", "1 1", "1 4", "2 1"]
    assert sqlsplit.read(log, ordered=True).stats()["last_time"] is None


@pytest.mark.parametrize("option", [{"time": "time"}, {"ties": "hash"}, {"time_unit": "s"}])
def test_ordered_refuses_what_is_about_times(option):
    with pytest.raises(SplitError, match=f"ordered=True.*{next(iter(option))}"):
        sqlsplit.read(of_times([1, 2]), ordered=True, **option)


def test_a_date_and_a_clock_in_a_file_are_one_time(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("user,item,date,time\nu,a,2021-03-01,10:00\nu,b,2021-03-01,9:00\n")
    split = sqlsplit.leave_last_out(file, time=["date", "time"])
    assert (held(split), split.train["time"].to_pylist()) == (["a"], ["9:00"])
    for format in ("parquet", "csv"):
        split.write(tmp_path / format, format=format)
        assert sqlsplit.load(tmp_path / format).fingerprint() == split.fingerprint()


MOMENTS = [datetime(2021, 3, 2, 9), datetime(2021, 3, 2, 10, 0, 1), datetime(2021, 3, 1, 23, 59)]
DAYS = [moment.date() for moment in MOMENTS]
CLOCKS = ["9:00", " 10:00:01", "23:59:00.0"]


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("days", "clocks", "options"),
    [
        (DAYS, CLOCKS, {}),
        (list(map(str, DAYS)), pa.array(CLOCKS).dictionary_encode(), {}),
        (pa.array(DAYS).cast(pa.timestamp("ns")), [moment.time() for moment in MOMENTS], {}),
        (DAYS, [timedelta(seconds=n) for n in (32400, 36001, 86340)], {}),
        ([20210302, 20210302, 20210301], CLOCKS, {"time_format": "%Y%m%d"}),
    ],
)
def test_a_date_and_a_clock_of_any_type_are_the_moment(days, clocks, options):
    table = of_times(clocks, day=days)
    split = sqlsplit.time_cut(table, cutoff="2021-03-02T09:30", time=["day", "time"], **options)
    assert held(split) == ["b"]
    assert split.test["time"] == table["time"][1:2]
    whole = sqlsplit.time_cut(of_times(MOMENTS), cutoff="2021-03-02T09:30")
    assert split.fingerprint() == whole.fingerprint()


@pytest.mark.parametrize(
    ("days", "clocks", "message"),
    [
        (DAYS, [900, 1800, 5], "'time' holds '1800', which is not a clock"),
        (DAYS, ["9:00", "13:00 PM", "9:00"], "'13:00 PM'"),
        (DAYS, ["9:00", "25:00", "9:00"], "'25:00'"),
        (MOMENTS, CLOCKS, "'day' holds a time of day in 3 rows"),
        ([1, 2, 3], CLOCKS, "'day' holds numbers.*time_format"),
    ],
)
def test_what_is_no_date_and_clock_is_refused(days, clocks, message):
    with pytest.raises(SplitError, match=message):
        sqlsplit.read(of_times(clocks, day=days), time=["day", "time"])


def test_a_row_that_lacks_its_date_or_its_clock_has_no_time():
    table = of_times(["9:00", "", None, "9:00"], day=[*DAYS, None])
    with pytest.warns(SplitWarning, match="3 of 4 rows have no time in the column 'day' or 'time'"):
        assert sqlsplit.read(table, time=["day", "time"]).table["item"].to_pylist() == ["a"]


def test_other_keys_keep_the_clock_unless_the_time_changes():
    log = sqlsplit.read(of_times(CLOCKS, day=DAYS, n=[3, 1, 2], s=[0] * 3), time=["day", "time"])
    assert held(sqlsplit.leave_last_out(log.rekey(user="s"))) == ["b"]
    assert held(sqlsplit.leave_last_out(log.rekey(time="n"))) == ["a"]


def test_integers_that_read_as_dates_are_not_taken_for_seconds():
    table = of_times([2021010100, 2021013000, 2021020100])
    with pytest.raises(SplitError, match="needs the unit"):
        sqlsplit.last_window(table, "2h")
    assert held(sqlsplit.last_window(table, "2h", time_format="%Y%m%d%H")) == ["c"]
    assert held(sqlsplit.last_window(table, "2h", time_unit="s")) == ["b", "c"]
    assert held(sqlsplit.last_window(of_times([2021010199, 2021020100]), "2h")) == ["b"]


FUNNEL = ["view", "cart", "purchase"]


def category(places, values, ordered=True):
    return pa.DictionaryArray.from_arrays(pa.array(places, pa.int8()), values, ordered=ordered)


@pytest.mark.parametrize(
    "values", [FUNNEL, [3, 2, 1], [0.3, 0.2, 0.1], [date(2021, 1, n) for n in (3, 2, 1)]]
)
def test_ties_follow_an_ordered_category(values):
    table = of_times([1] * 3, event=category([2, 0, 1], values))
    assert held(sqlsplit.leave_last_out(table, ties=["event"])) == ["a"]
    table = of_times([1] * 3, event=category([2, 0, 1], values, ordered=False))
    assert held(sqlsplit.leave_last_out(table, ties=["event"])) == ["b"]


def test_ties_follow_an_enum_in_a_table_a_file_and_a_stored_split(tmp_path):
    connection = duckdb.connect()
    connection.from_arrow(of_times([1] * 3, event=["purchase", "view", "cart"])).create("raw")
    relation = connection.sql(f"SELECT * REPLACE (event::ENUM{tuple(FUNNEL)} AS event) FROM raw")
    split = sqlsplit.leave_last_out(relation, ties=["event"])
    assert held(split) == ["a"]
    pq.write_table(sqlsplit.read(relation).table, tmp_path / "log.parquet")
    assert held(sqlsplit.leave_last_out(tmp_path / "log.parquet", ties=["event"])) == ["a"]
    split.write(tmp_path / "out")
    assert histories(sqlsplit.load(tmp_path / "out")) == [["b", "c"]]


def test_pieces_of_a_category_may_lack_values_but_not_disagree():
    def split(first):
        pieces = pa.chunked_array([category([1], first), category([0, 1], FUNNEL)])
        return sqlsplit.leave_last_out(of_times([1] * 3, event=pieces), ties=["event"])

    assert held(split(["view", "purchase"])) == ["a"]
    with pytest.raises(SplitError, match=r"'event'.*different orders"):
        split(["purchase", "view"])


@pytest.mark.parametrize("missing", [float("nan"), None])
def test_a_missing_id_inside_a_dictionary_is_missing(missing):
    table = of_times([1, 2, 3]).set_column(0, "user", category([0, 0, 1], [1.0, missing], False))
    with pytest.warns(SplitWarning, match="1 of 3 rows have no user"):
        assert held(sqlsplit.leave_last_out(table)) == ["b"]


@pytest.mark.parametrize(
    "value",
    [f"{2**128 - 1}::UHUGEINT", f"{2**127 - 1}::HUGEINT", "[1::UHUGEINT]", "TIMETZ '10:00:00+02'"],
)
def test_values_that_arrow_would_change_are_refused(value):
    with pytest.raises(SplitError, match=r"it's. holds.*VARCHAR"):
        sqlsplit.read(duckdb.sql(f'SELECT 1 AS user, 2 AS item, {value} AS "it\'s"'))


def test_huge_integers_that_fit_are_unchanged():
    query = f"SELECT {10**38 - 1}::UHUGEINT AS user, -5::HUGEINT AS item, NULL::UHUGEINT AS other"
    rows = sqlsplit.read(duckdb.sql(query)).table.to_pylist()
    assert rows == [{"user": 10**38 - 1, "item": -5, "other": None}]


@pytest.mark.parametrize("kind", ["TIMESTAMP", "TIMESTAMPTZ", "DATE"])
def test_an_infinite_date_is_missing(kind):
    times = f"unnest(['2021-01-01', '2021-01-02', 'infinity']::{kind}[])"
    relation = duckdb.sql(f"SELECT 1 AS user, unnest(['a', 'b', 'c']) AS item, {times} AS time")
    with pytest.warns(SplitWarning, match="no time in the column 'time'"):
        assert held(sqlsplit.user_ratio(relation, 0.5)) == ["b"]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (pa.list_(pa.string_view()), ["x", None]),
        (pa.large_list(pa.list_(pa.binary_view(), 1)), [[b"x"]]),
        (pa.struct({"a": pa.string_view(), "b": pa.float16()}), {"a": "x", "b": 1.5}),
        (pa.map_(pa.string_view(), pa.time64("us")), [("x", time(1))]),
    ],
)
def test_types_that_need_a_stand_in_may_be_nested(kind, value):
    table = of_times([1, 2, 3], extra=pa.array([value, None, value], kind))
    split = sqlsplit.leave_last_out(table, ties="hash")
    assert (split.train, split.test, split.history()) == (table[:2], table[2:], table[:2])


def test_the_last_of_many_columns_still_orders_ties():
    columns = {f"c{n}": [0, 0, 0] for n in range(300)} | {"last": [1, 3, 2]}
    table = of_times([1] * 3, **columns).set_column(1, "item", [["a"] * 3])
    log = sqlsplit.read(table, ties="hash").where("c7 = 0")
    assert sqlsplit.leave_last_out(log, copies="keep").test == table[1:2]

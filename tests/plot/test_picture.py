"""What the SQL hands to both kinds of drawing."""

from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.csv
import pytest

import sqlsplit
from sqlsplit.features.plot.picture import measure

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
DAY = 86_400
NEW_YEAR = 1_704_067_200


def picture_of(split, users=30):
    return measure(split._state, users, "plot")


def of_times(times, **options):
    log = {"user": [1] * len(times), "item": list(range(len(times))), "time": times}
    return picture_of(sqlsplit.leave_last_out(log, **options))


def totals(picture):
    return {part: sum(bar.size for bar in bars) for part, bars in picture.bars.items()}


def test_marks_and_bars_of_a_log_that_can_be_checked_by_eye():
    log = {"user": list("bbbaac"), "item": list("xyzxyx"), "time": [1, 1, 4, 2, 3, 5]}
    picture = picture_of(sqlsplit.leave_last_out(log))
    time = picture.axis.number
    assert [
        (
            lane["user"],
            [(mark["part"], time(mark["place"]), mark["size"]) for mark in lane["marks"]],
        )
        for lane in picture.lanes
    ] == [
        ("b", [("train", 1, 2), ("test", 4, 1)]),
        ("a", [("train", 2, 1), ("test", 3, 1)]),
        ("c", [("dropped", 5, 1)]),
    ]
    assert {
        part: [(time(bar.left), bar.size) for bar in bars] for part, bars in picture.bars.items()
    } == {"train": [(1, 2), (2, 1)], "test": [(3, 1), (4, 1)], "dropped": [(5, 1)]}


def test_every_row_is_drawn_and_no_bar_crosses_a_cut(examples):
    split = sqlsplit.time_cut(
        examples / "ratings.csv", cutoff="2024-09-01", validation=0.1, target="random"
    )
    picture = picture_of(split, users=10**30)
    sizes = {part: found["rows"] for part, found in split.summary()["parts"].items()}
    assert totals(picture) == sizes
    assert sum(mark["size"] for lane in picture.lanes for mark in lane["marks"]) == sum(
        sizes.values()
    )
    assert picture.axis.text(picture.cuts[1]) == "2024-09-01"
    assert picture.bars["validation"][-1].right <= picture.cuts[1] <= picture.bars["test"][0].left


def test_the_sample_survives_shuffling_encoding_and_loading(examples, tmp_path):
    log = pyarrow.csv.read_csv(examples / "ratings.csv")
    split = sqlsplit.time_cut(log, 0.2)
    picture = picture_of(split, 8)
    assert picture.lanes_title == "Timelines of 8 of 60 users"

    backwards = log.take(list(reversed(range(log.num_rows))))
    one_thread = duckdb.connect(config={"threads": 1})
    assert picture_of(sqlsplit.time_cut(backwards, 0.2, connection=one_thread), 8) == picture

    encoded = split.encode()
    ids = encoded.user_map["id"].to_pylist()
    lanes = picture_of(encoded, 8).lanes
    assert [str(ids[int(lane["user"])]) for lane in lanes] == [
        lane["user"] for lane in picture.lanes
    ]

    encoded.write(tmp_path / "split")
    assert picture_of(sqlsplit.load(tmp_path / "split"), 8) == picture_of(encoded, 8)


def test_the_sample_finds_the_one_user_who_crosses_the_cut():
    log = {"user": [*range(500), 7], "item": [0] * 501, "time": range(501)}
    split = sqlsplit.time_cut(pa.table(log), cutoff=500)
    assert [lane["user"] for lane in picture_of(split, 1).lanes] == ["7"]


def test_one_user_with_a_million_rows_gives_few_marks():
    log = duckdb.sql("SELECT 1 AS user_id, range AS item_id, range AS time FROM range(1000000)")
    picture = picture_of(sqlsplit.leave_last_out(log))
    [lane] = picture.lanes
    assert len(lane["marks"]) < 200
    assert totals(picture) == {"train": 999_999, "test": 1}


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "times",
    [
        *([NEW_YEAR * unit, (NEW_YEAR + 60 * DAY) * unit] for unit in (1, 10**3, 10**6, 10**9)),
        [NEW_YEAR + 0.5, NEW_YEAR + 60.0 * DAY],
        [Decimal(NEW_YEAR), Decimal(NEW_YEAR + 60 * DAY)],
        [date(2024, 1, 1), date(2024, 3, 1)],
        [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 3, 1, tzinfo=UTC)],
        pa.array([datetime(2024, 1, 1), datetime(2024, 3, 1)], pa.timestamp("ns")),
    ],
)
def test_dates_and_clear_epochs_are_dates(times):
    picture = of_times(times)
    marks = picture.lanes[0]["marks"]
    assert [picture.axis.text(mark["place"]) for mark in marks] == ["2024-01-01", "2024-03-01"]
    assert (picture.axis_title, picture.bars_title) == ("time (UTC)", "Rows per day")


def test_other_numbers_are_dates_only_with_a_unit():
    assert of_times([0, DAY]).axis_title == "time"
    assert of_times([0, DAY], time_unit="s").axis_title == "time (UTC)"


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "times",
    [
        [5, 5],
        [0.001, 0.0015],
        [-(2**63), 2**63 - 1],
        [2**62, 2**62 + 3],
        [NEW_YEAR, NEW_YEAR],
        [NEW_YEAR, NEW_YEAR + 7200],
        [NEW_YEAR * 10**9 + 1, NEW_YEAR * 10**9 + 4],
        [date(1, 1, 1), date(9999, 12, 31)],
        [date(1900, 1, 1), date(2024, 1, 1)],
    ],
)
def test_any_range_has_an_axis_that_holds_it(times):
    picture = of_times(times)
    places = [mark["place"] for mark in picture.lanes[0]["marks"]]
    assert all(0 <= place <= picture.axis.bins <= 82 for place in places)
    assert len(set(places)) == len(set(times))
    labels = [text for _, text in picture.axis.labels()]
    assert 2 <= len(labels) == len(set(labels)) <= 9


def test_rows_with_no_place_are_counted():
    picture = of_times([1.0, 2.0, None, None])
    assert sum(totals(picture).values()) == 2
    assert picture.omission == "Not drawn: 2 rows with no time."


def test_a_log_without_time_is_drawn_in_input_order():
    picture = picture_of(sqlsplit.random_split({"user": [2, 2, 1, 1], "item": list("abcd")}))
    assert picture.axis_title == "row of the input"
    assert [[mark["place"] for mark in lane["marks"]] for lane in picture.lanes] == [[0, 1], [2, 3]]

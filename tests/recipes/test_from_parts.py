"""Another tool's files are a split like any other."""

import pytest
from comparing import rows_by_part
from pages import ROOT

import sqlsplit
from sqlsplit import SplitError

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"


@pytest.fixture
def files(tmp_path):
    def write(*texts):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.txt").write_text(text)
            yield tmp_path / f"{number}.txt"

    return write


@pytest.mark.slow
def test_the_files_of_a_split_give_that_split_without_its_dropped_rows(tmp_path):
    log = sqlsplit.read(EXAMPLE).k_core(4)
    ours = sqlsplit.time_cut(log, 0.2, validation=0.2, target="last", look_ahead=True)
    ours.write(tmp_path / "ours", "csv")
    names = ("train", "test", "validation", "context")
    theirs = sqlsplit.from_parts(*(tmp_path / "ours" / f"{part}.csv" for part in names))
    assert rows_by_part(theirs) == rows_by_part(ours) | {"dropped": []}
    assert theirs.fingerprint() == ours.fingerprint(dropped=False) != ours.fingerprint()
    assert theirs.fingerprint(dropped=False) == theirs.fingerprint()
    for part in ("validation", "test"):
        assert theirs.history(part).equals(ours.history(part))
        assert theirs.audit().counts(part) == ours.audit().counts(part)
    assert theirs.refit().fingerprint() == ours.refit().fingerprint(dropped=False)
    theirs.drop_cold().encode().write(tmp_path / "theirs")
    assert sqlsplit.load(tmp_path / "theirs").train.equals(theirs.encode().train)
    with pytest.raises(SplitError, match="no raw log"):
        theirs.recipe()


def test_lists_as_lightgcn_publishes_them(files):
    split = sqlsplit.from_parts(*files("0 5 3\n1 3\n", "1 5\n0 4\n"), lists=True)
    assert rows_by_part(split)["test"] == [(1, 5), (0, 4)]
    assert split.task().sequences()["history"].to_pylist() == [[5, 3], [3]]
    assert split.drop_cold().dropped["item_id"].to_pylist() == [4]


def test_parts_may_differ_in_types_and_columns(files):
    train, test = "user,item,rating\n007,1,4\n7,2,5\n", "item,user,note\n1,7,x\n"
    split = sqlsplit.from_parts(*files(train, test))
    assert rows_by_part(split)["train"] == [("007", 1, 4, None), ("7", 2, 5, None)]
    assert rows_by_part(split)["test"] == [("7", 1, None, "x")]


def test_a_row_with_no_key_is_dropped_with_one_warning(files):
    texts = "user,item,day\n1,7,01/02/2021\n", "user,item,day\n1,8,01/03/2021\n,9,01/03/2021\n"
    with pytest.warns(sqlsplit.SplitWarning, match="1 of 2 rows have no user") as warned:
        split = sqlsplit.from_parts(*files(*texts), time="day", time_format="%d/%m/%Y")
    assert len(warned) == 1
    assert split.dropped["drop_reason"].to_pylist() == ["missing_user"]
    assert split.test["day"][0].as_py().month == 3


def test_context_with_no_validation_stays_context():
    train, test, context = ({"user": [user], "item": [7]} for user in (1, 2, 3))
    assert sqlsplit.from_parts(train, test, context=context).context["user"].to_pylist() == [3]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("user,item\n1,8\n", "The keys of test are"),
        ("user,item,time\n1,8,2021-03-01\n", "The time 'time' is int64 in train, timestamp"),
    ],
)
def test_parts_that_do_not_meet_are_refused(files, test, message):
    with pytest.raises(SplitError, match=message):
        sqlsplit.from_parts(*files("user,item,time\n1,7,5\n", test))


HEADER = "user_id,item_id,timestamp\n"


@pytest.mark.sampled(3)
@pytest.mark.parametrize("function", [sqlsplit.from_parts, sqlsplit.audit])
@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("1,5,1\n1,6,2", "1,6.0,2", "'item_id' holds '6' and '6.0'"),
        ("1.0,5,1\n1.0,6,2", "1,6,2", "'user_id' holds '1' and '1.0'"),
        ("1,x,1\n1,6,2", "1,6.0,2", "'item_id' holds '6' and '6.0'"),
    ],
)
def test_parts_that_spell_an_id_differently_are_refused(files, function, train, test, message):
    with pytest.raises(SplitError, match=message):
        function(*files(HEADER + train, HEADER + test))


def test_no_tie_decides_where_there_is_no_time():
    given = sqlsplit.from_parts({"user": [1], "item": [7]}, {"user": [1], "item": [8]})
    log = {"user": [1, 1, 2, 2], "item": [7, 8, 7, 8], "time": [1, 1, 1, 1]}
    drawn = sqlsplit.holdout_users(log, 0.5, fold_in=0.5, fold_in_by="random")
    for split in (given, drawn):
        assert split.summary()["tied_users"] == 0
        assert "tie decided" not in str(split)

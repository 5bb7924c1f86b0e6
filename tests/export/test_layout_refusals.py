"""A split that a layout cannot express is refused with the reason and a remedy that works."""

import layout_readers as read
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of

import sqlsplit
from sqlsplit import holdout_users, leave_last_out, random_split, time_cut
from sqlsplit.command.main import main

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
# Five users of six rows each. User 4 arrives last, and the item 99 is the last of user 0 alone.
LOG = pa.Table.from_pylist(
    [
        {
            "user_id": user,
            "item_id": 99 if (user, turn) == (0, 5) else (2 * user + turn) % 10,
            "rating": 1 + turn,
            "timestamp": turn + (10 if user == 4 else 0),
        }
        for user in range(5)
        for turn in range(6)
    ]
)
UNTIMED = LOG.drop_columns("timestamp")
SEQUENTIAL = {"sequential": True}


def plain(log=LOG):
    return leave_last_out(log).drop_cold()


def tuned():
    return leave_last_out(LOG, validation=1)


def cut(**arguments):
    return time_cut(LOG, cutoff=5, **arguments)


def with_context():
    return holdout_users(LOG, validation=0.2)


def refused(split, folder, format, message, **options):
    with pytest.raises(sqlsplit.SplitError, match=message):
        split.write(folder / "out", format, **options)
    assert list(folder.iterdir()) == []


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("make", "format", "options", "message"),
    [
        (with_context, "elliot", {}, "8 context rows"),
        (lambda: holdout_users(LOG), "lightgcn", {}, "4 context rows"),
        (lambda: holdout_users(LOG), "ncf", {}, "4 context rows"),
        (with_context, "sasrec", {}, "another split for 5 of the users"),
        (lambda: leave_last_out(LOG, 2, validation=1), "sasrec", {}, "n=1 and validation=1"),
        (plain, "sasrec", {}, "another split for 5 of the users"),
        (lambda: tuned().drop_cold(), "sasrec", {}, "for 1 of the users, such as 0.*no drop_cold"),
        (lambda: random_split(UNTIMED), "sasrec", {}, "needs a time"),
        (lambda: random_split(UNTIMED, validation=0.2), "recbole", SEQUENTIAL, "needs a time"),
        (lambda: random_split(LOG, validation=0.2), "recbole", SEQUENTIAL, "would give away"),
        (lambda: leave_last_out(LOG, 4, validation=1), "recbole", SEQUENTIAL, "no train row has"),
        (plain, "ncf", {}, "negatives=99 is too many"),
        (plain, "ncf", {"negatives": 5}, r"only 4 can be drawn for user \d"),
    ],
)
def test_splits_that_do_not_fit(tmp_path, make, format, options, message):
    refused(make(), tmp_path, format, message, **options)


@pytest.mark.sampled(6)
@pytest.mark.parametrize(
    ("make", "format", "options", "message", "remedy"),
    [
        (tuned, "lightgcn", {}, r"5 validation rows.*refit\(\)", lambda s: s.refit()),
        (with_context, "recbole", {}, r"8 context rows.*refit\(\)", lambda s: s.refit()),
        (lambda: tuned().encode(), "sasrec", {}, r"encode\(1\)", lambda s: s.encode(1)),
        (lambda: plain().encode(3), "lightgcn", {}, r"encode\(0\)", lambda s: s.encode(0)),
        (tuned, "ncf", {"negatives": 2}, r"refit\(\)", lambda s: s.refit().drop_cold()),
        (
            lambda: leave_last_out(LOG),
            "ncf",
            {"negatives": 2},
            r"items in train.*such as 99.*drop_cold\(\)",
            lambda s: s.drop_cold(),
        ),
        *[
            (make, format, options, r" 4\. .*items=False", lambda s: s.drop_cold(items=False))
            for make, format, options in [
                (cut, "elliot", {}),
                (cut, "lightgcn", {}),
                (lambda: cut(validation_cutoff=4), "recbole", SEQUENTIAL),
            ]
        ],
    ],
)
def test_the_remedy_works(tmp_path, make, format, options, message, remedy):
    split = make()
    refused(split, tmp_path, format, message, **options)
    remedy(split).write(tmp_path, format, **options)
    sqlsplit.verify(tmp_path)


def test_an_empty_split(tmp_path):
    with pytest.warns(sqlsplit.SplitWarning):
        split = leave_last_out(LOG, 6)
    refused(split, tmp_path, "recbole", "needs train rows")


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ([None] + [1] * 29, "missing or infinite in 1 of the rows"),
        ([float("nan"), float("inf")] + [1.0] * 28, "missing or infinite in 2 of the rows"),
        ([0] + [1] * 29, "would skip the 1 train rows"),
        (["good"] * 30, "holds string"),
    ],
)
def test_ratings_that_a_loader_would_misread(tmp_path, ratings, message):
    split = plain(LOG.set_column(2, "rating", pa.array(ratings)))
    refused(split, tmp_path, "ncf", f"{message}.*implicit=True", negatives=2)
    split.write(tmp_path, "ncf", negatives=2, implicit=True)
    sqlsplit.verify(tmp_path)


def test_two_usual_ratings_need_a_choice(tmp_path):
    split = plain(LOG.append_column("stars", LOG["rating"]))
    refused(split, tmp_path, "elliot", "could be 'rating' or 'stars'")


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("parquet", {"name": "a"}, "name does not apply.*only to recbole, ncf, sasrec"),
        ("elliot", {"name": "a"}, "name does not apply to format='elliot'"),
        ("lightgcn", {"implicit": True}, "implicit does not apply"),
        ("recbole", {"negative_seed": 0}, "negative_seed does not apply.*only to ncf"),
        ("sasrec", SEQUENTIAL, "sequential does not apply"),
        ("elliot", {"within_session": False}, "within_session does not apply.*only to recbole"),
        ("recbole", {"within_session": False}, "within_session applies only with sequential"),
        ("recbole", {"max_length": 5}, "only with sequential=True"),
        ("recbole", {"rating": "rating", "implicit": True}, "not both"),
        ("elliot", {"rating": "grade"}, "rating='grade' is not a column"),
        ("recbole", {"name": "ml-100k"}, "its own copy"),
        ("recbole", {"name": "manifest.json"}, "name must be"),
        ("ncf", {"name": "../up"}, "name must be"),
        ("sasrec", {"name": ""}, "name must be"),
    ],
)
def test_options_that_do_not_apply(tmp_path, format, options, message):
    refused(tuned(), tmp_path, format, message, **options)


def test_the_command_refuses_and_keeps_the_earlier_export(tmp_path, capsys):
    pq.write_table(LOG, tmp_path / "log.parquet")
    command = ["leave-last-out", str(tmp_path / "log.parquet"), "--out", str(tmp_path / "out")]
    assert main([*command, "--format", "lightgcn"]) == 0
    assert main([*command, "--format", "ncf", "--overwrite"]) == 2
    assert "--drop-cold" in capsys.readouterr().err
    sqlsplit.verify(tmp_path / "out")
    assert (tmp_path / "out" / "train.txt").exists()


@pytest.mark.parametrize("format", ["lightgcn", "elliot"])
def test_a_scored_row_that_no_model_could_hit(tmp_path, format):
    log = sqlsplit.read(log_of([(7, "a", 1), (7, "b", 2), (7, "a", 3), (8, "a", 1), (8, "b", 2)]))
    refused(leave_last_out(log), tmp_path, format, r"1 of the scored rows.*user 7\..*dedup\(\)")
    leave_last_out(log.dedup()).write(tmp_path, format)


@pytest.mark.parametrize(
    ("format", "maps"),
    [("recbole", ()), ("lightgcn", (0, "{}_list.txt", "org_id remap_id", " "))],
)
def test_formulas_in_id_maps(tmp_path, format, maps):
    log = log_of([("u", item, turn) for turn, item in enumerate(["=1+1", "-7", "a", "@b"])])
    split = leave_last_out(log, validation=int(format == "recbole"))
    with pytest.raises(ValueError, match=r"item_.* holds '=1\+1'.*escape_formulas"):
        split.write(tmp_path, format)
    split.write(tmp_path, format, escape_formulas=False)
    assert set(read.maps(tmp_path, *maps)[1].values()) == {"=1+1", "-7", "a", "@b"}
    split.write(tmp_path, format, overwrite=True, escape_formulas=True)
    assert set(read.maps(tmp_path, *maps)[1].values()) == {"'=1+1", "-7", "a", "'@b"}

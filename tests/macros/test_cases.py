"""Calls that could give a wrong result in silence give Python's, or are refused."""

import os
from pathlib import Path

import duckdb
import pytest
from comparing import quietly
from pages import ROOT

import sqlsplit

EXAMPLE = ROOT / "docs" / "examples" / "ratings.csv"
HEADER = "user_id,item_id,timestamp"


@pytest.fixture(scope="module")
def sql():
    with duckdb.connect() as connection:
        connection.execute((ROOT / "sql" / "sqlsplit.sql").read_text("utf-8"))
        connection.execute(
            f"""SET TimeZone = 'Asia/Tokyo';
            CREATE TABLE log AS FROM '{EXAMPLE}';
            CREATE TABLE labelled AS FROM leave_last_out('log');
            CREATE TABLE requests AS FROM task('labelled');
            CREATE TABLE lists AS FROM baseline('labelled', 'requests', 'popular');"""
        )
        yield lambda query: connection.sql(query).to_arrow_table().to_pydict()


@pytest.fixture
def csv(tmp_path):
    def write(lines, header=HEADER):
        (tmp_path / "log.csv").write_text("\n".join([header, *lines.split(" / ")]) + "\n")
        return f"'{tmp_path / 'log.csv'}'"

    return write


def refusal(sql, query):
    with pytest.raises(duckdb.InvalidInputException, match="sqlsplit: ") as raised:
        sql(query)
    return str(raised.value)


@pytest.mark.slow
def test_no_filter_uncovers_a_test_row_to_validation(sql):
    found = sql(
        """WITH drawn AS (FROM random_split('log', validation := 0.2)),
        picked AS (FROM pick_targets('drawn', 'last')),
        seen AS (SELECT user_id, unnest(history) AS item_id FROM task('picked', 'validation'))
        SELECT count(*) AS size, count(*) FILTER (split = 'test') AS leaks
        FROM seen INNER JOIN drawn USING (user_id, item_id)"""
    )
    assert found["size"][0] > 100 and found["leaks"] == [0]


@pytest.mark.slow
def test_a_drawn_fold_in_of_movielens_gives_pythons_figure(sql):
    path = Path(os.environ.get("SQLSPLIT_DATA", ""), "ml-latest-small", "ratings.csv")
    if not path.exists():
        pytest.skip("SQLSPLIT_DATA has no ml-latest-small")
    means = sql(
        f"""WITH held AS (FROM holdout_users('{path}', 0.3, fold_in_by := 'random')),
        asked AS (FROM task('held')), popular AS (FROM baseline('held', 'asked', 'popular'))
        FROM evaluate('held', 'asked', 'popular')"""
    )
    task = sqlsplit.holdout_users(path, 0.3, fold_in_by="random").task()
    assert means["ndcg"] == [pytest.approx(task.evaluate(task.baseline("popular"))["ndcg"])]
    assert means["ndcg"] == [pytest.approx(0.189, abs=0.002)]


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ("FROM lists, range(3) AS folds (fold)", "lists of several runs"),
        ("FROM lists WHERE false", "None of the 56 queries has a list"),
        ("FROM lists WHERE query_index < 20", "36 of the 56 queries whose user is in train"),
        (
            "SELECT user_id, unnest(candidates) AS item_id, 1 AS score "
            "FROM task('labelled', negatives := 12)",
            "as with sampled negatives",
        ),
        ("FROM lists WHERE rank <= 5", "Every list ends after 5 items"),
        ("FROM lists UNION ALL FROM lists", "Most items recur"),
        ("SELECT *, rank AS score FROM lists", "rank and score give different orders"),
        ("SELECT * REPLACE (rank / 7 AS rank) FROM lists", "which is no rank"),
        ("SELECT *, 0 AS target_id FROM lists", "does not go by target"),
        ("SELECT * EXCLUDE (rank) FROM lists", "need a column score or rank"),
        ("SELECT item_id, rank FROM lists", "need a column for the user"),
        ("SELECT * REPLACE (nullif(rank, 3) AS rank) FROM lists", "no score or rank"),
        ("SELECT * REPLACE (item_id + 999 AS item_id) FROM lists", "No item of the"),
        ("SELECT * REPLACE (55 - query_index AS query_index) FROM lists", "is another user's"),
    ],
)
def test_lists_that_were_made_for_something_else(lists, message, sql):
    query = f"WITH given AS ({lists}) FROM evaluate('labelled', 'requests', 'given')"
    assert message in refusal(sql, query)


@pytest.mark.slow
def test_lists_in_other_forms_are_scored_as_in_python(sql):
    task = sqlsplit.leave_last_out(EXAMPLE).task()
    for lists in [
        "SELECT user_id::STRING AS userId, item_id::DOUBLE AS movie, -rank AS score FROM lists",
        "SELECT * EXCLUDE (user_id) FROM lists WHERE query_index > 0 UNION SELECT 0, NULL, NULL",
        "SELECT user_id, if(rank IN (2, 9, 10), -1, item_id) AS item_id, rank FROM lists",
        "FROM lists WHERE query_index < 20",
    ]:
        names = ["ndcg", "coverage", "invalid_share"]
        found = sql(
            f"WITH given AS ({lists}) "
            f"FROM evaluate('labelled', 'requests', 'given', metrics := {names}, "
            '"check" := false)'
        )
        with quietly():
            expected = task.evaluate(sql(lists), metrics=names, check=False)
        assert {name: found[name][0] for name in names} == pytest.approx(expected)
    assert (found["queries"], found["listed"]) == ([56], [20])


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("query", "message"),
    [
        (
            "WITH folds AS (FROM k_fold('log', fold := 0) UNION ALL FROM k_fold('log', fold := 1)) "
            "FROM task('folds')",
            "several folds",
        ),
        ("FROM k_fold('log')", "fold must be a whole number, 0 or more, not NULL"),
        ("FROM rolling('log', 2, '7d')", "fold must be"),
        ("FROM drop_cold('log')", "pass the table through from_column"),
        ("FROM audit('log')", "from_column"),
        ("FROM task('log')", "from_column"),
        ("WITH core AS (FROM k_core('log', 8)) FROM time_cut('core', 0.1)", "train_k_core"),
        (
            "WITH warm AS (FROM drop_cold('labelled') WHERE user_id <> 52) "
            "FROM score('warm', 'requests', 'lists')",
            "made from other rows",
        ),
        ("FROM baseline('log', 'requests', 'popular')", "made from other rows"),
        (
            "WITH other AS (FROM task('labelled', exclude_seen := false)), "
            "one AS (FROM score('labelled', 'requests', 'lists')), "
            "two AS (FROM score('labelled', 'other', 'lists')) FROM difference('one', 'two')",
            "scored on different tasks",
        ),
        ("FROM score('labelled', 'requests', 10)", "after the labelled table and the task"),
        ("FROM score('labelled', 'requests', 'lists', metrics := ['f1'])", "A metric must be"),
        ("FROM task('labelled', 'validation')", "validation is empty"),
        ("FROM task('labelled', per := 'basket')", "per := 'basket' is not a column"),
        ("FROM task('labelled', negatives := 999)", "negatives=999 is too many"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(query, message, sql):
    assert message in refusal(sql, query)


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("1,a,03/01/2021 / 1,b,02/02/2021", "CREATE VIEW log AS SELECT * REPLACE (strptime("),
        ("1,a,21-03-15 / 1,b,20-04-16", "years of two digits"),
        ("1,a,1700000000000 / 1,b,1700000001", "two units"),
        ("ann,a,1 / ann,b,2 / null,a,1", "null_words"),
        ("7,a,1 / 7.0,b,2 / ann,a,1", "holds '7' and '7.0'"),
        ("1,1.1,1 / 1,1.10,2 / 1,1.2,3", "1.1 and 1.10 would be one"),
        ("1.5e17,a,1 / 1.5e17,b,2", "lost their last digits"),
        ("1,e,9 / 1,d,9 / 1,c,7 / 1,b,5 / 1,a,3", "newest first"),
    ],
)
def test_a_csv_that_has_two_readings_is_refused(lines, message, sql, csv):
    assert message in refusal(sql, f"FROM leave_last_out({csv(lines)})")


@pytest.mark.parametrize("step", ["dedup", "drop_repeats"])
def test_cleaning_refuses_a_tie_in_a_log_that_runs_newest_first(step, sql, tmp_path):
    file = tmp_path / "rated.csv"
    file.write_text("user,item,time,stars\n1,d,9,5\n1,d,9,4\n1,c,7,3\n1,b,5,2\n1,a,3,1\n")
    assert "newest first" in refusal(sql, f"FROM {step}('{file}')")
    found = sql(f"FROM {step}('{file}', ties := 'reversed')")
    assert found["stars"] == [4, 3, 2, 1]


@pytest.mark.slow
def test_the_whole_csv_decides_the_types(sql, csv):
    lines = " / ".join([*(f"7,{n},{n}" for n in range(30_000)), "007,1,1", "007,2,2"])
    found = sql(f"FROM leave_last_out({csv(lines)}) WHERE split = 'test'")
    assert found["user_id"] == ["7", "007"]


def test_na_is_a_missing_key_and_stays_in_other_text(sql, csv):
    lines = (
        "1,a,2021-03-01 10:00:00,NA / 1,b,2021-03-01T09:00:00,DE / NA,a,2021-03-01 10:00:00,DE / "
        "1,NA,2021-03-01 10:00:00,DE / 1,c,NA,DE"
    )
    found = sql(f"FROM leave_last_out({csv(lines, f'{HEADER},country')})")
    assert found["split"][:2] == ["test", "train"]
    assert found["drop_reason"][2:] == ["missing_user", "missing_item", "missing_time"]
    assert (found["user_id"][:3], found["country"][0]) == ([1, 1, None], "NA")


@pytest.mark.slow
def test_training_examples_and_a_log_with_no_time(sql):
    examples = sql("FROM task('labelled', 'train', 'target', max_length := 3)")
    task = sqlsplit.leave_last_out(EXAMPLE).task("train", per="target")
    assert examples["history"] == task.sequences(3)["history"].to_pylist()
    timeless = (
        "WITH pairs AS (SELECT user_id, item_id FROM log), drawn AS (FROM random_split('pairs'))"
    )
    task = sqlsplit.random_split(sql("SELECT user_id, item_id FROM log")).task()
    assert (
        sql(f"{timeless} FROM task('drawn')")["history"] == task.sequences()["history"].to_pylist()
    )

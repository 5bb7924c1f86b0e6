"""What follows a protocol gives Python's results in the real DuckDB CLI."""

from random import Random

import pyarrow as pa
import pytest
from comparing import quietly
from macro_logs import CLEANING, FILTERS, chain, labels, shop
from shell import call, outcomes

import sqlsplit

CUT = {"test": 0.3, "validation": 0.2, "gap": 900, "target": "last"}


def cleaned(table, **options):
    log = sqlsplit.read(table, **options)
    for name, arguments in CLEANING:
        log = getattr(log, name)(**arguments)
    return log


def kept(**options):
    return [(name, arguments | options | {"keep_dropped": True}) for name, arguments in CLEANING]


def recommendations(table, order="score", seed=0):
    random, items = Random(seed), sorted(set(table["item_id"].drop_null().to_pylist()))
    users = sorted(set(table["user_id"].drop_null().to_pylist()))
    rows = [(user, item) for user in users[1:] for item in random.choices([*items, "new"], k=15)]
    columns = dict(zip(["user_id", "item_id"], zip(*rows, strict=True), strict=True))
    return pa.table(columns | {order: [random.randrange(9) for _ in rows]})


@pytest.mark.slow
def test_from_cleaning_to_a_models_inputs(shell):
    table, ties = shop(1), "hash"
    calls = [
        ("history", {}),
        ("history", {"part": "validation"}),
        ("sequences", {"part": "train", "max_length": 3}),
        ("sequences", {"part": "validation"}),
    ]
    drawn = [
        ("negatives", {"n": 4}),
        # So many that some users need the later rounds.
        ("negatives", {"n": 14, "by": "popularity", "part": "validation", "seed": 5}),
    ]
    steps = [*kept(ties=ties), ("time_cut", CUT | {"ties": ties})]
    rows, whole, without, baskets, *results = shell.run(
        [
            (chain(shell.table(table), steps, "labelled"), "FROM labelled"),
            "FROM fingerprint('labelled')",
            "FROM fingerprint('labelled', dropped := false)",
            call("sequences", "labelled", within_session=False, session="session_id", ties=ties),
            *(call(name, "labelled", ties=ties, **arguments) for name, arguments in calls),
            *(call(name, "labelled", **arguments) for name, arguments in drawn),
        ]
    )
    with quietly():
        split = sqlsplit.time_cut(cleaned(table, ties=ties), **CUT)
    assert outcomes(rows) == labels(split)
    assert {"missing_user", "missing_time", "repeat", "k_core", "gap"} <= set(outcomes(rows))
    assert rows.column_names == [*table.column_names, "session_id", "split", "drop_reason"]
    assert whole.to_pylist() == [{"fingerprint": split.fingerprint()}]
    assert without.to_pylist() == [{"fingerprint": split.fingerprint(dropped=False)}]
    assert baskets.to_pylist() == split.sequences(within_session=False).to_pylist()
    for (name, arguments), result in zip(calls + drawn, results, strict=True):
        assert not isinstance(result, str), result
        assert result.to_pylist() == getattr(split, name)(**arguments).to_pylist(), arguments


@pytest.mark.slow
def test_filters_and_the_history_after_them(shell):
    table, cut = shop(2), {"test": 0.3, "validation": 0.2, "gap": 900}
    setup, queries = chain(shell.table(table), [*kept(), ("time_cut", cut)], "labelled"), []
    for number, steps in enumerate(FILTERS):
        before = setup * (number == 0) + chain("labelled", steps, f"after_{number}")
        queries += [(before, f"FROM after_{number}"), call("history", f"after_{number}")]
    results = shell.run(queries)
    with quietly():
        labelled = sqlsplit.time_cut(cleaned(table), **cut)
    for steps, rows, history in zip(FILTERS, results[::2], results[1::2], strict=True):
        split = labelled
        for name, arguments in steps:
            split = getattr(split, name)(**arguments)
        assert outcomes(rows) == labels(split) != labels(labelled), steps
        assert history.to_pylist() == split.history().to_pylist(), steps


@pytest.mark.slow
def test_evaluate(shell):
    table = shop(3).drop_null()
    timeless = table.drop_columns("timestamp")
    splits = [
        ("time_cut", table, {"test": 0.3, "validation": 0.2}),
        ("random_split", timeless, {"test": 0.3, "validation": 0.2}),
        ("holdout_users", table, {"test": 0.5, "fold_in": 0.5, "fold_in_by": "random"}),
    ]
    made = [getattr(sqlsplit, name)(log, **arguments) for name, log, arguments in splits]
    scores, ranks = recommendations(table), recommendations(table, "rank", 1)
    targets = (
        made[0]
        .sequences()
        .select(["user_id", "target_id"])
        .join(scores, "user_id", join_type="inner")
    )
    renamed = ranks.rename_columns(["Customer", "SKU", "Rank"])
    as_text = scores.set_column(0, "user_id", scores["user_id"].cast(pa.string()))
    cases = [
        (0, scores, {}),
        (0, renamed, {"k": 3, "part": "validation", "exclude_seen": True}),
        (0, targets, {"k": 5, "exclude_seen": True}),
        (0, as_text, {"like": "recbole"}),
        (0, ranks, {"k": 13, "like": "lenskit"}),
        (0, ranks, {"like": "rectools"}),
        (1, scores, {"exclude_seen": True}),
        (2, scores, {"exclude_seen": True}),
    ]
    setup = "".join(
        chain(shell.table(log), [(name, arguments)], f"labelled_{number}")
        for number, (name, log, arguments) in enumerate(splits)
    )
    queries = [
        call(
            "evaluate",
            f"labelled_{n}",
            recommendations=shell.table(given),
            **arguments,
            drawn_context=n == 2,
        )
        for n, given, arguments in cases
    ]
    *results, history = shell.run(
        [(setup, queries[0]), *queries[1:], call("history", "labelled_2", drawn_context=True)]
    )
    for (number, given, arguments), result in zip(cases, results, strict=True):
        with quietly():
            expected = made[number].evaluate(given, **arguments)
        assert not isinstance(result, str), result
        assert result.to_pylist() == [pytest.approx(expected, abs=1e-12)], arguments
        assert result.column_names == list(expected) and expected["ndcg"] > 0
    assert history.to_pylist() == made[2].history().to_pylist()


@pytest.mark.slow
def test_what_cannot_be_done_is_refused(shell):
    with quietly():
        items = len(sqlsplit.leave_last_out(shop(4)).train["item_id"].unique())
    scored = "FROM evaluate('labelled', 'recs')"
    refused = {
        "score or rank. The columns are user_id, item_id": "1 AS user_id, 'i1' AS item_id",
        "'score' of the recommendations holds VARCHAR": "1 AS uid, 'i1' AS iid, 'a' AS score",
        "Row 1 of the recommendations has no": "1 AS uid, 'i1' AS iid, 'nan'::FLOAT AS score",
        "1 of the 1 users in the recommendations": "777 AS uid, 'i1' AS iid, 1 AS rank",
        "one side are text": "1 AS uid, 1 AS iid, 1 AS rank",
        "target_id 999 is not": "1 AS uid, 'i1' AS iid, 1 AS rank, 999 AS target_id",
        "'item_id' is not a column": "1 AS uid, 1 AS rank",
    }
    refused = {text: f"WITH recs AS (SELECT {row}) {scored}" for text, row in refused.items()}
    refused |= {
        "validation is empty": "FROM evaluate('labelled', 'log', part := 'validation')",
        "k must be": "FROM evaluate('labelled', 'log', 0)",
        "n must be": "FROM negatives('labelled')",
        "n=1000000000 negatives are": "FROM negatives('labelled', 1000000000)",
        "has touched all but": f"FROM negatives('labelled', {items})",
        "needs session": "FROM sequences('labelled', within_session := false)",
        "holds 'bot'": "WITH a AS (SELECT *, 'bot' AS drop_reason FROM log) "
        "FROM dedup('a', keep_dropped := true)",
        "user_col could be 'uid' or 'user'": "WITH a AS (SELECT 1 AS uid, 2 AS user, 3 AS item) "
        "FROM dedup('a')",
    }
    setup = chain(shell.table(shop(4), "log"), [("leave_last_out", {})], "labelled")
    _, *results = shell.run([(setup, "SELECT 1"), *refused.values()])
    for message, result in zip(refused, results, strict=True):
        assert "sqlsplit: " in str(result) and message in str(result), message


@pytest.mark.slow
def test_usual_names_are_found_as_in_python(shell):
    table = shop(5).drop_null()
    namings = [
        ["reviewerID", "ASIN", "unixReviewTime", "username", "date"],
        ["customer", "item_id:token", "Event_Time", "User ID", "movie"],
    ]
    tables = [table.rename_columns(names) for names in namings]
    named = table.rename_columns(["uid", "user", "ts", "a", "b"])
    *results, taken = shell.run(
        [call("leave_last_out", shell.table(each)) for each in tables]
        + [call("leave_last_out", shell.table(named), item="user")]
    )
    for each, result in zip(tables, results, strict=True):
        assert outcomes(result) == labels(sqlsplit.leave_last_out(each))
    assert outcomes(taken) == labels(sqlsplit.leave_last_out(named, item="user"))


@pytest.mark.slow
def test_a_later_step_passes_dropped_rows_on_and_does_not_see_them(shell):
    log = {"user_id": [1, 1, 1], "item_id": [7, 7, 7], "timestamp": [1, 2, 3]}
    marked = shell.table(pa.table(log | {"drop_reason": ["filtered", None, None]}))
    passed, both = shell.run([call("dedup", marked), call("dedup", marked, keep_dropped=True)])
    assert passed["timestamp"].to_pylist() == [1, 2]
    assert passed["drop_reason"].to_pylist() == ["filtered", None]
    assert both["drop_reason"].to_pylist() == ["filtered", None, "duplicate"]

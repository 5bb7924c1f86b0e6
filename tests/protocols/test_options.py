"""The arguments and steps that papers and production logs need agree with the reference."""

from random import Random

import pyarrow as pa
import pytest
import reference
from comparing import assert_same_split, log_of, quietly, rows_of
from shell import call, outcomes

import sqlsplit

START = 1_700_000_000
BOTH = {"eligible": "bought", "session": "visit"}
CALLS = [
    ("leave_last_out", {"eligible": "bought"}),
    ("leave_last_out", {"n": 2, "validation": 2, "eligible": "bought"}),
    ("leave_last_out", {"validation": 1, "look_ahead": True, **BOTH}),
    ("user_ratio", {"validation": 0.2, "session": "visit", "look_ahead": True}),
    ("time_cut", {"test": "5h", "validation": "4h", "gap": "1h"}),
    ("time_cut", {"test": "5h", "validation": 0.1, "boundary": "train"}),
    ("time_cut", {"test": 0.2, "validation": "3h", "target": "last", "eligible": "bought"}),
    ("time_cut", {"test": 0.2, "validation": 0.2, "eligible": "bought"}),
    ("time_cut", {"test": 0.3, "validation": 0.3, "target": "first_session", "session": "visit"}),
    ("time_cut", {"test": 0.4, "target": "last_session", **BOTH}),
    ("time_cut", {"test": 0.3, "validation": 0.3, "session": "visit", "straddle": "later"}),
    ("time_cut", {"test": 0.15, "validation": 0.15, "quantile": True, "boundary": "train"}),
    ("time_cut", {"test": 0.1, "validation": 0.2, "quantile": True, "validation_min_rows": 9}),
    ("rolling", {"folds": 2, "horizon": "4h", "end": START + 80_000, "eligible": "bought"}),
    ("rolling", {"folds": 1, "horizon": "4h", "validation": "5h", "gap": "1h", "target": "first"}),
    ("rolling", {"folds": 1, "horizon": "4h", "validation": "2h", "train_window": "6h"}),
    ("holdout_users", {"test": 3, "validation": 2, "eligible": "bought"}),
    ("holdout_users", {"test": 0.3, "validation": 4, "fold_in_by": "random"}),
    ("holdout_users", {"test": 0.4, "fold_in": 0.5, "fold_in_by": "random", "session": "visit"}),
    ("holdout_users", {"test": 0.4, "validation": 0.2, "stable": True, **BOTH}),
    ("holdout_items", {"test": 0.3, "validation": 0.2, "stable": True, "seed": 3}),
    ("random_split", {"validation": 0.1, "stable": True}),
    ("random_split", {"session": "visit", "stable": True}),
    ("random_split", {"session": "visit", "per_user": True}),
    ("random_split", {"session": "visit", "validation": 0.1}),
]
FILTERS = [
    [("train_k_core", {"min_user_rows": 7, "min_item_rows": 4}), ("drop_cold", {})],
    [("train_k_core", {"k": 6, "rounds": 1})],
    [("drop_cold", {"history": True}), ("pick_targets", {"target": "last", "min_history": 8})],
    [("drop_cold", {"history": True, "items": False})],
    [("pick_targets", {"share": 0.5, "seed": 2}), ("drop_cold", {"items": False})],
    [("pick_targets", {"target": "first"}), ("refit", {})],
]
CORES = [{"k": 5, "rounds": 1}, {"k": 6, "rounds": 2}, {"k": 5, "without_repeats": True}]


def shop(seed, size=200):
    """Views and purchases over a day, with ties, repeats, and visits that overlap."""
    random = Random(seed)
    steps = [random.randrange(100) for _ in range(size)]
    return pa.table(
        {
            "user_id": [int(random.expovariate(1 / 7)) for _ in steps],
            "item_id": [f"i{int(random.expovariate(1 / 11))}" for _ in steps],
            "timestamp": [START + 900 * step for step in steps],
            "visit": [(step + random.randrange(6)) // 12 for step in steps],
            "bought": [random.choice([True, True, False, False, False, None]) for _ in steps],
        }
    )


def made(library, table, name, arguments, **options):
    result = getattr(library, name)(library.read(table, **options), **arguments)
    return result[0] if isinstance(result, list) else result


@pytest.mark.sampled(3)
@pytest.mark.parametrize(("name", "arguments"), CALLS)
def test_a_protocol_with_its_refit_and_cold_filter(name, arguments):
    for seed, ties in enumerate(["input", "hash"]):
        table = shop(seed)
        split, expected = (
            made(x, table, name, arguments, ties=ties) for x in (sqlsplit, reference)
        )
        assert_same_split(split, expected, table)
    with quietly():
        assert_same_split(split.drop_cold(), expected.drop_cold(), table)
        assert_same_split(split.refit(), expected.refit(), table)


@pytest.mark.slow
def test_the_macros_and_the_scripts(shell):
    table = shop(2)
    source = shell.table(table, "interactions")
    first = {"rolling": {"fold": 0}}
    queries = [call(name, source, **given, **first.get(name, {})) for name, given in CALLS]
    queries += [
        (made(sqlsplit, table, name, arguments).sql, "SELECT split, drop_reason FROM split")
        for name, arguments in CALLS
    ]
    for (name, arguments), result in zip(CALLS * 2, shell.run(queries), strict=True):
        assert outcomes(result) == made(reference, table, name, arguments).outcomes, arguments


@pytest.mark.sampled(3)
@pytest.mark.parametrize("steps", FILTERS)
def test_filters_also_after_loading(steps, tmp_path):
    table, arguments = shop(3), {"test": 0.3, "validation": 0.2, "gap": 900}
    split, expected = (made(x, table, "time_cut", arguments) for x in (sqlsplit, reference))
    for name, given in steps:
        split, expected = (getattr(each, name)(**given) for each in (split, expected))
    assert_same_split(split, expected, table)
    split.write(tmp_path / "split")
    loaded = sqlsplit.load(tmp_path / "split")
    assert_same_split(loaded, expected, table)
    assert_same_split(loaded.refit(), expected.refit(), table)


def test_a_long_chain_of_filters_counts_each_dropped_row_once():
    table = shop(3)
    split, expected = (made(x, table, "time_cut", {"test": 0.3}) for x in (sqlsplit, reference))
    removed = []
    for least in range(4):
        for name, given in [
            ("pick_targets", {"min_history": 3 * least}),
            ("train_k_core", {"k": least + 1}),
            ("drop_cold", {"history": True}),
        ]:
            before = len(split.dropped)
            split, expected = (getattr(each, name)(**given) for each in (split, expected))
            removed.append(len(split.dropped) - before)
    assert_same_split(split, expected, table)
    assert [step["removed"] for step in split.summary()["filters"]] == removed
    assert split.sql.count("ANTI JOIN") < 4 * len(removed)


def test_k_core_by_rounds_and_with_repeats(shell):
    table = shop(4, 300)
    source = shell.table(table)
    results = shell.run([call("k_core", source, **arguments) for arguments in CORES])
    for arguments, result in zip(CORES, results, strict=True):
        expected = table.take([row.pos for row in reference.read(table).k_core(**arguments).rows])
        assert rows_of(sqlsplit.read(table).k_core(**arguments).table) == rows_of(expected)
        assert rows_of(result.drop_columns("sqlsplit")) == rows_of(expected)


def test_one_round_counts_users_and_items_at_once():
    log = sqlsplit.read(log_of([(1, "a", 1), (1, "b", 2), (2, "a", 3)]))
    assert rows_of(log.k_core(2, rounds=1).table) == [(1, "a", 1)]


def test_where_and_derive_see_windows_over_the_kept_rows_and_the_usual_names():
    columns = {"shopper": [1, 1, 1, 2], "sku": list("abaa"), "when": [4, 3, 2, 1]}
    log = sqlsplit.read(columns, user="shopper", time="when").where("input_row > 0")
    log = log.derive(turn="row_number() OVER (PARTITION BY user_id ORDER BY timestamp)", x="-turn")
    log = log.where("count(*) OVER (PARTITION BY item_id) > 1")
    assert rows_of(log.table) == [(1, "a", 2, 1, -1), (2, "a", 1, 1, -1)]
    with pytest.raises(sqlsplit.SplitError, match="adds the column 'turn'"):
        log.derive(turn="1")


def test_two_derived_times_of_one_name_stay_apart():
    log = sqlsplit.read(shop(6))
    late, early = (log.derive(t=f"timestamp + {shift}").rekey(time="t") for shift in (10**6, 0))
    tests = [sqlsplit.leave_last_out(each, 2).test.drop_columns("t") for each in (late, early)]
    assert tests[0] == tests[1] == sqlsplit.leave_last_out(log, 2).test


def test_rekey_keeps_the_record_of_cleaning():
    log = sqlsplit.read(shop(5)).where("bought").sessionize("2h").rekey(user="session_id")
    split = sqlsplit.leave_last_out(log)
    direct = sqlsplit.leave_last_out(log.table, user="session_id")
    assert split.test == direct.test
    assert split.summary()["dropped"]["filtered"] == 200 - log.table.num_rows


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("time_cut", {"test": "7"}, "test must be a share"),
        ("time_cut", {"test": "9d"}, "outside the log"),
        ("time_cut", {"test": 0.1, "target": "last_session"}, "needs session"),
        ("time_cut", {"test": "1h", "quantile": True}, "quantile needs a share"),
        ("leave_last_out", {"eligible": "visit"}, "eligible=visit holds BIGINT"),
        ("holdout_users", {"test": 500}, r"test=500 .* 500 \+ 0 of \d+ users"),
        ("holdout_users", {"test": 2, "stable": True}, "stable"),
        ("holdout_items", {"by": "newest", "stable": True}, "stable"),
        ("random_split", {"per_user": True, "stable": True}, "stable"),
        ("k_fold", {"k": 10**7}, "at most 100,000"),
    ],
)
def test_refusals(name, arguments, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        getattr(sqlsplit, name)(shop(0), **arguments)


@pytest.mark.slow
def test_a_growing_log_moves_no_stable_user_and_no_pinned_fold(data):
    names = ["user_id", "item_id", "rating", "timestamp"]
    log = sqlsplit.read(data / "movietweetings-10k" / "ratings.dat", names=names)
    first, last = (log.stats()[key] for key in ("first_time", "last_time"))
    sides, folds, end = {}, set(), first + 4 * 86_400
    for today in range(end, last + 86_400, 86_400):
        so_far = log.where(f"timestamp <= {today}")
        split = sqlsplit.holdout_users(so_far, 0.2, validation=0.1, fold_in=0, stable=True)
        for part in ("train", "validation", "test"):
            for user in getattr(split, part)["user_id"].to_pylist():
                assert sides.setdefault(user, part) == part
        made = sqlsplit.rolling(so_far, 2, "1d", end=end, validation="12h", target="last")
        parts = ("train", "validation", "test", "context")
        folds.add(tuple(tuple(rows_of(getattr(fold, part))) for fold in made for part in parts))
    assert len(folds) == 1
    assert 0.18 < list(sides.values()).count("test") / len(sides) < 0.22

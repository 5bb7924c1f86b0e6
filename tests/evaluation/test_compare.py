"""Baselines, and comparisons with their intervals, tests and printed forms."""

import argparse
import doctest
import html
import itertools
import json
import random
import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparing import log_of, quietly, rows_of
from scipy import stats

import sqlsplit
from sqlsplit.command import evaluate
from sqlsplit.features.comparison import result

BASELINES = ("popular", "recent", "repeat", "next")


def seeded_rows(seed, users=40, size=400):
    draw = random.Random(seed)
    return [(draw.randrange(users), int(30 * draw.random() ** 2), time) for time in range(size)]


def by_user(table):
    lists = {}
    for user, item, *_ in rows_of(table):
        lists.setdefault(user, []).append(item)
    return lists


def by_count(items):
    return [item for item, _ in sorted(Counter(items).items(), key=lambda p: (-p[1], p[0]))]


@pytest.fixture(scope="module")
def split():
    log = log_of(seeded_rows(0))
    log = log.append_column("shop", [[[None, "a|b", "c"][n % 3] for n in range(len(log))]])
    return sqlsplit.time_cut(log, 0.3)


@pytest.fixture(scope="module")
def models(split):
    users, draw = split.users().to_pylist(), random.Random(1)
    good = {user: list(range(30)) for user in users}
    drawn = {user: draw.sample(range(30), 30) for user in users}
    return {"random": drawn, "good": good, "same": good, "bad": {u: good[u][::-1] for u in users}}


@pytest.mark.sampled(2)
@pytest.mark.parametrize("exclude_seen", [False, True])
def test_the_baselines_follow_their_rules(exclude_seen):
    split = sqlsplit.time_cut(log_of(seeded_rows(1, 12, 125)), 0.2, target="last")
    train, history = rows_of(split.train), by_user(split.history())
    steps = [pair for items in by_user(split.train).values() for pair in itertools.pairwise(items)]
    rules = {
        ("popular", None): lambda own: by_count(item for _, item, _ in train),
        ("recent", None): lambda own: by_count(item for _, item, _ in train[-10:]),
        ("recent", 25): lambda own: by_count(item for _, item, _ in train[-25:]),
        ("next", None): lambda own: by_count(then for first, then in steps if first == own[-1]),
        ("repeat", None): lambda own: sorted(dict.fromkeys(own[::-1]), key=own.count, reverse=True),
    }
    for (name, window), rule in list(rules.items())[: 5 - exclude_seen]:
        expected = {
            user: [item for item in rule(own) if not (exclude_seen and item in own)][:3]
            for user, own in history.items()
        }
        found = split.baseline(name, 3, window=window, exclude_seen=exclude_seen)
        assert by_user(found) == {user: items for user, items in expected.items() if items}, name


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "protocol",
    [
        lambda log: sqlsplit.time_cut(log, 0.2, validation=0.2, target="last"),
        lambda log: sqlsplit.leave_last_out(log, 2, validation=2),
        lambda log: sqlsplit.holdout_users(log, 0.3, validation=0.3),
    ],
    ids=["time_cut", "leave_last_out", "holdout_users"],
)
@pytest.mark.parametrize("part", ["validation", "test"])
def test_no_baseline_changes_with_the_rows_that_it_may_not_see(protocol, part):
    rows, draw = seeded_rows(part, 10, 100), random.Random(part)
    split = protocol(log_of(rows))
    allowed = {*rows_of(split.train), *rows_of(split.history(part))}
    changed = [row if row in allowed else (row[0], draw.randrange(40), row[2]) for row in rows]
    other = protocol(log_of(changed))
    assert other.test != split.test
    for name in BASELINES:
        options = {"part": part, "exclude_seen": name == "popular"}
        found = split.baseline(name, 5, **options)
        assert found.num_rows and found == other.baseline(name, 5, **options), name


def test_baselines_that_need_a_time_say_so_and_are_left_out():
    split = sqlsplit.random_split(log_of(seeded_rows(2)).drop_columns("timestamp"))
    assert split.compare({}, metrics="ndcg").table["model"].to_pylist() == ["popular", "repeat"]
    for name in ("recent", "next"):
        with pytest.raises(sqlsplit.SplitError, match="needs a time"):
            split.baseline(name)


def assert_scipys(rows, values):
    """`values` has each model's figure for each user."""
    best = max(values, key=lambda model: round(np.mean(values[model]), 12))
    raw = {
        frozenset((a, b)): 1.0
        if values[a] == values[b]
        else stats.ttest_rel(values[a], values[b]).pvalue
        for a, b in itertools.combinations(values, 2)
    }
    ordered = sorted(raw, key=raw.get)
    holm = np.maximum.accumulate([raw[m] * (len(raw) - n) for n, m in enumerate(ordered)])
    p_values = dict(zip(ordered, holm.clip(max=1), strict=True))
    assert [row["model"] for row in rows] == list(values)
    for row in rows:
        own = values[row["model"]]
        bounds = own[:1] * 2
        if len(set(own)) > 1:
            bounds = stats.ttest_1samp(own, 0).confidence_interval()
        assert (row["mean"], row["low"], row["high"]) == pytest.approx((np.mean(own), *bounds))
        assert row["p_value"] == pytest.approx(p_values.get(frozenset((row["model"], best))))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(no recommendations|fewer than k)")
def test_intervals_and_p_values_are_scipys(split, models):
    found = split.compare(models, [3, 10], like="recbole")
    everyone = models | {name: split.baseline(name, 10) for name in BASELINES}
    tables = {
        n: split.evaluate_users(lists, [3, 10], like="recbole") for n, lists in everyone.items()
    }
    assert found.table.column_names == ["model", "metric", "mean", "low", "high", "p_value"]
    assert found.users == len(split.users())
    for metric in tables["good"].column_names[1:]:
        rows = [row for row in found.table.to_pylist() if row["metric"] == metric]
        assert_scipys(rows, {name: table[metric].to_pylist() for name, table in tables.items()})


def test_identical_models_are_not_called_different(split, models):
    found = split.compare({"a": models["random"], "b": models["random"]}, baselines=False)
    assert found.table["p_value"].to_pylist() == [None, 1.0] * 6
    assert "alike, or the users too few" in str(found)


@pytest.mark.slow
def test_targets_are_averaged_within_each_user_first(split):
    def for_targets(lists):
        rows = enumerate(split.test["user_id"].to_pylist())
        return pa.Table.from_pylist(
            [
                {"target_id": target, "user_id": user, "item_id": item, "rank": rank}
                for target, user in rows
                for rank, item in enumerate(lists.get(user, []))
            ]
        )

    lists = {name: for_targets(by_user(split.baseline(name, 99))) for name in ("recent", "popular")}
    values = {}
    with quietly():
        found = split.compare({"mine": lists["recent"]}, 3, metrics="mrr", exclude_seen=True)
        lists = {"mine": lists["recent"], "popular": lists["popular"], "recent": lists["recent"]}
        own_last = split.task(per="target").baseline("next", 99)
        lists["next"] = own_last.rename_columns({"query_index": "target_id"})
        for name, table in lists.items():
            scores = split.evaluate_users(table, 3, exclude_seen=True).select(["user_id", "mrr"])
            values[name] = [np.mean(own) for own in by_user(scores).values()]
    assert_scipys(found.table.to_pylist(), values)


@pytest.mark.sampled(4)
@pytest.mark.parametrize("by", ["history_length", "item_popularity", "repeat", "shop"])
def test_a_group_is_scored_against_its_own_rows(split, models, by):
    history, counts = by_user(split.history()), Counter(split.train["item_id"].to_pylist())
    head = sorted(counts.values(), reverse=True)[(len(counts) - 1) // 5]

    def group(user, item, _, shop):
        own = history.get(user, [])
        return {
            "history_length": "0" if not own else "1-4" if len(own) < 5 else "5-19",
            "item_popularity": "head"
            if counts[item] >= head
            else "tail"
            if counts[item]
            else "cold",
            "repeat": "repeat" if item in own else "new",
            "shop": shop,
        }[by]

    relevant = {}
    for row in rows_of(split.test):
        relevant.setdefault(group(*row), {}).setdefault(row[0], set()).add(row[1])
    found = split.compare(models, 5, by=by, metrics=["recall"], baselines=False).table.to_pylist()
    assert {row["group"] for row in found} == set(relevant)
    for label, users in relevant.items():
        rows = [row for row in found if row["group"] == label]
        assert rows[0]["users"] == len(users)
        values = {
            name: [
                len(wanted & set(lists[user][:5])) / len(wanted) for user, wanted in users.items()
            ]
            for name, lists in models.items()
        }
        assert_scipys(rows, values)


def test_one_user_is_too_few():
    split = sqlsplit.leave_last_out(log_of([("u", "a", 1), ("u", "b", 2)]))
    found = split.compare({"popular": {"u": ["b"]}}, 1, metrics=["mrr"])
    assert rows_of(found.table)[:2] == [
        ("popular", "mrr", 1, None, None, None),
        ("popular (baseline)", "mrr", 0, None, None, 1),
    ]
    assert "over 1 test user" in str(found) and "too few" in str(found)


def test_the_printed_table_marks_the_best_and_those_close_to_it(split, models):
    lines = str(split.compare(models, metrics=["ndcg"], baselines=False)).splitlines()
    marks = {line.split()[0]: line[-1].strip("0123456789") for line in lines[2:6]}
    assert marks == {"random": "", "good": "*", "same": "*", "bad": ""}


def test_nobody_wins_a_tie_of_all_and_the_caption_has_the_settings(split, models):
    same = dict.fromkeys("ab", models["random"])
    options = {"metrics": "mrr", "baselines": False, "like": "recbole", "exclude_seen": True}
    found = split.compare(same, 3, **options)
    assert all(line[-1].isdigit() for line in str(found).splitlines()[2:4])
    assert r"\textbf" not in found.to_latex()
    assert r"exclude\_seen=True and like=\textquotesingle{}recbole" in found.to_latex()


@pytest.mark.slow
def test_names_stay_text_in_every_form(split, models):
    name = "[x](y) *a* <b>&$_1$ 5%\n\\x{#}"
    found = split.compare({name: models["good"]}, by="shop", metrics=["mrr"], baselines=False)
    assert r"| a\|b | " in found.to_markdown()
    assert r" | \[x\](y) \*a\* \<b\>\&\$\_1\$ 5%\\n\\x{#} | **" in found.to_markdown()
    assert (
        r" & {[}x](y) {*}a{*} \textless{}b\textgreater{}\&\$\_1\$ 5\%"
        r"\textbackslash{}n\textbackslash{}x\{\#\} & \textbf{"
    ) in found.to_latex()
    shown = name.replace("\n", r"\n")
    cells = re.findall("<td>(.*?)</td>", found._repr_html_())
    assert html.unescape(re.sub("<.*?>", "", cells[2])) == shown
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    figure = found.plot()
    figure.canvas.draw()
    pyplot.close(figure)
    [axes], rows = figure.axes, found.table.to_pylist()
    assert axes.get_yticklabels()[0].get_text() == f"a|b: {shown}"
    bars = [tuple(bar.lines[2][0].get_segments()[0][:, 0]) for bar in axes.containers]
    assert bars == [pytest.approx((row["low"], row["high"])) for row in rows]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [1]}, "models must be a dict"),
        ({"models": {}, "baselines": False}, "nothing to compare"),
        ({"models": {}, "by": "age"}, "by must be 'history_length'"),
        ({"models": {}, "metrics": ["auc"]}, "metrics must be some of"),
        ({"models": {"mine": {"user": [1], "item": [1]}}}, "mine: .*score or rank"),
        (
            {
                "models": {
                    "a": {1: [1]},
                    "b": {"user": [1], "item": [1], "rank": [1], "target_id": [0]},
                }
            },
            "Only 'b' has a target_id",
        ),
    ],
)
def test_bad_comparisons_are_refused(split, arguments, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        split.compare(**arguments)


def test_a_warning_names_its_model(split):
    with pytest.warns(sqlsplit.SplitWarning, match="mine: .* have no recommendations"):
        split.compare({"mine": {1: [1]}}, 1, baselines=False)


@pytest.mark.slow
def test_the_command_prints_the_same_comparison(split, tmp_path):
    lists = split.baseline("popular", 30)
    split.write(tmp_path / "split")
    pq.write_table(lists, tmp_path / "mine.parquet")
    evaluate.add(parser := argparse.ArgumentParser())
    paths = [str(tmp_path / "split"), str(tmp_path / "mine.parquet")]
    flags = parser.parse_args([*paths, "-k", "2,5", "--exclude-seen", "--metrics", "ndcg,map"])
    expected = split.compare({"mine": lists}, [2, 5], exclude_seen=True, metrics=["ndcg", "map"])
    assert evaluate.run(flags) == (str(expected), 0)
    flags.format, flags.no_baselines = "latex", True
    assert evaluate.run(flags)[0].count(r" \\") == 2
    flags.json = True
    assert json.loads(evaluate.run(flags)[0])["table"][0] == pytest.approx(
        expected.table.to_pylist()[0]
    )


@pytest.mark.slow
def test_the_examples_of_a_comparisons_help_run():
    pytest.importorskip("matplotlib").use("agg")
    failed, attempted = doctest.testmod(result, extraglobs={"sqlsplit": sqlsplit})
    assert attempted and not failed

"""`task.score`, `task.compare` and `sqlsplit evaluate`: one table, with one mean."""

import itertools
import json
import random
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from comparing import log_of, rows_of
from made_runs import rows_by
from pages import ROOT
from scipy import stats

import sqlsplit
from sqlsplit.command.main import main


def by_user(table):
    lists = {}
    for user, item, *_ in rows_of(table):
        lists.setdefault(user, []).append(item)
    return lists


@pytest.fixture(scope="module")
def split():
    draw = random.Random(0)
    log = log_of([(draw.randrange(40), int(30 * draw.random() ** 2), time) for time in range(400)])
    log = log.append_column("shop", [[[None, "a|b", "c"][n % 3] for n in range(len(log))]])
    return sqlsplit.time_cut(log, 0.3)


@pytest.fixture(scope="module")
def task(split):
    return split.task(exclude_seen=False)


@pytest.fixture(scope="module")
def models(task):
    users, draw = task.queries["user_id"].to_pylist(), random.Random(1)
    good = {user: list(range(30)) for user in users}
    drawn = {user: draw.sample(range(30), 30) for user in users}
    return {"random": drawn, "good": good, "same": good, "bad": {u: good[u][::-1] for u in users}}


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
def test_intervals_and_p_values_are_scipys(task, models):
    found = task.compare(models, metrics=["ndcg@3"], like="recbole", baselines=False)
    values = {
        name: task.score(lists, 3, model=name, like="recbole")["ndcg@3"].to_pylist()
        for name, lists in models.items()
    }
    assert found.users == len(task)
    assert_scipys(found.table.to_pylist(), values)


@pytest.mark.slow
def test_compare_is_score_and_then_compare(task, models):
    seeded = {
        ("mine", 0): models["good"],
        ("mine", 1): models["random"],
        ("popular", None): "popular",
    }
    runs = [task.score(lists, model=m, seed=seed, by="shop") for (m, seed), lists in seeded.items()]
    grouped = task.compare(seeded, baselines=False, by="shop", against="popular")
    assert str(grouped) == str(sqlsplit.compare(runs, by="group", against="popular"))
    assert rows_by(grouped, "group", "model")[None, "mine"]["seeds"] == 2
    assert sqlsplit.compare(runs).table == task.compare(seeded, baselines=False).table
    with pytest.raises(sqlsplit.SplitError, match="grouped by 'repeat' and by 'shop'"):
        sqlsplit.compare([*runs, task.score("next", by="repeat")], by="group")
    with pytest.raises(sqlsplit.SplitError, match="different queries in their groups"):
        sqlsplit.compare([runs[0], runs[1][:-1]], by="group")


@pytest.mark.slow
def test_an_error_names_the_term_or_the_rows_that_differ(split, task):
    live = task.score("popular", model="live")
    others = {
        "frozen=True and the default frozen": split.task(exclude_seen=False, frozen=True),
        "the same terms, but their rows differ": split.pick_targets("last").task(
            exclude_seen=False
        ),
    }
    for message, other in others.items():
        with pytest.raises(sqlsplit.SplitError, match=message):
            sqlsplit.compare([live, other.score("popular", model="new")])


def test_a_baselines_table_is_a_model_to_the_gate(task):
    lists = task.baseline("popular", 30)
    turned = lists.set_column(3, "rank", [[31 - rank for rank in lists["rank"].to_pylist()]])
    runs = [task.score("popular"), task.score(turned, model="turned")]
    assert [run["baseline"][0].as_py() for run in runs] == [True, False]
    assert sqlsplit.compare(runs, against="popular", max_drop={"ndcg@10": 0.01}).passed is False


@pytest.mark.sampled(4)
@pytest.mark.parametrize("by", ["history_length", "item_popularity", "repeat", "shop"])
def test_a_group_is_scored_against_its_own_rows(split, task, models, by):
    history, counts = by_user(split.train), Counter(split.train["item_id"].to_pylist())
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
    found = task.compare(models, 5, by=by, metrics=["recall"], baselines=False).table.to_pylist()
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


@pytest.mark.slow
def test_one_user_is_too_few():
    split = sqlsplit.leave_last_out(log_of([("u", "a", 1), ("u", "b", 2)]))
    found = split.compare({"popular": {"u": ["b"]}}, 1, metrics=["mrr"])
    assert [row[1:6] for row in rows_of(found.table)[:1]] == [("popular", "mrr@1", 1, None, None)]
    assert found.table["model"][1].as_py() == "popular (baseline)"
    assert "1 user and 2 items" in str(found) and "too few" in str(found)


def test_the_printed_table_marks_the_best_and_those_close_to_it(task, models):
    lines = str(task.compare(models, metrics=["ndcg"], baselines=False)).splitlines()
    marks = {line.split()[0]: line[-1].strip("0123456789") for line in lines[2:6]}
    assert marks == {"random": "", "good": "*", "same": "*", "bad": ""}


@pytest.mark.slow
def test_nobody_wins_a_tie_of_all_and_the_caption_has_the_settings(split, models):
    same = dict.fromkeys("ab", models["random"])
    options = {"metrics": "mrr", "baselines": False, "like": "recbole", "exclude_seen": True}
    found = split.compare(same, 3, **options)
    assert all(line[-1].isdigit() for line in str(found).splitlines()[2:4])
    assert found.table["p_value"].to_pylist() == [None, 1.0] and "alike" in str(found)
    assert r"\textbf" not in found.to_latex()
    assert r"exclude\_seen=True, like=\textquotesingle{}recbole" in found.to_latex()


@pytest.mark.slow
def test_names_stay_text_in_every_form(task, models):
    name = "[x](y) *a* <b>&$_1$ 5%\n\\x{#}"
    found = task.compare({name: models["good"]}, by="shop", metrics=["mrr"], baselines=False)
    assert r"| a\|b | " in found.to_markdown()
    assert r" | \[x\](y) \*a\* \<b\>\&\$\_1\$ 5%\\n\\x{#} | **" in found.to_markdown()
    assert (
        r" & {[}x](y) {*}a{*} \textless{}b\textgreater{}\&\$\_1\$ 5\%"
        r"\textbackslash{}n\textbackslash{}x\{\#\} & \textbf{"
    ) in found.to_latex()
    shown = name.replace("\n", r"\n")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    figure = found.plot()
    figure.canvas.draw()
    pyplot.close(figure)
    [axes], rows = figure.axes, found.table.to_pylist()
    assert axes.get_xticklabels()[0].get_text() == "a|b"
    assert figure.legends[0].get_texts()[0].get_text().strip() == shown
    bars = [tuple(bar[:, 1]) for bar in axes.containers[0].lines[2][0].get_segments()]
    assert bars == [pytest.approx((row["low"], row["high"])) for row in rows]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [1]}, "models must be a dict"),
        ({"models": {1: "popular"}}, "A key of models is a name"),
        ({"models": {}, "baselines": False}, "nothing to compare"),
        ({"models": {}, "by": "age"}, "by must be 'history_length'"),
        ({"models": {}, "by": "shop", "metrics": ["auc"]}, "by groups the targets"),
        ({"models": {"mine": {"user": [1], "item": [1]}}}, "mine: .*score or rank"),
    ],
)
def test_bad_comparisons_are_refused(task, arguments, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        task.compare(**arguments)


@pytest.fixture
def command(split, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    split.write("split")
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.slow
def test_the_command_and_its_saved_runs_have_the_mean_over_queries(split, command):
    task = split.task(per="target")
    lists = task.baseline("next").rename_columns({"query_index": "target_id"})
    pq.write_table(lists, "mine.parquet")
    line = "evaluate split mine.parquet --metrics ndcg@10 --save-runs runs --json --model-seed"
    _, printed, _ = command(f"{line} 0")
    assert json.loads(printed)["table"][0]["mean"] == pytest.approx(task.evaluate(lists)["ndcg"])
    saved = json.loads(command("compare runs --json")[1])["table"][0]
    assert saved == pytest.approx(json.loads(printed)["table"][0])
    status, _, error = command(f"{line} 0 --no-baselines")
    assert status == 2 and "--overwrite" in error
    assert command(f"{line} 0 --no-baselines --overwrite")[0] == 0
    # The baselines' files are there too, and hold what this job would save.
    assert command(f"{line} 1")[0] == 0


@pytest.mark.parametrize("users", [0, 5])
def test_the_gate_refuses_an_incumbent_that_lacks_most_lists(task, command, users):
    lists = task.baseline("popular").drop_columns("query_index")
    pq.write_table(lists, "new.parquet")
    pq.write_table(lists[: 10 * users], "live.parquet")
    line = "evaluate split live.parquet new.parquet --no-baselines --against live"
    line += " --max-drop ndcg@10=0.01"
    status, printed, error = command(line)
    assert (status, printed) == (2, "") and "live: " in error
    status, printed, _ = command(f"{line} --no-check")
    assert (status, "live has no list for" in printed) == ((0, True) if users else (2, False))


@pytest.mark.slow
def test_a_stored_task_keeps_its_terms(split, command):
    task = split.task(frozen=True, sample=20)
    task.write("task")
    pq.write_table(lists := task.baseline("popular"), "mine.parquet")
    expected = task.compare({"mine": lists}, baselines=False)
    assert command("evaluate task mine.parquet --no-baselines")[1] == f"{expected}\n"
    status, _, error = command("evaluate task --frozen")
    assert status == 2 and "Leave out --frozen" in error


@pytest.mark.slow
def test_predicted_ratings_have_the_tasks_errors():
    split = sqlsplit.user_ratio(ROOT / "docs" / "examples" / "ratings.csv")
    task, rows = split.task(rating="rating"), split.test.select(["user_id", "item_id"])
    models = {f"{n} stars": rows.append_column("score", [[n] * len(rows)]) for n in (1.0, 3.5)}
    found = rows_by(task.compare(models, against="1.0 stars"), "model", "metric")
    errors = np.array(split.test["rating"]) - 3.5
    assert found["3.5 stars", "rmse"]["mean"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["3.5 stars", "mae"]["mean"] == pytest.approx(np.mean(abs(errors)))
    assert len(found) == 4

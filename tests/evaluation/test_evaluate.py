import math
import random

import pyarrow as pa
import pytest
from comparing import log_of, quietly
from hypothesis import given
from strategies import portion, valid_cases

import sqlsplit

ROWS = [("u", "a", 1), ("u", "b", 2), ("v", "c", 1), ("v", "d", 2), ("v", "a", 3)]


@pytest.fixture(scope="module")
def split():
    return sqlsplit.leave_last_out(log_of(ROWS))


def lists(rows, *names):
    columns = [list(column) for column in zip(*rows, strict=True)]
    return pa.table(columns, names=["user_id", "item_id", *(names or ["score"])])


@pytest.mark.filterwarnings("ignore:5 of the 60 users", "ignore:.* fewer than k")
@pytest.mark.parametrize("k", [1, 5, 20])
def test_the_metrics_are_trec_evals(k):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    draw = random.Random(k)
    rows = [(user, draw.randrange(40), time) for user in range(60) for time in range(2 + user % 37)]
    split = sqlsplit.user_ratio(log_of(rows), 0.4)
    offered = [(u, i, draw.random()) for u in range(55) for i in draw.sample(range(40), 1 + u % 30)]
    relevant, run = {}, {}
    for row in split.test.to_pylist():
        relevant.setdefault(str(row["user_id"]), {})[str(row["item_id"])] = 1
    for user, item, score in sorted(offered, key=lambda row: -row[2]):
        if len(run.setdefault(str(user), {})) < k:
            run[str(user)][str(item)] = score
    names = {"hit_rate": "success", "precision": "P", "recall": "recall", "ndcg": "ndcg_cut"}
    names = {ours: f"{theirs}_{k}" for ours, theirs in (names | {"map": "map_cut"}).items()}
    names["mrr"] = "recip_rank"
    scores = pytrec_eval.RelevanceEvaluator(relevant, set(names.values())).evaluate(run)
    expected = {o: sum(s[t] for s in scores.values()) / len(relevant) for o, t in names.items()}
    train = set(map(str, split.train["item_id"].to_pylist()))
    expected["coverage"] = len({item for top in run.values() for item in top} & train) / len(train)
    assert split.evaluate(lists(offered), k) == pytest.approx(expected, abs=1e-9, rel=0)


@pytest.mark.filterwarnings("ignore:1 of the 2 users")
def test_ties_go_by_item_repeats_count_once_and_a_user_without_a_list_misses(split):
    offered = [("u", "b", 1), ("u", "a", 1), ("u", "a", 0), ("u", "b", 1)]
    half = {"hit_rate": 1, "precision": 1 / 4, "recall": 1, "ndcg": 1 / math.log2(3)}
    half |= {"mrr": 1 / 2, "map": 1 / 2}
    expected = {name: value / 2 for name, value in half.items()} | {"coverage": 1 / 3}
    assert split.evaluate(lists(offered), 4) == pytest.approx(expected)


def test_a_lower_rank_is_better_and_seen_items_make_room(split):
    offered = lists([("u", "a", 1), ("u", "b", 2), ("v", "a", 1), ("v", "c", 2)], "rank")
    assert split.evaluate(offered, 1)["hit_rate"] == 0.5
    assert split.evaluate(offered, 1, exclude_seen=True)["hit_rate"] == 1


def test_a_target_id_scores_each_row_on_its_own():
    split = sqlsplit.leave_last_out(log_of([("u", item, n) for n, item in enumerate("abc")]), 2)
    offered = lists([("u", "b", 2, 0), ("u", "b", 2, 1), ("u", "c", 1, 1)], "score", "target_id")
    assert split.evaluate(offered)["mrr"] == 0.75
    assert split.evaluate(offered, exclude_seen=True)["mrr"] == 1
    with pytest.raises(sqlsplit.SplitError, match="target_id 2 is not that of a test row"):
        split.evaluate(lists([("u", "b", 1, 2)], "score", "target_id"))


@pytest.mark.slow
def test_ids_of_another_type_match_or_raise(tmp_path):
    numbers = sqlsplit.leave_last_out(log_of([(1, 7, 1), (1, 8, 2)]))
    (tmp_path / "lists.csv").write_text("userId,movieId,score\n1,8,0.5\n")
    for offered in (lists([("1", "8", 1)]), lists([(1.0, 8.0, 1)]), tmp_path / "lists.csv"):
        assert numbers.evaluate(offered)["hit_rate"] == 1
    padded = sqlsplit.leave_last_out(log_of([(1, "7", 1), (1, "008", 2)]))
    with pytest.raises(sqlsplit.SplitError, match=r"such as '8'. They are int64, and the log's"):
        padded.evaluate(lists([(1, 7, 2), (1, 8, 1)]))
    with pytest.raises(sqlsplit.SplitError, match="encoded"):
        numbers.evaluate(lists([(0, 1, 1)]))
    assert numbers.encode().evaluate(lists([(0, 1, 1)]))["hit_rate"] == 1
    with pytest.warns(sqlsplit.SplitWarning, match="1 of the 2 items"):
        assert numbers.evaluate(lists([(1, 9, 2), (1, 8, 1)]))["mrr"] == 0.5


@pytest.mark.parametrize(
    ("offered", "arguments", "message"),
    [
        (lists([("u", "a", 1)], "weight"), {}, "score or rank"),
        (lists([("u", "a", 1.0), ("u", "b", math.nan)]), {}, "Row 2 .* no score"),
        (lists([("u", "a", "high")]), {}, "'score' .* holds string"),
        ({"user": [1], "item": [3, 4]}, {}, "A dict maps column names"),
        ({"u": "ab"}, {}, "a list of items, best first, but 'u' has a str"),
        ({"u": {"a", "b"}}, {}, "'u' has a set"),
        ({"u": ["a", 1]}, {}, "ids of one type"),
        (lists([("u", "a", 1)]), {"k": []}, "k must be"),
        (lists([("u", "a", 1)]), {"k": [5, 2.5]}, "k must be"),
        (lists([("u", "a", 1)]), {"like": "ranx"}, "like must be"),
        (lists([("u", "a", 1)]), {"k": 0}, "k must be"),
        (lists([("u", "a", 1)]), {"part": "validation"}, "validation is empty"),
    ],
)
def test_bad_recommendations_are_refused(split, offered, arguments, message):
    with pytest.raises(sqlsplit.SplitError, match=message):
        split.evaluate(offered, **arguments)


def test_the_logs_own_column_beats_a_more_usual_name():
    table = pa.table({"user": [1, 1], "asin": ["a", "b"], "parent_asin": ["b", "a"], "ts": [1, 2]})
    split = sqlsplit.leave_last_out(table, item="parent_asin")
    assert split.evaluate(split.test.append_column("score", [[1]]))["hit_rate"] == 1


def test_train_items_after_the_target_are_seen_too():
    split = sqlsplit.random_split(log_of([("u", i, n) for n, i in enumerate("abcde")]), seed=10)
    assert split.test["item_id"].to_pylist() == ["a"]
    offered = lists([("u", item, n) for n, item in enumerate("bcdea")], "rank")
    assert split.evaluate(offered, 1, exclude_seen=True)["hit_rate"] == 1


@pytest.mark.parametrize(
    ("offered", "message"),
    [
        (lists([("u", "b", 1)]), "1 of the 2 users in test have no recommendations"),
        (lists([("u", "b", 1), ("u", "a", 1), ("v", "a", 1)]), "In 1 of 2 lists all items tie"),
        (lists([("u", "c", 1, 0), ("v", "c", 1, 1)], "score", "target_id"), "another part"),
    ],
)
def test_lists_that_would_mislead_give_a_warning(split, offered, message):
    with pytest.warns(sqlsplit.SplitWarning, match=message):
        split.evaluate(offered)


@pytest.mark.slow
@portion(0.5)
@given(valid_cases())
def test_exclude_seen_takes_out_train_and_history_under_any_clock_and_tie_rule(case):
    with quietly():
        split = case.splits(sqlsplit)[0].encode()
        for part in [name for name in ("validation", "test") if getattr(split, name).num_rows]:
            seen = (split.matrix() + split.history_matrix(part)).toarray()
            users, items = split.users(part).to_pylist(), range(seen.shape[1])
            unseen = {user: [item for item in items if not seen[user, item]] for user in users}
            found = split.evaluate(dict.fromkeys(users, items), 2, part=part, exclude_seen=True)
            assert found == split.evaluate(unseen, 2, part=part)


@pytest.mark.parametrize("offered", [{}, {"u": []}, {"user": [], "item": [], "rank": []}])
def test_no_recommendations_at_all_score_zero(split, offered):
    with pytest.warns(sqlsplit.SplitWarning, match="2 of the 2 users"):
        assert set(split.evaluate(offered, 2**63 - 1, exclude_seen=True).values()) == {0}


def test_a_score_that_is_no_number_is_shown(tmp_path):
    split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "time": [1, 2]})
    (path := tmp_path / "lists.csv").write_text("user,item,score\n1,7,0.5\n1,8,#DIV/0!\n")
    with pytest.raises(sqlsplit.SplitError, match=r"'score' .* such as '#DIV/0!' in row 2\."):
        split.evaluate(path)

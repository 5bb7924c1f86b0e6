"""Seeded random tasks, as calls for the CLI or dbt, with the rows that Python gives."""

from dataclasses import dataclass
from random import Random

import pyarrow as pa
import pytest
from comparing import quietly
from macro_logs import shop

import sqlsplit

METRICS = ["hit_rate", "precision", "recall", "ndcg", "mrr", "map", "coverage", "auc"]
METRICS += ["popularity", "novelty", "tail_share", "invalid_share", "gini"]
LIKE = [None, None, "recbole", "replay", "lenskit", "rectools", "mult-vae", "dacrema"]
CUT = {"test": 0.3, "validation": 0.2}
# The steps, and what SQL must be told of the protocol.
SPLITS = [
    ([("time_cut", CUT | {"gap": 900})], {}),
    ([("time_cut", CUT | {"eligible": "bought"}), ("drop_cold", {"history": True})], {}),
    ([("holdout_items", CUT), ("pick_targets", {"target": "last"})], {}),
    ([("holdout_users", CUT | {"fold_in": 0.5})], {"folds_in": True}),
    ([("holdout_users", CUT | {"fold_in": 0.5, "fold_in_by": "random"})], {"drawn_context": True}),
    ([("random_split", CUT)], {"time": None}),
    ([("leave_last_out", {"n": 2, "validation": 1})], {}),
]
RIVALS = ["all", "drawn", "catalogue", "scored", "listed", "all", "negatives", "dated"]


@dataclass
class Case:
    log: pa.Table
    steps: list
    # For each macro, its arguments and Python's rows. A table among the arguments is a source.
    calls: dict


def drawn_case(seed):
    random = Random(seed)
    log = shop(seed).drop_null()
    log = log.append_column("stars", [[random.randrange(4) for _ in range(len(log))]])
    steps, told = SPLITS[seed % len(SPLITS)]
    if timeless := "time" in told:
        log, told = log.drop_columns("timestamp"), {"time": None}
    ties = {} if timeless else {"ties": random.choice(["input", "hash"])}
    (protocol, arguments), *filters = steps
    with quietly():
        split = getattr(sqlsplit, protocol)(log, **arguments, **ties)
        for name, each in filters:
            split = getattr(split, name)(**each)
        terms = _terms(random, split, log, RIVALS[seed % len(RIVALS)])
        calls = _calls(random, split, log, terms)
    steps = [(protocol, arguments | ties | {"keep_assigned": True})]
    steps += [(name, each | (ties if name == "pick_targets" else {})) for name, each in filters]
    return Case(log, steps, {m: (given | told | ties, rows) for m, (given, rows) in calls.items()})


def _terms(random, split, log, rivals):
    terms = {
        "part": random.choice(["test", "validation"]),
        "per": random.choice(["user", "visit", *["target"] * (rivals != "scored")]),
        "exclude_seen": random.random() < 0.5,
        "frozen": random.random() < 0.5,
        "relevance": random.choice(["stars", "bought", *[None, None] * (rivals != "scored")]),
        "sample": random.choice([None, None, 5]),
        "seed": random.randrange(9),
    }
    items = [*sorted(set(log["item_id"].to_pylist())), "new"]
    if rivals in ("listed", "negatives"):
        rows = _lists(random, split.task(**terms), terms["per"], items, 12)
        return terms | {"negatives" if rivals == "negatives" else "candidates": rows}
    if rivals in ("catalogue", "dated"):
        stock = {"item_id": random.choices(items, k=60)}
        if rivals == "dated" and "timestamp" in log.column_names:
            for name in ("available_from", "available_until"):
                stock[name] = random.choices([None, *log["timestamp"].to_pylist()[:3]], k=60)
        return terms | {"candidates": pa.table(stock)}
    return terms | {"drawn": {"negatives": 4}, "scored": {"candidates": "scored"}}.get(rivals, {})


def _lists(random, task, per, items, size):
    """Items for each query, which is named in one of the ways that there are."""
    own = {"user": [], "target": ["target_id"]}.get(per, [per])
    keys = random.choice([["query_index"], ["user_id", *own], ["query_index", "user_id"]])
    named = task.queries.select(keys).to_pylist()
    rows = [row | {"item_id": item} for row in named for item in random.choices(items, k=size)]
    return pa.Table.from_pylist(rows)


def _calls(random, split, log, terms):
    task, scoring = split.task(**terms), {"equal_scores": random.choice(["id", "worst", "best"])}
    items = [*log["item_id"].to_pylist(), *["new", "unheard of"] * 9]
    lists = _lists(random, task, terms["per"], items, 25)
    scores = [random.choice([*range(12), float("-inf")]) for _ in range(len(lists))]
    lists = lists.append_column("score", pa.array(scores, pa.float64()))
    metrics = random.choice([METRICS[:7], METRICS, ["ndcg", "novelty"]])
    measure = {"k": [1, 3, 8], "like": random.choice(LIKE), "metrics": metrics}
    judged = split.task(**terms, **scoring)
    run, means = judged.score(lists, model="m", **measure), judged.evaluate(lists, **measure)
    keys = task.queries.select([n for n in task.queries.column_names if n != "timestamp"])

    def at(k, figures):
        return {"k": k} | {m: figures[m if m in figures else f"{m}@{k}"] for m in metrics}

    by_query = zip(keys.to_pylist(), run.to_pylist(), strict=True)
    max_length = random.choice([None, 3])
    queries = task.sequences(max_length).to_pylist()
    if "negatives" in terms or "candidates" in terms:
        listed = task.candidates.to_pylist() if task.candidates is not None else None
        for n, row in enumerate(queries):
            own = [each["item_id"] for each in listed or [] if each["query_index"] == n]
            row["candidates"] = None if listed is None else own
    names = ["popular", *["repeat"] * (not terms["exclude_seen"])]
    name = random.choice(names + ["recent", "next"] * ("timestamp" in log.column_names))
    window = {"window": random.choice([None, "3h"])} if name == "recent" else {}
    best = task.baseline(name, 3, **window).to_pylist()
    scored = {"recommendations": lists, **terms, **scoring, **measure}
    return {
        "queries": (terms | {"max_length": max_length}, queries),
        "baseline": (
            {"name": name, "k": 3, **terms, **window},
            [keys.to_pylist()[row["query_index"]] | row for row in best],
        ),
        "score": (scored, [key | at(k, row) for key, row in by_query for k in measure["k"]]),
        "evaluate": (scored, [at(k, means) for k in measure["k"]]),
    }


def with_sources(arguments, store):
    return {k: store(v) if isinstance(v, pa.Table) else v for k, v in arguments.items()}


def assert_same(result, expected, call):
    assert not isinstance(result, str), f"{call}\n{result}"
    # Python gives NaN for a mean over no query.
    wanted = [{k: None if v != v else v for k, v in row.items()} for row in expected]
    near = [{k: pytest.approx(v, abs=1e-12) for k, v in row.items()} for row in wanted]
    assert result.to_pylist() == near, call
    assert not expected or result.column_names == list(expected[0]), call

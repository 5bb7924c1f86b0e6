"""Scoring, beside the counting trial and the libraries that compute the same metrics.

Each contender returns its mean NDCG, so that the table shows whether all did the same work.
"""

from functools import partial
from types import SimpleNamespace

import frames
import numpy as np
import trials
from contenders import contender

K, FACTORS = 10, 64
_OURS = ["sqlsplit.front", "duckdb", "pyarrow"]


def scorer(label, load, modules=_OURS, **options):
    return contender(label, load, modules, parts=lambda *_: {}, **options)


def _task(path, exclude_seen=True, scored=False):
    made = frames.lists(path)
    made.task = made.split.task(exclude_seen=exclude_seen)
    if scored:
        made.task.score(made.recommended, model="first")
    return made


@scorer("`evaluate`, after the first call", _task)
def sqlsplit_evaluate(made):
    return made.task.evaluate(made.recommended, K)["ndcg"]


@scorer("`task` and its first `evaluate`", frames.lists, reload=True)
def sqlsplit_first_evaluate(made):
    return made.split.task(exclude_seen=True).evaluate(made.recommended, K)["ndcg"]


@scorer("`fingerprint`", _task, reload=True)
def sqlsplit_fingerprint(made):
    return made.task.fingerprint()


@scorer("`compare`, after a first `score`", partial(_task, scored=True), reload=True)
def sqlsplit_compare(made):
    return made.task.compare({"model": made.recommended}, K).table


@scorer("`compare`, on a new task", _task, reload=True)
def sqlsplit_first_compare(made):
    return made.task.compare({"model": made.recommended}, K).table


def _tables(path):
    import duckdb

    made, connection = frames.lists(path), duckdb.connect()
    connection.from_arrow(made.recommended).create("lists")
    connection.from_arrow(made.split.test).create("targets")
    connection.from_arrow(made.split.train).select("user_id, item_id").distinct().create("seen")
    return connection


@scorer("the counting trial", _tables, ["duckdb"])
def trial_counting(connection):
    return connection.sql(trials.COUNTING).fetchall()[0][0]


@scorer("sqlsplit", partial(_task, exclude_seen=False))
def sqlsplit_all_items(made):
    return made.task.evaluate(made.recommended, K)["ndcg"]


def _dicts(path):
    """The relevant items and the lists, as dicts by user and item."""
    test, columns = frames.arrays_and_lists(path)
    users = [str(user) for user in test["user_id"]]
    items, scores = (columns[name].reshape(len(users), -1) for name in ("item_id", "score"))
    relevant = {user: {str(item): 1} for user, item in zip(users, test["item_id"], strict=True)}
    lists = {
        user: dict(zip(map(str, row.tolist()), values.tolist(), strict=True))
        for user, row, values in zip(users, items, scores, strict=True)
    }
    return relevant, lists


def _ranx_input(path):
    from ranx import Qrels, Run

    relevant, lists = _dicts(path)
    return Qrels(relevant), Run(lists)


@scorer("ranx", _ranx_input, ["ranx"], environment="ranx")
def ranx_evaluate(given):
    from ranx import evaluate

    names = ["hit_rate", "precision", "recall", "ndcg", "mrr", "map"]
    return float(evaluate(*given, [f"{name}@{K}" for name in names])[f"ndcg@{K}"])


def _trec_input(path):
    from pytrec_eval import RelevanceEvaluator

    relevant, lists = _dicts(path)
    names = {f"{name}.{K}" for name in ["success", "P", "recall", "ndcg_cut", "map_cut"]}
    return RelevanceEvaluator(relevant, {*names, "recip_rank"}), lists


@scorer("pytrec_eval", _trec_input, ["pytrec_eval"])
def trec_evaluate(given):
    evaluator, lists = given
    return float(np.mean([each[f"ndcg_cut_{K}"] for each in evaluator.evaluate(lists).values()]))


@scorer("RePlay on Polars", frames.polars_lists, ["replay.metrics"], environment="replay")
def replay_evaluate(made):
    from replay import metrics

    names = ["HitRate", "Precision", "Recall", "NDCG", "MRR", "MAP"]
    chosen = [getattr(metrics, name)(K) for name in names]
    offline = metrics.OfflineMetrics(chosen, query_column="user_id", rating_column="score")
    return float(offline(made.recommended, made.test)[f"NDCG@{K}"])


def _factors(path):
    """As many items as users, 20 distinct items a user, and tastes that lean to the last one."""
    users = frames.arrow(path).num_rows // 50
    draw = np.random.default_rng(0)
    items = (draw.permutation(users)[:, None] + np.arange(20) * 7) % users
    tastes, traits = draw.standard_normal((2, users, FACTORS), np.float32)
    return SimpleNamespace(items=items, tastes=tastes + traits[items[:, -1]] / 3, traits=traits)


def _factors_and_task(path):
    import sqlsplit

    made = _factors(path)
    rows = np.arange(made.items.size)
    log = {"user_id": rows // 20, "item_id": made.items.ravel(), "timestamp": rows}
    made.task = sqlsplit.leave_last_out(log).encode().task()
    return made


@scorer("sqlsplit", _factors_and_task)
def sqlsplit_factors(made):
    def scores(queries):
        return made.tastes[queries["user_id"]] @ made.traits.T

    return made.task.evaluate(scores, K)["ndcg"]


def _factors_and_matrices(path):
    from scipy.sparse import csr_matrix

    made = _factors(path)
    size = len(made.items)
    made.train, made.test = (
        csr_matrix(
            (np.ones(items.size, np.float32), items.ravel(), np.arange(size + 1) * items.shape[1]),
            (size, size),
        ).sorted_indices()
        for items in (made.items[:, :-1], made.items[:, -1:])
    )
    return made


@scorer("recometrics", _factors_and_matrices, ["recometrics"], environment="recometrics")
def recometrics_factors(made):
    from recometrics import calc_reco_metrics

    given = made.train, made.test, made.tastes, made.traits
    found = calc_reco_metrics(*given, k=K, recall=True, hit=True, rr=True)
    return float(found[f"NDCG@{K}"].mean())

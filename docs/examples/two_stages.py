"""A shop's two stages: candidates, a ranker with point-in-time features, and the score of both.

Usage: python docs/examples/two_stages.py

It needs scikit-learn. The shop is synthetic: this script draws its log, so the figures show how
the steps fit together, and nothing about real shoppers.
"""

import duckdb
import numpy as np
import pyarrow as pa
from sklearn.linear_model import LogisticRegression

import sqlsplit

USERS, ITEMS, AISLES, DAYS = 600, 200, 10, 42
DAY = 86_400
CANDIDATES, K = 30, 5

# Each candidate gets the discount that held at its query's moment, and never a later one.
FEATURES = """
SELECT query_index, retrieved.item, relevance, score, discount
FROM retrieved
INNER JOIN queries USING (query_index)
INNER JOIN item_map ON item_map.index = retrieved.item
ASOF JOIN discounts ON discounts.item = item_map.id AND discounts.time <= queries.time
ORDER BY query_index, retrieved.item
"""


def synthetic_shop():
    """Views and purchases, and each item's discounts, which change every other day.

    A user favours one aisle, and on a visit views three items, more readily the cheaper they are.
    """
    draw = np.random.RandomState(0)
    cuts = draw.choice([0, 0.25, 0.5], (DAYS // 2, ITEMS), p=[0.8, 0.1, 0.1])
    discounts = [
        {"item": item, "time": period * 2 * DAY, "discount": cut}
        for (period, item), cut in np.ndenumerate(cuts)
    ]
    appeal, events = draw.lognormal(0, 0.5, ITEMS), []
    for user in range(USERS):
        taste = np.where(np.arange(ITEMS) % AISLES == user % AISLES, 20, 1)
        for day in draw.choice(DAYS, 8, replace=False).tolist():
            pull = appeal * taste * np.exp(5 * cuts[day // 2])
            items = draw.choice(ITEMS, 3, replace=False, p=pull / pull.sum()).tolist()
            steps = [(item, "view") for item in items] + [(items[0], "buy")] * (draw.rand() < 0.6)
            events += [
                {"user": user, "item": item, "time": day * DAY + 60 * n, "day": day, "event": event}
                for n, (item, event) in enumerate(steps)
            ]
    return pa.Table.from_pylist(events), pa.Table.from_pylist(discounts)


def first_stage(split, task):
    """Scores each item by the train users that it shares with the history's items."""
    train, history = split.matrix("train"), task.history_matrix()
    affinity = history @ (train.T @ train)
    return affinity.toarray() / history.sum(axis=1)[:, None].clip(min=1)


def labelled_rows(split, task, discounts):
    """The first stage's best items for each query, with features and the label `relevance`."""
    with duckdb.connect() as database:
        database.register("retrieved", task.top(first_stage(split, task), CANDIDATES))
        database.register("queries", task.queries)
        database.register("item_map", split.item_map)
        database.register("discounts", discounts)
        return pa.table(database.sql(FEATURES))


def features(rows):
    return np.column_stack([np.log1p(rows["score"]), rows["discount"]])


def main():
    events, discounts = synthetic_shop()
    log = sqlsplit.read(events, time="time", time_unit="s")
    split = sqlsplit.time_cut(log, cutoff=(DAYS - 7) * DAY, validation="7d").encode()
    # One list for each visit that ends in a purchase, from what was known at the cut.
    terms = {"per": "day", "relevance": "event = 'buy'", "frozen": True}

    # The first stage has not trained on validation's week, so its lists there are honest examples.
    rows = labelled_rows(split, split.task("validation", **terms), discounts)
    ranker = LogisticRegression(tol=1e-9).fit(features(rows), rows["relevance"])
    print(f"The ranker learnt from {len(rows):,} labelled rows.")

    rows = labelled_rows(split, split.task(**terms), discounts)
    retrieved = rows.select(["query_index", "item", "score"])
    reranked = retrieved.set_column(2, "score", [ranker.decision_function(features(rows))])
    # A purchase that the first stage missed stays a miss, so this scores both stages together.
    task = split.task(**terms, candidates=retrieved)
    print(task)
    models = {"first stage": retrieved, "both stages": reranked}
    print(task.compare(models, K, metrics=["recall", "ndcg"]))


if __name__ == "__main__":
    main()

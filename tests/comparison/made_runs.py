"""Runs with chosen figures, for tests that know the right answer."""

import numpy as np
import pyarrow as pa

from sqlsplit.features.comparison import runs as layout

TERMS = {"part": "test", "exclude_seen": True, "catalogue": 50}


def run_of(model, values, users=None, *, dataset=None, fold=None, seed=None, **others):
    """`values` is each query's ndcg@10, or a dict of such columns."""
    columns = values if isinstance(values, dict) else {"ndcg@10": values}
    size = len(next(iter(columns.values())))
    users = [str(user) for user in (range(size) if users is None else users)]
    usual = {"task": f"task {dataset} {fold}", "terms": TERMS, "like": None, "baseline": False}
    same = layout.labels(dataset=dataset, fold=fold, model=model, seed=seed)
    table = pa.table({"query_index": np.arange(size), "user": users, **columns})
    return layout.as_run(table, same | layout.constants(queries=size, **usual | others))


def study(models, folds=(0, 1, 2), dataset=None, metrics=("ndcg@10",), size=60):
    """`models` has each one's level and seeds. Users recur, within a fold too."""
    draw, runs = np.random.default_rng(0), []
    ease = draw.random(size) / 4
    for fold in folds:
        users = draw.integers(size, size=size + draw.integers(20))
        for model, (level, seeds) in models.items():
            for seed in seeds:
                mean = level + ease[users] + 0.01 * (seed or 0)
                values = {metric: mean + draw.random(len(users)) / 4 for metric in metrics}
                runs.append(run_of(model, values, users, fold=fold, seed=seed, dataset=dataset))
    return runs


def rows_by(found, *keys):
    rows = found.table.to_pylist()
    return {tuple(row[key] for key in keys) if keys[1:] else row[keys[0]]: row for row in rows}

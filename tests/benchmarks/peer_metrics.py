"""Score seeded rankings with the real RePlay, RecTools, LensKit and RecBole, and with `like=`.

The exit status is 1 if a peer's figure differs from ours, or from the one that the tests hold. Each
peer runs this same file in its own environment, which has no sqlsplit, so each side imports what it
needs.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import environments
from metric_cases import (
    CASES,
    CONFIRMED_TRAITS,
    CROWDED,
    METRICS,
    TEST_TIME,
    TOLERANCE,
    TRAITS,
    Case,
    confirmed,
)

Figures = dict[str, float]
COLUMNS = (*METRICS, *TRAITS)


def ours(case: Case, **options) -> Figures:
    import pyarrow as pa

    import sqlsplit

    split = sqlsplit.time_cut(pa.table(case.log()), cutoff=TEST_TIME)
    # Some cases have short and missing lists on purpose.
    with warnings.catch_warnings(action="ignore", category=sqlsplit.SplitWarning):
        return split.task().evaluate(
            pa.table(case.recommendations()), case.k, check=False, **options
        )


def in_replay(case: Case) -> Figures:
    import pandas as pd
    from replay import metrics

    lists = pd.DataFrame(case.recommendations()).assign(rating=lambda rows: -rows["rank"])
    train, test = (_frame(rows) for rows in (case.train, case.test))
    names = ["HitRate", "Precision", "Recall", "NDCG", "MRR", "MAP", "Coverage"]
    figures = {}
    for metric, name in zip(METRICS, names, strict=True):
        measure = getattr(metrics, name)(case.k, query_column="user_id")
        [figures[metric]] = measure(lists, train if metric == "coverage" else test).values()
    return figures


def in_rectools(case: Case) -> Figures:
    import pandas as pd
    from rectools import metrics

    names = ["HitRate", "Precision", "Recall", "NDCG", "MRR", "MAP"]
    measures = [getattr(metrics, name)(case.k) for name in names]
    measures.append(metrics.CatalogCoverage(case.k, normalize=True))
    return metrics.calc_metrics(
        dict(zip(METRICS, measures, strict=True)),
        reco=pd.DataFrame(case.recommendations()),
        interactions=_frame(case.test),
        catalog={item for _, item in case.train},
    )


def traits_in_rectools(case: Case) -> Figures:
    import pandas as pd
    from rectools import metrics

    measures = [metrics.AvgRecPopularity(case.k), metrics.MeanInvUserFreq(case.k)]
    return metrics.calc_metrics(
        dict(zip(TRAITS, measures, strict=True)),
        reco=pd.DataFrame(case.recommendations()),
        prev_interactions=_frame(case.train),
    )


def in_lenskit(case: Case) -> Figures:
    import numpy as np
    from lenskit.data import ItemList, ItemListCollection
    from lenskit.metrics import RunAnalysis, ranking

    def collect(by_user: dict[int, list[int]], ordered: bool) -> ItemListCollection:
        lists = {
            user: ItemList(item_ids=np.array(items, dtype=np.int64), ordered=ordered)
            for user, items in by_user.items()
        }
        return ItemListCollection.from_dict(lists, key="user_id")

    names = ["Hit", "Precision", "Recall", "NDCG", "RecipRank", "AveragePrecision"]
    analysis = RunAnalysis()
    for metric, name in zip(METRICS[:-1], names, strict=True):
        analysis.add_metric(getattr(ranking, name)(case.k), metric)
    result = analysis.measure(collect(case.lists, True), collect(case.relevant, False))
    return result.list_summary()["mean"].to_dict()


def in_recbole(case: Case) -> Figures:
    """Run its trainer on a model whose scores are the case's ranking.

    RecBole always ranks k items, so misses fill a short list, and coverage then says nothing.
    """
    import torch
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.evaluator.metrics import ItemCoverage
    from recbole.model.general_recommender import Pop
    from recbole.trainer import Trainer

    def score(user: int, item: int) -> int:
        if item in case.lists[user]:
            return len(case.lists[user]) - case.lists[user].index(item)
        return -1 if item in case.relevant[user] else 0

    class Given(Pop):
        def full_sort_predict(self, interaction):
            users = dataset.id2token("user_id", interaction["user_id"].numpy())
            items = dataset.field2id_token["item_id"][1:]
            rows = [[0.0] + [score(int(user), int(item)) for item in items] for user in users]
            return torch.tensor(rows)

    folder = Path("case")
    folder.mkdir(exist_ok=True)
    # It wants a validation file. A train row there adds no item, and hides none that is listed.
    parts = {"train": case.train, "valid": case.train[:1], "test": case.test}
    for part, rows in parts.items():
        lines = "".join(f"{user}\t{item}\n" for user, item in rows)
        (folder / f"case.{part}.inter").write_text(f"user_id:token\titem_id:token\n{lines}")
    names = ["Hit", "Precision", "Recall", "NDCG", "MRR", "MAP"]
    settings = {
        "data_path": ".",
        "benchmark_filename": list(parts),
        "metrics": names,
        "topk": [case.k],
        "valid_metric": f"Hit@{case.k}",
        "metric_decimal_place": 15,
        "use_gpu": False,
    }
    # RecBole would take this script's arguments for settings.
    del sys.argv[1:]
    config = Config("Pop", "case", config_dict=settings)
    dataset = create_dataset(config)
    train, _, test = data_preparation(config, dataset)
    model = Given(config, train.dataset)
    found = Trainer(config, model).evaluate(test, load_best_model=False)
    figures = {
        metric: found[f"{name.lower()}@{case.k}"]
        for metric, name in zip(METRICS[:-1], names, strict=True)
    }
    if all(len(items) >= case.k for items in case.lists.values()):
        # In 1.2.1 the trainer fails on ItemCoverage, so the metric is called by itself.
        tops = torch.cat([model.full_sort_predict(batch[0]).topk(case.k).indices for batch in test])
        items = train.dataset.num("item_id")
        figures["coverage"] = ItemCoverage(config).get_coverage(tops.numpy(), items)
    return figures


def _frame(rows: list[tuple[int, int]]):
    import pandas as pd

    return pd.DataFrame(rows, columns=["user_id", "item_id"])


PEERS = {"replay": in_replay, "rectools": in_rectools, "lenskit": in_lenskit, "recbole": in_recbole}


def theirs(peer: str, cache: Path = environments.CACHE) -> dict[str, Figures]:
    """The real peer's figures, by case."""
    python = environments.peer(peer, cache.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "figures.json")
        command = [python, "-W", "ignore", Path(__file__).resolve(), "--inside", peer, result]
        subprocess.run(command, cwd=scratch, check=True)
        return json.loads(result.read_text())


def inside(peer: str) -> dict[str, Figures]:
    found = {name: PEERS[peer](case) for name, case in CASES.items()}
    if peer == "rectools":
        for name, case in CROWDED.items():
            found[name] |= traits_in_rectools(case)
    return found


def line(case: str, figures: Figures) -> str:
    cells = (f"{figures[metric]:.10f}" if metric in figures else "-" for metric in COLUMNS)
    return " ".join([f"{case:<8}", *(f"{cell:>12}" for cell in cells)])


def differences(peer: str, case: str, figures: Figures) -> list[str]:
    sides = {"ours is": ours(CASES[case], like=peer), "the tests hold": confirmed(peer, case)}
    if peer == "rectools":
        sides["ours is"] |= ours(CROWDED[case], metrics=TRAITS)
        sides["the tests hold"] |= CONFIRMED_TRAITS[case]
    return [
        f"{peer}, {case}: {metric} is {figures.get(metric)}, but {side} {expected.get(metric)}"
        for side, expected in sides.items()
        for metric in COLUMNS
        if metric in figures or metric in sides["the tests hold"]
        # A missing figure becomes NaN, which is near nothing.
        if not abs(figures.get(metric, math.nan) - expected.get(metric, math.nan)) <= TOLERANCE
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", choices=PEERS, help="All of them if unset.")
    parser.add_argument("--cache", type=Path, default=environments.CACHE, metavar="DIR")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        peer, result = flags.inside
        Path(result).write_text(json.dumps(inside(peer)))
        return
    surprises = []
    for peer in flags.peer or PEERS:
        found = theirs(peer, flags.cache)
        print(" ".join([f"{peer:<8}", *(f"{metric:>12}" for metric in COLUMNS)]))
        for case, figures in found.items():
            print(line(case, figures))
            surprises += differences(peer, case, figures)
        print()
    if surprises:
        sys.exit("\n".join(surprises))
    print(f"Every figure agrees to {TOLERANCE}.")


if __name__ == "__main__":
    main()

"""Seeded random chains from cleaning to metrics, and what Python makes of each."""

import warnings
from dataclasses import dataclass
from random import Random

import pyarrow as pa
import pytest

import sqlsplit
from sqlsplit.features.comparison.metrics import ACCURACY, TRAITS

METRICS = [*ACCURACY, "coverage", "auc", *TRAITS, "gini"]
TOOLS = ["recbole", "lenskit", "rectools", "replay", "mult-vae", "dacrema"]
START, STEP = 1_700_000_000, 900


def shop(seed, size=300):
    """Views and purchases over a day, with ties, copies, repeats and missing keys."""
    random = Random(seed)
    steps = [random.randrange(100) for _ in range(size)]
    rows = pa.table(
        {
            "shopper": [None] + [int(random.expovariate(1 / 12)) for _ in steps[1:]],
            "thing": [f"i{int(random.expovariate(1 / 16))}" for _ in steps],
            "clicked": [START + STEP * step for step in steps[1:]] + [None],
            "visit": [step // 12 for step in steps],
            "bought": [random.random() < 0.4 for _ in steps],
            "stars": [random.randrange(4) for _ in steps],
        }
    )
    return rows.take([*range(size), *random.sample(range(size), size // 15)])


@dataclass
class Chain:
    log: pa.Table
    options: dict
    cleaning: list
    protocol: tuple
    filters: list
    terms: dict
    # The tables that `negatives` or `candidates` names.
    sources: dict
    baseline: dict
    measure: dict
    seed: int

    def __repr__(self):
        return repr({k: v for k, v in vars(self).items() if k not in ("log", "sources")})

    def split(self):
        log = sqlsplit.read(self.log, **self.options)
        for name, arguments in self.cleaning:
            log = getattr(log, name)(**arguments)
        name, arguments = self.protocol
        split = getattr(sqlsplit, name)(log, **{k: v for k, v in arguments.items() if k != "fold"})
        split = split[arguments["fold"]] if "fold" in arguments else split
        for name, arguments in self.filters:
            split = getattr(split, name)(**arguments)
        return split

    def steps(self):
        """The macros up to the labelled table. No argument is given after the protocol's call."""
        cleaning = [(n, a | self.options | {"keep_dropped": True}) for n, a in self.cleaning]
        return [*cleaning, (self.protocol[0], self.protocol[1] | self.options), *self.filters]

    def lists(self, task):
        """A model's scores, with ties, repeats, gaps, unknown items and queries that it lacks."""
        random, rows = Random(self.seed), []
        key = random.choice(["query_index", "shopper"])
        for name in sorted(set(task.queries[key].to_pylist())):
            items = [f"i{n}" for n in random.sample(range(60), random.randrange(1, 30))]
            for item in [*items, *random.sample([items[0], "unknown"], random.randrange(3))]:
                rows.append({key: name, "item_id": item, "score": random.randrange(12) / 2})
        names = ["user_id" if key == "shopper" else key, "item_id", "score"]
        return pa.Table.from_pylist(rows).rename_columns(names)

    def expected(self):
        """Python's results, as far as it does not refuse."""
        found = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sqlsplit.SplitWarning)
            try:
                found["split"] = split = self.split()
                found["task"] = task = split.task(**self.terms | self.sources)
                found["lists"] = self.lists(task)
                found["means"] = task.evaluate(found["lists"], **self.measure)
                found["baseline"] = task.baseline(**self.baseline)
            except sqlsplit.SplitError as error:
                found["refusal"] = str(error)
        return found


def chain(seed):
    random = Random(seed)

    def some(chance=0.35, **choices):
        return {k: random.choice(v) for k, v in choices.items() if random.random() < chance}

    within = {"session": ["visit"], "eligible": ["bought"], "copies": ["keep"]}
    targets = ["first", "last", "random"]
    cleaning = [
        ("dedup", some(keep=["last"], by=[["shopper", "thing", "clicked"]])),
        ("drop_repeats", {}),
        ("k_core", {"k": 2} | some(without_repeats=[True], rounds=[1])),
    ]
    protocols = {
        "leave_last_out": some(n=[2], validation=[1], short_users=["train"], **within),
        "user_ratio": some(0.5, test=[0.3], validation=[0.2], session=["visit"]),
        "last_window": {"duration": "4h"} | some(validation_duration=["2h"]),
        "time_cut": {"test": random.choice([0.3, "5h"])}
        | some(validation=[0.2], gap=["30min"], target=targets, look_ahead=[True], **within),
        "rolling": {"folds": 2, "horizon": "4h", "fold": random.randrange(2)}
        | some(validation=["3h"], target=targets, eligible=["bought"], look_ahead=[True]),
        "holdout_users": {"test": 0.4}
        | some(0.45, validation=[0.2], fold_in=[0.5], fold_in_by=["random"], seed=[3]),
        "holdout_items": some(validation=[0.2], by=["newest"], seed=[1]),
        "random_split": some(0.5, validation=[0.2], per_user=[True], session=["visit"]),
        "k_fold": {"k": 3, "fold": random.randrange(3)} | some(by=["user"]),
    }
    name = list(protocols)[seed % len(protocols)]
    filters = [
        ("drop_cold", some(history=[True], items=[False], users=[False])),
        ("drop_seen", some(frozen=[True])),
        ("train_k_core", {"k": 2}),
        ("pick_targets", some(0.5, target=["first", "last"], min_history=[3], share=[0.6])),
    ]
    terms = some(
        per=["target", "visit"],
        exclude_seen=[True, True, False],
        frozen=[True, False],
        relevance=["bought", "stars"],
        sample=[12],
        seed=[5],
        equal_scores=["id", "worst", "best"],
    )
    if {"validation", "validation_duration"} & set(protocols[name]):
        terms |= some(0.6, part=["validation"])
    pairs = [(user, f"i{item}") for user in range(99) for item in random.sample(range(70), 9)]
    by_user = pa.table(list(zip(*pairs, strict=True)), names=["user_id", "item_id"])
    items = [f"i{item}" for item in random.choices(range(40), k=45)]
    opens = [START + STEP * random.randrange(90) for _ in items]
    closes = [random.choice([None, at + STEP * 40]) for at in opens]
    catalogue = pa.table({"item_id": items, "available_from": opens, "available_until": closes})
    sources = random.choice(
        [{"negatives": by_user}, {"candidates": by_user}, {"candidates": catalogue}, *[{}] * 7]
    )
    if not sources:
        drawn = {"negatives": 6} | some(negatives_by=["popularity"])
        scored = {"candidates": "scored", "relevance": "bought", "per": "user"}
        terms |= random.choice([drawn, drawn, scored, *[{}] * 4])
    baseline = {"name": random.choice(["popular", "recent", "repeat", "next"]), "k": 4}
    return Chain(
        shop(seed),
        {"user": "shopper", "item": "thing", "time": "clicked"}
        | some(0.6, ties=["hash", "reversed", ["stars", "thing"]], tie_seed=[2]),
        random.sample(cleaning, random.choice([0, 0, 1, 2])),
        (name, protocols[name]),
        random.sample(filters, random.choice([0, 1, 1, 2])),
        terms,
        sources,
        baseline | (some(window=["6h"]) if baseline["name"] == "recent" else {}),
        {"k": [2, 5], "metrics": METRICS} | some(like=TOOLS),
        seed,
    )


def outcomes(labels):
    """The part or drop reason of each row."""
    return [row["drop_reason"] or row["split"] for row in labels.to_pylist()]


def assert_as_in_python(chain, expected, results):
    """`results` are the macros' labelled table, task, means and baseline, or their errors."""
    for name, result in zip(("split", "task", "means", "baseline"), results, strict=True):
        if name not in expected:
            assert "sqlsplit: " in str(result), (name, expected["refusal"], chain)
            return
        assert not isinstance(result, str), (name, result, chain)
        theirs, ours = _COMPARED[name](result, expected[name])
        assert theirs == ours, (name, chain)


def _labels(result, split):
    return outcomes(result), outcomes(split.labels)


def _queries(result, task):
    histories = task.sequences().to_pydict()
    keys = [name for name in ("query_index", "target_id", "visit") if name in histories]
    ours = {name: histories[name] for name in (*keys, "history")}
    ours |= {"user_id": histories["shopper"], "timestamp": task.queries["clicked"].to_pylist()}
    return result.drop_columns(["candidates", "answers"]).to_pydict(), ours


def _means(result, means):
    theirs = {
        name if name == "auc" else f"{name}@{row['k']}": row[name]
        for row in result.to_pylist()
        for name in METRICS
    }
    nan = float("nan")
    return {k: nan if v is None else v for k, v in theirs.items()}, pytest.approx(
        means, nan_ok=True
    )


def _lists(result, lists):
    ours = lists.select(["query_index", "thing", "rank"]).to_pydict()
    return [*result.select(["query_index", "item_id", "rank"]).to_pydict().values()], [
        *ours.values()
    ]


_COMPARED = {"split": _labels, "task": _queries, "means": _means, "baseline": _lists}

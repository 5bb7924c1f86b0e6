"""A split's paragraph is prose, and changes with every argument of every step."""

import pytest

import sqlsplit
from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.catalogue import STEPS
from sqlsplit.features.recipes.prose import sentences_of
from sqlsplit.features.recipes.steps import Call
from sqlsplit.features.recipes.wording import Wording

CUTS = {"test_cut": "noon", "test_end": "night", "validation_cut": "dawn"}
# What a step needs, and what makes its other arguments count.
BASE = {
    "where": {"sql": "a"},
    "k_core": {"k": 5},
    "train_k_core": {"k": 5},
    "sessionize": {"gap": "1h"},
    "last_window": {"duration": "1d"},
    "time_cut": {"test": 0.2, "validation": 0.1, "target": "random", "session": "s"},
    "rolling": {"folds": 3, "horizon": "7d", "fold": 0, "target": "random"},
    "k_fold": {"fold": 0},
    "pick_targets": {"share": 0.5},
}
# The paragraph has the cuts and the order of ties, and how a time is spelled changes no row.
ELSEWHERE = {"cutoff", "validation_cutoff", "end", "ties", "time_format", "time_unit"}


def prose(name, arguments):
    return ". ".join(sentences_of(Wording(Call(name, arguments), "`{}`".format, CUTS, 1)))


def others(argument):
    if argument.kind.name == "flag":
        return [not argument.default]
    return argument.kind.choices or [{"whole": 9, "share": 0.37}.get(argument.kind.name, "9")]


def test_every_argument_is_put_in_words():
    assert sqlsplit.Split and len(STEPS) > 20
    for name, function in STEPS.items():
        base = BASE.get(name, {})
        for argument in arguments_of(function):
            values = {base.get(argument.name, argument.default), *others(argument)}
            texts = {prose(name, base | {argument.name: value}) for value in values}
            assert len(texts) == len(values) or argument.name in ELSEWHERE, (name, argument.name)
            assert not any("=" in text or "We applied" in text for text in texts), texts


def test_what_has_no_words_is_still_stated():
    assert prose("new", {"n": 2}) == "We applied `new(n=2)`"


@pytest.mark.filterwarnings("ignore")
def test_cuts_are_dates_and_durations_are_words():
    day = 86_400
    log = {
        "user": [1, 2] * 10,
        "item": range(20),
        "ts": [19_723 * day + n * day for n in range(20)],
    }
    fold = sqlsplit.rolling(log, 2, "72h", gap=day // 2, target="last")[1].drop_cold(items=False)
    assert (
        "We evaluated on 2 rolling test windows of 3 days, 3 days apart. This is window 2, from "
        "2024-01-17 00:00:00 UTC to 2024-01-20 00:00:00 UTC, for which we trained on everything "
        "before the held-out period. Interactions exactly at a cut went to the earlier side, and "
        "those in the 12 hours before it were removed. In each held-out period we scored only the "
        "last interaction of each user, with their earlier ones as context. We removed held-out "
        "interactions whose user had no training or context interaction. "
    ) in fold.describe()
    assert r"the last 7\% of the interactions" in sqlsplit.time_cut(log, 0.07).describe("latex")

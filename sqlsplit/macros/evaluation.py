"""What is done with a split, as rules. Python runs the same templates from features/evaluation/.

A stage that no later one reads in some call is never run, so only checks and stages that replace
another need an `unless`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sqlsplit.core.rules.rule import ALWAYS, Condition, Rule, Stage
from sqlsplit.features.evaluation.negatives import NEGATIVES as DRAWING


def _own(name: str, template: str, unless: Condition = (), **given: object) -> Stage:
    return Stage(name, f"macros/task/{template}", unless, given=given)


def _view(name: str, template: str, unless: Condition = ()) -> Stage:
    return replace(_own(name, template, unless), stored=False)


def _giving(stages: Iterable[Stage], **values: object) -> list[Stage]:
    return [replace(stage, given=values | dict(stage.given)) for stage in stages]


def _checking_unless(stages: Iterable[Stage], unless: Condition) -> list[Stage]:
    return [replace(s, unless=[*s.unless, *unless]) if s.name == "problem" else s for s in stages]


# Queries and their histories.

_SCORED = _own("scored", "queries.scored")
_USABLE = [
    _own("problem", "queries.has_rows"),
    _own("problem", "queries.usable_grades", [{"graded": False}]),
    _own("problem", "queries.usable"),
]
_QUERIES = [
    _own("queries", "queries.queries"),
    _view("cold", "queries.cold"),
    Stage("visible", "evaluation/history.visible", stored=False),
]
_DRAWN = [
    _own("unordered", "queries.unordered"),
    _view("visible", "queries.drawn_rows"),
    _own("queries", "queries.drawn_moments"),
]
_TARGETS = [
    Stage("answers", "evaluation/queries.answers", stored=False),
    Stage("targets", "evaluation/queries.targets"),
    Stage("seen", "evaluation/history.seen"),
]
_TIMELINES = [
    _own("timelines", "queries.timelines"),
    Stage("lengths", "evaluation/timelines.lengths", stored=False),
]
_SEQUENCES = [*_TIMELINES, Stage("sequences", "evaluation/timelines.sequences")]

# A source of items by query.

_SHAPE = [_own("shape", "offers.shape"), _view("entries", "offers.entries")]
_RECOMMENDED = [_view("offer", "offers.recommendations"), *_SHAPE]
_ASKED = [
    _own("users", "offers.users"),
    _view("names", "offers.names"),
    _own("asked", "offers.asked"),
    _own("problem", "offers.known_ids"),
    _own("problem", "offers.known_keys"),
]
_COMPLETE = [_own("problem", "offers.usable_columns"), _own("problem", "offers.complete")]

# Which items compete.

*_ROUNDS, _LAST_ROUNDS = DRAWING.stages
_NEGATIVES = [*_ROUNDS, replace(_LAST_ROUNDS, name="drawn_negatives")]
_FIRST_DRAWS = [stage.name for stage in _NEGATIVES].index("state") + 1
_DRAWN_RIVALS = [
    _view("touched", "rivals.touched"),
    *_NEGATIVES[:_FIRST_DRAWS],
    Stage("state", "evaluation/negatives.of_queries"),
    *_NEGATIVES[_FIRST_DRAWS:],
]
_GIVEN_RIVALS = [
    _view("offer", "offers.rivals"),
    *_SHAPE,
    _own("lists", "offers.unranked"),
    *_COMPLETE,
    _view("further", "offers.no_further"),
    _own("matches", "offers.item_matches"),
    _own("items", "rivals.items"),
    _own("extents", "ranking.whole_extents"),
    *_ASKED,
    _own("restricted", "rivals.restricted"),
    _view("asked", "rivals.asked"),
    _own("problem", "rivals.each_has_some"),
    _own("problem", "rivals.usable_bounds"),
    _own("periods", "rivals.periods"),
]


def _other_than(competing: str) -> Condition:
    return [{"competing": c} for c in ("all", "drawn", "scored", "source") if c != competing]


_RIVALS = [
    *_giving(_checking_unless(_DRAWN_RIVALS, _other_than("drawn")), by="uniform"),
    *_giving(_checking_unless(_GIVEN_RIVALS, _other_than("source")), strictly=False),
    _own("candidates", "rivals.candidates"),
    _own("candidates", "rivals.unseen", [{"exclude_seen": False}]),
    _view("further", "rivals.further", _other_than("source")),
]
_TASK = [*_USABLE, *_QUERIES, *_DRAWN, *_TARGETS, *_RIVALS]

# From lists to metrics.

_LAST_ROUND = [_view("trying", "ranking.same"), _own("tried", "ranking.their_lists")]
_TOP = _own("top", "ranking.top")
_FIGURES = [
    *_RECOMMENDED,
    _own("lists", "offers.ranked"),
    *_COMPLETE,
    _own("matches", "offers.item_matches"),
    _own("items", "offers.items"),
    _view("lists", "ranking.without_padding"),
    _own("extents", "ranking.extents"),
    *_ASKED,
    _view("pending", "ranking.pending"),
    _view("trying", "ranking.same"),
    _view("tried", "ranking.near"),
    _own("found", "ranking.found_undated"),
    _own("pending", "ranking.short"),
    _view("settled", "ranking.settled"),
    *_LAST_ROUND,
    _own("found", "ranking.found_undated"),
    _view("contenders", "ranking.undated"),
    _TOP,
    _own("cuts", "scoring.cuts"),
    Stage("figures", "evaluation/metrics.accuracy", stored=False),
    Stage("train_items", "evaluation/metrics.train_items"),
    _view("figures", "scoring.coverage", [{"with_coverage": False}]),
    _view("reachable", "rivals.reachable"),
    Stage("standings", "evaluation/top.standings", stored=False),
    _view("seen_lengths", "rivals.seen_lengths"),
    _own("sizes", "rivals.sizes"),
    _view("figures", "scoring.auc", [{"with_auc": False}]),
    Stage("audiences", "evaluation/metrics.audiences"),
    _view("figures", "scoring.traits", [{"with_traits": False}]),
    _view("figures", "scoring.gini", [{"with_gini": False}]),
]


def _baseline_round(slack: int, settled: str) -> list[Stage]:
    return [
        _own("trying", "ranking.own_depths", slack=slack),
        _own("tried", "ranking.to_depths"),
        _own("found", "ranking.found_dated"),
        _own("pending", "ranking.short"),
        _view("settled", settled),
    ]


_FIRST_ROWS = _view("first_rows", "outputs.first_rows")
# The terms that `Split.history` and `Split.sequences` have no argument for.
_PLAIN = {"graded": False, "sample": None, "seed": 0, "frozen": False}

HISTORY = Rule(
    "history",
    _giving(
        [
            _SCORED,
            *_QUERIES,
            *_DRAWN,
            Stage("histories", "evaluation/history.history", stored=False),
            _view("outcomes", "outputs.history"),
        ],
        per_kind="user",
        **_PLAIN,
    ),
)

SEQUENCES = Rule(
    "sequences",
    _giving(
        [
            _SCORED,
            *_QUERIES,
            Stage("queries", "evaluation/queries.from_session_starts", [{"within_session": True}]),
            *_SEQUENCES,
            _view("outcomes", "outputs.sequences"),
        ],
        per_kind="target",
        **_PLAIN,
    ),
)

NEGATIVES = replace(DRAWING, stages=[*_NEGATIVES, _view("outcomes", "outputs.negatives")])

QUERIES = Rule(
    "queries",
    [_SCORED, *_TASK, *_SEQUENCES, _FIRST_ROWS, _view("outcomes", "outputs.queries")],
    timeless=ALWAYS,
)

SCORE = Rule(
    "score",
    [
        _SCORED,
        *_TASK,
        *_giving(_FIGURES, noun="recommendations", strictly=False),
        _FIRST_ROWS,
        _view("outcomes", "outputs.score"),
    ],
    timeless=ALWAYS,
)

EVALUATE = Rule(
    "evaluate",
    [
        _SCORED,
        *_RECOMMENDED,
        _own("scored", "scoring.open_per", [{"per_is_open": False}]),
        *_TASK,
        *_giving(_FIGURES, noun="recommendations", strictly=True),
        _view("means", "scoring.means"),
        _view("outcomes", "outputs.evaluate"),
    ],
    timeless=ALWAYS,
)

BASELINE = Rule(
    "baseline",
    [
        _SCORED,
        *_TASK,
        _own("lists", "ranking.baseline"),
        _own("lists", "ranking.in_stock", _other_than("source")),
        *_TIMELINES,
        _view("latest", "ranking.latest"),
        Stage("asked", "evaluation/baselines.asked"),
        Stage("items", "evaluation/baselines.items"),
        _own("extents", "ranking.baseline_extents"),
        _view("pending", "ranking.pending"),
        *_baseline_round(1, "ranking.settled"),
        *_baseline_round(16, "ranking.also_settled"),
        *_LAST_ROUND,
        _own("found", "ranking.found_dated"),
        _view("contenders", "ranking.dated"),
        replace(_TOP, given={"equal_scores": "id"}),
        _FIRST_ROWS,
        _view("outcomes", "outputs.baseline"),
    ],
    timeless=[{"name": "popular"}, {"name": "repeat"}],
)

FINGERPRINT = Rule(
    "fingerprint",
    [Stage("sums", "audit/fingerprint"), Stage("outcomes", "macros/digest")],
    timeless=ALWAYS,
)

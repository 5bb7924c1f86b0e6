"""The cleaning steps of sql/cleaning/, but for those that take the user's own SQL."""

from sqlsplit.core.rules.rule import (
    ALWAYS,
    MANY_ROWS,
    ON_DUCKDB,
    STORED,
    Condition,
    Rule,
    Stage,
    check,
    equal,
    shortcut,
)

# The outcomes of all of sql/cleaning/. A macro knows by them which rows an earlier one removed.
REASONS = ("duplicate", "filtered", "k_core", "repeat")

_PLAIN, _WITHOUT_REPEATS = equal(without_repeats=False), equal(without_repeats=True)
_PROBED, _CHECKS_TIES = equal(probed=True), equal(checks_ties=True)
_CORE, _BOTH = "cleaning/k_core", "cleaning/k_core_without_repeats"


def _check_ties(tied: str, when: Condition = ALWAYS) -> list[Stage]:
    return [
        Stage("tied", f"checks/{tied}", when=when & _CHECKS_TIES),
        check("ties.newest_first", when=when & _CHECKS_TIES, if_any="tied"),
    ]


DEDUP = Rule(
    "dedup",
    [Stage("outcomes", "cleaning/dedup"), *_check_ties("dedup.tied")],
    timeless=ALWAYS,
    extras={"by": None},
)

DROP_REPEATS = Rule(
    "drop_repeats",
    [
        check("ties.repeats", when=_PROBED),
        *_check_ties("ties.among_repeats"),
        Stage("outcomes", "cleaning/drop_repeats"),
    ],
)


def k_core(when: Condition = ALWAYS) -> list[Stage]:
    return [
        check("arguments.a_size"),
        Stage("counts", f"{_CORE}.counts", when=when),
        Stage("recounts", f"{_CORE}.recounts", when=when, each_round=f"{_CORE}.next_round"),
        Stage("outcomes", f"{_CORE}.outcomes", when=when),
    ]


K_CORE = Rule(
    "k_core",
    [
        STORED,
        *k_core(when=_PLAIN),
        check("ties.repeats", when=_PROBED & _WITHOUT_REPEATS),
        *_check_ties("ties.among_repeats", when=_WITHOUT_REPEATS),
        Stage("start", f"{_BOTH}.start", when=_WITHOUT_REPEATS),
        Stage("passes", f"{_BOTH}.passes", when=_WITHOUT_REPEATS, each_round=f"{_BOTH}.next_round"),
        Stage("outcomes", f"{_BOTH}.outcomes", when=_WITHOUT_REPEATS),
    ],
    timeless=_PLAIN,
    extras={"rounds": None, "without_repeats": False},
)

# Its `outcomes` are `pos` and `session_id`, of every row.
SESSIONIZE = Rule(
    "sessionize",
    [
        Stage("starts", "cleaning/sessionize.starts"),
        shortcut("starts", "starts_in_one_sort", when=ON_DUCKDB & MANY_ROWS),
        Stage("users", "cleaning/sessionize.users"),
        shortcut("users", "ranked_users", when=ON_DUCKDB & MANY_ROWS),
        Stage("outcomes", "cleaning/sessionize.outcomes"),
    ],
)

RULES = {rule.name: rule for rule in (DEDUP, DROP_REPEATS, K_CORE, SESSIONIZE)}

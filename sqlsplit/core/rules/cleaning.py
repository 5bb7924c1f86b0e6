"""The cleaning steps of sql/cleaning/, but for those that take the user's own SQL."""

from sqlsplit.core.rules.rule import ALWAYS, STORED, Condition, Rule, Stage, check, shortcut

# The outcomes of all of sql/cleaning/. A macro knows by them which rows an earlier one removed.
REASONS = ("duplicate", "filtered", "k_core", "repeat")

DEDUP = Rule("dedup", [Stage("outcomes", "cleaning/dedup")], timeless=ALWAYS)

DROP_REPEATS = Rule(
    "drop_repeats",
    [check("ties.repeats", [{"probed": False}]), Stage("outcomes", "cleaning/drop_repeats")],
)

_PLAIN, _WITHOUT_REPEATS = [{"without_repeats": False}], [{"without_repeats": True}]
_BOTH = "cleaning/k_core_without_repeats"


def k_core(unless: Condition = ()) -> list[Stage]:
    return [
        check("arguments.a_size"),
        Stage("counts", "cleaning/k_core.counts", unless),
        Stage(
            "recounts", "cleaning/k_core.recounts", unless, each_round="cleaning/k_core.next_round"
        ),
        Stage("outcomes", "cleaning/k_core.outcomes", unless),
    ]


K_CORE = Rule(
    "k_core",
    [
        STORED,
        *k_core(_WITHOUT_REPEATS),
        check("ties.repeats", [{"probed": False}, *_PLAIN]),
        Stage("start", f"{_BOTH}.start", _PLAIN),
        Stage("passes", f"{_BOTH}.passes", _PLAIN, each_round=f"{_BOTH}.next_round"),
        Stage("outcomes", f"{_BOTH}.outcomes", _PLAIN),
    ],
    timeless=_PLAIN,
    extras={"rounds": None, "without_repeats": False},
)

_FEW_OR_SPARK: Condition = [{"on_spark": True}, {"few_rows": True}]
# Its `outcomes` are `pos` and `session_id`, of every row.
SESSIONIZE = Rule(
    "sessionize",
    [
        Stage("starts", "cleaning/sessionize.starts"),
        shortcut("starts", "starts_in_one_sort", _FEW_OR_SPARK),
        Stage("users", "cleaning/sessionize.users"),
        shortcut("users", "ranked_users", _FEW_OR_SPARK),
        Stage("outcomes", "cleaning/sessionize.outcomes"),
    ],
)

RULES = {rule.name: rule for rule in (DEDUP, DROP_REPEATS, K_CORE, SESSIONIZE)}

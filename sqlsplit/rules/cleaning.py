"""The cleaning steps of sql/cleaning/, but for `where`, which takes the user's own SQL."""

from sqlsplit.rules.rule import ALWAYS, Rule, Stage, check

DEDUP = Rule("dedup", [Stage("outcomes", "cleaning/dedup")], timeless=ALWAYS)

DROP_REPEATS = Rule(
    "drop_repeats",
    [check("ties.repeats", [{"probed": False}]), Stage("outcomes", "cleaning/drop_repeats")],
)

K_CORE = Rule(
    "k_core",
    [
        check("arguments.a_size"),
        Stage("counts", "cleaning/k_core.counts"),
        Stage("rounds", "cleaning/k_core.rounds", each_round="cleaning/k_core.next_round"),
        Stage("outcomes", "cleaning/k_core.outcomes"),
    ],
    timeless=ALWAYS,
)

# Its `outcomes` are `pos` and `session_id`, of every row.
SESSIONIZE = Rule(
    "sessionize",
    [
        Stage("starts", "cleaning/sessionize.starts"),
        Stage("outcomes", "cleaning/sessionize.outcomes"),
    ],
)

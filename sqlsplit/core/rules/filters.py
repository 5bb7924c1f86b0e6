"""The filters of sql/filters/, and the audit. They take the `labelled` rows of a split."""

from sqlsplit.core.rules.cleaning import k_core
from sqlsplit.core.rules.rule import ALWAYS, Rule, Stage, check, equal

_NEEDS_HISTORY = ~equal(min_history=0)
_PICKS_BY_ORDER = equal(checks_ties=True) & ~equal(target="all")

DROP_COLD = Rule(
    "drop_cold",
    [Stage("outcomes", "filters/drop_cold")],
    timeless=ALWAYS,
    extras={"history": False},
)
DROP_SEEN = Rule(
    "drop_seen",
    [Stage("outcomes", "filters/drop_seen")],
    extras={"frozen": False},
    has_windows=True,
)
TRAIN_K_CORE = Rule(
    "train_k_core",
    [
        Stage("events", "filters/train_k_core.train"),
        *k_core(),
        Stage("outcomes", "filters/train_k_core.outcomes"),
    ],
    timeless=ALWAYS,
    extras={"rounds": None},
)
PICK_TARGETS = Rule(
    "pick_targets",
    [
        Stage("candidates", "filters/pick_targets.scored"),
        Stage("new_users", "filters/pick_targets.new_users", when=_NEEDS_HISTORY),
        Stage("candidates", "filters/pick_targets.with_history", when=_NEEDS_HISTORY, stored=False),
        Stage("targets", "filters/pick_targets.targets"),
        Stage("outcomes", "filters/pick_targets.outcomes"),
        Stage("tied", "checks/ties.among_candidates", when=_PICKS_BY_ORDER),
        check("ties.newest_first", when=_PICKS_BY_ORDER, if_any="tied"),
        check("ties.at_targets", when=_PICKS_BY_ORDER, if_any="tied"),
    ],
    timeless=equal(target="all", min_history=0),
    has_windows=True,
)
FILTERS = {rule.name: rule for rule in (DROP_COLD, DROP_SEEN, TRAIN_K_CORE, PICK_TARGETS)}

# Its `outcomes` are a row of counts for each scored part.
AUDIT = Rule(
    "audit",
    [Stage("scored", "audit/audit.scored"), Stage("outcomes", "audit/audit.counts")],
    timeless=ALWAYS,
)

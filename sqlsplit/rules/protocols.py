"""The protocols: each rule of sql/protocols/, between its checks, shortcuts and options."""

from sqlsplit.rules.rule import ALWAYS, Rule, Stage, check, shortcut

_NO_SESSION = [{"session": None}]
_ON_SPARK = [{"on_spark": True}]
_LAST_ROW = {"n": 1, "validation": 0}
_CUTOFFS_ALONE = [{"test": None, "validation": 0}]
_SHARES = check("arguments.shares")
_HAS_SESSIONS = check("log.sessions", _NO_SESSION)
_TARGETS = Stage("outcomes", "shared/targets", [{"target": "all"}])

LEAVE_LAST_OUT = Rule(
    "leave_last_out",
    [
        _HAS_SESSIONS,
        Stage("events", "shared/sessions.last_rows", _NO_SESSION),
        shortcut("events", "last_keys", [_LAST_ROW, {"packed_bits": None}, {"packed_bits": 128}]),
        shortcut(
            "events",
            "last_times",
            [{"packed_bits": 64}, _LAST_ROW | {"packed_bits": 128}, *_ON_SPARK],
        ),
        Stage("outcomes", "protocols/leave_last_out"),
        Stage("outcomes", "shared/sessions.all_rows", _NO_SESSION),
    ],
)

USER_RATIO = Rule(
    "user_ratio",
    [
        _SHARES,
        Stage("sizes", "protocols/user_ratio.sizes"),
        shortcut("events", "late_rows", _ON_SPARK),
        Stage("outcomes", "protocols/user_ratio.outcomes"),
    ],
)

LAST_WINDOW = Rule(
    "last_window", [Stage("outcomes", "protocols/last_window")], zeros=["validation_duration"]
)

TIME_CUT = Rule(
    "time_cut",
    [
        check("arguments.one_cut_each"),
        _SHARES,
        _HAS_SESSIONS,
        Stage("sizes", "protocols/time_cut.sizes"),
        Stage("ranked", "protocols/time_cut.ranked", stored=False),
        Stage("ranges", "shortcuts.ranges_of_cuts", _CUTOFFS_ALONE, only_saves_time=True),
        shortcut("ranked", "times_near_cuts", _CUTOFFS_ALONE, only_saves_time=True),
        Stage("cuts", "protocols/time_cut.cuts"),
        check("log.cuts_inside"),
        Stage("events", "shared/sessions.ends", _NO_SESSION, stored=False),
        Stage("outcomes", "protocols/time_cut.outcomes"),
        _TARGETS,
    ],
    zeros=["gap"],
)

ROLLING = Rule(
    "rolling",
    [
        Stage("cuts", "protocols/rolling.cuts"),
        check("log.fold_has_train"),
        Stage("outcomes", "protocols/rolling.outcomes"),
        _TARGETS,
    ],
    zeros=["gap"],
    folds="folds",
)

HOLDOUT_USERS = Rule(
    "holdout_users",
    [
        _SHARES,
        Stage("draws", "protocols/holdout_users.draws"),
        check("log.some_stay", noun="users"),
        Stage("held", "protocols/holdout_users.held"),
        Stage("outcomes", "protocols/holdout_users.outcomes"),
    ],
    timeless=[{"by": "random", "fold_in": 0}],
)

HOLDOUT_ITEMS = Rule(
    "holdout_items",
    [
        _SHARES,
        Stage("draws", "protocols/holdout_items.draws"),
        check("log.some_stay", noun="items"),
        Stage("outcomes", "protocols/holdout_items.outcomes"),
    ],
    timeless=[{"by": "random"}],
)

RANDOM_SPLIT = Rule(
    "random_split",
    [
        _SHARES,
        Stage("draws", "shared/draw.rows"),
        check("log.some_stay", [{"per_user": True}], noun="rows"),
        Stage("outcomes", "protocols/random_split"),
    ],
    timeless=ALWAYS,
)

K_FOLD = Rule(
    "k_fold",
    [
        Stage("places", "protocols/k_fold.places"),
        check("log.enough_for_folds"),
        Stage("outcomes", "protocols/k_fold.outcomes"),
    ],
    timeless=ALWAYS,
    folds="k",
)

RULES = {rule.name: rule for rule in list(globals().values()) if isinstance(rule, Rule)}

"""The protocols: each rule of sql/protocols/, between its checks, shortcuts and options."""

from sqlsplit.core.rules.rule import ALWAYS, STORED, Condition, Rule, Stage, check, shortcut

_NO_SESSION = [{"session": None}]
_ALL_ELIGIBLE = [{"eligible": None}]
_ON_SPARK = [{"on_spark": True}]
_STABLE, _NOT_STABLE = [{"stable": True}], [{"stable": False}]
_LAST_ROW = {"n": 1, "validation": 0}
_NO_SHARE = [{"test": None, "validation": 0}]
_NO_GIVEN_CUT: dict[str, object] = {"test_duration": None, "cutoff": None}
_NO_VALIDATION = {"validation": 0, "validation_duration": None, "validation_cutoff": None}
_ONE_WINDOW = [_NO_VALIDATION | {"gap": 0, "session": None}]
_ROW_TARGETS = [{"target": target} for target in ("first", "last", "random")]
_ALL_TARGETS = [{"target": "all"}]
# Where a row's time alone does not say its outcome, or a shortcut by it does not pay.
_NOT_BY_TIME: Condition = [{"by_session": True}, {"few_rows": True}, {"packed_bits": None}]
_NEWEST = [{"by": "newest"}]
_NO_COUNTS = {"test_count": None, "validation_count": None}

_SHARES = check("arguments.shares")
_HAS_SESSIONS = check("log.sessions", _NO_SESSION)
_LAST_ROWS = Stage("events", "shared/sessions.last_rows", _NO_SESSION)
_ALL_ROWS = Stage("outcomes", "shared/sessions.all_rows", _NO_SESSION)
_IS_BOOLEAN = check("log.eligible", _ALL_ELIGIBLE)
_SET_ASIDE = Stage("outcomes", "shared/eligible.set_aside", _ALL_ELIGIBLE)
_PLACE = Stage("outcomes", "shared/eligible.place", _ALL_ELIGIBLE)
_HELD = Stage("held", "shared/targets.held", _ALL_TARGETS)
_CHOSEN = Stage("chosen", "shared/targets.chosen", _ALL_TARGETS)
_SCORED = Stage("outcomes", "shared/targets.scored", _ALL_TARGETS)

LEAVE_LAST_OUT = Rule(
    "leave_last_out",
    [
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        _LAST_ROWS,
        Stage("events", "shared/eligible.candidates", _ALL_ELIGIBLE),
        shortcut(
            "events",
            "last_keys",
            [_LAST_ROW | {"few_rows": True}, {"packed_bits": None}, {"packed_bits": 128}],
        ),
        shortcut(
            "events",
            "last_times",
            [{"packed_bits": 64}, _LAST_ROW | {"packed_bits": 128}, *_ON_SPARK],
        ),
        Stage("outcomes", "protocols/leave_last_out"),
        _ALL_ROWS,
        shortcut("cleaned", "from_first_outcome", [*_ALL_ELIGIBLE, *_NOT_BY_TIME]),
        Stage("outcomes", "shared/eligible.from_targets_on", _ALL_ELIGIBLE),
        _SET_ASIDE,
        _PLACE,
    ],
    extras={"eligible": None},
)

USER_RATIO = Rule(
    "user_ratio",
    [
        _SHARES,
        _HAS_SESSIONS,
        STORED,
        _LAST_ROWS,
        Stage("sizes", "protocols/user_ratio.sizes"),
        shortcut("events", "late_rows", _ON_SPARK),
        Stage("outcomes", "protocols/user_ratio.outcomes"),
        _ALL_ROWS,
    ],
    extras={"session": None},
)

LAST_WINDOW = Rule(
    "last_window", [Stage("outcomes", "protocols/last_window")], zeros=["validation_duration"]
)

TIME_CUT = Rule(
    "time_cut",
    [
        check("arguments.time_cut"),
        _SHARES,
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        STORED,
        Stage("span", "protocols/time_cut.span"),
        Stage("sizes", "protocols/time_cut.sizes", [{"test": None}, {"quantile": True}]),
        Stage("sizes", "protocols/time_cut_options.sizes", [_NO_GIVEN_CUT | {"quantile": False}]),
        Stage("ranked", "protocols/time_cut.ranked", stored=False),
        Stage("ranges", "shortcuts.ranges_of_cuts", _NO_SHARE, only_saves_time=True),
        shortcut("ranked", "times_near_cuts", _NO_SHARE, only_saves_time=True),
        Stage("cuts", "protocols/time_cut.test_cut", [{"test": None}]),
        Stage("cuts", "protocols/time_cut_options.test_cut", [_NO_GIVEN_CUT]),
        Stage(
            "cuts",
            "protocols/time_cut_options.validation_cut",
            [_NO_VALIDATION],
            only_saves_time=True,
        ),
        Stage("cuts", "shared/validation_on_train", [{"validation_min_rows": None}]),
        check("log.cuts_inside"),
        Stage("events", "shared/sessions.ends", _NO_SESSION, stored=False),
        Stage("outcomes", "protocols/time_cut.outcomes"),
        Stage("outcomes", "protocols/time_cut_options.outcomes", _ONE_WINDOW, only_saves_time=True),
        Stage("outcomes", "shared/sessions.cut_short", [{"straddle": "later"}, *_NO_SESSION]),
        _SET_ASIDE,
        _HELD,
        shortcut("held", "held_by_time", [*_ALL_TARGETS, {"by_eligible": True}, *_NOT_BY_TIME]),
        Stage("held", "shared/targets.sessions", _ALL_TARGETS + _ROW_TARGETS),
        _CHOSEN,
        _SCORED,
        _PLACE,
    ],
    across_users=ALWAYS,
    zeros=["gap"],
    extras={"eligible": None, "straddle": "later", "quantile": False, "validation_min_rows": None},
)

ROLLING = Rule(
    "rolling",
    [
        _IS_BOOLEAN,
        STORED,
        Stage("cuts", "protocols/rolling.cuts"),
        check("log.fold_has_train"),
        Stage("outcomes", "protocols/rolling.outcomes"),
        _SET_ASIDE,
        _HELD,
        _CHOSEN,
        _SCORED,
        _PLACE,
    ],
    zeros=["gap", "validation"],
    folds="folds",
    extras={"end": None, "validation": None, "eligible": None, "boundary": "train"},
)

_NO_FOLD_IN: Condition = [{"fold_in": 0}]
_IN_TIME: Condition = [{"fold_in_by": "time"}, *_NO_FOLD_IN]
_BY_DRAW: Condition = [{"fold_in_by": "random"}, *_NO_FOLD_IN]
HOLDOUT_USERS = Rule(
    "holdout_users",
    [
        _SHARES,
        check("arguments.stable_ids", _NOT_STABLE),
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        STORED,
        Stage("draws", "protocols/holdout_users.draws"),
        check("log.some_stay", _STABLE, noun="users"),
        Stage("held", "protocols/holdout_users.held", _STABLE),
        Stage("held", "shared/stable.users", _NOT_STABLE),
        Stage("outcomes", "protocols/holdout_users.all_scored", stored=False),
        Stage("events", "shared/sessions.last_rows", [*_NO_SESSION, *_BY_DRAW]),
        Stage("timelines", "protocols/holdout_users.in_time", _BY_DRAW),
        Stage("events_with_rest", "shared/sessions.first_rows", [*_NO_SESSION, *_IN_TIME]),
        Stage("timelines", "protocols/holdout_users.by_draw", _IN_TIME),
        Stage("outcomes", "protocols/holdout_users.outcomes", _NO_FOLD_IN),
        Stage("outcomes", "shared/sessions.all_rows", [*_NO_SESSION, *_NO_FOLD_IN]),
        _SET_ASIDE,
        _PLACE,
    ],
    timeless=[{"by": "random", "fold_in": 0}, {"by": "random", "fold_in_by": "random"}],
    across_users=_NEWEST,
    extras={"fold_in_by": "time", "stable": False, "session": None, "eligible": None},
)

HOLDOUT_ITEMS = Rule(
    "holdout_items",
    [
        _SHARES,
        check("arguments.stable_ids", _NOT_STABLE, **_NO_COUNTS),
        Stage("draws", "protocols/holdout_items.draws"),
        check("log.some_stay", _STABLE, noun="items", **_NO_COUNTS),
        Stage("held", "protocols/holdout_items.held", _STABLE),
        Stage("held", "shared/stable.items", _NOT_STABLE),
        Stage("outcomes", "protocols/holdout_items.outcomes"),
    ],
    timeless=[{"by": "random"}],
    across_users=_NEWEST,
    extras={"stable": False},
)

_NOT_OF_ALL = [{"per_user": True}, *_STABLE]
RANDOM_SPLIT = Rule(
    "random_split",
    [
        _SHARES,
        check("arguments.stable_rows", _NOT_STABLE),
        _HAS_SESSIONS,
        Stage("events_with_rest", "shared/sessions.first_rows", _NO_SESSION),
        Stage("draws", "shared/draw.rows"),
        check("log.some_stay", _NOT_OF_ALL, noun="rows", **_NO_COUNTS),
        Stage("sizes", "protocols/random_split.sizes", _NOT_OF_ALL),
        Stage("outcomes", "protocols/random_split.outcomes", _NOT_OF_ALL),
        Stage("outcomes", "protocols/random_split.per_user", [{"per_user": False}, *_STABLE]),
        Stage("outcomes", "shared/stable.rows", _NOT_STABLE),
        _ALL_ROWS,
    ],
    timeless=ALWAYS,
    extras={"stable": False, "session": None},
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

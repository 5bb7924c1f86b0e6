"""The protocols: each rule of sql/protocols/, between its checks, shortcuts and options."""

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
    given,
    shortcut,
)

_SESSIONS, _ELIGIBLE = given("session"), given("eligible")
_STABLE, _RANKED = equal(stable=True), equal(stable=False)
_PICKED = ~equal(target="all")
_DROPS_COPIES, _CHECKS_TIES = equal(has_times=True, copies="drop"), equal(checks_ties=True)
# Those two then get only the rows at a boundary, from a shortcut.
_NARROWED = (_DROPS_COPIES | _CHECKS_TIES) & ON_DUCKDB
# A row's time alone says its outcome, and a shortcut by it pays.
_BY_TIME = equal(by_session=False) & MANY_ROWS & given("packed_bits")
_COPIES = {"copies": "drop"}

_SHARES = check("arguments.shares")
_HAS_SESSIONS = check("log.sessions", when=_SESSIONS)
_LAST_ROWS = Stage("events", "shared/sessions.last_rows", when=_SESSIONS)
_ALL_ROWS = Stage("outcomes", "shared/sessions.all_rows", when=_SESSIONS)
_NO_OVERLAP = check("log.sessions_apart", when=_SESSIONS & equal(look_ahead=False))
_NO_LOOK_AHEAD = check("log.looked_ahead", when=given("looked_ahead") & equal(look_ahead=False))
_IS_BOOLEAN = check("log.eligible", when=_ELIGIBLE)
_SET_ASIDE = Stage("outcomes", "shared/eligible.set_aside", when=_ELIGIBLE)
_PLACE = Stage("outcomes", "shared/eligible.place", when=_ELIGIBLE)
_HELD = Stage("held", "shared/targets.held", when=_PICKED)
_CHOSEN = Stage("chosen", "shared/targets.chosen", when=_PICKED)
_SCORED = Stage("outcomes", "shared/targets.scored", when=_PICKED)


def _check_ties(when: Condition = ALWAYS, *, narrow: Condition = ALWAYS) -> list[Stage]:
    """For a rule that parts a user's rows at one time by their order."""
    return [
        shortcut("cleaned", "at_scored_times", when=when & narrow & _NARROWED),
        Stage("tied", "checks/ties.parted", when=when & _CHECKS_TIES),
        check("ties.newest_first", when=when & _CHECKS_TIES, if_any="tied"),
        check("ties.at_boundaries", when=when & _CHECKS_TIES, if_any="tied"),
    ]


def _drop_copies(when: Condition = ALWAYS) -> list[Stage]:
    """For a rule that can part a row from its copy."""
    return [
        Stage("duplicates", "shared/copies.duplicates", when=when & _DROPS_COPIES),
        Stage("outcomes", "shared/copies.dropped", when=when & _DROPS_COPIES, if_any="duplicates"),
    ]


def _left_short(template: str, when: Condition = ALWAYS) -> Stage:
    """After `_drop_copies`, for the users whom that leaves nothing to train or fold in."""
    template = f"shared/copies.{template}"
    return Stage("outcomes", template, when=when & _DROPS_COPIES, if_any="duplicates")


_PLAIN = equal(by_session=False, by_eligible=False)
# The shortcut `events` then still holds all rows at a boundary's time.
_NEAR_ROWS = _NARROWED & _PLAIN
LEAVE_LAST_OUT = Rule(
    "leave_last_out",
    [
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        _LAST_ROWS,
        Stage("events", "shared/eligible.candidates", when=_ELIGIBLE),
        shortcut("events", "last_times", when=ON_DUCKDB),
        Stage("outcomes", "protocols/leave_last_out"),
        _ALL_ROWS,
        shortcut("cleaned", "from_first_outcome", when=_ELIGIBLE & _BY_TIME),
        Stage("outcomes", "shared/eligible.from_targets_on", when=_ELIGIBLE),
        _SET_ASIDE,
        _PLACE,
        shortcut("cleaned", "at_shared_times", when=_NEAR_ROWS),
        *_check_ties(narrow=~_PLAIN),
        *_drop_copies(),
        Stage("whole_log", "shortcuts.stored", when=_NEAR_ROWS, shortcut=True, stored=False),
        _left_short("no_train", when=equal(eligible=None, short_users="drop")),
        _left_short("back_to_train", when=_ELIGIBLE | equal(short_users="train")),
        _NO_OVERLAP,
    ],
    only_scans=equal(session=None, eligible=None),
    extras={"eligible": None, "look_ahead": False, **_COPIES},
)

USER_RATIO = Rule(
    "user_ratio",
    [
        _SHARES,
        _HAS_SESSIONS,
        STORED,
        _LAST_ROWS,
        Stage("sizes", "protocols/user_ratio.sizes"),
        shortcut("events", "late_rows", when=ON_DUCKDB),
        Stage("outcomes", "protocols/user_ratio.outcomes"),
        _ALL_ROWS,
        shortcut("cleaned", "at_first_times", when=_NEAR_ROWS),
        *_check_ties(narrow=~_PLAIN),
        *_drop_copies(),
        _left_short("no_train", when=equal(short_users="drop")),
        _left_short("back_to_train", when=equal(short_users="train")),
        _NO_OVERLAP,
    ],
    extras={"session": None, "look_ahead": False, **_COPIES},
)

LAST_WINDOW = Rule(
    "last_window",
    [Stage("outcomes", "protocols/last_window")],
    zeros=["validation_duration"],
    extras=_COPIES,
)

_GIVEN_CUT = given("test_duration") | given("cutoff")
_ANY_SHARE = given("test") | ~equal(validation=0)
_VALIDATED = ~equal(validation=0) | given("validation_duration") | given("validation_cutoff")
_WINDOWS = _VALIDATED | ~equal(gap=0) | _SESSIONS
_SESSION_PICKED = equal(target="first_session") | equal(target="last_session")
_MORE = "protocols/time_cut_options"
TIME_CUT = Rule(
    "time_cut",
    [
        check("arguments.time_cut"),
        _SHARES,
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        _NO_LOOK_AHEAD,
        STORED,
        Stage("span", "protocols/time_cut.span"),
        Stage("sizes", "protocols/time_cut.sizes", when=given("test") & equal(quantile=False)),
        Stage("sizes", f"{_MORE}.sizes", when=_GIVEN_CUT | equal(quantile=True)),
        Stage("ranked", "protocols/time_cut.ranked", stored=False),
        Stage("ranges", "shortcuts.ranges_of_cuts", when=_ANY_SHARE, only_saves_time=True),
        shortcut("ranked", "times_near_cuts", when=_ANY_SHARE, only_saves_time=True),
        Stage("cuts", "protocols/time_cut.test_cut", when=given("test")),
        Stage("cuts", f"{_MORE}.test_cut", when=_GIVEN_CUT),
        Stage("cuts", f"{_MORE}.validation_cut", when=_VALIDATED, only_saves_time=True),
        Stage("cuts", "shared/validation_on_train", when=given("validation_min_rows")),
        check("log.cuts_inside"),
        Stage("events", "shared/sessions.ends", when=_SESSIONS, stored=False),
        Stage("outcomes", "protocols/time_cut.outcomes"),
        Stage("outcomes", f"{_MORE}.outcomes", when=_WINDOWS, only_saves_time=True),
        Stage("outcomes", "shared/sessions.cut_short", when=_SESSIONS & equal(straddle="cut")),
        _SET_ASIDE,
        _HELD,
        shortcut("held", "held_by_time", when=_PICKED & equal(by_eligible=False) & _BY_TIME),
        Stage("held", "shared/targets.sessions", when=_SESSION_PICKED),
        _CHOSEN,
        _SCORED,
        _PLACE,
        *_check_ties(when=_PICKED | _ELIGIBLE),
        *_drop_copies(when=_PICKED | _ELIGIBLE | _SESSIONS & equal(straddle="later")),
    ],
    across_users=ALWAYS,
    zeros=["gap"],
    extras={"eligible": None, "straddle": "cut", "quantile": False, "validation_min_rows": None}
    | {"look_ahead": False, **_COPIES},
)

ROLLING = Rule(
    "rolling",
    [
        _IS_BOOLEAN,
        _NO_LOOK_AHEAD,
        STORED,
        Stage("cuts", "protocols/rolling.cuts"),
        check("log.fold_has_train"),
        Stage("problem", "checks/log.reaches_window", when=given("end"), guards=True),
        Stage("outcomes", "protocols/rolling.outcomes"),
        _SET_ASIDE,
        _HELD,
        _CHOSEN,
        _SCORED,
        _PLACE,
        *_check_ties(when=_PICKED | _ELIGIBLE),
        *_drop_copies(when=_PICKED | _ELIGIBLE),
    ],
    zeros=["gap", "validation"],
    folds="folds",
    extras={"end": None, "validation": None, "eligible": None, "boundary": "train"}
    | {"look_ahead": False, **_COPIES},
)

_FOLDS_IN = ~equal(fold_in=0)
_IN_TIME, _BY_DRAW = _FOLDS_IN & equal(fold_in_by="time"), _FOLDS_IN & equal(fold_in_by="random")
HOLDOUT_USERS = Rule(
    "holdout_users",
    [
        _SHARES,
        check("arguments.stable_ids", when=_STABLE),
        _HAS_SESSIONS,
        _IS_BOOLEAN,
        STORED,
        Stage("draws", "protocols/holdout_users.draws"),
        check("log.some_stay", when=_RANKED, noun="users"),
        Stage("held", "protocols/holdout_users.held", when=_RANKED),
        Stage("held", "shared/stable.users", when=_STABLE),
        Stage("outcomes", "protocols/holdout_users.all_scored", stored=False),
        Stage("events", "shared/sessions.last_rows", when=_SESSIONS & _IN_TIME),
        Stage("timelines", "protocols/holdout_users.in_time", when=_IN_TIME),
        Stage("events_with_rest", "shared/sessions.first_rows", when=_SESSIONS & _BY_DRAW),
        Stage("timelines", "protocols/holdout_users.by_draw", when=_BY_DRAW),
        Stage("outcomes", "protocols/holdout_users.outcomes", when=_FOLDS_IN),
        Stage("outcomes", "shared/sessions.all_rows", when=_SESSIONS & _FOLDS_IN),
        _SET_ASIDE,
        _PLACE,
        *_check_ties(when=_IN_TIME | _ELIGIBLE),
        *_drop_copies(when=_FOLDS_IN | _ELIGIBLE),
        _left_short("no_fold_in", when=_FOLDS_IN),
    ],
    timeless=equal(by="random") & (equal(fold_in=0) | equal(fold_in_by="random")),
    across_users=equal(by="newest"),
    extras={"fold_in_by": "time", "stable": False, "session": None, "eligible": None, **_COPIES},
)

HOLDOUT_ITEMS = Rule(
    "holdout_items",
    [
        _SHARES,
        check("arguments.stable_ids", when=_STABLE, test_count=None, validation_count=None),
        Stage("draws", "protocols/holdout_items.draws"),
        check("log.some_stay", when=_RANKED, noun="items", test_count=None, validation_count=None),
        Stage("held", "protocols/holdout_items.held", when=_RANKED),
        Stage("held", "shared/stable.items", when=_STABLE),
        Stage("outcomes", "protocols/holdout_items.outcomes"),
    ],
    timeless=equal(by="random"),
    across_users=equal(by="newest"),
    extras={"stable": False, **_COPIES},
)

_OF_ALL_ROWS, _PER_USER = _RANKED & equal(per_user=False), _RANKED & equal(per_user=True)
RANDOM_SPLIT = Rule(
    "random_split",
    [
        _SHARES,
        check("arguments.stable_rows", when=_STABLE),
        _HAS_SESSIONS,
        Stage("events_with_rest", "shared/sessions.first_rows", when=_SESSIONS),
        Stage("draws", "shared/draw.rows"),
        check(
            "log.some_stay", when=_OF_ALL_ROWS, noun="rows", test_count=None, validation_count=None
        ),
        Stage("sizes", "protocols/random_split.sizes", when=_OF_ALL_ROWS),
        Stage("outcomes", "protocols/random_split.outcomes", when=_OF_ALL_ROWS),
        Stage("outcomes", "protocols/random_split.per_user", when=_PER_USER),
        Stage("outcomes", "shared/stable.rows", when=_STABLE),
        _ALL_ROWS,
        *_drop_copies(),
        _left_short("no_train", when=_PER_USER),
    ],
    timeless=ALWAYS,
    extras={"stable": False, "session": None, **_COPIES},
)

K_FOLD = Rule(
    "k_fold",
    [
        Stage("places", "protocols/k_fold.places"),
        check("log.enough_for_folds"),
        Stage("outcomes", "protocols/k_fold.outcomes"),
        *_drop_copies(when=equal(by="row")),
    ],
    timeless=ALWAYS,
    folds="k",
    extras=_COPIES,
)

RULES = {rule.name: rule for rule in list(globals().values()) if isinstance(rule, Rule)}

"""What is done with a split, as rules. Python runs the same templates from sqlsplit/evaluation/."""

from sqlsplit.core.rules.rule import ALWAYS, Rule, Stage


def _own(name: str, macro: str = "", stored: bool = True) -> Stage:
    return Stage(name, f"macros/evaluation.{macro or name}", stored=stored)


_VISIBLE = _own("visible", stored=False)

HISTORY = Rule("history", [_VISIBLE, _own("timelines"), _own("outcomes", "before")])

SEQUENCES = Rule(
    "sequences",
    [
        _own("problem", "needs_session"),
        _VISIBLE,
        _own("timelines"),
        Stage("targets", "macros/old/history.targets"),
        Stage("outcomes", "macros/old/history.sequences"),
    ],
)

EVALUATE = Rule(
    "evaluate",
    [
        *map(_own, ["shape", "given", "users", "items", "scored"]),
        Stage("lists", "macros/old/recommendations.lists"),
        _own("problem", "usable"),
        _VISIBLE,
        Stage("lists", "macros/evaluation.unseen", [{"exclude_seen": False}], stored=False),
        _own("top"),
        _own("per_list"),
        _own("outcomes", "means"),
    ],
    timeless=ALWAYS,
)

FINGERPRINT = Rule(
    "fingerprint",
    [Stage("sums", "audit/fingerprint"), Stage("outcomes", "macros/digest")],
    timeless=ALWAYS,
)

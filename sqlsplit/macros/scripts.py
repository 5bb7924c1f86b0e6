"""Renders sql/scripts/: each protocol's plain case, with no macro, to read, run or copy."""

from __future__ import annotations

import inspect
from typing import Any

from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.engine.script import parted
from sqlsplit.core.engine.steps import Sql
from sqlsplit.core.engine.templates import blanks, expression
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rules.protocols import RULES
from sqlsplit.core.rules.rule import Rule, Stage
from sqlsplit.front import PROTOCOLS

_WEEK = "7 * 86400"
# The arguments that stand at the top of each script. The others keep their defaults.
_NUMBERS: dict[str, dict[str, object]] = {
    "leave_last_out": {"n": 1},
    "user_ratio": {"test": 0.2},
    "last_window": {"duration": _WEEK},
    "time_cut": {"test": 0.2},
    "rolling": {"folds": 3, "fold": 0, "horizon": _WEEK},
    "holdout_users": {"test": 0.2, "fold_in": 0.8, "seed": 0},
    "holdout_items": {"test": 0.2, "seed": 0},
    "random_split": {"test": 0.2, "seed": 0},
    "k_fold": {"k": 5, "fold": 0, "seed": 0},
}
_MEANINGS = {
    "test": "The share that is test.",
    "fold": "Which fold, from 0.",
    "duration": "The length of the stretch: in the unit of timestamp, or as INTERVAL 7 DAYS.",
    "horizon": "The length of a test window: in the unit of timestamp, or as INTERVAL 7 DAYS.",
}
# With no `has_times`, a chain leaves the copies to the script's own last views.
_PLAIN_LOG: dict[str, Any] = {
    **dict.fromkeys(["events", "events_with_rest"], Sql("event_keys")),
    **dict.fromkeys(["has_times", "checks_ties", "validated"], False),
    "recency": expression("duckdb", "shared/order.recency", ties="input", keys=None, seed=0),
    "keys": DrawKeys(Sql("user_id"), Sql("item_id"), Sql("time_key")),
}


def scripts() -> dict[str, str]:
    """Each script's text, by its path under sql/."""
    return {f"scripts/{name}.sql": _script(RULES[name]) + "\n" for name in _NUMBERS}


def _script(rule: Rule) -> str:
    function, numbers = PROTOCOLS[rule.name], _NUMBERS[rule.name]
    arguments = arguments_of(function)
    values = {b.name: b.unset if b.either else a.default for a in arguments for b in a.blanks}
    values |= dict.fromkeys(rule.zeros, 0) | _PLAIN_LOG
    values |= {name: Sql(f"getvariable('{name}')") for name in numbers}
    steps, read = [], set[str]()
    for stage in _stages(rule, values):
        filled = {name: values[name] for name in blanks(stage.template)}
        comment, query = parted(expression("duckdb", stage.template, **filled))
        values[stage.name] = Sql(stage.name)
        steps.append((Sql(stage.name), Sql(comment), Sql(query)))
        read |= filled.keys()
    meanings = {each.name: each.help for each in arguments} | _MEANINGS
    learns_from = "context" if "fold_in" in read else "train" if "short_users" in read else None
    cold = ["item_id"] if learns_from else ["user_id", "item_id"]
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    return str(
        expression(
            "duckdb",
            "scripts.script",
            name=Sql(rule.name),
            summary=Sql(summary[0].lower() + summary[1:]),
            numbers=[(Sql(f"{k} = {v}"), Sql(meanings[k])) for k, v in numbers.items()],
            steps=steps,
            by_order="recency" in read,
            draws_rows="events_with_rest" in read,
            learns_from=learns_from and Sql(learns_from),
            cold=[] if rule.name == "holdout_items" else cold,
        )
    )


def _stages(rule: Rule, values: dict[str, Any]) -> list[Stage]:
    """The last stage of each name that runs, checks and shortcuts aside."""
    plain = (s for s in rule.stages if not s.template.startswith(("checks/", "shortcuts.")))
    last = {stage.name: stage for stage in plain if stage.when.holds(values)}
    return sorted(last.values(), key=rule.stages.index)

"""Runs a rule's stages on an engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile, zip_longest
from typing import Any

from sqlsplit.core import speed
from sqlsplit.core.engine.base import Engine
from sqlsplit.core.engine.steps import Sql, Step
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rules.rule import KEY_COLUMNS, ORDERS, Rule, Stage

_MOST_FOLDS = 100_000


class Scope(dict[str, Any]):
    """What fills a stage's blanks: the arguments, the stages so far, and the log."""

    def __init__(self, log: LogState, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.log = log

    def __missing__(self, blank: str) -> Any:
        log = self.log
        columns = {ours: self[name] for name, ours in KEY_COLUMNS.items() if self.get(name)}
        if isinstance(self.get("by"), tuple):
            columns["event_key"] = self["by"]
        events = partial(log.events, bounded=self["bounded"], **columns)
        of_log: dict[str, Callable[[], object]] = {
            "events": events,
            # The same, whatever a stage has put in the place of `events`. Shortcuts may narrow it.
            "cleaned": events,
            "whole_log": events,
            "events_with_rest": lambda: events(rest=True),
            "recency": lambda: log.recency,
            "moment": lambda: log.moment_by(Sql("pos")),
            "keys": log.draw_keys,
            "ties": lambda: log.ties.rule,
            "checks_ties": lambda: log.checks_ties,
            "has_times": lambda: log.has_times,
            "looked_ahead": lambda: log.looked_ahead,
            "per_second": lambda: log.clock.per_second,
            "packed_bits": lambda: log.packing and (128 if log.packing.wide else 64),
            "few_rows": lambda: speed.are_few(log.rows.size),
            "joins_removed": lambda: speed.joins_removed(log.plain_rows, log.rows.size - log.size),
            "by_session": lambda: "session_id" in columns,
            "by_eligible": lambda: "is_eligible" in columns,
            "on_spark": lambda: log.engine.dialect == "spark",
            "probed": lambda: not log.engine.has_input_order and log.ties.rule != "hash",
        }
        return of_log[blank]()

    def filling(self, stage: Stage, template: str | None = None) -> dict[str, Any]:
        names = blanks(template or stage.template)
        return {name: stage.given[name] if name in stage.given else self[name] for name in names}


def run(
    rule: Rule, log: LogState, values: Mapping[str, Any], only: int | None = None
) -> Iterator[Scope]:
    """The results of the stages, by name: once, or once for each fold, or for `only` that one."""
    values = {**rule.extras, **values}
    if rule.folds and values[rule.folds] > _MOST_FOLDS:
        raise SplitError(
            f"{rule.folds} may be at most {_MOST_FOLDS:,}, not {values[rule.folds]:,}."
        )
    if rule.across_users.holds(values):
        log.need_common_order(rule.name)
    elif not rule.timeless.holds(values):
        log.need_time(rule.name)
    values |= {name: values[name] or 0 for name in rule.zeros}
    scope = Scope(log, values | {"bounded": not rule.only_scans.holds(values)})
    chosen = [stage for stage in rule.stages if stage.when.holds(scope)]
    stages = [s for s, then in zip_longest(chosen, chosen[1:]) if not (then and then.replaces(s))]
    # What comes before any fold or order of ties is known runs once.
    varying = {"fold", *ORDERS} if scope["probed"] else {"fold"}
    shared = list(takewhile(lambda stage: varying.isdisjoint(blanks(stage.template)), stages))
    made = _run(rule, shared, scope)
    for fold in range(values[rule.folds] if rule.folds else 1) if only is None else [only]:
        result = Scope(log, scope | {"fold": fold})
        own = _run_in_any_order(rule, stages[len(shared) :], result)
        yield result
        _release(own, result)
    _release(made, scope)


def _run_in_any_order(rule: Rule, stages: Sequence[Stage], scope: Scope) -> list[Step]:
    """With no input order, two opposite orders of the ties must give one result."""
    if not (scope["probed"] and any(stage.orders_rows for stage in stages)):
        return _run(rule, stages, scope)
    log, other, made = scope.log, Scope(scope.log, scope), []
    for each, backward in ((scope, False), (other, True)):
        order = {"backward": backward, "session": bool(scope.get("session"))}
        probe = log.engine.expression("checks/ties.probe", **order)
        each.update(recency=log.recency_by(probe), moment=log.moment_by(probe))
        made += _run(rule, stages, each)
    results = {"one": scope["outcomes"], "other": other["outcomes"]}
    log.engine.check("checks/ties.agree", events=log.events(), **results)
    return made


def _run(rule: Rule, stages: Sequence[Stage], scope: Scope) -> list[Step]:
    engine = scope.log.engine
    made: list[Step] = []
    for number, stage in enumerate(stages, 1):
        idle = stage.if_any is not None and not engine.count(scope[stage.if_any])
        if stage.name == "problem":
            if not idle:
                check = engine.guard if stage.guards else engine.check
                check(stage.template, **scope.filling(stage))
            continue
        # A step is named for its template, and a rule's own result for the rule.
        last = stage.template.replace(".", "/").rpartition("/")[2]
        purpose = rule.name if last == "outcomes" else last
        if stage.each_round and scope["on_spark"]:
            step = _unrolled(stage, scope, made[-1])
        else:
            make = engine.table_if_used if idle else _maker(engine, stage, stages[number:])
            step = make(purpose, stage.template, **scope.filling(stage))
        if idle:
            # Only a script has this step, since it may be run on other rows.
            step = scope[stage.name].scripted(step)
        scope[stage.name] = step.scripted(scope[stage.name]) if stage.shortcut else step
        made.append(step)
    return made


def _maker(engine: Engine, stage: Stage, later: Sequence[Stage]) -> Callable[..., Step]:
    is_result = stage.name == "outcomes" and all(s.name != "outcomes" or s.if_any for s in later)
    if not (stage.stored or is_result):
        return engine.view
    # A shortcut may do without the step that it replaces.
    return engine.table_if_used if later and later[0].shortcut else engine.table


def _unrolled(stage: Stage, scope: Scope, first: Step) -> Step:
    assert stage.each_round is not None
    engine, rounds, values = scope.log.engine, [first], scope.filling(stage, stage.each_round)
    while engine.count(rounds[-1]):
        latest = {name: rounds[-1] for name, value in values.items() if value is first}
        rounds.append(engine.table("round", stage.each_round, **values | latest))
    return engine.view(stage.name, "engine.together", steps=rounds)


def _release(steps: Sequence[Step], scope: Scope) -> None:
    result = scope.get("outcomes")
    for step in steps:
        if result is None or step.name != result.name:
            step.engine.release(step)

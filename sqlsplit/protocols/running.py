"""What all protocols share: the list of them, and the way from a call to a `Split`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sqlsplit.arguments import Parameters, Result
from sqlsplit.log.binding import bind
from sqlsplit.log.log import read
from sqlsplit.log.reading import Options, Source, reads
from sqlsplit.log.running import run
from sqlsplit.parts.state import Protocol, SplitState, asks_for_validation
from sqlsplit.rules.rule import Rule
from sqlsplit.split import Split

PROTOCOLS: dict[str, Callable[..., Any]] = {}


def protocol(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """List a function as a protocol, which gives it checks, a macro and a subcommand."""
    PROTOCOLS[function.__name__] = public = reads(function)
    return public


def split_by(rule: Rule, source: Source, options: Options, /, **arguments: object) -> list[Split]:
    """The rule's one split, or its folds."""
    log, validated = read(source, **options)._state, asks_for_validation(arguments)
    log.refuse_column("drop_reason", rule.name)
    values, splits = bind(log, PROTOCOLS[rule.name], arguments) | {"validated": validated}, []
    for result in run(rule, log, values):
        [cuts] = log.engine.records("engine.all", step=result["cuts"]) if "cuts" in result else [{}]
        cuts = {
            name: ts
            for name, ts in cuts.items()
            if ts is not None and (validated or name != "validation_cut")
        }
        fold = {"fold": result["fold"]} if rule.folds else {}
        state = SplitState(
            log, Protocol(rule.name, rule.recorded(arguments) | fold, cuts), result["outcomes"]
        )
        splits.append(Split(state.warn_if_empty()))
    return splits

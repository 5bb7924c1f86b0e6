"""What all protocols share: the list of them, and the way from a call to a `Split`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlsplit.log.arguments import checked
from sqlsplit.log.log import read
from sqlsplit.parts.state import Protocol, SplitState
from sqlsplit.split import Split

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    function: Callable[..., Any]
    # True if it always needs a time, or the arguments that make it need one, each with a value:
    # (name, value, True) needs a time at that value, and (name, value, False) at any other.
    needs_time: bool | tuple[tuple[str, object, bool], ...]
    # The argument that counts its folds, if it returns a list.
    folds: str | None

    def timed(self, arguments: Mapping[str, object]) -> bool:
        if isinstance(self.needs_time, bool):
            return self.needs_time
        return any((arguments[name] == value) == same for name, value, same in self.needs_time)


PROTOCOLS: dict[str, Entry] = {}


def protocol(
    *, needs_time: bool | tuple[tuple[str, object, bool], ...] = True, folds: str | None = None
) -> Callable[[Function], Function]:
    """List a function as a protocol, which gives it a macro and a subcommand."""

    def register(function: Function) -> Function:
        PROTOCOLS[function.__name__] = Entry(function, needs_time, folds)
        return function

    return register


def run(function: Callable[..., Any], values: Mapping[str, Any]) -> list[Split]:
    """Split as the protocol's template says, once or once a fold. `values` is its `locals()`."""
    name, arguments = function.__name__, checked(function, values)
    entry, log = PROTOCOLS[name], read(values["source"], **values["options"])._state
    log.refuse_column("drop_reason", name)
    if entry.timed(arguments):
        log.need_time(name)
    bound, splits = log.bind(function, arguments), []
    for fold in [{"fold": n} for n in range(arguments[entry.folds])] if entry.folds else [{}]:
        assigned = log.decide(name, f"protocols/{name}", **bound, **fold)
        cuts = {
            cut: ts
            for step in assigned.query.needs
            if step.purpose == "cuts"
            for cut, ts in log.engine.records("engine/all", step=step)[0].items()
            if ts is not None and cut != "train_end"
        }
        record = Protocol(name, arguments | fold, cuts)
        splits.append(Split(SplitState(log, record, assigned).warn_if_empty()))
    return splits

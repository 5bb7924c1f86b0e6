"""Renders sql/sqlsplit.sql: each template once, with macro parameters in place of values."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence

from sqlsplit.engine.templates import Parameter, Query, Sql, render
from sqlsplit.log.arguments import Natural, arguments_of
from sqlsplit.log.clock import PER_SECOND, Clock, seconds_long
from sqlsplit.log.log import CLEANING, Log
from sqlsplit.log.reading import open_log
from sqlsplit.log.state import Ties
from sqlsplit.parts.state import PARTS
from sqlsplit.protocols.running import PROTOCOLS
from sqlsplit.source.columns import usual_names
from sqlsplit.split import Split

_MOST_TIES = 4
_UNITS = ("ns", "us", "ms", "s", "min", "h", "d", "w")
_OPTIONS = [a for a in arguments_of(open_log) if a.name in ("tie_seed", "missing", "time_unit")]


def macro_file() -> str:
    macros = [
        _macro(entry.function, "protocols", "labels", entry.needs_time, entry.folds)
        for entry in PROTOCOLS.values()
    ]
    for method in CLEANING:
        if method is not Log.where:
            returns = "sessions" if method is Log.sessionize else "kept"
            macros.append(_macro(method, "cleaning", returns, method in _NEED_TIME))
    macros.append(_macro(Split.drop_cold, "filters", "relabelled", needs_time=False))
    macros.append(_macro(Split.audit, "audit", "result", needs_time=True))
    header = render("duckdb", "macros/header", {}).sql
    nanoseconds = {unit: int((seconds_long(f"1{unit}") or 0) * 10**9) for unit in _UNITS}
    constants = {
        "most_ties": _MOST_TIES,
        "nanoseconds": nanoseconds,
        "time_names": usual_names("time"),
    }
    helpers = render("duckdb", "macros/helpers", constants).sql
    text = re.sub(r" +\n", "\n", "\n\n".join([header, helpers, *macros]))
    return re.sub(r"\n{3,}", "\n\n", text) + "\n"


_NEED_TIME = (Log.sessionize, Log.drop_repeats)


def _one_fold(fold: Natural = 0) -> None:
    """The argument that a macro takes where the function returns a list."""


def _macro(
    function: Callable[..., object],
    folder: str,
    returns: str,
    needs_time: bool | Sequence[object],
    folds: str | None = None,
) -> str:
    name = function.__name__
    arguments = [*arguments_of(function), *(arguments_of(_one_fold) if folds else ())]
    timed = [each for each in arguments if each.kind.name in ("duration", "instant")]
    parameters = {each.name: Parameter(f'"{each.name}"') for each in arguments} | {
        each.name: Parameter(f"(SELECT {each.name}_ts FROM sqlsplit_clock)") for each in timed
    }
    steps: dict[str, str] = {}

    def keep(purpose: str, query: Query) -> Sql:
        step = f"sqlsplit_{purpose}_{len(steps) + 1}"
        steps[step] = query.sql
        return Sql(step)

    values = parameters | {
        "events": Sql("sqlsplit_events"),
        "labelled": Sql("sqlsplit_all"),
        "ties": Ties(Parameter("CAST(ties AS STRING)"), Parameter("tie_seed")),
        "time": Clock("any"),
    }
    result = render("duckdb", f"{folder}/{name}", values, keep).sql
    frame = {
        "name": name,
        "summary": (inspect.getdoc(function) or "").partition("\n")[0],
        "arguments": arguments,
        "options": [each for each in _OPTIONS if timed or each.name != "time_unit"],
        "timed": timed,
        "per_second": PER_SECOND,
        "session": parameters.get("session"),
        "adds": {"labels": ["split", "drop_reason"], "sessions": ["session_id"]}.get(returns, []),
        "missing": render("duckdb", "log/missing", {"keys": Sql("sqlsplit_all")}).sql,
        "steps": steps | {"sqlsplit_result": result},
        "returns": returns,
        "needs_time": needs_time,
        "folds": folds,
        "part_names": PARTS,
    }
    return render("duckdb", "macros/macro", frame).sql

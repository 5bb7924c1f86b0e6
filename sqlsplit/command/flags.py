"""Flags from a function's signature, and those that most subcommands share."""

from __future__ import annotations

import argparse
import inspect
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import pyarrow as pa

from sqlsplit.core.arguments import Argument, arguments_of
from sqlsplit.core.engine import connections
from sqlsplit.core.engine.connections import Connection


def flags_of(
    group: argparse._ActionsContainer, function: Callable[..., object], but: Collection[str] = ()
) -> None:
    """A flag that is not given leaves the function's own default in force."""
    for each in arguments_of(function):
        if each.name not in but:
            names = [flag(each.name), *([f"-{each.name}"] if len(each.name) == 1 else [])]
            group.add_argument(*names, required=each.required, **options_of(each))


def given(flags: argparse.Namespace, function: Callable[..., object]) -> dict[str, Any]:
    names = [each.name for each in arguments_of(function)]
    return {name: getattr(flags, name) for name in names if hasattr(flags, name)}


def options_of(argument: Argument) -> dict[str, Any]:
    """What `add_argument` takes for an argument."""
    kind, default = argument.kind, argument.default
    silent = argument.required or default is None or default is False
    help = argument.help + ("" if silent else f" Default: {default}.")
    options = {"default": argparse.SUPPRESS, "help": help.replace("%", "%%")}
    if kind.name == "flag":
        both = argparse.BooleanOptionalAction
        return options | {"action": "store_true" if default is False else both}
    if kind.choices:
        return options | {"choices": kind.choices}
    if kind.name == "columns":
        return options | {"type": comma_list, "metavar": "A,B"}
    shown = ["N" if k.name == "whole" else k.name.upper() for k in (kind, kind.other) if k]
    parse = _number if kind.name in ("whole", "share") else str
    return options | {"type": parse, "metavar": "|".join(shown)}


def running_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--json", action="store_true", help="Print JSON, for scripts.")
    group.add_argument("--memory-limit", metavar="SIZE", help="DuckDB's limit, such as 1GB.")
    group.add_argument("--threads", type=int, metavar="N", help="How many threads to use.")
    group.add_argument("--temp-dir", metavar="DIR", help="Where to spill past the memory limit.")


def connection_of(flags: argparse.Namespace) -> Connection:
    connection = connections.connect(flags.memory_limit, flags.threads, flags.temp_dir)
    if flags.threads:
        pa.set_cpu_count(flags.threads)
    return connection


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def summary(function: Callable[..., object]) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, default=lambda moment: moment.isoformat())


def _number(text: str) -> object:
    """The function parses text itself. A plain number is passed as one, for its messages."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(kind(text)) == text:
                return kind(text)
    return text


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]

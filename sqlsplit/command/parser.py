"""The command's subcommands and flags, which follow from the library's signatures."""

from __future__ import annotations

import argparse
import inspect
from collections.abc import Callable
from typing import Any

from sqlsplit.arguments import Argument, arguments_of
from sqlsplit.log.log import CLEANING
from sqlsplit.log.reading import open_log
from sqlsplit.protocols.running import PROTOCOLS
from sqlsplit.rules.protocols import RULES
from sqlsplit.split import Split
from sqlsplit.version import VERSION

_FILES = "Parquet, delimited text or JSON; a pattern; or a folder of Parquet"


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sqlsplit", description="Split interaction logs for recommender evaluation."
    )
    parser.add_argument("--version", action="version", version=f"sqlsplit {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        dashed = name.replace("_", "-")
        sub = commands.add_parser(dashed, help=summary, description=summary, allow_abbrev=False)
        commands.choices[name] = sub
        sub.set_defaults(command=name)
        return sub

    for name, function in sorted(PROTOCOLS.items()):
        sub = command(name, _summary(function))
        sub.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
        group = sub.add_argument_group("protocol")
        flags_of(group, function)
        if RULES[name].folds:
            group.add_argument("--fold", type=int, metavar="N", help="Only this fold, from 0.")
        reading_flags(sub)
        _cleaning(sub)
        _results(sub)
        running_flags(sub)

    sub = command("stats", "Describe a log: rows, users, items, density, time span, ties, repeats.")
    sub.add_argument("files", metavar="FILE", nargs="+", help=_FILES)
    reading_flags(sub)
    _cleaning(sub)
    running_flags(sub)

    sub = command("audit", "Count what train gives away, in a split made by any tool.")
    sub.add_argument("train", metavar="TRAIN", help="The train rows, or a written split's folder.")
    sub.add_argument("test", metavar="TEST", nargs="?", help="The test rows.")
    sub.add_argument("--validation", metavar="FILE", help="The validation rows.")
    sub.add_argument("--context", metavar="FILE", help="The context rows.")
    sub.add_argument(
        "--max",
        type=_limit,
        action="append",
        default=[],
        metavar="COUNT=N",
        help="Fail if a count is above N, as in future_rows=0; none lifts a limit. Repeatable.",
    )
    reading_flags(sub)
    running_flags(sub)

    sub = command("verify", "Check that a written split's files match its manifest.")
    sub.add_argument("folder", metavar="DIR")
    command("macros", "Print the macro file for the DuckDB CLI.")
    return parser


def reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    flags_of(group, open_log)
    group.add_argument(
        "--names",
        type=_listed,
        default=argparse.SUPPRESS,
        metavar="A,B,C",
        help="The column names of a file with no header.",
    )
    group.add_argument(
        "--ties",
        type=lambda text: text if text in ("input", "hash") else _listed(text),
        default=argparse.SUPPRESS,
        metavar="RULE",
        help="The order of a user's rows at equal times: input (default), hash, or columns A,B.",
    )


def _cleaning(parser: argparse.ArgumentParser) -> None:
    """A step's flag takes its first argument, and its other arguments have flags of their own."""
    group = parser.add_argument_group("cleaning, in the order given")
    parser.set_defaults(cleaning=[])
    for method in CLEANING:
        first, *others = arguments_of(method) or [None]
        options: dict[str, Any] = {"nargs": 0}
        if first:
            options = _value(first) | ({"nargs": "?"} if first.kind.choices else {})
        step: dict[str, Any] = {"action": _Step, "dest": "cleaning", "method": method.__name__}
        flag = _flag(method.__name__)
        group.add_argument(flag, **step, argument=first, help=_summary(method), **options)
        for other in filter(None, others):
            group.add_argument(
                _flag(other.name), **step, argument=other, help=other.help, **_value(other)
            )


def _results(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("after splitting, in this order")
    group.add_argument("--refit", action="store_true", help=_summary(Split.refit))
    group.add_argument(
        "--drop-cold",
        nargs="?",
        const="both",
        choices=("both", "users", "items"),
        help=_summary(Split.drop_cold),
    )
    group.add_argument("--drop-seen", action="store_true", help=_summary(Split.drop_seen))
    group.add_argument(
        "--encode",
        nargs="?",
        const=0,
        type=int,
        metavar="START",
        help="Replace the ids by contiguous integers from START (default 0).",
    )
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="DIR", help="Write the split here; folds go to fold=N/.")
    flags_of(group, Split.write)
    group.add_argument("--report", metavar="FILE", help="Write an HTML report.")
    group.add_argument("--sql", action="store_true", help="Print the script, and write nothing.")


def running_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--json", action="store_true", help="Print JSON, for scripts.")
    group.add_argument("--memory-limit", metavar="SIZE", help="DuckDB's limit, such as 1GB.")
    group.add_argument("--threads", type=int, metavar="N", help="How many threads to use.")
    group.add_argument("--temp-dir", metavar="DIR", help="Where to spill past the memory limit.")


def flags_of(group: argparse._ArgumentGroup, function: Callable[..., object]) -> None:
    """A flag that is not given leaves the function's own default in force."""
    for each in arguments_of(function):
        names = [_flag(each.name), *([f"-{each.name}"] if len(each.name) == 1 else [])]
        options = {"action": "store_true"} if each.kind.name == "flag" else _value(each)
        silent = each.required or each.default is None or each.default is False
        help = each.help + ("" if silent else f" Default: {each.default}.")
        group.add_argument(
            *names, default=argparse.SUPPRESS, required=each.required, help=help, **options
        )


def _value(argument: Argument) -> dict[str, Any]:
    kind = argument.kind
    if kind.choices:
        return {"choices": kind.choices}
    if argument.name == "delimiter":
        return {"type": lambda text: "\t" if text in ("tab", r"\t") else text, "metavar": "TEXT"}
    parse = {"whole": int, "share": float}.get(kind.name, str)
    return {"type": parse, "metavar": "N" if parse is int else kind.name.upper()}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _summary(function: Callable[..., object]) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def _listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _limit(text: str) -> tuple[str, int | None]:
    count, _, limit = text.partition("=")
    if not (limit.isdecimal() or limit.lower() == "none"):
        raise argparse.ArgumentTypeError(f"{text!r} is not like future_rows=0 or user_leaks=none")
    return count, int(limit) if limit.isdecimal() else None


class _Step(argparse.Action):
    """Appends a cleaning step, or gives the last one an argument that it lacks."""

    def __init__(self, method: str, argument: Argument | None, **options: Any) -> None:
        super().__init__(**options)
        self.method, self.argument = method, argument

    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        steps = list(namespace.cleaning)
        given = {self.argument.name: value} if self.argument and value is not None else {}
        method, earlier = steps[-1] if steps else (None, {})
        if method == self.method and given and earlier and not given.keys() & earlier.keys():
            given = steps.pop()[1] | given
        namespace.cleaning = [*steps, (self.method, given)]

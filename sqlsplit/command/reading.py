"""The flags that read and clean a log."""

from __future__ import annotations

import argparse
import inspect
import re
from collections.abc import Callable
from typing import Any

from sqlsplit.command.flags import comma_list, connection_of, flag, flags_of, options_of, summary
from sqlsplit.core.arguments import Result, arguments_of
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import OPTIONS, TIE_RULES, ReadOptions
from sqlsplit.front import BEFORE
from sqlsplit.front.log import Log, read


def files_argument(parser: argparse.ArgumentParser) -> None:
    help = "Text, JSON, Parquet, a workbook or archive; a pattern, folder or URL; - for stdin"
    parser.add_argument("files", metavar="FILE", nargs="+", help=help)


def parts_arguments(parser: argparse.ArgumentParser, **test: Any) -> None:
    parser.add_argument("train", metavar="TRAIN", help="The train rows.")
    parser.add_argument("test", metavar="TEST", help="The test rows.", **test)
    parser.add_argument("--validation", metavar="FILE", help="The validation rows.")
    parser.add_argument("--context", metavar="FILE", help="The context rows.")


def reading_flags(parser: argparse.ArgumentParser) -> None:
    own: dict[str, tuple[Callable[[str], object], str, str]] = {
        "user": (str, "COLUMN", "The user column, if it has no usual name."),
        "time": (str, "COLUMN", "The time column, or several: DATE,CLOCK or YEAR,MONTH,DAY."),
        "names": (comma_list, "A,B,C", "The column names of a file with no header."),
        "delimiter": (_delimiter, "TEXT", "The field separator, or tab, or whitespace."),
        "ties": (_ties, "RULE", "The order at equal times: input, reversed, hash, or columns A,B."),
    }
    group = parser.add_argument_group("reading")
    flags_of(group, ReadOptions, but=own)
    for name, (parse, shown, help) in own.items():
        group.add_argument(
            flag(name), type=parse, default=argparse.SUPPRESS, metavar=shown, help=help
        )
    help = "The log has no user column: all rows are one user's."
    group.add_argument(
        "--no-user", dest="user", action="store_false", default=argparse.SUPPRESS, help=help
    )


def cleaning_flags(parser: argparse.ArgumentParser) -> None:
    """A step's flag takes its first argument, and its other arguments have flags of their own."""
    group = parser.add_argument_group("cleaning, in the order given")
    parser.set_defaults(cleaning=[])

    def add(name: str, method: Callable[..., Log], argument: str | None, **options: Any) -> None:
        options |= {"nargs": 0, "const": True} if options.pop("action", None) else {}
        options |= {"method": method.__name__, "argument": argument}
        group.add_argument(flag(name), action=_Step, dest="cleaning", **options)

    for method in (step for step in BEFORE.values() if step not in (Log.derive, Log.rekey)):
        if not (arguments := arguments_of(method)):
            add(method.__name__, method, None, nargs=0, help=summary(method))
            continue
        first, *others = arguments
        own = {"help": summary(method), **({"nargs": "?"} if first.kind.choices else {})}
        add(method.__name__, method, first.name, **options_of(first) | own)
        for other in others:
            # A protocol has a --by of its own.
            name = "dedup_by" if other.name == "by" else other.name
            add(name, method, other.name, **options_of(other))
    add("derive", Log.derive, None, type=_derived, metavar="NAME=SQL", help="Add a column.")
    add("rekey", Log.rekey, None, type=_keys, metavar="user=COLUMN,...", help=summary(Log.rekey))


def source_of(flags: argparse.Namespace) -> str | list[str]:
    files: list[str] = flags.files
    return files if files[1:] else files[0]


def log_of(flags: argparse.Namespace) -> Log:
    log = with_options(flags, lambda **options: read(source_of(flags), **options))
    for method, arguments in flags.cleaning:
        log = getattr(log, method)(**arguments)
    return log


def with_options(flags: argparse.Namespace, call: Callable[..., Result]) -> Result:
    """Call with the reading options. `--time A,B` is several columns, unless it names one."""
    options = {k: v for k, v in vars(flags).items() if k in OPTIONS}
    options["connection"] = connection_of(flags)
    if "," not in (time := options.get("time", "")):
        return call(**options)
    # Standard input can be read only once.
    if "-" not in getattr(flags, "files", ()):
        try:
            return call(**options)
        except SplitError as error:
            if f"time={time!r} is not a column" not in str(error):
                raise
    return call(**options | {"time": comma_list(time)})


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _ties(text: str) -> str | list[str]:
    return text if text in TIE_RULES else comma_list(text)


def _derived(text: str) -> dict[str, str]:
    name, _, sql = text.partition("=")
    if not (name.strip() and sql):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 'day=timestamp // 86400'")
    return {name.strip(): sql}


def _keys(text: str) -> dict[str, object]:
    roles = list(inspect.signature(Log.rekey).parameters)[1:]
    pairs = [pair.partition("=")[::2] for pair in re.split(r",\s*(?=\w+=)", text)]
    if not all(role in roles and column for role, column in pairs):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not like user=session_id,ties=a,b. The keys are {', '.join(roles)}"
        )
    return {role: _ties(column) if role == "ties" else column for role, column in pairs}


class _Step(argparse.Action):
    """Appends a cleaning step, or gives the last one an argument that it lacks."""

    def __init__(self, method: str, argument: str | None, **options: Any) -> None:
        super().__init__(**options)
        self.method, self.argument = method, argument

    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        steps, value = list(namespace.cleaning), self.const or value
        if self.argument is None:
            namespace.cleaning = [*steps, (self.method, value or {})]
            return
        given = {} if value is None else {self.argument: value}
        method, earlier = steps[-1] if steps else (None, {})
        if method == self.method and given and not given.keys() & earlier.keys():
            given = steps.pop()[1] | given
        namespace.cleaning = [*steps, (self.method, given)]

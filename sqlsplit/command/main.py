"""Runs the command. It exits 2 on bad input, and 1 when a check or a gate fails."""

from __future__ import annotations

import io
import os
import re
import signal
import sys
from collections.abc import Sequence

from sqlsplit.command import parser, terminal
from sqlsplit.core.errors import SplitError


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # A script or a recipe is UTF-8, whatever the console's code page.
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    # Ending as Ctrl-C does lets a terminated run remove its staging and spill folders.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    usage = str
    try:
        # Only the subcommand that is named is imported.
        subcommand = [word for word in words if not word.startswith("-")][:1]
        flags = parser.build(subcommand).parse_args(words)
        usage = flags.usage
        with terminal.reporting():
            text, status = flags.action(flags)
        print(text, end="\n" if text else "", flush=True)
    except SplitError as error:
        print(f"sqlsplit: {error}{_as_flags(str(error), usage())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sqlsplit: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return int(status)


def _as_flags(message: str, usage: str) -> str:
    """Messages spell arguments as Python does. This adds the flags that the subcommand has."""
    flags = {}
    for argument, name, value in re.findall(r"""\b((\w+)=(True|False|['"]\w+['"]))""", message):
        flag = ("--no-" if value == "False" else "--") + name.replace("_", "-")
        if flag in re.findall(r"--[\w-]+", usage) and flag not in message:
            flags[argument] = flag if value in ("True", "False") else f"{flag} {value[1:-1]}"
    return "".join(f"\n  {argument} is {flag}" for argument, flag in flags.items())

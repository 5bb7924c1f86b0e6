"""Runs the command. It exits 2 on bad input, and 1 when a check or a gate fails."""

from __future__ import annotations

import atexit
import gc
import io
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from sqlsplit.command import parser, terminal
from sqlsplit.core.errors import SplitError


def program() -> NoReturn:
    """`main` as a process of its own.

    It ends without taking apart each module and DuckDB's catalogue, which would take a tenth of a
    small log's time. The exit handlers still run, since they remove the temporary folders.
    """
    status = main()
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # A script or a recipe is UTF-8, whatever the console's code page.
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors)
    # Ending as Ctrl-C does lets a terminated run remove its staging and spill folders.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        flags = _parsed(words, own_process=argv is None)
        with terminal.reporting():
            text, status = flags.action(flags)
        print(text, end="\n" if text else "", flush=True)
    except SplitError as error:
        print(f"sqlsplit: {error}", file=sys.stderr)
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


def _parsed(words: Sequence[str], own_process: bool) -> Namespace:
    """The flags. Parsing imports the subcommand, which on a small log is much of the work."""
    if not (command := [word for word in words if not word.startswith("-")][:1]):
        return parser.build([]).parse_args(words)
    # Imports make many objects and no garbage, and meanwhile DuckDB can start on another core.
    gc.disable()
    try:
        from sqlsplit.core.engine.connections import connect

        ahead = Namespace()
        opening = threading.Thread(target=lambda: setattr(ahead, "default_connection", connect()))
        opening.start()
        try:
            return parser.build(command).parse_args(words, ahead)
        finally:
            opening.join()
    finally:
        if own_process:
            # Or the first collection would go through all of them.
            gc.freeze()
        gc.enable()

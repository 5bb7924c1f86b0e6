"""What the command shows on standard error while it works."""

from __future__ import annotations

import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sqlsplit.core.errors import SplitWarning
from sqlsplit.core.progress import activity

_QUIET_SECONDS = 1.0
_CLEAR = "\r\x1b[K"


@contextmanager
def reporting() -> Iterator[None]:
    """Print warnings as plain lines and, on a terminal, what long work is busy with."""
    on_terminal, finished = sys.stderr.isatty(), threading.Event()
    clear = _CLEAR if on_terminal else ""
    ticker = threading.Thread(target=_tick, args=[finished], daemon=True)
    with warnings.catch_warnings():
        warnings.simplefilter("default", SplitWarning)
        warnings.showwarning = lambda message, *_, **__: print(
            f"{clear}sqlsplit: warning: {message}", file=sys.stderr
        )
        if on_terminal:
            ticker.start()
        try:
            yield
        finally:
            finished.set()
            if on_terminal:
                ticker.join()
                print(clear, end="", file=sys.stderr, flush=True)


def _tick(finished: threading.Event) -> None:
    began = time.monotonic()
    finished.wait(_QUIET_SECONDS)
    while not finished.wait(0.2):
        label, fraction = activity() or ("working", None)
        percent = "" if fraction is None else f" {fraction:.0%}"
        line = f"{time.monotonic() - began:.0f} s  {label.replace('_', ' ')}{percent}"
        print(_CLEAR + line, end="", file=sys.stderr, flush=True)

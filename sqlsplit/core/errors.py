"""What sqlsplit raises and warns."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from sqlsplit.core.words import legible

_PACKAGE = str(Path(__file__).parents[1])
_prefix = ContextVar("prefix", default="")
_rebuilding = ContextVar("rebuilding", default=False)
_INTERRUPT = re.compile(r"^Query interrupted|(^|executing the UDF: )KeyboardInterrupt(:|$)", re.M)


class SplitError(ValueError):
    """The input or an argument is wrong or ambiguous. The message says what settles it."""

    def __str__(self) -> str:
        return _harmless(super().__str__())


class SplitWarning(UserWarning):
    """The result stands, but rows were dropped or a part is empty."""


class QueryError(SplitError):
    """The engine refused a statement. Callers that know the file or argument at fault add it."""


def warn(message: str) -> None:
    """Warn at the line of the user's program that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    warnings.warn(_harmless(_prefix.get() + message), SplitWarning, stacklevel=level)


@contextmanager
def prefixed(text: str) -> Iterator[None]:
    """Say what the warnings in here are about."""
    token = _prefix.set(text)
    try:
        yield
    finally:
        _prefix.reset(token)


def refuse(message: str) -> None:
    """Raise for input that may give wrong rows, unless a fingerprint is going to check them."""
    if not _rebuilding.get():
        raise SplitError(message)


@contextmanager
def rebuilding() -> Iterator[None]:
    """For a recipe with a fingerprint, which the caller then compares: `refuse` stops nothing."""
    token = _rebuilding.set(True)
    try:
        yield
    finally:
        _rebuilding.reset(token)


def raise_if_interrupt(error: Exception) -> None:
    """DuckDB and Arrow turn Ctrl-C into the text of an error, also in Python that they call."""
    if _INTERRUPT.search(str(error)):
        raise KeyboardInterrupt from None


def missing_extra(feature: str, package: str, extra: str) -> SplitError:
    return SplitError(
        f"{feature} needs {package}: run `pip install {package}`, "
        f'or `pip install ".[{extra}]"` in a clone of sqlsplit.'
    )


def _harmless(message: str) -> str:
    """Messages quote names of files, values and servers' answers, and reach a terminal."""
    return "\n".join(map(legible, message.split("\n")))

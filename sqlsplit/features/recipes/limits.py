"""How large a recipe may be, so that a stranger's is refused before it takes time or memory."""

from __future__ import annotations

import re
from typing import BinaryIO

from sqlsplit.core.errors import SplitError

_MOST_BYTES = 4 * 2**20
_MOST_STEPS = 100
_MOST_LEVELS = 16
_MOST_DIGITS = 38

_KEY = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
# tomllib's memory grows with the square of the parts of a key such as a.b.c.
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY})[ \t]*+){{{_MOST_LEVELS}}}".encode())
_IF_TRUSTED = "If you trust it, pass trusted=True (--trusted)."
TOO_DEEP = f"it is nested more than {_MOST_LEVELS} levels deep."


def text_of(file: BinaryIO) -> bytes:
    if len(text := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise SplitError(f"it is larger than {_MOST_BYTES // 2**20} MiB. {_IF_TRUSTED}")
    return text


def check_steps(count: int) -> None:
    if count > _MOST_STEPS:
        raise SplitError(f"it has more than {_MOST_STEPS} steps. {_IF_TRUSTED}")


def check_keys(text: bytes) -> None:
    if _DEEP_KEY.search(text):
        raise SplitError(TOO_DEEP)


def check_values(value: object, level: int = 0) -> None:
    """Python could not even print a value that is far beyond these limits."""
    if level > _MOST_LEVELS:
        raise SplitError(TOO_DEEP)
    if isinstance(value, int) and abs(value) >= 10**_MOST_DIGITS:
        raise SplitError(f"it has a number of more than {_MOST_DIGITS} digits.")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            check_values(each, level + 1)

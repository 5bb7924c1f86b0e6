"""Writes the little of TOML that a recipe needs. It is ASCII, so any encoding can save it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\t": r"\t"}


def table(header: str, entries: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in (header, *_pairs(entries)) if line)


def _pairs(entries: Mapping[str, Any]) -> list[str]:
    """TOML has no null."""
    return [
        f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _text(key)} = {_value(value)}"
        for key, value in entries.items()
        if value is not None
    ]


def _value(value: object) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case int() | float():
            return repr(value)
        case Mapping():
            return f"{{ {', '.join(pairs)} }}" if (pairs := _pairs(value)) else "{}"
        case [Mapping(), *_]:
            return "[\n" + "".join(f"    {_value(each)},\n" for each in value) + "]"
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
    return _text(str(value))


def _text(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        code = ord(found[0])
        return _ESCAPES.get(found[0]) or (f"\\u{code:04X}" if code < 1 << 16 else f"\\U{code:08X}")

    # A file's name may hold bytes that are no characters.
    legible = text.encode(errors="replace").decode()
    return '"' + re.sub(r'["\\]|[^ -~]', escaped, legible) + '"'

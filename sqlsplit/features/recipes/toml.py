"""Writes the little of TOML that a recipe needs. It is ASCII, so any encoding can save it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any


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
        case int() | float():
            return json.dumps(value)
        case Mapping():
            return f"{{ {', '.join(pairs)} }}" if (pairs := _pairs(value)) else "{}"
        case [Mapping(), *_]:
            return "[\n" + "".join(f"    {_value(each)},\n" for each in value) + "]"
        case list() | tuple():
            return f"[{', '.join(map(_value, value))}]"
    return _text(str(value))


def _text(text: str) -> str:
    """As JSON, whose pairs of surrogates TOML lacks. A file's name may hold any bytes."""
    quoted = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return re.sub(r"[^ -~]", lambda found: f"\\U{ord(found[0]):08X}", quoted)

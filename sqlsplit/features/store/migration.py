"""What earlier formats left to their defaults, spelled out, so that they keep their rows.

It serves splits of formats 1 and 2, and recipes of format 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from sqlsplit.core.log.state import looks_ahead
from sqlsplit.core.rules.protocols import RULES

READING = {"ties": "input", "null_words": "ids", "exact_ids": True}


def arguments(
    name: str, given: Mapping[str, Any], cleaning: Iterable[tuple[str, Mapping[str, Any]]]
) -> dict[str, Any]:
    """A step's arguments. `cleaning` has the names and arguments of the steps before it."""
    old: dict[str, Any] = {"copies": "keep"} if name in RULES else {}
    if name == "time_cut" and given.get("session"):
        old["straddle"] = "later"
    if name in ("leave_last_out", "user_ratio") and given.get("session"):
        old["look_ahead"] = True
    if name in ("time_cut", "rolling") and any(looks_ahead(*step) for step in cleaning):
        old["look_ahead"] = True
    return {**given, **{key: value for key, value in old.items() if key not in given}}


def manifest(stated: dict[str, Any]) -> dict[str, Any]:
    if stated["format_version"] >= 3:
        return stated
    if stated["format_version"] == 1:
        # Of the reading options, it kept the names of the keys and the order of ties.
        options = stated["columns"] | {"time_unit": stated.get("time_unit")}
        if stated["ties"] != "input":
            options |= {"ties": stated["ties"], "tie_seed": stated["tie_seed"]}
        stated = stated | {"source": {"options": options, "files": []}}
        if (start := stated.get("encoded_from")) is not None:
            stated["encoding"] = {"start": start}
    source = stated["source"] | {"options": READING | stated["source"].get("options", {})}
    cleaning = [(each["name"], each["arguments"]) for each in stated["cleaning"] if each["removed"]]
    spelled = arguments(stated["protocol"], stated["arguments"], cleaning)
    return stated | {"source": source, "arguments": spelled}

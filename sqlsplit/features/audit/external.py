"""Audits a split that any tool made, from its separate parts."""

from __future__ import annotations

from collections.abc import Mapping

import pyarrow as pa

from sqlsplit.core.arguments import Limits
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.clock import PER_SECOND
from sqlsplit.core.log.state import LogState
from sqlsplit.features.audit.findings import Audit, examine, unordered


def examine_parts(logs: Mapping[str, LogState], limits: Limits | None) -> Audit:
    first = logs["train"]
    logs = {part: log for part, log in logs.items() if log.size} or logs
    logs = {part: unordered(log) for part, log in logs.items()}
    if len({log.keys.time is None for log in logs.values()}) > 1:
        part = next(part for part, log in logs.items() if log.keys.time is None)
        logs[part].need_clock(f"As other parts have one, {part}")
    labelled = first.engine.view(
        "labelled",
        "parts.together",
        parts={part: (log.events(), log.draw_keys()) for part, log in logs.items()},
        scales=_scales(logs),
        as_text={role: _differ(logs, role) for role in ("user", "item")},
    )
    early = first.engine.view("context", "outcomes.likely_validation_context", labelled=labelled)
    # Separate parts do not say how their context was chosen, so it counts whenever it happened.
    blanks = {"labelled": labelled, "validation_context": early, "drawn_context": True}
    return examine(next(iter(logs.values())), blanks, limits, None, first.size > 0)


def _differ(logs: Mapping[str, LogState], role: str) -> bool:
    """Whether the parts' ids are of different kinds, as when only one file has a 007."""
    types = [log.rows.schema.field(getattr(log.keys, role)).type for log in logs.values()]
    return len({pa.int64() if pa.types.is_integer(kind) else kind for kind in types}) > 1


def _scales(logs: Mapping[str, LogState]) -> dict[str, int] | None:
    """If the parts' clocks differ, what divides each one's time keys to give nanoseconds."""
    if len({log.clock.kind for log in logs.values()}) == 1:
        return None
    numeric = [part for part, log in logs.items() if log.clock.per_second is None]
    if len(numeric) in (0, len(logs)):
        return dict.fromkeys(logs, 1)
    if (unit := logs[numeric[0]].time_unit) is None:
        raise SplitError(
            f"The time {logs[numeric[0]].keys.time!r} of {numeric[0]} is a number, and another "
            "part has dates. Give the number's unit with time_unit=..."
        )
    return {part: PER_SECOND[unit] if part in numeric else 1 for part in logs}

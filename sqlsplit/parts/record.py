"""How a split was made, as JSON holds it."""

from __future__ import annotations

from typing import Any

from sqlsplit.parts.state import SplitState


def making(split: SplitState) -> dict[str, Any]:
    """How the split was made, and how many rows went where. It needs no pass over the log."""
    log = split.log
    return {
        "protocol": split.protocol.name,
        "arguments": dict(split.protocol.arguments),
        "columns": dict(vars(log.keys)),
        "ties": list(log.ties.columns) or log.ties.rule,
        "tie_seed": log.ties.seed,
        "cleaning": [change.record() for change in log.changes],
        "filters": [change.record() for change in split.filters],
        "refit": split.refitted,
        "rows": log.rows.size,
        "dropped": split.reasons,
    }


def for_rebuilding(split: SplitState) -> dict[str, Any]:
    """What a manifest holds besides, so that the split can be made again."""
    encoding = {"encoding": dict(split.encoding.arguments)} if split.encoding else {}
    return {"source": dict(split.log.source), **encoding}

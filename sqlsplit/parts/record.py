"""How a split was made, as JSON holds it."""

from __future__ import annotations

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsplit.engine import progress
from sqlsplit.log.state import LogState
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


def for_rebuilding(split: SplitState, files: list[dict[str, str]]) -> dict[str, Any]:
    """What a manifest holds besides, to make the split again from its `source_files`."""
    taken = steps_taken(split)
    return taken | {"source": taken["source"] | {"files": files}}


def steps_taken(split: SplitState) -> dict[str, Any]:
    """The same without the checksums, which take a pass over the source."""
    taken: dict[str, Any] = {"source": dict(split.log.source)}
    if split.filters:
        taken["counts_before_filters"] = replace(split, filters=()).sizes
    if split.encoding:
        taken["encoding"] = dict(split.encoding.arguments)
    return taken


def with_place_of_encoding(split: SplitState) -> SplitState:
    """For a split that was just encoded. Indexes follow train, which later steps may change."""
    place = {"filters": len(split.filters), "refit": split.refitted}
    source = {**split.log.source, "encoded_after": place}
    return replace(split, log=replace(split.log, source=source))


def source_names(log: LogState) -> list[str]:
    stored = [each["name"] for each in log.source.get("files", ())]
    return stored or [file.name for file in log.rows.files]


def source_files(log: LogState) -> list[dict[str, str]]:
    """Each file's name and SHA-256. A loaded split has those of the log that it was made from."""
    if "files" in log.source:
        return list(log.source["files"])
    with progress.doing("checksums", lambda: None), ThreadPoolExecutor(4) as threads:
        return list(threads.map(_described, log.rows.files))


def _described(file: Path) -> dict[str, str]:
    """Text is read whole at once, so its file may be gone by now."""
    try:
        with file.open("rb") as opened:
            return {"name": file.name, "sha256": hashlib.file_digest(opened, "sha256").hexdigest()}
    except OSError:
        return {"name": file.name}

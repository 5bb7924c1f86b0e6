"""What a manifest and a recipe hold of a split's source and steps."""

from __future__ import annotations

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlsplit.core.log.state import LogState
from sqlsplit.core.progress import doing
from sqlsplit.core.split.state import SplitState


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


def source_names(log: LogState) -> list[str]:
    stored = [each["name"] for each in log.source.get("files", ())]
    return stored or [file.name for file in log.rows.files]


def source_files(log: LogState) -> list[dict[str, str]]:
    """Each file's name and SHA-256. A loaded split has those of the log that it was made from."""
    if "files" in log.source:
        return list(log.source["files"])
    with doing("checksums", lambda: None), ThreadPoolExecutor(4) as threads:
        return list(threads.map(_described, log.rows.files))


def _described(file: Path) -> dict[str, str]:
    """Text is read whole at once, so its file may be gone by now."""
    try:
        with file.open("rb") as opened:
            return {"name": file.name, "sha256": hashlib.file_digest(opened, "sha256").hexdigest()}
    except OSError:
        return {"name": file.name}

"""What a manifest and a recipe hold of a split's source and steps."""

from __future__ import annotations

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlsplit.core.errors import warn
from sqlsplit.core.log.state import LogState
from sqlsplit.core.progress import doing
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.split.state import SplitState
from sqlsplit.readers.finding import stamp_of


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
    files = checksums(log)
    warn_of_changes(log)
    return files


def checksums(log: LogState) -> list[dict[str, str]]:
    """The same with no warning, for another thread."""
    if "files" in log.source:
        return list(log.source["files"])
    with doing("checksums", lambda: None), ThreadPoolExecutor(4) as threads:
        return list(threads.map(partial(_described, log.rows), log.rows.files))


def warn_of_changes(log: LogState) -> None:
    if changed := [file for file in log.rows.files if _has_changed(log.rows, file)]:
        warn(
            f"{changed[0]} has changed since it was read, so its SHA-256 is not recorded. "
            "The split is of the earlier rows. Read the file again for the new ones."
        )


def _described(rows: Rows, file: Path) -> dict[str, str]:
    """Text is read whole at once, so its file may have changed or gone by now."""
    with suppress(OSError), file.open("rb") as opened:
        digest = hashlib.file_digest(opened, "sha256").hexdigest()
        if not _has_changed(rows, file):
            return {"name": file.name, "sha256": digest}
    return {"name": file.name}


def _has_changed(rows: Rows, file: Path) -> bool:
    return file in rows.stamps and stamp_of(file) not in (None, rows.stamps[file])

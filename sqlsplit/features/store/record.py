"""What a manifest and a recipe hold of a split's source and steps."""

from __future__ import annotations

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlsplit.core.log.state import LogState
from sqlsplit.core.progress import doing
from sqlsplit.core.rows.rows import Rows
from sqlsplit.core.split.state import SplitState
from sqlsplit.core.split.summary import making
from sqlsplit.readers.finding import stamp_of


def steps_taken(split: SplitState, **source: Any) -> dict[str, Any]:
    """How the split was made. `source` may add the `files` from which to make it again."""
    taken = making(split) | {"source": {**split.log.source, **source}, "counts": split.sizes}
    if split.filters:
        taken["counts_before_filters"] = replace(split, filters=()).sizes
    if split.encoding:
        taken["encoding"] = dict(split.encoding.arguments)
    return taken


def source_names(log: LogState) -> list[str]:
    if "files" in log.source:
        return [each["name"] for each in log.source["files"]]
    return [file.name for file in log.rows.files]


def source_files(log: LogState) -> list[dict[str, str]]:
    """Each file's name and SHA-256. A loaded split has those of the log that it was made from."""
    if "files" in log.source:
        return list(log.source["files"])
    with doing("checksums", lambda: None), ThreadPoolExecutor(4) as threads:
        return list(threads.map(partial(_described, log.rows), log.rows.files))


def _described(rows: Rows, file: Path) -> dict[str, str]:
    """Text is read whole at once, so its file may have changed or gone by now."""
    with suppress(OSError), file.open("rb") as opened:
        digest = hashlib.file_digest(opened, "sha256").hexdigest()
        if file not in rows.stamps or stamp_of(file) == rows.stamps[file]:
            return {"name": file.name, "sha256": digest}
    return {"name": file.name}

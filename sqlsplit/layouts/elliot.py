"""The files of Elliot's `fixed` strategy."""

from __future__ import annotations

from sqlsplit.layouts import needs, ratings
from sqlsplit.layouts.files import Export
from sqlsplit.parts.assignment import Part
from sqlsplit.store.manifest import Manifest

_PARTS: tuple[Part, ...] = ("train", "validation", "test")


def write(export: Export, *, rating: str | None = None, implicit: bool = False) -> Manifest:
    needs.rows_in(export, "train", "test")
    needs.no_rows_in(export, "context")
    needs.no_cold(export, "user")
    rated = ratings.choose(export, rating, implicit)
    encoded = export.encoded(0)
    config = [
        "# Add models and evaluation. Elliot takes these paths from the folder of this file.",
        "experiment:",
        "  dataset: data",
        "  data_config:",
        "    strategy: fixed",
    ]
    for part in _PARTS:
        if encoded.sizes[part]:
            export.interactions(f"{part}.tsv", encoded, part, rated.rows)
            config.append(f"    {part}_path: ./{part}.tsv")
    export.config(config)
    return {"rating": rated.column}

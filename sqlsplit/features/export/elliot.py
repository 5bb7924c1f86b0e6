"""The files of Elliot's `fixed` strategy."""

from __future__ import annotations

from sqlsplit.core.split.state import Part
from sqlsplit.features.export import ratings, requirements
from sqlsplit.features.export.files import Export
from sqlsplit.features.store.manifest import Manifest

_PARTS: tuple[Part, ...] = ("train", "validation", "test")


def write(export: Export, *, rating: str | None = None, implicit: bool = False) -> Manifest:
    requirements.no_rows_in(export, "context")
    requirements.no_cold(export, "user")
    rated = ratings.choose(export, rating, implicit)
    requirements.no_repeats(export)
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

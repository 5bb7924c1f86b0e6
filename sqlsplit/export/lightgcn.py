"""The adjacency lists that LightGCN and NGCF read."""

from __future__ import annotations

from sqlsplit.export import requirements
from sqlsplit.export.files import SPACE, Export
from sqlsplit.store.manifest import Manifest


def write(export: Export) -> Manifest:
    requirements.rows_in(export, "train", "test")
    requirements.no_rows_in(export, "validation", "context")
    requirements.no_cold(export, "user")
    encoded = export.encoded(0, maps="{}_list.txt", header=("org_id", "remap_id"), delimiter=SPACE)
    for part in ("train", "test"):
        values = {"labelled": encoded.labelled, "part": part, "size": encoded.sizes[part]}
        export.lines(f"{part}.txt", "adjacency", SPACE, header=False, **values)
    return {}

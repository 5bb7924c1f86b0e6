"""The adjacency lists that LightGCN and NGCF read."""

from __future__ import annotations

from sqlsplit.features.export import requirements
from sqlsplit.features.export.files import SPACE, Export
from sqlsplit.features.store.manifest import Manifest

_ROWS_IN_A_RANGE = 1_000_000


def write(export: Export) -> Manifest:
    requirements.no_rows_in(export, "validation", "context")
    requirements.no_cold(export, "user")
    requirements.no_repeats(export)
    encoded = export.encoded(
        0, as_arrays=True, maps="{}_list.txt", header=("org_id", "remap_id"), delimiter=SPACE
    )
    for part in ("train", "test"):
        engine, ranges = export.engine, encoded.sizes[part] // _ROWS_IN_A_RANGE + 1
        pairs = engine.table("pairs", "export/lines.pairs", labelled=encoded.labelled(), part=part)
        lines = [
            engine.table("lines", "export/lines.adjacency", pairs=pairs, ranges=ranges, number=n)
            for n in range(ranges)
        ]
        export.lines(f"{part}.txt", "engine.together", SPACE, steps=lines)
    return {}

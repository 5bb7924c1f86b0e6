"""A digest of which rows are in which part."""

from __future__ import annotations

import hashlib

from sqlsplit.parts.state import PARTS, SplitState


def fingerprint(split: SplitState) -> str:
    values = {
        "labelled": split.labelled(everything=True),
        "keys": split.log.draw_keys(encoded=True),
    }
    found = split.log.engine.records("audit/fingerprint", **values)
    sums = {row["part"]: f"{row['size']}:{row['total']}" for row in found}
    text = "\n".join(f"{part}:{sums.get(part, '0:0')}" for part in PARTS)
    return hashlib.sha256(text.encode()).hexdigest()[:16]

"""A digest of which rows are in which part."""

from __future__ import annotations

import hashlib

from sqlsplit.core.split.state import PARTS, SplitState


def fingerprint(split: SplitState, dropped: bool = True) -> str:
    """Without `dropped`, it is the digest of a split that has the same parts and dropped no row."""
    values = {
        "labelled": split.labelled(everything=dropped),
        "keys": split.log.draw_keys(encoded=True),
    }
    found = split.log.engine.records("audit/fingerprint", **values)
    counted = [row for row in found if dropped or row["part"] != "dropped"]
    sums = {row["part"]: f"{row['size']}:{row['total']}" for row in counted}
    text = "\n".join(f"{part}:{sums.get(part, '0:0')}" for part in PARTS)
    return hashlib.sha256(text.encode()).hexdigest()[:16]

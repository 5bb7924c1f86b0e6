"""The one limit on packed and sparse input, so that a small file cannot fill memory or disk."""

from __future__ import annotations

from pathlib import Path

from sqlsplit.core.errors import SplitError

# Logs shrink by a factor of 3 to 20. Any file may unpack to ANY_RATIO bytes all the same.
MOST_RATIO = 200
ANY_RATIO = 256_000_000


def check_unpacked(file: Path, size: int, advice: str = "If you trust it, unpack it first") -> None:
    """Raise if `file` may not grow to `size` bytes. Call it before they are taken."""
    if size > (limit := max(MOST_RATIO * file.stat().st_size, ANY_RATIO)):
        raise SplitError(f"{file} unpacks to more than its limit of {limit:,} bytes. {advice}.")

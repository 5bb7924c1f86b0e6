"""How parts and names look, in the figure and in the report alike."""

from __future__ import annotations

from dataclasses import dataclass

from sqlsplit.core import words
from sqlsplit.core.split.state import Part

INK, FAINT, RULE = "#1f2933", "#5f6b76", "#dfe3e8"


@dataclass(frozen=True)
class Style:
    colour: str
    # The same shape twice: as a matplotlib marker, and as an SVG path around the origin.
    marker: str
    path: str
    # The marker's width in points.
    size: float
    # The share of a lane by which marks sit above its line, so that parts at one time all show.
    lift: float = 0
    hollow: bool = False


# In the order of painting: what is scored lies on top.
STYLES: dict[Part, Style] = {
    "dropped": Style("#98a1ab", "x", "M-2.6-2.6 2.6 2.6M-2.6 2.6 2.6-2.6", 4.5, -0.2, hollow=True),
    "context": Style("#7d8ca3", "s", "M-2.6-2.6h5.2v5.2h-5.2z", 4.5, hollow=True),
    "train": Style("#2b6cb0", "o", "M-3.2 0a3.2 3.2 0 1 0 6.4 0 3.2 3.2 0 1 0-6.4 0", 5.5),
    "validation": Style("#e69f00", "D", "M0-4.6 4.6 0 0 4.6-4.6 0z", 5.5, -0.22),
    "test": Style("#d1242f", "^", "M0-5 4.8 3.6h-9.6z", 7.5, 0.22),
}


def legible(name: str, longest: int | None = None) -> str:
    """An id or a column name on one line. A long one keeps both ends, where ids tend to differ."""
    text = words.legible(name) or '""'
    if longest is None or len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"

"""The terms of a task: all that decides its figures, beside the rows."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlsplit.core.split.state import Part


@dataclass(frozen=True)
class Terms:
    """The arguments of `Split.task`, with the values that its defaults resolved to.

    A source stands here as the word "given". `split.task(**terms.as_dict() | task.sources)` makes
    the same task again.
    """

    part: Part = "test"
    # "user", "target", or a column.
    per: str = "user"
    exclude_seen: bool = False
    frozen: bool = False
    relevance: str | None = None
    negatives: int | Literal["given"] | None = None
    negatives_by: str = "uniform"
    candidates: Literal["scored", "given"] | None = None
    ids: str = "split"
    sample: int | None = None
    seed: int = 0
    equal_scores: str = "mean"
    rating: str | None = None
    features: Literal["given"] | None = None

    def as_dict(self) -> dict[str, Any]:
        """Every term, as JSON can hold it."""
        return asdict(self)

    def stated(self) -> dict[str, Any]:
        """For a reader: `part`, `exclude_seen`, and each other term that is not as by default."""
        usual = Terms().as_dict()
        return {
            name: value
            for name, value in self.as_dict().items()
            if name in ("part", "exclude_seen") or (value != usual[name] and name != "ids")
        }

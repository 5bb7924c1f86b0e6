"""What the package is busy with, for the command to show while it waits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_Activity = tuple[str, Callable[[], float | None]]
_activities: list[_Activity] = []


@contextmanager
def doing(label: str, fraction_done: Callable[[], float | None]) -> Iterator[None]:
    mine = (label, fraction_done)
    _activities.append(mine)
    try:
        yield
    finally:
        _activities.remove(mine)


def activity() -> tuple[str, float | None] | None:
    for label, fraction_done in _activities[:1]:
        return label, fraction_done()
    return None

"""How following a recipe or a stored task fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible


class MismatchError(SplitError):
    """The split or the task is not the one that is expected."""


@contextmanager
def refusing(prefix: str) -> Iterator[None]:
    """Says what an error is about. It may quote a stranger's text."""
    try:
        yield
    except SplitError as error:
        kind = MismatchError if isinstance(error, MismatchError) else SplitError
        raise kind(prefix + "\n".join(map(legible, str(error).split("\n")))) from None

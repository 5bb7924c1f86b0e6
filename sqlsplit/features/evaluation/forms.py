"""What tells the forms of recommendations apart, and what the metrics need of them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError


@dataclass(frozen=True)
class Request:
    """What the metrics need of the lists."""

    k: int
    # Lists are read to their ends, as for auc, which ranks every candidate.
    whole: bool = False
    # Places that hold no item are asked about, and so deserve no warning.
    counts_invalid: bool = False
    # For the methods of `Split`, which give a function the users, and refuse more.
    of_split: bool = False


def is_pair(source: Any) -> bool:
    """Items and their scores, as from `implicit` or `torch.topk`."""
    return isinstance(source, tuple) and [len(getattr(e, "shape", ())) for e in source] == [2, 2]


def check_shape(shape: tuple[int, ...], rows: int, whose: str) -> None:
    if len(shape) != 2 or shape[0] != rows:
        raise SplitError(
            f"The array has the shape {shape}, but needs two axes, and a row for each of the "
            f"{rows:,} {whose}."
        )


def is_lists(source: Any) -> bool:
    """Lists of ranked items, which need no encoded split. Floats are scores."""
    if not isinstance(source, list | tuple) or is_pair(source):
        return False
    if not all(hasattr(each, "__len__") for each in source):
        return False
    first = next((row for row in source if len(row)), [None])
    value: Any = next(iter(first))
    return not isinstance(value.tolist() if hasattr(value, "tolist") else value, float)


def is_by_row(source: Any) -> bool:
    """A frame has a shape too, but also names for its columns. A list may hold paths."""
    if isinstance(source, list | tuple):
        return len(source) > 0 and not isinstance(source[0], str | os.PathLike)
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return not pa.types.is_struct(source.type)
    is_frame = hasattr(type(source), "columns") or hasattr(type(source), "schema")
    return not is_frame and (callable(source) or hasattr(source, "shape"))

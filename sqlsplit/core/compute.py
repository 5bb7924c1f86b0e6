"""`pyarrow.compute`, imported on first use: that takes longer than splitting a small log."""

from typing import Any


def __getattr__(name: str) -> Any:
    import pyarrow.compute

    return getattr(pyarrow.compute, name)

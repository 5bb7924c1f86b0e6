"""The path by which a filter may name these, as in `ignore::sqlsplit.errors.SplitWarning`."""

from sqlsplit.core.errors import SplitError, SplitWarning

__all__ = ["SplitError", "SplitWarning"]

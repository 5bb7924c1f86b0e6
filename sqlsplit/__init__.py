"""Split interaction logs for recommender evaluation."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlsplit.core.errors import SplitError as SplitError
    from sqlsplit.core.errors import SplitWarning as SplitWarning
    from sqlsplit.features.audit.findings import Audit as Audit
    from sqlsplit.features.comparison.result import Comparison as Comparison
    from sqlsplit.front.comparing import compare as compare
    from sqlsplit.front.log import Log as Log
    from sqlsplit.front.log import read as read
    from sqlsplit.front.protocols import from_column as from_column
    from sqlsplit.front.protocols import holdout_items as holdout_items
    from sqlsplit.front.protocols import holdout_users as holdout_users
    from sqlsplit.front.protocols import k_fold as k_fold
    from sqlsplit.front.protocols import last_window as last_window
    from sqlsplit.front.protocols import leave_last_out as leave_last_out
    from sqlsplit.front.protocols import random_split as random_split
    from sqlsplit.front.protocols import rolling as rolling
    from sqlsplit.front.protocols import time_cut as time_cut
    from sqlsplit.front.protocols import user_ratio as user_ratio
    from sqlsplit.front.sources import audit as audit
    from sqlsplit.front.sources import from_parts as from_parts
    from sqlsplit.front.sources import load as load
    from sqlsplit.front.sources import run as run
    from sqlsplit.front.sources import verify as verify
    from sqlsplit.front.split import Split as Split
    from sqlsplit.front.task import Task as Task

# Each name is imported from its module on first use.
_MODULES = {
    "Audit": "features.audit.findings",
    "Comparison": "features.comparison.result",
    "Log": "front.log",
    "Split": "front.split",
    "SplitError": "core.errors",
    "SplitWarning": "core.errors",
    "Task": "front.task",
    "audit": "front.sources",
    "compare": "front.comparing",
    "from_column": "front.protocols",
    "from_parts": "front.sources",
    "holdout_items": "front.protocols",
    "holdout_users": "front.protocols",
    "k_fold": "front.protocols",
    "last_window": "front.protocols",
    "leave_last_out": "front.protocols",
    "load": "front.sources",
    "random_split": "front.protocols",
    "read": "front.log",
    "rolling": "front.protocols",
    "run": "front.sources",
    "time_cut": "front.protocols",
    "user_ratio": "front.protocols",
    "verify": "front.sources",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'sqlsplit' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(f"sqlsplit.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})

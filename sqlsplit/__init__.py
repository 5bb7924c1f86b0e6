"""Split interaction logs for recommender evaluation."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlsplit.audit.external import audit as audit
    from sqlsplit.audit.findings import Audit as Audit
    from sqlsplit.errors import SplitError as SplitError
    from sqlsplit.errors import SplitWarning as SplitWarning
    from sqlsplit.evaluation.comparison import Comparison as Comparison
    from sqlsplit.log.log import Log as Log
    from sqlsplit.log.log import read as read
    from sqlsplit.protocols.by_draw import holdout_items as holdout_items
    from sqlsplit.protocols.by_draw import holdout_users as holdout_users
    from sqlsplit.protocols.by_draw import k_fold as k_fold
    from sqlsplit.protocols.by_draw import random_split as random_split
    from sqlsplit.protocols.by_time import rolling as rolling
    from sqlsplit.protocols.by_time import time_cut as time_cut
    from sqlsplit.protocols.per_user import last_window as last_window
    from sqlsplit.protocols.per_user import leave_last_out as leave_last_out
    from sqlsplit.protocols.per_user import user_ratio as user_ratio
    from sqlsplit.recipes.external import from_parts as from_parts
    from sqlsplit.recipes.running import run as run
    from sqlsplit.split import Split as Split
    from sqlsplit.split.loading import load as load
    from sqlsplit.store.manifest import verify as verify

# Each name is imported from its module on first use.
_MODULES = {
    "Audit": "audit.findings",
    "Comparison": "evaluation.comparison",
    "Log": "log.log",
    "Split": "split",
    "SplitError": "errors",
    "SplitWarning": "errors",
    "audit": "audit.external",
    "from_parts": "recipes.external",
    "holdout_items": "protocols.by_draw",
    "holdout_users": "protocols.by_draw",
    "k_fold": "protocols.by_draw",
    "last_window": "protocols.per_user",
    "leave_last_out": "protocols.per_user",
    "load": "split.loading",
    "random_split": "protocols.by_draw",
    "read": "log.log",
    "rolling": "protocols.by_time",
    "run": "recipes.running",
    "time_cut": "protocols.by_time",
    "user_ratio": "protocols.per_user",
    "verify": "store.manifest",
}
__all__ = list(_MODULES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(
                f"module 'sqlsplit' has no attribute {name!r}", name=name, obj=self
            )
        value = getattr(importlib.import_module(f"sqlsplit.{_MODULES[name]}"), name)
        setattr(self, name, value)
        return value

    def __setattr__(self, name: str, value: object) -> None:
        """Python calls this for each subpackage that it imports."""
        # `audit` is also a subpackage, which must not hide the function.
        if not (name == "audit" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_MODULES})


sys.modules[__name__].__class__ = _Package

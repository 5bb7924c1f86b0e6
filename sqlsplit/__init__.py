"""Split interaction logs for recommender evaluation."""

from sqlsplit.audit.external import audit
from sqlsplit.audit.findings import Audit
from sqlsplit.errors import SplitError, SplitWarning
from sqlsplit.log.log import Log, read
from sqlsplit.protocols.by_draw import holdout_items, holdout_users, k_fold, random_split
from sqlsplit.protocols.by_time import rolling, time_cut
from sqlsplit.protocols.per_user import last_window, leave_last_out, user_ratio
from sqlsplit.split import Split
from sqlsplit.split.loading import load
from sqlsplit.store.manifest import verify

__all__ = [
    "Audit",
    "Log",
    "Split",
    "SplitError",
    "SplitWarning",
    "audit",
    "holdout_items",
    "holdout_users",
    "k_fold",
    "last_window",
    "leave_last_out",
    "load",
    "random_split",
    "read",
    "rolling",
    "time_cut",
    "user_ratio",
    "verify",
]

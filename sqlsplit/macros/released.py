"""The parameters that each macro was released with. Callers may give these by position, so all
others follow them."""

_KEYS = "user_col item_col time_col"
_ORDERED = f"{_KEYS} ties tie_seed"
_PLAIN, _TIMED = f"{_ORDERED} missing", f"{_KEYS} ties time_unit tie_seed missing"

RELEASED = {
    "leave_last_out": f"n validation session short_users {_PLAIN} eligible",
    "user_ratio": f"test validation rounding short_users {_PLAIN} session",
    "last_window": f"duration validation_duration short_users {_TIMED}",
    "time_cut": "test cutoff validation validation_cutoff gap boundary target session seed "
    f"{_TIMED} eligible straddle quantile validation_min_rows",
    "rolling": f"folds horizon step train_window gap target seed fold {_TIMED} "
    "end validation eligible",
    "holdout_users": f"test validation fold_in by seed {_PLAIN} fold_in_by stable session eligible",
    "holdout_items": f"test validation by seed {_PLAIN} stable",
    "random_split": f"test validation per_user seed {_PLAIN} stable session",
    "k_fold": f"k by seed fold {_PLAIN}",
    "dedup": f"keep {_PLAIN} keep_dropped",
    "drop_repeats": f"{_PLAIN} keep_dropped",
    "k_core": f"k min_user_rows min_item_rows {_PLAIN} rounds without_repeats keep_dropped",
    "sessionize": f"gap {_TIMED} keep_dropped",
    "drop_cold": f"users items {_KEYS} history drawn_context",
    "drop_seen": f"drawn_context {_ORDERED}",
    "train_k_core": f"k min_user_rows min_item_rows rounds {_KEYS}",
    "pick_targets": f"target min_history share seed drawn_context {_ORDERED}",
    "audit": f"{_KEYS} drawn_context",
    "history": f"part drawn_context {_ORDERED}",
    "sequences": f"part max_length within_session session {_ORDERED}",
    "negatives": f"n part by seed {_KEYS}",
    "evaluate": f"k part exclude_seen like drawn_context {_ORDERED}",
    "fingerprint": f"dropped {_KEYS}",
}

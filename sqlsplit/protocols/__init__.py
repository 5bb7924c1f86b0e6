"""The protocols. Each is a signature here and a template of the same name in sql/protocols/."""

# A protocol lists itself in PROTOCOLS when it is defined, and that list must be whole.
from sqlsplit.protocols import by_draw, by_time, per_user

__all__ = ["by_draw", "by_time", "per_user"]

"""What users call: signatures and docstrings. A reader or a feature is imported on first use."""

from sqlsplit.core.catalogue import AFTER, BEFORE, PROTOCOLS, STEPS

# A step lists itself in the catalogue when it is defined, so from here those lists are whole.
from sqlsplit.front import protocols

__all__ = ["AFTER", "BEFORE", "PROTOCOLS", "STEPS", "protocols"]

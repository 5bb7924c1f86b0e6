"""Draws the picture in the README. It needs matplotlib.

Usage: python docs/examples/timeline.py [OUT.png]
"""

import sys
from pathlib import Path

import sqlsplit

HERE = Path(__file__).parent
out = Path(sys.argv[1]) if sys.argv[1:] else HERE.parent / "images" / "timeline.png"

split = sqlsplit.leave_last_out(HERE / "ratings.csv", validation=1)
out.parent.mkdir(parents=True, exist_ok=True)
split.plot(users=14).savefig(out, dpi=120)

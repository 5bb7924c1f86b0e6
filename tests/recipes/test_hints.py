"""Messages name the fix, and say it once."""

import pytest

import sqlsplit
from sqlsplit import SplitError

LOG = {"user": [1, 1, 2, 2], "item": ["07", "08", "07", "08"], "ts": [1, 2, 3, 4]}


def test_misused_recipes(tmp_path):
    split = sqlsplit.leave_last_out(LOG)
    with pytest.raises(SplitError, match=r"^recipe takes a name or a path"):
        sqlsplit.run(split.recipe(), LOG)
    with pytest.raises(TypeError, match=r"^recipe\(\): too many"):
        split.recipe("x.toml")
    (tmp_path / "r.toml").write_text(split.recipe())
    with pytest.raises(SplitError, match="read as other types"):
        sqlsplit.run(tmp_path / "r.toml", LOG | {"item": [7, 8, 7, 8]})


def test_misplaced_arguments():
    with pytest.raises(SplitError, match="a date is a cutoff"):
        sqlsplit.time_cut(LOG, "2013-03-15")
    with pytest.raises(SplitError, match=r"not 20\.$"):
        sqlsplit.time_cut(LOG, 20)
    with pytest.raises(SplitError, match="eligible='ts>=2' is not a column"):
        sqlsplit.leave_last_out(LOG, eligible="ts>=2")

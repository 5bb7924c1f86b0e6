"""A split that a framework would load, but misread, warns with a remedy that works."""

import warnings

import layout_readers as read
import pytest
from comparing import log_of

import sqlsplit
from sqlsplit import SplitWarning, leave_last_out

ROWS = [(user, f"item {4 * user + turn}", turn) for user in range(30) for turn in range(5)]


def write_in_silence(split, folder, format, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error", SplitWarning)
        split.write(folder, format, overwrite=True, **options)


@pytest.mark.parametrize("format", ["lightgcn", "elliot"])
def test_repeated_pairs(tmp_path, format):
    log = sqlsplit.read(log_of([*ROWS, (7, "item 28", 1), (7, "item 28", 9), (8, "item 36", 9)]))
    with pytest.warns(SplitWarning, match=r"in 3 rows, as for user 7\..*dedup\(\)"):
        leave_last_out(log).write(tmp_path, format)
    write_in_silence(leave_last_out(log.dedup()), tmp_path, format)


def test_users_whom_a_port_of_sasrec_would_not_score(tmp_path):
    sizes = {100: 2, 101: 3, 102: 4}
    log = sqlsplit.read(log_of([(u, str(n), n) for u, size in sizes.items() for n in range(size)]))
    with pytest.warns(SplitWarning, match=r"pmixer.* 1 user with three.*min_user_rows=4"):
        leave_last_out(log, validation=1, short_users="train").write(tmp_path, "sasrec")
    write_in_silence(leave_last_out(log.k_core(min_user_rows=4), validation=1), tmp_path, "sasrec")


@pytest.mark.slow
def test_negatives_that_a_port_of_ncf_would_not_expect(tmp_path):
    split = leave_last_out(log_of(ROWS)).drop_cold()
    with pytest.warns(SplitWarning, match="guoyang9.*negatives=20.*--test_num_ng 20"):
        split.write(tmp_path, "ncf", negatives=20)
    write_in_silence(split, tmp_path, "ncf")


@pytest.mark.parametrize(
    ("format", "maps"),
    [("recbole", ()), ("lightgcn", (0, "{}_list.txt", "org_id remap_id", " "))],
)
def test_formulas_in_id_maps(tmp_path, format, maps):
    log = log_of([("u", item, turn) for turn, item in enumerate(["=1+1", "-7", "a", "@b"])])
    split = leave_last_out(log, validation=int(format == "recbole"))
    with pytest.raises(ValueError, match=r"item_.* holds '=1\+1'.*escape_formulas"):
        split.write(tmp_path, format)
    split.write(tmp_path, format, escape_formulas=False)
    assert set(read.maps(tmp_path, *maps)[1].values()) == {"=1+1", "-7", "a", "@b"}
    write_in_silence(split, tmp_path, format, escape_formulas=True)
    assert set(read.maps(tmp_path, *maps)[1].values()) == {"'=1+1", "-7", "a", "'@b"}

"""Each part's figures, against NumPy and `Log.stats`."""

from collections import Counter

import numpy as np
import pytest
from pages import ROOT

import sqlsplit


@pytest.fixture(scope="module")
def split():
    log = sqlsplit.read(ROOT / "docs" / "examples" / "ratings.csv").where("rating > 1")
    return sqlsplit.time_cut(log, 0.2, validation=0.1, target="last")


def test_the_figures_are_numpys(split):
    stats, train = split.stats(), Counter(split.train["item_id"].to_pylist())
    assert list(stats) == ["train", "validation", "test", "context"]
    assert split.encode().stats() == stats
    for part, found in stats.items():
        rows = getattr(split, part)
        users, items = (Counter(rows[key].to_pylist()) for key in ("user_id", "item_id"))
        quantiles = np.quantile(list(users.values()), [0, 0.25, 0.5, 0.75, 1])
        assert list(found.pop("rows_per_user").values()) == pytest.approx(quantiles)
        sizes = np.array(list(items.values()))
        gini = np.abs(sizes[:, None] - sizes).mean() / (2 * sizes.mean())
        expected = sqlsplit.read(rows).stats() | {"item_gini": gini}
        if part in ("validation", "test"):
            gaps = [items[i] / items.total() - train[i] / train.total() for i in items | train]
            expected["item_shift"] = np.abs(gaps).sum() / 2
        assert found == pytest.approx(expected)


def test_an_empty_part_and_a_log_with_no_time():
    stats = sqlsplit.random_split({"user": [1, 2], "item": [7, 7]}, 0.5).stats()
    assert [stats["test"][key] for key in ("item_shift", "item_gini", "tied_share")] == [0, 0, None]
    empty = stats["validation"]
    assert set(empty.pop("rows_per_user").values()) == {None} and set(empty.values()) == {0, None}


@pytest.mark.slow
def test_the_report_shows_them(split, tmp_path):
    split.report(tmp_path / "report.html")
    shifts = [
        f"<td>{split.stats()[part]['item_shift']:.3f}</td>" for part in ("validation", "test")
    ]
    expected = f"<code>item_shift</code></th><td>-</td>{''.join(shifts)}<td>-</td>"
    assert expected in (tmp_path / "report.html").read_text("utf-8")

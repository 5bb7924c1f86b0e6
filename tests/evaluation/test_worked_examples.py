"""The scripts of docs/worked-examples.md."""

import re
import runpy

import pytest
from pages import ROOT

import sqlsplit

pytestmark = pytest.mark.filterwarnings("error::sqlsplit.SplitWarning")
EXAMPLES = ROOT / "docs" / "examples"


@pytest.fixture
def shop():
    pytest.importorskip("sklearn")
    return runpy.run_path(str(EXAMPLES / "two_stages.py"))


@pytest.mark.slow
def test_the_shop_prints_what_the_manual_shows(shop, capsys):
    shop["main"]()
    page = (ROOT / "docs" / "worked-examples.md").read_text(encoding="utf-8")
    assert f"two_stages.py\n{capsys.readouterr().out}```" in page


def test_a_candidate_gets_the_discount_of_its_moment(shop):
    import pyarrow as pa

    log = {"user": [1, 1, 2, 1, 2], "item": [70, 80, 70, 70, 80], "time": [1, 2, 3, 10, 20]}
    split = sqlsplit.time_cut(log, cutoff=10).encode()
    discounts = {"item": [70, 70, 80, 80], "time": [0, 11, 0, 20], "discount": [1, 2, 3, 4]}
    rows = shop["labelled_rows"](split, split.task(), pa.table(discounts))
    assert rows["discount"].to_pylist() == [1, 3, 2, 4]
    assert rows["relevance"].to_pylist() == [1, 0, 0, 1]


@pytest.mark.slow
def test_the_gru_stops_early_and_is_refitted_for_its_best_epoch(capsys):
    pytest.importorskip("torch")
    runpy.run_path(str(EXAMPLES / "next_item.py"))["main"](
        EXAMPLES / "ratings.csv", min_item_rows=2
    )
    printed = capsys.readouterr().out
    curve = [float(ndcg) for ndcg in re.findall(r"validation NDCG@10 (\S+)", printed)]
    best = curve.index(max(curve)) + 1
    assert f"for {best} epochs" in printed
    assert len(curve) == min(best + 2, 20)
    # A random list of 10 of these 70 or so items hits about one time in six.
    assert float(re.search(r"^gru +(\S+)", printed, re.M)[1]) > 0.25

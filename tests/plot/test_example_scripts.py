import runpy
import sys

import pytest


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [str(script), *map(str, arguments)])
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.slow
def test_timeline_draws_a_picture_the_size_of_the_committed_one(
    pyplot, examples, tmp_path, monkeypatch
):
    run(examples / "timeline.py", monkeypatch, tmp_path / "timeline.png")
    committed = pyplot.imread(examples.parent / "images" / "timeline.png")
    assert pyplot.imread(tmp_path / "timeline.png").shape == committed.shape


@pytest.mark.slow
def test_compare_protocols_prints_metrics_beside_leaks(examples, monkeypatch, capsys):
    pytest.importorskip("implicit")
    run(examples / "compare_protocols.py", monkeypatch, examples / "ratings.csv")
    blocks = [block.splitlines() for block in capsys.readouterr().out.strip().split("\n\n")]
    # user_leaks, future_rows and item_leaks.
    headings = (lines[0].split() for lines in blocks)
    assert {name: [not cell.endswith("=0") for cell in cells] for name, *cells in headings} == {
        "random_split:": [True, True, True],
        "leave_last_out:": [False, True, True],
        "time_cut:": [False, False, False],
    }
    for lines in blocks:
        hit_rates = {name: float(mean) for name, mean, *_ in map(str.split, lines[3:8])}
        assert list(hit_rates) == ["als", "ease", "popular", "recent", "next"]
        assert all(0 < rate <= 1 for rate in hit_rates.values())


def test_the_examples_ease_is_the_papers_closed_form(examples):
    pytest.importorskip("implicit")
    import numpy as np
    from scipy.sparse import csr_matrix

    x = (np.random.default_rng(0).random((6, 9)) < 0.4).astype(float)
    inverse = np.linalg.inv(x.T @ x + 2 * np.eye(9))
    expected = x @ (np.eye(9) - inverse / inverse.diagonal())
    ease = runpy.run_path(str(examples / "compare_protocols.py"))["ease"]
    found = ease(csr_matrix(x), csr_matrix(x), 2)(np.arange(6))
    assert found[x == 0] == pytest.approx(expected[x == 0])

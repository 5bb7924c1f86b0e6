import runpy
import sys

import pytest


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [str(script), *map(str, arguments)])
    runpy.run_path(str(script), run_name="__main__")


def test_timeline_draws_a_picture_the_size_of_the_committed_one(
    pyplot, examples, tmp_path, monkeypatch
):
    run(examples / "timeline.py", monkeypatch, tmp_path / "timeline.png")
    committed = pyplot.imread(examples.parent / "images" / "timeline.png")
    assert pyplot.imread(tmp_path / "timeline.png").shape == committed.shape


def test_compare_protocols_prints_metrics_beside_leaks(examples, monkeypatch, capsys):
    pytest.importorskip("implicit")
    run(examples / "compare_protocols.py", monkeypatch, examples / "ratings.csv", "--seeds", 1)
    own, shared = (
        {name: cells for name, *cells in map(str.split, table.splitlines()[2:])}
        for table in capsys.readouterr().out.split("\n\n")
    )
    assert list(own) == list(shared) == ["random_split", "leave_last_out", "time_cut"]
    # user_leaks, future_rows and item_leaks.
    assert {name: [int(count) > 0 for count in cells[6:9]] for name, cells in own.items()} == {
        "random_split": [True, True, True],
        "leave_last_out": [False, True, True],
        "time_cut": [False, False, False],
    }
    assert all(0 < float(cells[1]) <= 1 for cells in own.values())
    assert len({cells[0] for cells in shared.values()}) == 1

"""Whatever the protocol, a part's file holds no row of a later window, or the export is refused."""

import tempfile
from pathlib import Path
from random import Random

import layout_readers as read
import pyarrow as pa
import pytest
from strategies import PROTOCOLS

import sqlsplit

pytestmark = pytest.mark.filterwarnings("ignore::sqlsplit.SplitWarning")
STAGES = ("train", "validation", "test")
# Arguments, and further ones that only decide what becomes of the rows within a window.
CALLS = [
    ("leave_last_out", {"n": 2, "validation": 1}, {}),
    ("leave_last_out", {"validation": 1, "session": "week"}, {}),
    ("user_ratio", {"test": 0.2, "validation": 0.2}, {}),
    ("last_window", {"duration": 8, "validation_duration": 8}, {}),
    ("time_cut", {"test": 0.25, "validation": 0.25, "gap": 1}, {"target": "random"}),
    ("time_cut", {"test": 0.25, "validation": 0.25}, {"eligible": "bought"}),
    ("time_cut", {"test": 0.25, "validation": 0.25, "session": "visit"}, {"target": "last"}),
    (
        "rolling",
        {"folds": 2, "horizon": 8, "validation": 8, "train_window": 20},
        {"target": "last"},
    ),
    ("holdout_users", {"test": 0.2, "validation": 0.2, "fold_in": 0}, {"fold_in": 0.5}),
    ("holdout_items", {"test": 0.2, "validation": 0.2}, {}),
    ("random_split", {"test": 0.2, "validation": 0.2}, {}),
    ("k_fold", {"k": 2}, {}),
]
KEEP_TIME = set(PROTOCOLS) - {"holdout_items", "random_split", "k_fold"}


def seeded_log(seed):
    """A user meets an item once, so a pair names its row. Times tie, and visits overlap."""
    draw = Random(seed)
    rows = [
        {"user": f"u{user}", "item": f"i{item}", "time": time, "bought": draw.random() < 0.6}
        | {"visit": (time + draw.randrange(8)) // 8, "week": time // 7}
        for user in range(8)
        for item in draw.sample(range(20), 12)
        for time in [draw.randrange(40)]
    ]
    draw.shuffle(rows)
    return pa.Table.from_pylist(rows)


def made(protocol, log, arguments):
    splits = getattr(sqlsplit, protocol)(log, **arguments)
    return splits[0] if isinstance(splits, list) else splits


def stages_of(split):
    return {
        (row["user"], row["item"]): stage
        for stage, part in enumerate(STAGES)
        for row in getattr(split, part).to_pylist()
    }


def exported(split, folder, format, **options):
    """For each part, the pairs that its file gives away; None if the export is refused."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    try:
        split.write(folder, format, **options)
    except sqlsplit.SplitError as error:
        assert "cannot hold this split" in str(error) or "is too many" in str(error)
        return None
    parts = read.ncf(folder)[0] if format == "ncf" else getattr(read, format)(folder)
    return {
        part: {
            (row[0], item)
            for row in rows
            for item in [row[1], *(row[-1] if options.get("sequential") else [])]
        }
        for part, rows in parts.items()
        if part != "context"
    }


def test_every_protocol_is_tried():
    assert {protocol for protocol, *_ in CALLS} == set(PROTOCOLS)


@pytest.mark.sampled(7)
@pytest.mark.parametrize("seed", range(len(CALLS)), ids=[call[0] for call in CALLS])
def test_no_file_holds_a_row_of_a_later_window(tmp_path, seed):
    protocol, arguments, narrowing = CALLS[seed]
    log = sqlsplit.read(seeded_log(seed))
    whole, narrow = made(protocol, log, arguments), made(protocol, log, arguments | narrowing)
    # Only train's users can be scored by the layouts that have no histories.
    final = whole if protocol == "k_fold" else whole.refit()
    flat, options = ("ncf", {"negatives": 1}) if seed % 4 == 3 else ("lightgcn", {})
    found = [
        (whole, exported(narrow.pick_targets(min_history=1), tmp_path, "recbole", sequential=True)),
        (whole, exported(whole, tmp_path, "elliot" if seed % 2 else "recbole")),
        (final, exported(final.drop_cold(), tmp_path, flat, **options)),
    ]
    assert any(files for _, files in found)
    if protocol in KEEP_TIME and "session" not in arguments:
        assert found[0][1]
    for split, files in found:
        stages = stages_of(split)
        for part, pairs in (files or {}).items():
            assert max(stages.get(pair, 0) for pair in pairs) == STAGES.index(part)


def test_a_test_row_that_is_context_stays_out_of_validations_history(tmp_path):
    log = {
        "user": [1] * 5,
        "item": list("abcde"),
        "time": [1, 2, 4, 5, 9],
        "visit": [0, 0, 2, 1, 2],
    }
    cuts = {"cutoff": 8, "validation_cutoff": 3, "straddle": "later"}
    split = sqlsplit.time_cut(log, session="visit", target="last", **cuts)
    assert split.context["item"].to_pylist() == ["c"]
    with pytest.raises(sqlsplit.SplitError, match=r"would give away.*sessions that overlap"):
        split.write(tmp_path, "recbole", sequential=True)


def test_a_basket_stays_out_of_its_own_history(tmp_path):
    baskets = [1, 2, 2, 3, 3, 4, 4]
    log = {"user": ["u"] * 7, "item": list("abcdefg"), "time": range(7), "basket": baskets}
    split = sqlsplit.leave_last_out(log, validation=1, session="basket")
    split.write(tmp_path, "recbole", sequential=True, within_session=False)
    histories = {
        part: ["".join(row[-1]) for row in rows] for part, rows in read.recbole(tmp_path).items()
    }
    assert histories == {"train": ["a"] * 2, "validation": ["abc"] * 2, "test": ["abcde"] * 2}
    assert "MAX_ITEM_LIST_LENGTH: 5\n" in (tmp_path / "config.yaml").read_text()

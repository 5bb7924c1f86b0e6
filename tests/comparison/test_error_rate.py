"""How often equally good models are called different. `-m slow -s` prints the manual's rates."""

import re

import numpy as np
import pyarrow as pa
import pytest
from pages import ROOT

import sqlsplit

pytest.importorskip("scipy")
TRIALS, USERS, FOLDS = 1000, 100, 2
# Each model's number of seeds. One with a single run does not depend on its seed.
CASES = {
    "3 seeds against 3": (3, 3),
    "2 seeds against a model with no seed": (2, 1),
    "3 seeds against a model with no seed": (3, 1),
    "5 seeds against a model with no seed": (5, 1),
    "Six models with no seed": (1,) * 6,
}


def trials(seeds, draw):
    """Each trial is a data set. A model suits some users better than others, in every fold."""
    for model, count in enumerate(seeds):
        shape = (TRIALS, count, FOLDS, USERS)
        taste = draw.uniform(-0.15, 0.15, (TRIALS, 1, 1, USERS))
        luck = draw.normal(0, 0.03 * (count > 1), (TRIALS, count, 1, 1))
        values = 0.5 + taste + luck + draw.uniform(-0.05, 0.05, shape)
        trial, seed, fold, user = np.indices(shape, np.int16).reshape(4, -1)
        same = {"model": model, "queries": USERS}
        yield pa.table(
            {name: np.full(user.size, value, np.int16) for name, value in same.items()}
            | {"dataset": trial, "seed": seed, "fold": fold, "user": user, "query_index": user}
            | {"task": fold, "ndcg@10": values.ravel()}
        )


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_error_rate_is_the_manuals(case):
    found = sqlsplit.compare(list(trials(CASES[case], np.random.default_rng(0))))
    erring = {row["dataset"] for row in found.table.to_pylist() if (row["p_value"] or 1) <= 0.05}
    print(f"| {case} | {len(erring) / TRIALS:.1%} |")
    manual = (ROOT / "docs" / "comparing.md").read_text("utf-8")
    [stated] = re.findall(rf"^\| {case} \| ([\d.]+)% \|", manual, re.M)
    # NumPy does not promise the same draws in each version.
    assert len(erring) / TRIALS == pytest.approx(float(stated) / 100, abs=0.02)
    assert len(CASES[case]) == 2 or len(erring) / TRIALS <= 0.05

"""The rating and negative files of Neural Collaborative Filtering."""

from __future__ import annotations

from sqlsplit.features.evaluation import negatives as sampled
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.features.export import ratings, requirements
from sqlsplit.features.export.files import TAB, Export, check_name
from sqlsplit.features.store.manifest import Manifest


def write(
    export: Export,
    *,
    name: str = "data",
    rating: str | None = None,
    implicit: bool = False,
    negatives: int = 99,
    negative_seed: int = 0,
) -> Manifest:
    check_name(name)
    requirements.no_rows_in(export, "validation", "context")
    requirements.no_cold(export, "user", "item")
    rated = ratings.choose(export, rating, implicit, positive=True)
    task = TaskState(export.split, Terms(per="target", exclude_seen=True, seed=negative_seed))
    drawn = sampled.drawn(task, negatives, from_train=True)
    encoded = export.encoded(0, as_arrays=True)
    assert encoded.encoding is not None
    export.interactions(f"{name}.train.rating", encoded, "train", rated.rows)
    export.interactions(f"{name}.test.rating", encoded, "test", rated.rows)
    export.lines(
        f"{name}.test.negative",
        "export/lines.negatives",
        TAB,
        labelled=encoded.labelled(),
        drawn=drawn,
        items=encoded.encoding.items,
    )
    return {
        "name": name,
        "rating": rated.column,
        "negatives": negatives,
        "negative_seed": negative_seed,
    }

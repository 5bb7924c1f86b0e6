"""The layouts that are a few plain files. Each function returns the settings that it used."""

from __future__ import annotations

from sqlsplit.core.split.state import Part
from sqlsplit.features.evaluation.negatives import drawn
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.evaluation.terms import Terms
from sqlsplit.features.export import ratings
from sqlsplit.features.export.files import SPACE, TAB, Export, check_name
from sqlsplit.features.store.manifest import Manifest

_PARTS: tuple[Part, ...] = ("train", "validation", "test")
_ROWS_IN_A_RANGE = 1_000_000


def elliot(export: Export, *, rating: str | None = None, implicit: bool = False) -> Manifest:
    """The files of Elliot's `fixed` strategy."""
    export.check("parts", refused=["context"])
    export.check("cold", items=False)
    column, rated = ratings.choose(export, rating, implicit)
    export.check("repeats")
    encoded = export.encoded(0)
    config = [
        "# Add models and evaluation. Elliot takes these paths from the folder of this file.",
        "experiment:",
        "  dataset: data",
        "  data_config:",
        "    strategy: fixed",
    ]
    for part in _PARTS:
        if encoded.sizes[part]:
            export.interactions(f"{part}.tsv", encoded, part, rated)
            config.append(f"    {part}_path: ./{part}.tsv")
    export.config(config)
    return {"rating": column}


def lightgcn(export: Export) -> Manifest:
    """The adjacency lists that LightGCN and NGCF read."""
    export.check("parts", refused=["validation", "context"])
    export.check("cold", items=False)
    export.check("repeats")
    encoded = export.encoded(
        0, as_arrays=True, maps="{}_list.txt", header=("org_id", "remap_id"), delimiter=SPACE
    )
    for part in ("train", "test"):
        engine, ranges = export.engine, encoded.sizes[part] // _ROWS_IN_A_RANGE + 1
        pairs = engine.table("pairs", "export/lines.pairs", labelled=encoded.labelled(), part=part)
        lines = [
            engine.table("lines", "export/lines.adjacency", pairs=pairs, ranges=ranges, number=n)
            for n in range(ranges)
        ]
        export.lines(f"{part}.txt", "engine.together", SPACE, steps=lines)
    return {}


def ncf(
    export: Export,
    *,
    name: str = "data",
    rating: str | None = None,
    implicit: bool = False,
    negatives: int = 99,
    negative_seed: int = 0,
) -> Manifest:
    """The rating and negative files of Neural Collaborative Filtering."""
    check_name(name)
    export.check("parts", refused=["validation", "context"])
    export.check("cold", items=True)
    column, rated = ratings.choose(export, rating, implicit, positive=True)
    task = TaskState(export.split, Terms(per="target", exclude_seen=True, seed=negative_seed))
    lists = drawn(task, negatives, from_train=True)
    encoded = export.encoded(0, as_arrays=True)
    assert encoded.encoding is not None
    export.interactions(f"{name}.train.rating", encoded, "train", rated)
    export.interactions(f"{name}.test.rating", encoded, "test", rated)
    export.lines(
        f"{name}.test.negative",
        "export/lines.negatives",
        TAB,
        labelled=encoded.labelled(),
        drawn=lists,
        items=encoded.encoding.items,
    )
    return {"name": name, "rating": column, "negatives": negatives, "negative_seed": negative_seed}


def sasrec(export: Export, *, name: str = "data") -> Manifest:
    """The one file that SASRec reads, and then splits by a rule of its own."""
    check_name(name)
    export.split.log.need_time("format='sasrec'")
    export.check("recut", recency=export.split.log.recency)
    encoded = export.encoded(1, as_arrays=True)
    labelled, recency = encoded.labelled(), encoded.log.recency
    export.lines(f"{name}.txt", "export/lines.timelines", SPACE, labelled=labelled, recency=recency)
    return {"name": name}

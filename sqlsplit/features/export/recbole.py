"""RecBole's benchmark files, for general models or, with histories, for sequential ones."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.split.state import Part
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.export import ratings
from sqlsplit.features.export.files import Export, check_name
from sqlsplit.features.store.manifest import Manifest

_MAX_LENGTH = 50


def write(
    export: Export,
    *,
    name: str = "data",
    rating: str | None = None,
    implicit: bool = False,
    sequential: bool = False,
    max_length: int | None = None,
    within_session: bool = True,
) -> Manifest:
    check_name(name)
    if name == "ml-100k":
        raise SplitError("RecBole loads its own copy for the name 'ml-100k'. Choose another name.")
    if (max_length or not within_session) and not sequential:
        option = "max_length" if max_length else "within_session"
        raise SplitError(f"{option} applies only with sequential=True (--sequential).")
    parts = _parts(export, sequential)
    files = {part: part.replace("validation", "valid") for part in parts}
    column, rated = ratings.choose(export, rating, implicit)
    settings: Manifest = {"name": name, "rating": column, "sequential": sequential}
    config = [
        f'dataset: "{name}"',
        "data_path: .  # the folder of this file, as seen from where RecBole runs",
        f"benchmark_filename: [{', '.join(files[part] for part in parts)}]",
        "load_col: null",
    ]
    if "validation" not in parts:
        config.append("eval_step: 0  # the split has no validation rows, so nothing is tuned")
    encoded = export.encoded(0, histories=sequential)
    histories: dict[Part, Step] = {}
    if sequential:
        split, engine, max_length = export.split, export.engine, max_length or _MAX_LENGTH
        split.log.need_time("sequential=True")
        export.check("leaks", assigned=split.assigned, recency=split.log.recency)
        for part in files:
            lists = inputs.histories(inputs.by_target(encoded, part, within_session), max_length)
            histories[part] = engine.table("histories", "listings.by_target", sequences=lists)
        lengths = engine.view(
            "lengths", "export/lines.lengths", labelled=encoded.labelled(), histories=histories
        )
        export.check("histories", lengths=lengths)
        [(train_targets, longest)] = engine.tuples("export/lines.measures", lengths=lengths)
        settings |= {"max_length": max_length, "train_targets": train_targets}
        settings |= {} if within_session else {"within_session": False}
        config += [
            "alias_of_item_id: [item_id_list]",
            # RecBole pads to the longest history that it reads, and models must expect that width.
            f"MAX_ITEM_LIST_LENGTH: {longest}",
            "train_neg_sample_args: null  # remove for a model that trains with the BPR loss",
        ]
    for part, suffix in files.items():
        file = f"{name}/{name}.{suffix}.inter"
        export.interactions(file, encoded, part, rated, header=True, histories=histories.get(part))
    export.config(config)
    return settings


def _parts(export: Export, sequential: bool) -> tuple[Part, Part, Part]:
    """RecBole reads three files. For test, a general model masks the items of the first two."""
    sizes = export.split.sizes
    has_context = sizes["context"] and not sequential
    if has_context and sizes["validation"]:
        raise export.refusal(
            f"a general model has no place for the {sizes['context']:,} context rows beside "
            "validation's. Export split.refit() (--refit), and score the model's lists with "
            "split.refit().task().compare(...); or keep them as histories with sequential=True."
        )
    if sizes["validation"]:
        return "train", "validation", "test"
    return "train", "context" if has_context else "train", "test"

"""RecBole's benchmark files, for general models or, with histories, for sequential ones."""

from __future__ import annotations

from sqlsplit.engine.base import Record
from sqlsplit.errors import SplitError
from sqlsplit.evaluation import targets
from sqlsplit.export import ratings, requirements
from sqlsplit.export.files import Export, check_name
from sqlsplit.parts.state import Part
from sqlsplit.store.manifest import Manifest

_FILES: dict[Part, str] = {"train": "train", "validation": "valid", "test": "test"}
_MAX_LENGTH = 50


def write(
    export: Export,
    *,
    name: str = "data",
    rating: str | None = None,
    implicit: bool = False,
    sequential: bool = False,
    max_length: int | None = None,
) -> Manifest:
    check_name(name)
    if name == "ml-100k":
        raise SplitError("RecBole loads its own copy for the name 'ml-100k'. Choose another name.")
    if max_length and not sequential:
        raise SplitError("max_length applies only with sequential=True (--sequential).")
    requirements.rows_in(export, *_FILES)
    rated = ratings.choose(export, rating, implicit)
    settings: Manifest = {"name": name, "rating": rated.column, "sequential": sequential}
    config = [
        f'dataset: "{name}"',
        "data_path: .  # the folder of this file, as seen from where RecBole runs",
        f"benchmark_filename: [{', '.join(_FILES.values())}]",
        "load_col: null",
    ]
    if sequential:
        found, max_length = _histories(export), max_length or _MAX_LENGTH
        settings |= {"max_length": max_length, "train_targets": found["train_targets"]}
        config += [
            "alias_of_item_id: [item_id_list]",
            # RecBole pads to the longest history that it reads, and models must expect that width.
            f"MAX_ITEM_LIST_LENGTH: {min(found['longest'], max_length)}",
            "train_neg_sample_args: null  # remove for a model that trains with the BPR loss",
        ]
    else:
        requirements.no_rows_in(export, "context")
    encoded = export.encoded(0, histories=sequential)
    for part, suffix in _FILES.items():
        histories = targets.sequences(encoded, part, max_length) if sequential else None
        file = f"{name}/{name}.{suffix}.inter"
        export.interactions(file, encoded, part, rated.rows, header=True, histories=histories)
    export.config(config)
    return settings


def _histories(export: Export) -> Record:
    """The figures of the histories, if a sequential model can use the split."""
    log = export.split.log
    log.need_time("sequential=True")
    [found] = export.engine.records(
        "export/checks.histories", labelled=export.split.labelled(), recency=log.recency
    )
    if found["leaks"]:
        raise export.refusal(
            f"the histories of {found['leaks']:,} train or validation rows would give away rows "
            f"that are held out from them, as for user {found['leaking_user']!r}. Use a protocol "
            "that keeps time order, such as leave_last_out or time_cut, or leave out sequential."
        )
    if found["bare"]:
        raise export.refusal(
            f"a sequential model needs a history, and {found['bare']:,} scored rows have none, as "
            f"for user {found['bare_user']!r}. Drop them with drop_cold(items=False) "
            "(--drop-cold users). If some remain, split with target='first' or 'all' as well."
        )
    if not found["train_targets"]:
        raise export.refusal(
            "a sequential model needs a history, and no train row has one. Hold out fewer rows, "
            "or leave out sequential."
        )
    return found

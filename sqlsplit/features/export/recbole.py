"""RecBole's benchmark files, for general models or, with histories, for sequential ones."""

from __future__ import annotations

from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features.evaluation import inputs
from sqlsplit.features.export import ratings
from sqlsplit.features.export.files import Export, check_name
from sqlsplit.features.store.manifest import Manifest

_FILES: dict[Part, str] = {
    "train": "train",
    "validation": "valid",
    "context": "context",
    "test": "test",
}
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
    rated = ratings.choose(export, rating, implicit)
    settings: Manifest = {"name": name, "rating": rated.column, "sequential": sequential}
    config = [
        f'dataset: "{name}"',
        "data_path: .  # the folder of this file, as seen from where RecBole runs",
        f"benchmark_filename: [{', '.join(_FILES[part] for part in parts)}]",
        "load_col: null",
    ]
    if "validation" not in parts:
        config.append("eval_step: 0  # the split has no validation rows, so nothing is tuned")
    if sequential:
        _refuse_leaks(export)
    encoded = export.encoded(0, histories=sequential)
    histories: dict[Part, Step] = {}
    if sequential:
        max_length = max_length or _MAX_LENGTH
        for part in dict.fromkeys(parts):
            lists = inputs.histories(inputs.by_target(encoded, part, within_session), max_length)
            histories[part] = export.engine.table(
                "histories", "listings.by_target", sequences=lists
            )
        train_targets, longest = _measure(export, encoded, histories)
        settings |= {"max_length": max_length, "train_targets": train_targets}
        settings |= {} if within_session else {"within_session": False}
        config += [
            "alias_of_item_id: [item_id_list]",
            # RecBole pads to the longest history that it reads, and models must expect that width.
            f"MAX_ITEM_LIST_LENGTH: {longest}",
            "train_neg_sample_args: null  # remove for a model that trains with the BPR loss",
        ]
    for part in dict.fromkeys(parts):
        file, lists_of_part = f"{name}/{name}.{_FILES[part]}.inter", histories.get(part)
        export.interactions(file, encoded, part, rated.rows, header=True, histories=lists_of_part)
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


def _refuse_leaks(export: Export) -> None:
    split = export.split
    split.log.need_time("sequential=True")
    values = {"assigned": split.assigned, "recency": split.log.recency}
    [found] = export.engine.records("export/checks.leaks", labelled=split.labelled(), **values)
    if found["size"]:
        raise export.refusal(
            f"the histories of {found['size']:,} train or validation rows would give away rows "
            f"that are held out from them, as for user {found['example']!r}. Use a protocol "
            "that keeps time order, such as leave_last_out or time_cut, with no sessions that "
            "overlap, or leave out sequential."
        )


def _measure(export: Export, encoded: SplitState, histories: dict[Part, Step]) -> tuple[int, int]:
    """How many train rows have a history, and the longest of all, if a model can use them."""
    values = {"labelled": encoded.labelled(), "histories": histories}
    [found] = export.engine.records("export/checks.histories", **values)
    if found["bare"]:
        raise export.refusal(
            f"a sequential model needs a history, and {found['bare']:,} scored rows have none, as "
            f"for user {found['bare_user']!r}. Drop them with drop_cold(items=False) "
            "(--drop-cold users). If some remain, add pick_targets(min_history=1)."
        )
    if not found["train_targets"]:
        raise export.refusal(
            "a sequential model needs a history, and no train row has one. Hold out fewer rows, "
            "or leave out sequential."
        )
    return found["train_targets"], found["longest"]

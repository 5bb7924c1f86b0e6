"""The one file that SASRec reads, and then splits by a rule of its own."""

from __future__ import annotations

from sqlsplit.core.errors import warn
from sqlsplit.core.words import counted
from sqlsplit.features.export import requirements
from sqlsplit.features.export.files import SPACE, Export, check_name
from sqlsplit.features.store.manifest import Manifest


def write(export: Export, *, name: str = "data") -> Manifest:
    check_name(name)
    log = export.split.log
    log.need_time("format='sasrec'")
    requirements.rows_in(export, "train", "test")
    [recut] = export.engine.records(
        "export/checks.recut", labelled=export.split.labelled(), recency=log.recency
    )
    if recut["size"]:
        raise export.refusal(
            "its loader takes each user's last row as test and the one before as validation, "
            f"which is another split for {counted(recut['size'], 'user')}, "
            f"such as {recut['example']!r}. "
            "Use leave_last_out with n=1 and validation=1, and no drop_cold, drop_seen or refit."
        )
    if short := recut["three_row_users"]:
        warn(
            "pmixer's SASRec.pytorch keeps users with under four rows in train, so it would not "
            f"score {counted(short, 'user')} with three. The authors' own loader does. For one "
            "split in both, clean the log with k_core(min_user_rows=4) (--min-user-rows 4)."
        )
    encoded = export.encoded(1)
    export.lines(
        f"{name}.txt",
        "export/lines.timelines",
        SPACE,
        labelled=encoded.labelled(),
        recency=encoded.log.recency,
    )
    return {"name": name}

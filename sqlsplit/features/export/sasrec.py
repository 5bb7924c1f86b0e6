"""The one file that SASRec reads, and then splits by a rule of its own."""

from __future__ import annotations

from sqlsplit.core.words import counted
from sqlsplit.features.export.files import SPACE, Export, check_name
from sqlsplit.features.store.manifest import Manifest


def write(export: Export, *, name: str = "data") -> Manifest:
    check_name(name)
    log = export.split.log
    log.need_time("format='sasrec'")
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
    encoded = export.encoded(1, as_arrays=True)
    export.lines(
        f"{name}.txt",
        "export/lines.timelines",
        SPACE,
        labelled=encoded.labelled(),
        recency=encoded.log.recency,
    )
    return {"name": name}

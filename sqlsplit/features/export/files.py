"""One export under way: its split, its folder, and the kinds of file that layouts share."""

from __future__ import annotations

import re
from pathlib import Path

from sqlsplit.core.engine.steps import Name, Sql, Step
from sqlsplit.core.engine.templates import blanks
from sqlsplit.core.errors import SplitError
from sqlsplit.core.split.state import Part, SplitState
from sqlsplit.features.encoding import id_maps, with_maps
from sqlsplit.features.store.formulas import safe_id_map

# As COPY spells them.
TAB, SPACE = r"\t", " "


class Export:
    def __init__(self, split: SplitState, format: str, folder: Path, escape: bool | None) -> None:
        self.engine = split.log.rows.duckdb(f"format={format!r}")
        # Maps and messages give the ids of the log, also for a split that was encoded.
        self.split, self._encoding = split.decoded, split.encoding
        self.format, self._folder, self._escape = format, folder, escape

    def refusal(self, reason: str) -> SplitError:
        return SplitError(f"format={self.format!r} cannot hold this split: {reason}")

    def check(self, name: str, **values: object) -> None:
        """Raise the problem that a check of sql/checks/export.sql finds."""
        template, values = f"checks/export.{name}", {"labelled": self.split.labelled()} | values
        for found in self.engine.records(template, **{k: values[k] for k in blanks(template)}):
            if found["problem"] is not None:
                raise self.refusal(found["problem"])

    def encoded(
        self,
        start: int,
        *,
        as_arrays: bool = False,
        histories: bool = False,
        maps: str = "{}_map.tsv",
        header: tuple[str, str] = ("id", "index"),
        delimiter: str = TAB,
    ) -> SplitState:
        """The split with indexes for ids, which no separator can upset. Writes the two maps.

        An encoded split keeps its own. A framework that uses them `as_arrays` needs every index
        from `start` on.
        """
        values = {"labelled": self.split.labelled(), "histories": histories}
        rows = self.engine.view("exported", "export/lines.exported", **values)
        own = self._encoding
        users, items = (own.users, own.items) if own else id_maps(self.split, rows, start)
        options = self._options(delimiter, header=True, quoted=True)
        for role, ids in (("user", users), ("item", items)):
            if own and as_arrays:
                self.check("gaps", rows=rows, map=ids, role=Sql(role), start=start)
            file, names = self._folder / maps.format(role), list(map(Name, header))
            safe = safe_id_map(self.engine, ids, file.name, self._escape)
            self.engine.copy(file, "export/lines.id_map", options=options, map=safe, header=names)
        return with_maps(self.split, users, items, {"start": start})

    def lines(
        self, file: str, template: str, delimiter: str, *, header: bool = False, **values: object
    ) -> None:
        """Stream the rows of a template to a file."""
        path = self._folder / file
        path.parent.mkdir(exist_ok=True)
        options = self._options(delimiter, header, quoted=False)
        self.engine.copy(path, template, options=options, **values)

    def interactions(
        self,
        file: str,
        encoded: SplitState,
        part: Part,
        ratings: Step,
        *,
        header: bool = False,
        histories: Step | None = None,
    ) -> None:
        """A part as tab-separated user, item, rating and time."""
        values: dict[str, object] = {"part": part, "time": encoded.log.clock, "ratings": ratings}
        values |= {"labelled": encoded.labelled(), "histories": histories}
        lines = self.engine.table("lines", "export/lines.interactions", **values)
        self.lines(
            file, "store.in_input_order", TAB, header=header, step=lines, with_position=False
        )

    def config(self, lines: list[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        (self._folder / "config.yaml").write_text(text, encoding="utf-8", newline="\n")

    def _options(self, delimiter: str, header: bool, quoted: bool) -> Sql:
        values = {"delimiter": delimiter, "header": header, "quoted": quoted}
        return self.engine.expression("export/lines.csv", **values)


def check_name(name: str) -> None:
    """A name becomes part of paths and of a config. With no dot, it is never another file's."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise SplitError(
            "name must be up to 100 ASCII letters, digits, '-' and '_', and start with a letter "
            f"or digit, not {name!r}."
        )

"""Blanks that follow from a call's arguments, as sql/internal/macros/task/switches.sql has them."""

from __future__ import annotations

from dataclasses import dataclass

from sqlsplit.core.arguments import Kind
from sqlsplit.core.engine.templates import blanks

_FLAG, _OTHER = Kind("flag", ""), Kind("text", "")


@dataclass(frozen=True)
class Switch:
    name: str
    # Templates may branch on a flag or a choice.
    kind: Kind = _OTHER
    either = False

    @property
    def template(self) -> str:
        return f"macros/task/switches.{self.name}"

    @property
    def inputs(self) -> tuple[str, ...]:
        return blanks(self.template)


SWITCHES = {
    each.name: each
    for each in (
        Switch("per_kind", Kind("choice", "", choices=("user", "target", "column"))),
        Switch("competing", Kind("choice", "", choices=("all", "drawn", "scored", "source"))),
        *(Switch(name, _FLAG) for name in ("per_is_open", "graded", "several_k", "windowed")),
        *(Switch(f"with_{name}", _FLAG) for name in ("coverage", "auc", "traits", "gini")),
        *map(Switch, ["per_column", "key_column", "rival_source", "noun", "n"]),
        *map(Switch, ["ks", "greatest_k", "wanted"]),
    )
}

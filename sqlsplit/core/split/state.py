"""The state behind a `Split`: a log, and an outcome for each row that is not train."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from sqlsplit.core import speed
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Step
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.state import Change, Encoding, LogState
from sqlsplit.core.rows.masks import Outcomes
from sqlsplit.core.words import legible

Part: TypeAlias = Literal["train", "validation", "test", "context", "dropped"]
Scored: TypeAlias = Literal["test", "validation"]
PARTS: tuple[Part, ...] = ("train", "validation", "test", "context", "dropped")
# The changes that stand for the steps which a column of labels shows, and does not name.
EARLIER_CLEANING, EARLIER_FILTERS = "earlier_cleaning", "earlier_filters"


@dataclass(frozen=True)
class Protocol:
    name: str
    arguments: Mapping[str, Any]
    # Where a protocol cuts in time, on the log's clock.
    cuts: Mapping[str, Any]

    @property
    def validated(self) -> bool:
        """Whether a validation part was asked for."""
        return asks_for_validation(self.arguments)

    @property
    def given(self) -> bool:
        """Whether the parts came with the rows, and no rule made them."""
        return self.name in ("from_parts", "from_column")


@dataclass(frozen=True)
class Filter(Change):
    # pos and latest outcome of the rows that this filter or an earlier one picked.
    so_far: Step | None = field(repr=False)


def part_of(outcome: str | None) -> str:
    return "train" if outcome is None else outcome if outcome in PARTS else "dropped"


def asks_for_validation(arguments: Mapping[str, Any]) -> bool:
    asked = [value for name, value in arguments.items() if name.startswith("validation")]
    return any(asked) or arguments.get("validation_cutoff") is not None


@dataclass(frozen=True)
class SplitState:
    log: LogState
    protocol: Protocol
    # The protocol's own result: pos and outcome.
    assigned: Step
    refitted: bool = False
    filters: tuple[Filter, ...] = ()
    _labelled: dict[object, Step] = field(default_factory=dict, init=False, compare=False)

    @property
    def encoding(self) -> Encoding | None:
        return self.log.encoding

    @property
    def decoded(self) -> SplitState:
        """This split with its original ids."""
        return replace(self, log=self.encoding.origin) if self.encoding else self

    @property
    def relabelled(self) -> Step | None:
        return self.filters[-1].so_far if self.filters else None

    @cached_property
    def labels(self) -> Step:
        """pos and outcome of every row that is not train."""
        validated, removed = self.protocol.validated, self.log.removed
        if not (validated or self.relabelled or removed):
            return self.assigned
        values = {"validated": validated, "relabelled": self.relabelled, "removed": removed}
        return self.log.engine.view("labels", "outcomes.labels", assigned=self.assigned, **values)

    def labelled(self, **options: Any) -> Step:
        """The log's `events`, with these options, each with its `part`."""
        if (key := tuple(options.items())) not in self._labelled:
            log = self.log
            values = {"events": log.events(**options), "labels": self.labels}
            step = log.engine.view("labelled", "parts.labelled", **values)
            if speed.takes_arrays(log.plain_rows):
                step = log.events(parts=self.masks.named(part_of), **options).scripted(step)
            self._labelled[key] = step
        return self._labelled[key]

    def for_windows(self, labelled: Step) -> Step:
        return speed.for_windows(self.log.plain_rows, labelled, sum(self.outcomes.values()))

    @property
    def blanks(self) -> dict[str, Any]:
        """What a filter or the audit reads."""
        labelled, validated = self.labelled(), self.protocol.validated and not self.refitted
        values = {"assigned": self.assigned, "validated": validated}
        early = self.log.engine.view(
            "context", "outcomes.validation_context", labelled=labelled, **values
        )
        tables = {"labelled": labelled, "assigned": self.assigned, "validation_context": early}
        # A filter drops copies only after a protocol that did.
        copies = "drop" if self.drops_copies and not self.protocol.given else "keep"
        traits = {"drawn_context": self.drawn_context, "folds_in": self.folds_in, "copies": copies}
        return tables | traits

    @property
    def drops_copies(self) -> bool:
        """Whether a model must not see a row with the user, item and time of its target."""
        return self.log.has_times and self.protocol.arguments.get("copies") != "keep"

    @property
    def drawn_context(self) -> bool:
        """Whether a user's context is theirs to fold in, whenever it happened."""
        arguments = self.protocol.arguments
        shares = (change.arguments.get("share") for change in self.filters)
        return (
            not self.log.has_order
            or arguments.get("drawn_context", False)
            or arguments.get("fold_in_by") == "random"
            or (self.folds_in and any(shares))
        )

    @property
    def folds_in(self) -> bool:
        """Whether the protocol's context is what new users bring with them."""
        return self.protocol.name == "holdout_users" or any(
            self.protocol.arguments.get(trait) for trait in ("drawn_context", "folds_in")
        )

    def need_windows(self) -> None:
        """For `frozen`, which must tell what a model knew at the cut from what came after."""
        name, arguments = self.protocol.name, self.protocol.arguments
        given = self.protocol.given and not arguments.get("assigned")
        if given and self.sizes["context"] and not self.folds_in:
            raise SplitError(
                f"frozen=True must know whether context came before or after the cut, and {name} "
                "was not told. Give earlier context as train, or leave later context out. "
                "If a macro made the labels, keep its column sqlsplit."
            )
        if self.folds_in and arguments.get("eligible"):
            raise SplitError(
                "frozen=True must tell the fold-in from the context that eligible adds to it. "
                "Leave out eligible, and give its column to the task as relevance."
            )

    @cached_property
    def masks(self) -> Outcomes:
        """A bit for each input row and outcome."""
        rows = self.log.rows
        return Outcomes.of(rows.duckdb("Reading rows as Arrow"), [self.labels], 0, rows.size)

    @cached_property
    def outcomes(self) -> dict[str, int]:
        """How many rows have each outcome: a part other than train, or a drop reason."""
        if isinstance(self.log.rows.engine, DuckDB):
            return {outcome: mask.true_count for outcome, mask in self.masks.masks.items()}
        found = self.log.engine.records("outcomes.counts", step=self.labels)
        return {kind["outcome"]: kind["size"] for kind in found}

    @property
    def reasons(self) -> dict[str, int]:
        return {outcome: size for outcome, size in self.outcomes.items() if outcome not in PARTS}

    @cached_property
    def sizes(self) -> dict[Part, int]:
        sizes = Counter(self.outcomes)
        sizes["dropped"] = sum(self.reasons.values())
        sizes["train"] = self.log.rows.size - sum(self.outcomes.values())
        return {part: sizes[part] for part in PARTS}

    def after(self, change: Change) -> SplitState:
        """The split after one more filter."""
        so_far = change.rows or self.relabelled
        if change.rows and self.relabelled:
            steps = {"earlier": self.relabelled, "later": change.rows}
            so_far = self.log.engine.table_if_used("relabelled", "outcomes.relabelled", **steps)
        last = Filter(change.name, change.arguments, change.rows, change.removed, so_far)
        return replace(self, filters=(*self.filters, last))

    def warn_if_empty(self, before: SplitState | None = None) -> SplitState:
        """Warn if a wanted part is empty, and was not `before`, and say where the rows went."""
        expected: list[Part] = ["train", "validation", "test"]
        if self.refitted or not self.protocol.validated:
            expected.remove("validation")
        if before is not None:
            expected = [part for part in expected if before.sizes[part]]
        if empty := [part for part in expected if not self.sizes[part]]:
            warn(f"{' and '.join(empty)} {'are' if empty[1:] else 'is'} empty: {self._why()}.")
        return self

    def _why(self) -> str:
        if not self.log.rows.size:
            return "the log has no rows"
        if not self.reasons:
            return f"{self.protocol.name} puts no row there with these arguments"
        dropped = ", ".join(
            f"{size:,} as {legible(reason)}" for reason, size in self.reasons.items()
        )
        short = " (a user who would have no train row)" if "short_user" in self.reasons else ""
        return f"of {self.log.rows.size:,} rows, these were dropped: {dropped}{short}"

"""The state behind a `Task`: its terms, and the steps of sql/evaluation/ that follow from them."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlsplit.core.engine.steps import Shortcut, Sql, Step
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log import expressions
from sqlsplit.core.log.events import DrawKeys
from sqlsplit.core.rows.columns import find_column
from sqlsplit.features.encoding import Role, is_numeric
from sqlsplit.features.evaluation.filling import Filling, table_step, view_step


@dataclass(frozen=True, eq=False)
class TaskState(Filling):
    # The opened `ItemTable` of each term that says "given".
    sources: Mapping[str, Any] = field(default_factory=dict)
    # Each query's own candidates: query_index and item_id.
    candidates: Step | None = None
    # A given catalogue's periods of availability, and whether any has a bound.
    catalogue: Step | None = None
    dated: bool = False
    # item_id and feature.
    features: Step | None = None
    # For an export: a column of sessions, at whose starts the histories end.
    session: str | None = None

    def having(self, **changes: Any) -> TaskState:
        """The same task with these members. It keeps the steps that are made, so they must hold."""
        task = copy.copy(self)
        vars(task).update(changes)
        return task

    @cached_property
    def labelled(self) -> Step:
        labelled = self.split.labelled()
        if not self.on_spark:
            return labelled
        # Spark would join the whole log with its labels at each mention.
        return self.engine.table_if_used("labelled", "engine.all", step=labelled)

    @cached_property
    def keys(self) -> DrawKeys:
        return self.log.draw_keys()

    @property
    def moment(self) -> Sql | Shortcut:
        return self._without_input_order(Sql("pos")) if self.on_spark else self.log.moment

    @property
    def ordered(self) -> bool:
        return self.log.has_order

    @property
    def drawn(self) -> bool:
        """Train's own queries go by order even so, since none may see its own rows."""
        return self.split.drawn_context and self.terms.part != "train"

    @property
    def whole(self) -> bool:
        """Whether a user has one history for all of their queries."""
        return self.terms.per == "user" or self.drawn

    @property
    def per_column(self) -> str | None:
        return None if self.terms.per in ("user", "target") else self.terms.per

    # The queries.

    @cached_property
    def scored(self) -> Step:
        labelled = self._labelled_with(per_value=self.per_column, session_id=self._sessions)
        return self.table("evaluation/queries.scored", labelled=labelled, grades=self._grades())

    @cached_property
    def queries(self) -> Step:
        queries = self.engine.numbered(self.table("evaluation/queries.queries"), "query_index")
        if self.terms.per == "target" or not self.drawn:
            self._check_ties("at_queries", queries=queries, visible=self.allowed)
        for same in self._hidden_beside_targets():
            queries = self.table("evaluation/queries.before_same", queries=queries, same=Sql(same))
        return queries

    def _hidden_beside_targets(self) -> list[str]:
        """Each set of columns by which a row is one event with a target, and so no history."""
        if self.drawn or not self.may_see_held_out_rows:
            return []
        wanted = {
            "ts, item_id": self.split.drops_copies,
            "ts, session_id": self._sessions and self.log.has_times,
            "session_id": self.session,
        }
        return [columns for columns in wanted if wanted[columns]]

    @property
    def may_see_held_out_rows(self) -> bool:
        """False if each history is just its user's train and validation rows."""
        sizes = self.split.sizes
        return self.terms.per != "user" or bool(sizes["context"] or sizes["dropped"])

    @property
    def _sessions(self) -> str | None:
        column = self.session or self.split.protocol.arguments.get("session")
        return column and find_column(self.log.rows.schema.names, column, "session")

    def _labelled_with(self, **columns: str | None) -> Step:
        """With those further columns of the log that are set."""
        wanted = {ours: theirs for ours, theirs in columns.items() if theirs}
        return self.split.labelled(**wanted) if wanted else self.labelled

    @cached_property
    def size(self) -> int:
        return self.engine.count(self.queries)

    answers = view_step("evaluation/queries.answers")

    @cached_property
    def targets(self) -> Step:
        return self.table("evaluation/queries.targets", grouped=False)

    def _grades(self) -> Step | None:
        if self.terms.relevance is None:
            return None
        rows, sql = self.log.rows, self.terms.relevance
        if sql in rows.names:
            sql = self.engine.expression("listings.column", name=rows.names[sql])
        try:
            grades = expressions.run(self.log, "derive", sql, expression=Sql(sql))
        except SplitError as error:
            cause = error.__context__ or error
            raise SplitError(f"relevance={self.terms.relevance!r} failed: {cause}") from None
        kind = self.engine.schema_of(grades).field("derived").type
        if not (is_numeric(kind) or pa.types.is_boolean(kind)):
            raise SplitError(
                f"relevance={self.terms.relevance!r} gives {kind}, not booleans or numbers. "
                "Write a condition, as in \"event = 'purchase'\"."
            )
        return grades

    # Their histories.

    @cached_property
    def allowed(self) -> Step:
        return self._allowed(self.terms.frozen)

    def _allowed(self, frozen: bool) -> Step:
        split = self.split
        return self.view(
            "evaluation/history.allowed",
            labelled=self._labelled_with(session_id=self._sessions),
            assigned=split.assigned,
            cold=split.labels if "cold_history" in split.outcomes else None,
            frozen=frozen,
            fold_in=split.folds_in,
        )

    visible = view_step("evaluation/history.visible")
    history = view_step("evaluation/history.history")

    def timelines(self, value: Sql, entries: Step | None = None) -> Step:
        entries = entries or self.split.for_windows(self.visible)
        return self.table("evaluation/timelines.timelines", entries=entries, value=value)

    # What each query has seen, whether or not that is excluded.
    seen_items = table_step("evaluation/history.seen")

    @property
    def seen(self) -> Step | None:
        """What is still to be excluded. Listed candidates come without it."""
        return self.seen_items if self.terms.exclude_seen and self.candidates is None else None

    # What competes.

    def known(self, role: Role, own_ids: bool = False, further: Step | None = None) -> Step:
        """The log's users or items, by the ids that it now has, or by its own."""
        log, ours = self.log, Sql(f"{role}_id")
        return self.kept(
            (role, own_ids and bool(log.encoding), further),
            lambda: self.table(
                "evaluation/recommendations.known",
                events=log.events(everything=True),
                id=ours,
                own=Sql(f"original_{role}") if own_ids and log.encoding else ours,
                spelled=getattr(log.draw_keys(encoded=not own_ids), role),
                further=further,
            ),
        )

    @cached_property
    def all_items(self) -> Step:
        """The catalogue: item_id, and each item's number of cleaned rows and of train rows."""
        warm = "cold_item" in self.split.outcomes or "warm" in self.split.protocol.arguments
        warm |= any(
            step.name == "drop_cold" and step.arguments["items"] for step in self.split.filters
        )
        return self.table("evaluation/candidates.all_items", warm=warm)

    @property
    def given(self) -> Step | None:
        """item_id of each of the candidates, or of a given catalogue."""
        given = self.candidates or self.catalogue
        return given and self.kept(given, lambda: self.table("listings.items", step=given))

    @cached_property
    def catalogue_size(self) -> int:
        return int(self.records("evaluation/terms.catalogue_size")[0]["size"])

    @property
    def own_users(self) -> Step:
        return self.known("user", own_ids=True)

    @property
    def own_items(self) -> Step:
        return self.known("item", own_ids=True)

    sizes = table_step("evaluation/candidates.sizes")

    @cached_property
    def reachable(self) -> Step:
        """The targets that compete."""
        targets = self.targets
        if self.candidates is None and self.catalogue is None:
            targets = self.view("evaluation/candidates.in_catalogue", entries=targets)
        return self.competing(targets)

    def competing(self, entries: Step) -> Step:
        """Those of the entries (query_index, item_id and more) that compete."""
        return self.table("evaluation/candidates.competing", entries=entries)

    train_items = table_step("evaluation/metrics.train_items")
    audiences = table_step("evaluation/metrics.audiences")
    popular = table_step("evaluation/baselines.popular")
    train_users = table_step("checks/lists.train_users")

    @cached_property
    def ratings(self) -> Step | None:
        """query_index, pos, item_id and rating of each query's rows."""
        if self.terms.rating is None:
            return None
        events = self.log.events(rating=self.terms.rating)
        return self.table("evaluation/terms.ratings", events=events)

    @cached_property
    def target_counts(self) -> Step:
        """One row: how many targets there are, and how many are cold or seen."""
        seen = seen_at_cut = self.table("evaluation/terms.seen_targets")
        if self.may_see_held_out_rows and not self.terms.frozen and self.terms.part != "train":
            visible = self.view("evaluation/history.visible", allowed=self._allowed(frozen=True))
            seen_at_cut = self.table("evaluation/terms.seen_targets", visible=visible)
        values = {"seen_targets": seen, "seen_at_cut": seen_at_cut}
        return self.table("evaluation/terms.target_counts", **values)

    def need_order(self, value: str = "item_id", in_train: bool = False) -> None:
        """For what shows the order of a history's rows, which on Spark must have no ties."""
        if self.on_spark:
            rows = {"visible": self.allowed} if in_train else {"drawn": self.whole}
            values = {"value": Sql(value), "in_train": in_train, **rows}
            self.kept((value, in_train), lambda: self._check_ties("in_histories", **values))

    def _check_ties(self, check: str, **values: object) -> None:
        if self.on_spark and self.log.ties.rule != "hash":
            instant = self._without_input_order(Sql("0"))
            self.check(f"checks/ties.{check}", instant=instant, **values)

    def _without_input_order(self, position: Sql) -> Sql:
        recency = self.log.recency_by(position)
        if self.ordered:
            return recency
        return self.engine.expression("shared/order.by_item", recency=recency)

    def need_held_out(self, method: str) -> None:
        if self.terms.part == "train":
            raise SplitError(
                f"{method} is for a held-out part, and this task has train's own rows. "
                "Use split.task('validation') or split.task('test')."
            )

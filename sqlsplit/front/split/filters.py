"""The methods of `Split` that give another split."""

from __future__ import annotations

from typing import Literal, Self

from sqlsplit.core.arguments import Natural, Positive, Seed, Share, checked
from sqlsplit.core.catalogue import AFTER, registered
from sqlsplit.core.split import filtering
from sqlsplit.front.split.parts import Parts


class Filters(Parts):
    @registered(AFTER)
    @checked
    def drop_cold(self, users: bool = True, items: bool = True, *, history: bool = False) -> Self:
        """Drop scored rows whose user, or else whose item, is not in train.

        Args:
            users: Drop the rows of users with no train or context row.
            items: Drop the rows of items with no train row.
            history: Also take the rows of such items out of context and of every history.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 9], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).drop_cold().dropped["drop_reason"].to_pylist()
        ['cold_item']
        """
        return self._filtered("drop_cold", users=users, items=items, history=history)

    @registered(AFTER)
    @checked
    def drop_seen(self, *, frozen: bool = False) -> Self:
        """Drop scored rows whose item the user has in train, or in their history.

        Args:
            frozen: History ends at the cut: it holds no row of the part's own window.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.drop_seen().test.num_rows
        1
        """
        if frozen:
            self._state.need_windows()
        return self._filtered("drop_seen", frozen=frozen)

    @registered(AFTER)
    @checked
    def train_k_core(
        self,
        k: Positive | None = None,
        *,
        min_user_rows: Positive | None = None,
        min_item_rows: Positive | None = None,
        rounds: Positive | None = None,
    ) -> Self:
        """Take the k-core of train alone, so that no held-out row decides what is in it.

        Args:
            k: The fewest train rows that a user or an item may have.
            min_user_rows: The same for users alone, in place of k.
            min_item_rows: The same for items alone, in place of k.
            rounds: Stop after this many rounds.

        >>> log = {"user": [1, 1, 2, 1], "item": [7, 8, 7, 9], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.time_cut(log, cutoff=4).train_k_core(min_user_rows=2).train["user"].to_pylist()
        [1, 1]
        """
        return self._filtered(
            "train_k_core",
            k=k,
            min_user_rows=min_user_rows,
            min_item_rows=min_item_rows,
            rounds=rounds,
        )

    @registered(AFTER)
    @checked
    def pick_targets(
        self,
        target: Literal["all", "first", "last"] = "all",
        *,
        min_history: Natural = 0,
        share: Share | None = None,
        seed: Seed = 0,
    ) -> Self:
        """Score fewer of each user's scored rows, chosen after the other filters.

        Args:
            target: Which of the rows that qualify stay scored, for each user and part.
            min_history: A target needs this many earlier rows of its user that are not dropped.
            share: Draw this share of those rows, rounded down; the others are context.
            seed: The seed of that draw.

        >>> log = {"user": [1, 2, 2], "item": [7, 7, 8], "ts": [1, 2, 3]}
        >>> sqlsplit.time_cut(log, cutoff=2).pick_targets(min_history=1).test["item"].to_pylist()
        [8]
        """
        return self._filtered(
            "pick_targets", target=target, min_history=min_history, share=share, seed=seed
        )

    @registered(AFTER)
    @checked
    def refit(self) -> Self:
        """The same test targets, with all that validation held back returned to train.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.refit().validation.num_rows
        0
        """
        return type(self)(filtering.refitted(self._state).warn_if_empty(self._state))

    def _filtered(self, name: str, **arguments: object) -> Self:
        after = filtering.filtered(self._state, name, arguments)
        return type(self)(after.warn_if_empty(self._state))

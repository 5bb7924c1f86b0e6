"""The methods of `Split` that give another split."""

from __future__ import annotations

from typing import Self

from sqlsplit.arguments import checked
from sqlsplit.split.parts import Parts


class Filters(Parts):
    @checked
    def drop_cold(self, users: bool = True, items: bool = True) -> Self:
        """Drop scored rows whose user, or else whose item, is not in train.

        Args:
            users: Drop the rows of users with no train or context row.
            items: Drop the rows of items with no train row.

        >>> log = {"user": [1, 1, 2, 2], "item": [7, 8, 8, 9], "ts": [1, 2, 3, 4]}
        >>> sqlsplit.leave_last_out(log).drop_cold().dropped["drop_reason"].to_pylist()
        ['cold_item']
        """
        return self._filtered("drop_cold", users=users, items=items)

    @checked
    def drop_seen(self) -> Self:
        """Drop scored rows whose item the user has in train, or in their history.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.drop_seen().test.num_rows
        1
        """
        return self._filtered("drop_seen")

    @checked
    def refit(self) -> Self:
        """The same test targets, with all that validation held back returned to train.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.refit().validation.num_rows
        0
        """
        return type(self)(self._state.refit().warn_if_empty())

    def _filtered(self, name: str, **arguments: object) -> Self:
        return type(self)(self._state.filtered(name, arguments).warn_if_empty())

"""The methods of `Split` that let others make it again.

A recipe names protocols, and those return a `Split`, so the methods import their work when called.
"""

from __future__ import annotations

from typing import Literal

from sqlsplit.arguments import checked
from sqlsplit.split.parts import Parts


class Sharing(Parts):
    @checked
    def recipe(self) -> str:
        """TOML from which `run` makes this split again, and checks it. It holds no row.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> "leave_last_out = {}" in split.recipe()
        True
        """
        from sqlsplit.recipes.recorded import recipe_of, record_of

        return recipe_of(record_of(self._state)).as_toml()

    @checked
    def describe(self, format: Literal["markdown", "latex"] = "markdown") -> str:
        """For a paper: a table of the data, and a paragraph that states its preparation.

        Args:
            format: The markup.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.describe().splitlines()[2]
        '| Raw | 2 | 1 | 2 | 2.0 | 100.0000% |'
        """
        from sqlsplit.recipes.describing import describe

        return describe(self._state, format)

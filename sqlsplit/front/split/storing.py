"""The methods of `Split` that store it, or let others make it again."""

from __future__ import annotations

from typing import Any, Literal

from sqlsplit.core.arguments import Column, Folder, Positive, Seed, Text, checked
from sqlsplit.core.errors import SplitError
from sqlsplit.front.split.parts import Parts


class Storing(Parts):
    @checked
    def fingerprint(self, dropped: bool = True) -> str:
        """A short digest of each part's users, items and times, whatever their order or format.

        Args:
            dropped: Count dropped rows too. Without them, splits that different tools cleaned
                can be compared.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> len(split.fingerprint())
        16
        """
        from sqlsplit.features.store.fingerprint import fingerprint as digest

        return digest(self._state, dropped)

    @checked
    def write(
        self,
        folder: Folder,
        format: Literal[
            "parquet", "csv", "tsv", "recbole", "elliot", "lightgcn", "ncf", "sasrec"
        ] = "parquet",
        *,
        overwrite: bool = False,
        fingerprint: bool = False,
        name: Text | None = None,
        rating: Column | None = None,
        implicit: bool = False,
        sequential: bool = False,
        max_length: Positive | None = None,
        within_session: bool = True,
        negatives: Positive | None = None,
        negative_seed: Seed | None = None,
        escape_formulas: bool | None = None,
        filesystem: Any = None,
    ) -> None:
        """Write the split and its manifest, all or nothing.

        Args:
            folder: Where to: a path, or an s3:// or gs:// URL.
            format: The kind of files.
            overwrite: Replace what an earlier run wrote there.
            fingerprint: Put the fingerprint in the manifest, at the cost of several splits. An
                export always has it.
            name: For recbole, ncf and sasrec: the data set's name in file names; data if unset.
            rating: For recbole, elliot and ncf: the rating column; if unset the one named rating,
                overall or stars, and with none every rating is 1.
            implicit: For recbole, elliot and ncf: write 1 for every rating.
            sequential: For recbole: one row for each target, with its history.
            max_length: For sequential recbole: the longest history; 50 if unset.
            within_session: For sequential recbole: whether a history may hold rows of its
                target's own session.
            negatives: For ncf: how many negatives each test row gets; 99 if unset.
            negative_seed: For ncf: the seed of the negatives; 0 if unset.
            escape_formulas: Put an apostrophe before text that a spreadsheet would run as a
                formula, in CSV, TSV and the id maps of exports. load takes it off. If unset,
                such text is an error.
            filesystem: The pyarrow or fsspec file system to write to.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.write("splits/example", "csv", overwrite=True)
        """
        from sqlsplit.features.export import formats
        from sqlsplit.features.store import writing
        from sqlsplit.readers.locations import locate

        place = locate(folder, filesystem)
        if escape_formulas and format == "parquet":
            raise SplitError("escape_formulas does not apply to format='parquet', only to text.")
        fill = formats.writer_for(
            self._state,
            format,
            name=name,
            rating=rating,
            implicit=implicit,
            sequential=sequential,
            max_length=max_length,
            within_session=within_session,
            negatives=negatives,
            negative_seed=negative_seed,
            escape_formulas=escape_formulas,
        )
        writing.write(
            self._state, place, format, fill, overwrite=overwrite, with_fingerprint=fingerprint
        )

    @checked
    def recipe(self) -> str:
        """TOML from which `run` makes this split again, and checks it. It holds no row.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> "leave_last_out = {}" in split.recipe()
        True
        """
        from sqlsplit.features.recipes.recorded import toml_of

        return toml_of(self._state)

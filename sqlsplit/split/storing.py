"""The methods of `Split` that store it."""

from __future__ import annotations

from typing import Literal

from sqlsplit.arguments import Column, Positive, Seed, Text, checked
from sqlsplit.export import formats
from sqlsplit.split.parts import Parts
from sqlsplit.store import writing
from sqlsplit.store.fingerprint import fingerprint as digest
from sqlsplit.store.manifest import Folder, local_path


class Storing(Parts):
    @checked
    def fingerprint(self) -> str:
        """A short digest of each part's users, items and times, whatever their order or format.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> len(split.fingerprint())
        16
        """
        return digest(self._state)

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
        negatives: Positive | None = None,
        negative_seed: Seed | None = None,
    ) -> None:
        """Write the split and its manifest, all or nothing.

        Args:
            folder: Where to.
            format: The kind of files.
            overwrite: Replace the split that the folder holds.
            fingerprint: Put the fingerprint in the manifest, at the cost of several splits.
            name: For recbole, ncf and sasrec: the data set's name in file names; data if unset.
            rating: For recbole, elliot and ncf: the rating column; if unset the one named rating,
                overall or stars, and with none every rating is 1.
            implicit: For recbole, elliot and ncf: write 1 for every rating.
            sequential: For recbole: one row for each target, with its history.
            max_length: For sequential recbole: the longest history; 50 if unset.
            negatives: For ncf: how many negatives each test row gets; 99 if unset.
            negative_seed: For ncf: the seed of the negatives; 0 if unset.

        >>> split = sqlsplit.leave_last_out({"user": [1, 1], "item": [7, 8], "ts": [1, 2]})
        >>> split.write("splits/example", "csv", overwrite=True)
        """
        fill = formats.writer_for(
            self._state,
            format,
            name=name,
            rating=rating,
            implicit=implicit,
            sequential=sequential,
            max_length=max_length,
            negatives=negatives,
            negative_seed=negative_seed,
        )
        writing.write(self._state, local_path(folder), format, overwrite, fingerprint, fill)

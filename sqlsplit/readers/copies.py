"""Local copies of what no reader can open where it is: in a store, a pipe or an archive."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.readers.locations import Location, Remote, copy, portable, reaching

_LONGEST_NAME = 200


class Copies:
    """They keep their files' names, and last as long as the engine.

    Each has a folder of its own, since some disks take A.csv and a.csv for one name.
    """

    def __init__(self, engine: DuckDB) -> None:
        self.engine = engine
        # What messages call each copy.
        self.origins: dict[Path, str] = {}
        self._scratch: Path | None = None

    def new(self, name: str, origin: str) -> Path:
        """The place for a copy."""
        end = portable(name).encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
        file = self._folder() / (end or "file")
        self.origins[file] = origin
        return file

    def fetch(self, files: Sequence[Location]) -> list[Path]:
        here = []
        for file in files:
            here.append(file.mirrored(self._folder()) if isinstance(file, Remote) else file)
            if isinstance(file, Remote):
                self.origins[here[-1]] = str(file)
        copy(pair for pair in zip(files, here, strict=True) if isinstance(pair[0], Remote))
        return here

    def stdin(self) -> Path:
        file = self.new("stdin", "standard input")
        with reaching(file, "keep"), file.open("wb") as written:
            if sys.stdin:
                shutil.copyfileobj(sys.stdin.buffer, written)
        return file

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """An error names the user's files and not their copies, and leaves none of those."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, SplitError):
                # The origin of a member may name the copy of its archive.
                for here, origin in reversed(self.origins.items()):
                    error.args = (error.args[0].replace(str(here), origin),)
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
            raise

    def _folder(self) -> Path:
        self._scratch = self._scratch or self.engine.scratch_folder(self.engine)
        (folder := self._scratch / str(len(self.origins))).mkdir()
        return folder

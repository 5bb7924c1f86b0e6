"""Local copies of what no reader can open where it is: in a store, a pipe or an archive."""

from __future__ import annotations

import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from sqlsplit.core.arguments import Result
from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError, SplitWarning, warn
from sqlsplit.readers.locations import (
    BLOCK,
    Location,
    Remote,
    copy,
    portable,
    reaching,
    printable,
)

# Text is unpacked by the end of its name, which a pipe lacks and a URL may.
_COMPRESSED = {b"\x1f\x8b": ".gz", b"\x28\xb5\x2f\xfd": ".zst"}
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
        here: dict[Location, Path] = {}
        for file in dict.fromkeys(files):
            if isinstance(file, Remote):
                here[file] = file.mirrored(self._folder())
                self.origins[here[file]] = str(file)
            else:
                here[file] = file
        if pairs := [pair for pair in here.items() if isinstance(pair[0], Remote)]:
            copy(pairs)
        return [here[file] for file in files]

    def stdin(self) -> Path:
        if not (start := sys.stdin.buffer.read(4) if sys.stdin else b""):
            raise SplitError("Standard input is empty.")
        file = self.new("stdin", "standard input")
        with reaching(file.parent, "keep standard input in"), file.open("wb") as written:
            written.write(start)
            shutil.copyfileobj(sys.stdin.buffer, written, BLOCK)
        return self._with_suffix(file)

    def download(self, url: str) -> Path:
        from sqlsplit.readers.downloads import download

        shown = printable(url)
        download(url, file := self.new(unquote(PurePosixPath(shown).name), shown))
        return self._with_suffix(file)

    @contextmanager
    def unseen(self) -> Iterator[None]:
        """An error names the user's files and not their copies, and leaves none of those."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, SplitError):
                error.args = (self._in_users_names(str(error)),)
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)
            raise

    def unseen_in_warnings(self, work: Callable[[], Result]) -> Result:
        caught: list[warnings.WarningMessage] = []
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", SplitWarning)
                return work()
        finally:
            for each in caught:
                if each.category is SplitWarning:
                    warn(self._in_users_names(str(each.message)))
                else:
                    warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)

    def _in_users_names(self, message: str) -> str:
        # The origin of a member may name the copy of its archive.
        for here, origin in reversed(self.origins.items()):
            message = message.replace(str(here), origin)
        return message

    def _with_suffix(self, file: Path) -> Path:
        with file.open("rb") as opened:
            start = opened.read(4)
        for mark, suffix in _COMPRESSED.items():
            if start.startswith(mark) and file.suffix not in (suffix, ".tgz"):
                origin = self.origins.pop(file)
                file = file.rename(f"{file}{suffix}")
                self.origins[file] = origin
        return file

    def _folder(self) -> Path:
        self._scratch = self._scratch or self.engine.scratch_folder(self.engine)
        (folder := self._scratch / str(len(self.origins))).mkdir()
        return folder

"""A forked child has its parent's locks and clean-ups, but not the threads that would free them."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

_changed = threading.Condition()
# The threads that are in a query.
_querying: list[int] = []
# Every open connection and cursor of ours.
connections: weakref.WeakSet[object] = weakref.WeakSet()


@contextmanager
def held_back() -> Iterator[None]:
    """A fork waits for this block, since DuckDB's locks would stay taken in the child."""
    with _changed:
        _querying.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _querying.remove(threading.get_ident())
            _changed.notify_all()


def private_folder(parent: Path, owner: object) -> Path:
    """A new folder that only this user may read. This process removes it once `owner` is gone."""
    folder, process = tempfile.mkdtemp(prefix="sqlsplit-", dir=parent), os.getpid()

    def remove() -> None:
        if os.getpid() == process:
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    return Path(folder).absolute()


def _wait_for_queries() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_querying) <= {threading.get_ident()})


def _start_child() -> None:
    import ctypes

    _changed.release()
    # Closing one would wait for DuckDB's threads or crash, so it must outlive even the interpreter.
    for connection in connections:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))
    if sys.version_info < (3, 12):
        # There, each cached property has one lock for all objects, held while any computes it.
        modules = [m for name, m in sys.modules.items() if name.startswith("sqlsplit.")]
        classes = [each for m in modules for each in vars(m).values() if isinstance(each, type)]
        for member in (member for each in classes for member in vars(each).values()):
            if isinstance(member, cached_property):
                vars(member)["lock"] = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_queries, after_in_parent=_changed.release, after_in_child=_start_child
    )

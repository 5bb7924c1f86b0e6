"""A user's file system as pyarrow's, and what pyarrow's own adapter for fsspec gets wrong."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from typing import Any

from pyarrow.fs import (
    FileInfo,
    FileSelector,
    FileSystem,
    FileType,
    FSSpecHandler,
    PyFileSystem,
    SubTreeFileSystem,
)

from sqlsplit.core.errors import SplitError

_OBJECT_STORES = {"s3", "s3a", "gs", "gcs", "abfs", "az", "oss"}
_TYPES = {"file": FileType.File, "directory": FileType.Directory}


def as_arrow(filesystem: Any) -> FileSystem:
    if isinstance(filesystem, SubTreeFileSystem):
        return SubTreeFileSystem(filesystem.base_path, as_arrow(filesystem.base_fs))
    if isinstance(filesystem, PyFileSystem) and type(filesystem.handler) is FSSpecHandler:
        filesystem = filesystem.handler.fs
    if isinstance(filesystem, FileSystem):
        return filesystem
    if not _is_fsspec(filesystem):
        raise SplitError(
            f"filesystem must be a pyarrow or fsspec file system, not {type(filesystem).__name__}."
        )
    # A listing that it remembers lacks what other clients have written since.
    for layer in _layers(filesystem):
        layer.invalidate_cache()
    return PyFileSystem(_Literal(filesystem))


def has_buckets(filesystem: FileSystem) -> bool:
    """Whether the first name of a path is a bucket."""
    handler = getattr(filesystem, "handler", None)
    if isinstance(handler, _Literal):
        return _is_object_store(handler.fs)
    return filesystem.type_name in _OBJECT_STORES


def takes_threads(filesystem: FileSystem) -> bool:
    """One written in Python may serve all its files through one handle, as for a tar archive."""
    if isinstance(filesystem, SubTreeFileSystem):
        return takes_threads(filesystem.base_fs)
    if not isinstance(filesystem, PyFileSystem):
        return True
    layers = list(_layers(getattr(filesystem.handler, "fs", None)))
    return bool(layers) and all(layer.async_impl for layer in layers)


class _Literal(FSSpecHandler):  # type: ignore[misc]
    """A name means that file alone. fsspec's `rm` and `mv` would take `run[1]` for `run1`."""

    def delete_file(self, path: str) -> None:
        if glob.has_magic(path):
            self.fs.rm_file(path)
        else:
            super().delete_file(path)

    def move(self, src: str, dest: str) -> None:
        if glob.has_magic(src):
            self.fs.cp_file(src, dest)
            self.fs.rm_file(src)
        else:
            super().move(src, dest)

    def get_file_info_selector(self, selector: FileSelector) -> list[FileInfo]:
        """In a bucket, one name may be both an object and a folder."""
        try:
            return list(super().get_file_info_selector(selector))
        except NotADirectoryError:
            folder = selector.base_dir.strip("/")
            found = self.fs.ls(folder, detail=True) if _is_object_store(self.fs) else []
            return [
                FileInfo(each["name"], _TYPES[each["type"]], size=each["size"])
                for each in found
                if each["name"].strip("/") != folder
            ]

    def create_dir(self, path: str, recursive: bool) -> None:
        """A bucket has no folders, and asking for one would make a mistyped bucket."""
        if not any(map(_is_object_store, _layers(self.fs))):
            super().create_dir(path, recursive)


def _layers(filesystem: Any) -> Iterator[Any]:
    """An fsspec file system, and those that it wraps."""
    while _is_fsspec(filesystem):
        yield filesystem
        filesystem = vars(filesystem).get("fs")


def _is_fsspec(filesystem: Any) -> bool:
    return any(kind.__module__.startswith("fsspec") for kind in type(filesystem).__mro__)


def _is_object_store(filesystem: Any) -> bool:
    names = filesystem.protocol
    return bool(_OBJECT_STORES.intersection([names] if isinstance(names, str) else names))

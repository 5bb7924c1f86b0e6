"""Spark DataFrames, whose rows stay on the executors."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sqlsplit.engine.base import Engine
from sqlsplit.engine.spark import Spark
from sqlsplit.source.columns import engine_names
from sqlsplit.source.rows import Rows


def from_frame(engine: Engine, frame: Any) -> Rows:
    assert isinstance(engine, Spark)
    names, position = engine_names(frame.columns)
    view, size = engine.snapshot(frame, list(names.values()), position)
    uris = [urlsplit(uri) for uri in frame.inputFiles()]
    files = tuple(Path(url2pathname(uri.path)) for uri in uris if uri.scheme == "file")
    return Rows(engine, view, names, position, engine.schema(frame), size, files)

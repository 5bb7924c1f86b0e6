"""The build's hook, which puts compiled templates into a wheel. An editable install has none."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileTemplates(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "standard":
            sys.path.insert(0, self.root)
            from sqlsplit.core.engine.templates import compile_all

            self.folder = tempfile.TemporaryDirectory()
            compile_all(Path(self.folder.name))
            build_data["force_include"][self.folder.name] = "sqlsplit"

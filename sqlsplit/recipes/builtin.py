"""The papers' recipes, which are the files in papers/."""

from __future__ import annotations

from pathlib import Path

PAPERS = {file.stem: file for file in sorted(Path(__file__).with_name("papers").glob("*.toml"))}

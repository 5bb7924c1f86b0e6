"""Writes `released.json`. Run it on a checkout of the release, never on later code.

Copy this folder into a checkout of commit a2bdbb2, and from the top of that checkout run

    PYTHONPATH=. python tests/release/record_release.py

Then copy `released.json` back. It has a line for each call, so its diff shows what was added.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from release_logs import ROOT
from release_results import GROUPS, RECORD, results, signatures

import sqlsplit

RELEASE = "a2bdbb2"


def main():
    if not Path(sqlsplit.__file__).resolve().is_relative_to(ROOT.resolve() / "sqlsplit"):
        sys.exit(f"sqlsplit comes from {sqlsplit.__file__}. Set PYTHONPATH to {ROOT}.")
    compare = ["git", "diff", "--quiet", RELEASE, "--", "sqlsplit", "sql"]
    if subprocess.run(compare, cwd=ROOT).returncode:
        sys.exit(f"sqlsplit/ and sql/ are not those of the release, {RELEASE}.")
    record = {"signatures": signatures()}
    for group in GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            record[group] = results(group, folder)
    blocks = []
    for group, calls in record.items():
        lines = [f"  {json.dumps(call)}: {json.dumps(result)}" for call, result in calls.items()]
        blocks.append(f" {json.dumps(group)}: {{\n" + ",\n".join(lines) + "\n }")
    RECORD.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8", newline="\n")
    print(f"{sum(len(record[group]) for group in GROUPS)} calls")


if __name__ == "__main__":
    main()

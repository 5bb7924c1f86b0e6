"""Records what a release gives for its grid, from that commit's own code:

    python tests/release/record_release.py 877eb1c

`results_COMMIT.json` has a line for each call, so its diff shows what was added.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from release_logs import ROOT
from release_results import groups, record_of, results, signatures

import sqlsplit


def record(release):
    """Runs the grid on the tree that holds this file."""
    assert Path(sqlsplit.__file__).resolve().is_relative_to(ROOT.resolve())
    found = {"signatures": signatures()}
    for group in groups(release):
        with tempfile.TemporaryDirectory() as folder:
            found[group] = results(release, group, folder)
    blocks = []
    for group, calls in found.items():
        lines = [f"  {json.dumps(call)}: {json.dumps(result)}" for call, result in calls.items()]
        blocks.append(f" {json.dumps(group)}: {{\n" + ",\n".join(lines) + "\n }")
    record_of(release).write_text("{\n" + ",\n".join(blocks) + "\n}\n", "utf-8", newline="\n")
    print(f"{sum(len(found[group]) for group in groups(release))} calls")


def main(release):
    with tempfile.TemporaryDirectory() as tree:
        wanted = ["sqlsplit", "sql", "docs/examples"]
        archive = subprocess.check_output(["git", "archive", release, *wanted], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
        copy = shutil.copytree(Path(__file__).parent, Path(tree, "tests/release"))
        command = [sys.executable, "-c", f"import record_release as r; r.record({release!r})"]
        subprocess.run(command, cwd=copy, env=os.environ | {"PYTHONPATH": tree}, check=True)
        shutil.copy(copy / record_of(release).name, record_of(release))


if __name__ == "__main__":
    main(*sys.argv[1:])

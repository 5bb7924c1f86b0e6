"""Run one case, each contender in a process of its own, and return its record."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import checks
import environments
import evaluation  # noqa: F401 (it lists its contenders)
import processes
import pyarrow.parquet as pq
from contenders import CONTENDERS
from suites import InMemory, Script

WORKER = Path(__file__).with_name("worker.py")
_PARTS = ["train", "validation", "test", "context", "dropped"]

_COPY = """
import sys, duckdb
source, target, limit = sys.argv[1:]
connection = duckdb.connect(config={"memory_limit": limit})
connection.execute("COPY (FROM read_parquet($1)) TO $2 (FORMAT parquet)", [source, target])
"""


def measure(case, cache):
    if isinstance(case, Script):
        return _script(case.name)
    path = case.log.file(cache)
    _warm(path)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        run = _in_memory if isinstance(case, InMemory) else _on_files
        runs = run(case, path, Path(scratch), cache)
    return {
        "name": case.name,
        "rows": case.log.rows,
        "file_bytes": path.stat().st_size,
        "memory_limit": getattr(case, "memory_limit", None),
        "peak_limit": getattr(case, "peak_limit", None),
        "targets": [asdict(target) for target in case.targets],
        "runs": runs,
    }


def _script(name):
    command = [sys.executable, WORKER.with_name(name)]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    failure = f"exit {ended.returncode}: {ended.stderr[-500:]}" if ended.returncode else ""
    return {"name": name, "runs": {}, "output": (ended.stdout + failure).strip()}


def _warm(path):
    """Read the file once, so that the first contender does not pay for the disk alone."""
    with path.open("rb") as file:
        while file.read(2**24):
            pass


def _file(contender):
    return re.sub(r"\W", "_", contender)


def _in_memory(case, path, scratch, cache):
    runs = {}
    for name in case.contenders:
        contender, result = CONTENDERS[name], scratch / f"{_file(name)}.json"
        peer = contender.environment
        python = environments.peer(peer, cache) if peer else sys.executable
        ended = processes.run([python, WORKER, name, path, result])
        runs[name] = {"label": contender.label}
        runs[name] |= ended if "failure" in ended else json.loads(result.read_text())
    ours, *rivals = case.contenders
    for name in rivals:
        if runs[ours].get("parts") and runs[name].get("parts"):
            difference = checks.difference(
                runs[ours]["parts"],
                runs[name]["parts"],
                scratch / f"{_file(ours)}.npz",
                scratch / f"{_file(name)}.npz",
            )
            runs[name]["check"] = difference or "same rows"
            runs[name]["rule"] = CONTENDERS[name].rule if difference else ""
    return runs


def _on_files(case, path, scratch, cache):
    out, spill = scratch / "out", scratch / "spill"
    spill.mkdir()

    def command(arguments, *limit):
        words = [{"LOG": path, "OUT": out}.get(word, word) for word in arguments.split()]
        return processes.run([sys.executable, "-m", "sqlsplit", *words, *limit], TMPDIR=str(spill))

    def ours():
        if not case.before:
            shutil.rmtree(out, ignore_errors=True)
        return command(case.arguments, "--memory-limit", case.memory_limit)

    def copy():
        target = scratch / "copy.parquet"
        target.unlink(missing_ok=True)
        return processes.run([sys.executable, "-c", _COPY, path, target, case.memory_limit])

    if case.before and "failure" in (prepared := command(case.before)):
        return {"command": {"label": "sqlsplit", **prepared}}
    # With no rival there is no ratio, and the question is only whether the run ends.
    run = _best(ours) if case.targets else ours()
    left = len(list(spill.iterdir()))
    found = [f"{left} left in the temporary folder" if left else "temporary folder empty"]
    if "failure" not in run and "--out" in case.arguments and "--format" not in case.arguments:
        found.append(_accounted(out, case.log.rows))
    runs = {"command": {"label": "sqlsplit", **run, "check": "; ".join(found)}}
    if case.targets:
        runs["copy"] = {"label": "DuckDB COPY, no split", **_best(copy)}
    return runs


def _best(run):
    runs = []
    for _ in range(processes.REPEATS):
        runs.append(run())
        if "failure" in runs[-1]:
            return runs[-1]
    return {
        "seconds": min(done["seconds"] for done in runs),
        "peak_bytes": max(done["peak_bytes"] for done in runs),
    }


def _accounted(out, rows):
    """Whether the parts of each written split add up to the input."""
    totals = {
        sum(pq.read_metadata(train.with_stem(part)).num_rows for part in _PARTS)
        for train in out.rglob("train.parquet")
    }
    return "every row written" if totals == {rows} else f"WRONG row totals {sorted(totals)}"

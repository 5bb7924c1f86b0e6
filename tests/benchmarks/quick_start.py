"""Time the command on the bundled example against an import of its dependencies.

Each trial installs a wheel of this checkout afresh, in an environment that has only the
dependencies, and times the first run and the later ones. It fails if either is past the limit.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
LIMIT = 1.8
TRIALS, LATER_RUNS = 5, 3
# With PYTHONPATH set, the checkout could stand in for the installed package.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def main():
    with tempfile.TemporaryDirectory() as folder:
        python, wheel = _prepared(Path(folder))
        ratios = _ratios(python, wheel)
    print(", ".join(f"{name}: {ratio:.2f} times the import" for name, ratio in ratios.items()))
    if max(ratios.values()) > LIMIT:
        sys.exit(f"The limit is {LIMIT}.")


def _prepared(folder):
    python = folder / "env" / "bin" / "python"
    venv.create(folder / "env")
    _pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    _pip("--python", python, "install", wheel)
    return python, wheel


def _ratios(python, wheel):
    """Medians. Each run is divided by the import that follows it, under the same load."""
    example = ROOT / "docs" / "examples" / "ratings.csv"
    command = [python.with_name("sqlsplit"), "leave-last-out", example]
    importing = [python, "-c", "import duckdb, pyarrow, jinja2"]
    _seconds(importing)
    first, later = [], []
    for _ in range(TRIALS):
        _pip("--python", python, "install", "--no-deps", "--force-reinstall", wheel)
        ratios = [_seconds(command) / _seconds(importing) for _ in range(1 + LATER_RUNS)]
        first += ratios[:1]
        later += ratios[1:]
    return {"first run": statistics.median(first), "later runs": statistics.median(later)}


def _pip(*words):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *words], check=True, env=_ENVIRONMENT)


def _seconds(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=_ENVIRONMENT)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()

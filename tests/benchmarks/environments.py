"""Virtual environments for the peers, which pin library versions that exclude one another."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

CACHE = Path(tempfile.gettempdir()) / "sqlsplit-benchmarks"

# One string of `pip install` arguments for each step.
PEERS = {
    "replay": ["replay-rec==0.22.0 polars==1.44.2 pandas==2.3.3"],
    "rectools": ["rectools==0.19.0 pandas==2.3.3 pyarrow==23.0.1"],
    "ranx": ["ranx==0.3.21 pyarrow"],
    # It is compiled here, by the C++ compiler on the path.
    "recometrics": ["recometrics==0.1.6.post13 pyarrow"],
    # Its splitters need few of its many dependencies.
    "recommenders": ["pandas==2.3.3 scikit-learn pyarrow", "--no-deps recommenders==1.2.1"],
    # Torch goes first, so that it is pinned.
    "lenskit": ["torch==2.13.0", "lenskit==2025.8.1 pandas==2.3.3"],
    # Its own requirements pin a Ray that only tuning needs. Torch goes first, so that it is pinned.
    "recbole": [
        "torch==2.13.0",
        "numpy<2 pandas<3 scipy scikit-learn pyyaml tqdm colorlog colorama tensorboard thop "
        "tabulate texttable psutil setuptools<80",
        "--no-deps recbole==1.2.1",
    ],
}


def environment(name: str, steps: Sequence[str], cache: Path = CACHE) -> Path:
    """Return the Python of the environment `name`, making it unless the cache has it.

    Each step holds the arguments of one `pip install`, separated by spaces:

        environment("recbole", ["torch==2.13.0", "recbole==1.2.1 numpy<2"])
    """
    folder = cache / "environments" / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Written last, so that an interrupted install is made again.
    receipt = folder / "installed.json"
    wanted = json.dumps(list(steps))
    if receipt.exists() and receipt.read_text() == wanted:
        return python
    print(f"Installing {name} in {folder}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    for step in steps:
        subprocess.run([*pip, *step.split()], check=True)
    receipt.write_text(wanted)
    return python


def peer(name: str, cache: Path = CACHE) -> Path:
    """Return the Python of one of `PEERS`."""
    return environment(name, PEERS[name], cache)

"""Time one contender in this process: worker.py CONTENDER LOG RESULT.json."""

import gc
import importlib
import json
import sys
import time
from pathlib import Path

import calls  # noqa: F401 (it lists its contenders)
import checks
import evaluation  # noqa: F401 (so does this)
import processes
import pyarrow as pa
from contenders import CONTENDERS


def measure(name, path, result_file):
    contender = CONTENDERS[name]
    versions = {}
    for module in contender.modules:
        importlib.import_module(module)
        package = module.partition(".")[0]
        if version := getattr(sys.modules[package], "__version__", None):
            versions[package] = version
    times, peak, frame = [], 0, None
    for _ in range(processes.REPEATS):
        result = None
        if frame is None or contender.reload:
            frame = None
            frame = contender.load(path)
        gc.collect()
        pa.default_memory_pool().release_unused()
        processes.forget_peak()
        start = time.perf_counter()
        result = contender.work(frame)
        times.append(time.perf_counter() - start)
        # The first run's: later ones start with whatever the allocator has kept.
        peak = peak or processes.peak_bytes()
    parts = checks.checksums(contender.parts(result, frame, path), result_file.with_suffix(".npz"))
    measured = {"seconds": min(times), "times": times, "peak_bytes": peak}
    if isinstance(result, float):
        measured["check"] = f"NDCG {result:.6f}"
    result_file.write_text(json.dumps(measured | {"parts": parts, "versions": versions}))


if __name__ == "__main__":
    measure(sys.argv[1], sys.argv[2], Path(sys.argv[3]))

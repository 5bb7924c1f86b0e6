"""Run a process under a time and a memory cap, and read its peak memory from Linux's /proc."""

import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

REPEATS = 3
TIME_CAP = 300


def total_memory():
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def peak_bytes(process="self"):
    """Peak resident memory. `getrusage` would not do: a child inherits its parent's peak."""
    try:
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), 0)


def forget_peak():
    """Start this process's peak again from what it holds now."""
    Path("/proc/self/clear_refs").write_text("5")


def run(command, **variables):
    """Return `seconds` and `peak_bytes`, or else `failure` with the reason."""
    memory_cap = 0.85 * total_memory()
    seen = {"peak_bytes": 0}
    ended = threading.Event()

    def watch():
        while not ended.wait(0.02):
            seen["peak_bytes"] = max(seen["peak_bytes"], peak_bytes(process.pid))
            if seen["peak_bytes"] > memory_cap:
                seen["failure"] = f"stopped at {memory_cap / 2**30:.0f} GiB"
            elif time.perf_counter() - start > TIME_CAP:
                seen["failure"] = f"stopped after {TIME_CAP} s"
            if "failure" in seen:
                return process.kill()

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | variables
        )
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            process.wait()
            seconds = time.perf_counter() - start
        finally:
            ended.set()
            watcher.join()
            process.kill()
        if process.returncode == 0:
            return {"seconds": seconds, "peak_bytes": seen["peak_bytes"]}
        output.seek(0)
        last_line = output.read().strip().rpartition("\n")[2]
        return {"failure": f"exit {process.returncode}: {last_line}"} | seen

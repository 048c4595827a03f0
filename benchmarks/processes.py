"""Time and peak memory of whole processes."""

import os
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int


class Failed(Exception):
    """What was to be measured did not run to its end."""


def run_featurestore(folder: Path, *arguments: str, exit_code: int = 0) -> Measurement:
    """The caller must be a small process, since on Linux a child's peak starts at its parent's."""
    command = [Path(sysconfig.get_path("scripts"), "featurestore"), *arguments]
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            log.seek(0)
            output = log.read().decode(errors="replace")[-2000:]
            raise Failed(f"`featurestore {' '.join(arguments)}` exited with {process.returncode}:\n{output}")
    return Measurement(seconds, usage.ru_maxrss * _MAXRSS_UNIT)


def peak_bytes() -> int:
    """The largest resident size of this process, or of any child that has ended."""
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT
    # Unlike getrusage, this leaves out the peak of the process that started this one.
    status = Path("/proc/self/status")
    if status.exists() and (found := re.search(r"VmHWM:\s*(\d+) kB", status.read_text())):
        own = int(found[1]) * 1024
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _MAXRSS_UNIT)

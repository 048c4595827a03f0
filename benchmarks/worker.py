"""One entrant in one scenario, in a process that stays warm between runs and can be killed.

It may run under another Python, so this file imports nothing but the standard library and the entrant.
"""

import contextlib
import gc
import importlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks import CHECKOUT
from benchmarks.entrants import Entrant
from benchmarks.processes import Failed, Measurement, peak_bytes
from benchmarks.scenarios import Scenario

_STARTUP_SECONDS = 300


class Worker:
    """The parent's end. The entrant works in a folder of its own, with links to the input files."""

    def __init__(self, entrant: Entrant, python: Path, scenario: Scenario, inputs: Path) -> None:
        folder = inputs / entrant.name
        folder.mkdir()
        for path in inputs.glob("*.parquet"):
            (folder / path.name).hardlink_to(path)
        self._output, self._log = folder / entrant.output, folder / "worker.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [python, "-m", "benchmarks.worker", entrant.module, scenario.to_json()],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(CHECKOUT)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                # Its own group, so that stopping it stops what it has started.
                process_group=0,
            )

    @property
    def output_files(self) -> list[Path]:
        return sorted(self._output.rglob("*.parquet")) if self._output.is_dir() else [self._output]

    def wait_until_ready(self) -> None:
        try:
            self._reply(_STARTUP_SECONDS)
        except TimeoutError:
            raise Failed(f"It did not start in {_STARTUP_SECONDS} s.") from None

    def run(self, timeout: float | None) -> Measurement:
        # So that each run writes its table, and the one that is compared is the last.
        shutil.rmtree(self._output, ignore_errors=True)
        self._output.unlink(missing_ok=True)
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(b"run\n")
        return Measurement(*self._reply(timeout))

    def stop(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()

    def _reply(self, timeout: float | None) -> Any:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], timeout)[0]:
            raise TimeoutError
        if line := self._process.stdout.readline():
            return json.loads(line)
        self.stop()
        raise Failed(self._log.read_text(errors="replace")[-2000:] or "It was killed, perhaps for want of memory.")


def serve(module: str, scenario: Scenario) -> None:
    # Whatever the entrant prints goes to the log, and not among the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    entrant = importlib.import_module(f"benchmarks.entrants.{module}")
    if hasattr(entrant, "prepare"):
        entrant.prepare(scenario)
    print(json.dumps("ready"), file=replies)
    for _ in sys.stdin:
        began = time.perf_counter()
        getattr(entrant, scenario.workload)(scenario)
        seconds = time.perf_counter() - began
        gc.collect()
        print(json.dumps(Measurement(seconds, peak_bytes())), file=replies)


if __name__ == "__main__":
    serve(sys.argv[1], Scenario.from_json(sys.argv[2]))

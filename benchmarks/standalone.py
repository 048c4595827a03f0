"""A Spark master and two workers of one core each, on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path
from typing import Any

_HOST = "127.0.0.1"
_PATIENCE = 120


class Standalone:
    def __init__(self, folder: Path, executor_memory: str = "1g") -> None:
        with socket.create_server((_HOST, 0)) as free:
            self._port = free.getsockname()[1]
        self.url, self._folder, self._memory = f"spark://{_HOST}:{self._port}", folder, executor_memory
        self.conf = {"spark.executor.memory": executor_memory, "spark.ui.enabled": "false", "spark.driver.host": _HOST}
        self.workers: list[subprocess.Popen[bytes]] = []
        self._processes: list[subprocess.Popen[bytes]] = []

    def start(self) -> None:
        os.environ.update(SPARK_LOCAL_IP=_HOST, PYSPARK_PYTHON=sys.executable)
        self._launch("master.Master", "--port", str(self._port))
        self._wait_for("I have been elected leader")
        for _ in range(2):
            self.add_worker()

    def add_worker(self) -> None:
        work = self._folder / f"work-{len(self._processes)}"
        options = ("--cores", "1", "--memory", self._memory, "--work-dir", str(work))
        self.workers.append(self._launch("worker.Worker", *options, self.url))
        self._wait_for("Successfully registered with master")

    @cached_property
    def session(self) -> Any:
        from pyspark.sql import SparkSession

        quiet = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
        tables = {"spark.sql.warehouse.dir": str(self._folder / "warehouse")}
        return SparkSession.builder.master(self.url).config(map=self.conf | quiet | tables).getOrCreate()

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        """With its executor, as when a machine is lost. Each process leads a group of its own."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._processes.remove(process)
        self.workers = [worker for worker in self.workers if worker is not process]

    def close(self) -> None:
        if "session" in vars(self):
            self.session.stop()
        for process in list(self._processes):
            self.kill(process)

    def _launch(self, role: str, *arguments: str) -> subprocess.Popen[bytes]:
        import pyspark

        program = Path(pyspark.__file__).with_name("bin") / "spark-class"
        command = [program, f"org.apache.spark.deploy.{role}", "--host", _HOST, "--webui-port", "0", *arguments]
        self._log = self._folder / f"{role}-{time.monotonic_ns()}.log"
        environment = os.environ | {"SPARK_HOME": str(program.parents[1]), "SPARK_LOCAL_DIRS": str(self._folder)}
        with self._log.open("wb") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        self._processes.append(process)
        return process

    def _wait_for(self, words: str) -> None:
        """In the log of the process that was launched last."""
        deadline = time.monotonic() + _PATIENCE
        while words not in (text := self._log.read_text(errors="replace")):
            if time.monotonic() > deadline or self._processes[-1].poll() is not None:
                raise RuntimeError(f"Spark did not start:\n{text[-2000:]}")
            time.sleep(0.1)

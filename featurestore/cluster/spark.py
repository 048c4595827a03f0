"""Spark as the cluster. pyspark is loaded, and a session started, only once there is work for it."""

import base64
import functools
import importlib.util
import logging
import math
import os
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy from pyspark import TaskContext
lazy from pyspark.sql import SparkSession

from featurestore.cluster.tasks import Cluster, Flow, Task, TaskSetup
from featurestore.definitions.sql import literal
from featurestore.errors import DataError, Error
from featurestore.storage.parallel import Once, interruptible, stoppable

log = logging.getLogger("featurestore")
_OURS = r"featurestore:(\d):([\w+/=]+):"
"""Only the text of a task's exception reaches the driver, so it carries an Error's exit code and message."""
_ITEMS_FOR_A_TASK = 5
_QUIET = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}


def require_spark() -> None:
    if not importlib.util.find_spec("pyspark"):
        raise Error('Spark is not installed. In featurestore\'s folder, run `pip install ".[spark]"`.')
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise Error("Spark needs Java 17 or later. Install it, and put `java` on the PATH or set JAVA_HOME.")


@dataclass
class Spark(Cluster):
    given: Any = None
    """A session of the caller's."""
    _once: Once = field(default_factory=Once)

    @property
    def session(self) -> Any:
        return self.given or self._once("session", self._new_session)

    def _new_session(self) -> Any:
        """It is left running, for the next build of this process."""
        require_spark()
        log.info("Starting Spark")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        master = {"spark.master": self.settings.master} if self.settings.master else {}
        conf = {"spark.app.name": "featurestore", **_QUIET, **self.settings.conf, **master}
        with _explained("Spark did not start", "Check [spark] in featurestore.toml, and that Java is 17 or later."):
            return SparkSession.getActiveSession() or SparkSession.builder.config(map=conf).getOrCreate()

    @property
    def _context(self) -> Any:
        session = self.session
        with _explained("The session cannot run tasks", "Give a running SparkSession, and not one of Spark Connect."):
            return session.sparkContext

    @property
    def cores(self) -> int:
        return int(self._context.defaultParallelism)

    def start[Item](self, work: Callable[[Task, Item], Iterable[Any]], items: Sequence[Item]) -> Flow:
        # Starting a task takes as long as scanning a million rows.
        context, tasks = self._context, max(min(len(items), self.cores), math.ceil(len(items) / _ITEMS_FOR_A_TASK), 1)
        with _explained("Spark failed", "See its logs."):
            calls = context.parallelize([(item,) for item in items], tasks)
            return calls.mapPartitions(functools.partial(_run, self.setup, work))

    def regroup(self, flows: Sequence[Flow], piles: int, work: Callable[[Task, int, list[Any]], Iterable[Any]]) -> Flow:
        setup = self.setup

        def of_pile(number: int, pairs: Iterable[tuple[int, Any]]) -> Iterator[Any]:
            return _run(setup, work, [(number, [content for _, content in pairs])])

        return self._context.union(list(flows)).partitionBy(piles, int).mapPartitionsWithIndex(of_pile)

    def collect(self, flow: Flow) -> list[Any]:
        return list(self._job(flow.collect, "See its logs. If a task ran out of memory, lower --memory-limit."))

    def copy_table(self, table: str, folder: Path) -> list[Path]:
        session = self.session
        self._job(lambda: session.table(table).write.parquet(f"file://{folder}"), "Check the table's name.")
        if not (files := sorted(folder.glob("*.parquet"))):
            raise Error(f"the workers wrote to a {literal(folder)} of their own. Put the project on shared storage.")
        return files

    @interruptible
    def _job(self, action: Callable[[], Any], cure: str) -> Any:
        context, tag = self._context, uuid.uuid4().hex
        with _explained("Spark failed", cure), stoppable(lambda: context.cancelJobsWithTag(tag)):
            context.addJobTag(tag)
            try:
                return action()
            finally:
                context.removeJobTag(tag)


def _run(setup: TaskSetup, work: Callable[..., Iterable[Any]], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    context = TaskContext.get()
    try:
        with setup.task(str(context.taskAttemptId()), int(context.cpus())) as task:
            for arguments in calls:
                yield from work(task, *arguments)
                task.database.frames.clear()
    except Error as error:
        raise RuntimeError(
            f"featurestore:{error.exit_code}:{base64.b64encode(str(error).encode()).decode()}:"
        ) from None


@contextmanager
def _explained(what: str, cure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        text = str(error)
        if ours := re.search(_OURS, text):
            kind = DataError if int(ours[1]) == DataError.exit_code else Error
            raise kind(base64.b64decode(ours[2]).decode()) from None
        if "No module named 'featurestore'" in text:
            raise Error(
                "A worker lacks featurestore. Install it there, and name that Python in PYSPARK_PYTHON."
            ) from None
        causes = re.findall(r"(?m)^(?:Caused by)?(?:: )?[\w.]+(?:Error|Exception): (.+)", text) or text.splitlines()[:1]
        raise Error(f"{what}: {''.join(causes[-1:])[:400].rstrip('.')}. {cure}") from error

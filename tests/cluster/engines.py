"""Clusters for tests: a real one on loopback, and one that runs the same tasks in this process, without Java."""

import functools
import random
from contextlib import closing, contextmanager

import pytest

from benchmarks.standalone import Standalone as _Standalone
from featurestore import Error, Project
from featurestore.cluster.spark import require_spark
from featurestore.cluster.tasks import Cluster
from featurestore.compiler import workspace
from featurestore.definitions.settings import SparkSettings


class InProcess(Cluster):
    """What reaches a pile does so in a random order."""

    cores = 2

    def start(self, work, items):
        return lambda: [result for item in items for result in self._run(work, item)]

    def regroup(self, flows, piles, work):
        def run():
            pairs = [pair for flow in flows for pair in flow()]
            assert all(0 <= pile < piles for pile, _ in pairs)
            random.Random(len(pairs)).shuffle(pairs)
            contents = [[content for own, content in pairs if own == pile] for pile in range(piles)]
            return [result for numbered in enumerate(contents) for result in self._run(work, *numbered)]

        return run

    def collect(self, flow):
        return flow()

    def copy_table(self, table, folder):
        raise AssertionError("Only Spark has a catalogue.")

    def _run(self, work, *arguments):
        with self.setup.task("here", 1) as task:
            return list(work(task, *arguments))


def build_in_tasks(monkeypatch, session=None, **sizes):
    """Have every build run on the session's cluster or, without one, in tasks in this process."""
    load = workspace.load_settings
    sized = {"spark": SparkSettings(**sizes)}
    monkeypatch.setattr(workspace, "load_settings", lambda root: load(root).model_copy(update=sized))
    monkeypatch.setattr(Project, "build", functools.partialmethod(Project.build, spark=session or object()))
    if not session:
        monkeypatch.setattr(workspace, "Spark", lambda setup, _: InProcess(setup))


class Standalone(_Standalone):
    @classmethod
    @contextmanager
    def running(cls, folder):
        try:
            require_spark()
        except Error as missing:
            pytest.skip(str(missing))
        with closing(cls(folder)) as cluster:
            cluster.start()
            yield cluster

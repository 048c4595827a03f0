"""What only a real cluster shows."""

import importlib.util
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from featurestore import Error, Project
from featurestore.cluster.spark import Spark
from featurestore.storage.database import Database
from tests.cluster.test_same_tables import KEYED, events, store_of
from tests.support import run, write
from tests.sweep.test_against_duckdb import differences

SMALL_TASKS = {"featurestore.toml": '[spark]\nbroadcast_rows = 0\nrows_per_task = 16\n[connections]\nlake = "spark"'}


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    Project.init(tmp_path)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    for found, words in ((None, 'pip install ".[spark]"'), (True, "Java 17")):
        monkeypatch.setattr(importlib.util, "find_spec", lambda _, found=found: found)
        result = run(tmp_path, "build", "--engine", "spark")
        assert (result.exit_code, words in result.stderr) == (2, True)


def test_lint_never_starts_spark(tmp_path):
    store = store_of(tmp_path, SMALL_TASKS | {"events": KEYED + 'from {{ table("lake", "events") }}'})
    assert "Lint does not start Spark" in store.lint().errors[0].message


@pytest.mark.spark
def test_a_table_of_the_catalogue_never_reaches_the_driver(tmp_path, standalone, monkeypatch):
    store = store_of(tmp_path, SMALL_TASKS)
    expected = store.build().to_arrow()
    standalone.session.read.parquet(str(tmp_path / "a.parquet")).repartition(3).write.saveAsTable("events")
    write(tmp_path, {"events": KEYED + 'from {{ table("lake", "default.events") }}'})
    for name in ("execute", "table", "batches"):
        real = getattr(Database, name)
        monkeypatch.setattr(
            Database,
            name,
            lambda self, sql, *rest, real=real: pytest.fail(sql) if "parquet" in sql else real(self, sql, *rest),
        )
    first, again = (store.build(spark=standalone.session) for _ in range(2))
    assert (first.to_arrow(), again.id, again.computed) == (expected, first.id, ())
    write(tmp_path, {"events": KEYED + 'from {{ table("lake", "absent") }}'})
    with pytest.raises(Error, match=r"absent.*cannot be found"):
        store.build(spark=standalone.session)


@pytest.mark.spark
def test_a_lost_worker_and_failed_attempts_change_nothing(tmp_path, standalone, monkeypatch):
    store = store_of(tmp_path, SMALL_TASKS)
    pq.write_table(events(100), tmp_path / "a.parquet")
    expected = store.build().to_arrow()
    shutil.rmtree(tmp_path / ".featurestore")
    regroup, signs = Spark.regroup, tmp_path / "signs"
    signs.mkdir()

    def troubled(self, flows, piles, work):
        def attempt(task, number, contents):
            from pyspark import TaskContext

            yield from work(task, number, contents)
            if work.__name__ == "write" and TaskContext.get().attemptNumber() == 0 and number == 1:
                (signs / "failed").touch()
                raise RuntimeError("a failure after the parts were written")
            if work.__name__ == "compute" and number == 2:
                (signs / "computing").touch()
                while not (signs / "killed").exists():
                    time.sleep(0.05)

        return regroup(self, flows, piles, attempt)

    def kill_a_worker():
        while not (signs / "computing").exists():
            assert not building.done(), building.result()
            time.sleep(0.05)
        standalone.kill(standalone.workers[0])
        (signs / "killed").touch()

    monkeypatch.setattr(Spark, "regroup", troubled)
    with ThreadPoolExecutor() as pool:
        building = pool.submit(store.build, spark=standalone.session)
        kill_a_worker()
        snapshot = building.result()
    standalone.add_worker()
    assert snapshot.to_arrow() == expected
    assert (signs / "failed").exists() and store.verify().passed
    assert len(list(snapshot.path.iterdir())) == len(snapshot.manifest["parts"]) + 1


@pytest.mark.spark
def test_the_command_starts_a_local_master(tmp_path, standalone):
    expected = Project.init(tmp_path).build().to_arrow()
    shutil.rmtree(tmp_path / ".featurestore")
    command = [sys.executable, "-m", "featurestore", "build", "--engine", "spark", "--project-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not list(differences(expected, Project(tmp_path).show().to_arrow()))

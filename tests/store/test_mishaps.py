"""Kills, crowds, a full disk, Ctrl-C, and stores that older versions wrote."""

import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from featurestore import Error, Project
from featurestore.storage.files import StateFolder
from tests.store.durability import Trial
from tests.support import project, run

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals and limits")
STORES = sorted(Path(__file__).with_name("versions").glob("*.zip"))
ENDLESS = {
    "slow": "{{ feature(entity=[]) }} select as_of, (select min(hash(n)) from range(10000000000000) as t(n)) as x "
    "from {{ spine() }}",
    "rows": "{{ dataset(features=['slow']) }} select date '2024-01-01' as as_of",
}


@pytest.mark.slow
def test_kills_and_crowds_leave_the_store_whole(tmp_path):
    trial = Trial(tmp_path)
    trial.crowd(4)
    assert trial.kills(6, seed=1) > 0


@posix
@pytest.mark.parametrize("room", [0, 20_000, 40_000])
def test_a_full_disk_leaves_the_old_state(tmp_path, room):
    import resource

    store = Project.init(tmp_path)
    before = store.build()
    words = [sys.executable, "-B", "-m", "featurestore", "build", "--var", "recent_days=5", "--project-dir", tmp_path]
    done = subprocess.run(
        words,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "disk" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert (store.verify().passed, store.show().id) == (True, before.id)


@posix
@pytest.mark.parametrize(
    "code",
    ["from featurestore.cli import main; main(['build'])", "import featurestore; featurestore.Project().build()"],
)
def test_ctrl_c_stops_a_query_that_would_not_end(tmp_path, code):
    project(tmp_path, ENDLESS)
    logged = "import logging, signal; signal.signal(2, signal.default_int_handler); logging.basicConfig(level='INFO'); "
    with subprocess.Popen(
        [sys.executable, "-c", logged + code], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            assert any("Computing slow" in line for line in child.stderr)
            time.sleep(0.3)
            child.send_signal(signal.SIGINT)
            assert child.wait(60) in (130, -signal.SIGINT)
        finally:
            child.kill()
    assert not list(tmp_path.glob(".featurestore/s*/*"))


def test_verify_names_what_is_damaged(tmp_path):
    store = Project.init(tmp_path)
    first, second = store.build(), Project(tmp_path, variables={"recent_days": 5}).build()
    assert run(tmp_path, "verify").exit_code == 0
    (first.path / "part-00000.parquet").write_bytes(b"PAR1")
    (second.path / "manifest.json").write_text(json.dumps(second.manifest | {"rows": 1}))
    assert {Path(path).name for path in store.verify().faults} == {"part-00000.parquet", "manifest.json"}
    assert run(tmp_path, "verify").exit_code == 1


def test_clean_keeps_what_is_current_or_used_by_a_run(tmp_path):
    store = Project.init(tmp_path)
    (used,) = store.evaluate(model="logistic")
    unused, current = (Project(tmp_path, variables={"recent_days": days}).build() for days in (5, 6))
    with closing(StateFolder(tmp_path)) as other:
        other.scratch()
        with pytest.raises(Error, match="at work"):
            store.clean(snapshots=True)
    assert unused.path.exists()
    store.clean(snapshots=True)
    assert {path.name for path in unused.path.parent.iterdir()} == {used.snapshot_id, current.id}
    assert store.verify().passed


@pytest.mark.parametrize("archive", STORES, ids=lambda path: path.stem)
def test_a_store_of_each_version_opens_whole(tmp_path, archive):
    shutil.unpack_archive(archive, tmp_path)
    store, wanted = Project(tmp_path), json.loads((tmp_path / "contents.json").read_text())
    assert store.verify().passed
    table = store.show().to_pandas()
    assert [len(table), table.paid_late.sum(), round(table.late_rate.sum(), 6)] == wanted["table"]
    assert [round(one.metrics["roc_auc"], 6) for one in store.runs()] == wanted["runs"]
    if wanted["runs"]:
        assert round(sum(store.score(since="2025-06-01")["prediction"].to_pylist()), 6) == wanted["scores"]


def test_every_version_has_a_store():
    from featurestore.registry.migrating import migration_files
    from featurestore.snapshots.snapshot import FORMAT

    assert f"snapshot-{FORMAT}-registry-{len(migration_files())}" in [path.stem for path in STORES]

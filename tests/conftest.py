import pytest

from featurestore.audit import sampling
from featurestore.engine import strategy
from tests.cluster import engines


def _choose(monkeypatch, sweep):
    monkeypatch.setattr(strategy, "worth_planning", lambda *_: sweep)
    monkeypatch.setattr(strategy, "worth_sweeping", lambda *_: sweep)


@pytest.fixture
def use_sweep(monkeypatch):
    """Call it to make everything run swept or, with False, as plain SQL."""
    return lambda sweep=True: _choose(monkeypatch, sweep)


@pytest.fixture(params=["plain SQL", "swept"])
def either_way(request, monkeypatch):
    """Runs a test twice: as plain SQL, and with the sweep forced."""
    _choose(monkeypatch, request.param == "swept")


@pytest.fixture(params=["plain SQL", "swept", "in tasks", pytest.param("Spark", marks=pytest.mark.spark)])
def any_engine(request, monkeypatch):
    """Makes a test part of the conformance suite. On a cluster, every table counts as large."""
    _choose(monkeypatch, request.param != "plain SQL")
    if request.param in ("in tasks", "Spark"):
        engines.build_in_tasks(monkeypatch, _session(request), rows_per_task=3, broadcast_rows=0)


@pytest.fixture(params=["in tasks", pytest.param("Spark", marks=pytest.mark.spark)])
def on_cluster(request, monkeypatch):
    """Call it, with settings of [spark], to have builds run on a cluster from then on."""
    session = _session(request)
    return lambda **sizes: engines.build_in_tasks(monkeypatch, session, **{"broadcast_rows": 0} | sizes)


def _session(request):
    return request.getfixturevalue("standalone").session if request.param == "Spark" else None


@pytest.fixture(scope="module")
def brief_audits():
    """For tests of what comes after an audit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "DEFAULT_ROWS", 12)
        yield


@pytest.fixture(scope="session")
def standalone(tmp_path_factory):
    with engines.Standalone.running(tmp_path_factory.mktemp("spark")) as cluster:
        yield cluster

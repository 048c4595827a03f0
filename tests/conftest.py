import pytest

from featurestore.engine import strategy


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

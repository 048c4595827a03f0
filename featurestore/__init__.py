"""A SQL-first feature store that proves its training tables free of leakage."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from featurestore.errors import DataError, Error
from featurestore.version import __version__

if TYPE_CHECKING:
    from featurestore.diagnostics.findings import Finding, LintReport, Rejected
    from featurestore.project import Project
    from featurestore.snapshots.snapshot import Snapshot

__all__ = ["DataError", "Error", "Finding", "LintReport", "Project", "Rejected", "Snapshot", "__version__"]

# Loaded on first use, so that `featurestore --help` does not wait for DuckDB.
_MODULES = {"Project": "project", "Snapshot": "snapshots.snapshot"} | dict.fromkeys(
    ("Finding", "LintReport", "Rejected"), "diagnostics.findings"
)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'featurestore' has no attribute {name!r}")
    return getattr(importlib.import_module(f"featurestore.{_MODULES[name]}"), name)

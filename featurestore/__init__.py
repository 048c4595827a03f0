"""A SQL-first feature store that proves its training tables free of leakage."""

from featurestore.errors import DataError, Error
from featurestore.version import __version__
lazy from featurestore.diagnostics.findings import Finding, LintReport, Rejected
lazy from featurestore.project import Project
lazy from featurestore.snapshots.snapshot import Snapshot

__all__ = ["DataError", "Error", "Finding", "LintReport", "Project", "Rejected", "Snapshot", "__version__"]

"""For a project's own test suite."""

import os

from featurestore.diagnostics.findings import Rejected
from featurestore.project import Project


def assert_no_leaks(project: Project | str | os.PathLike[str] = ".", *, allow_waivers: bool = True) -> None:
    """Fail, with the findings, unless every definition is proved."""
    __tracebackhide__ = True
    report = (project if isinstance(project, Project) else Project(project)).lint()
    failing = ("error",) if allow_waivers else ("error", "waived")
    if findings := [finding for finding in report.findings if finding.severity in failing]:
        raise AssertionError(f"Not proved free of leaks:\n{Rejected(findings)}")
    if not report.definitions:
        raise AssertionError("The project has no definitions to prove.")

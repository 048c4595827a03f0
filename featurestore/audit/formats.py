"""An audit's report as JUnit XML, as SARIF and as a page."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from featurestore import pages
from featurestore.audit.report import AuditReport, Notice, Witness
from featurestore.diagnostics.formats import sarif_log, sarif_result

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit(report: AuditReport) -> str:
    suite = ElementTree.Element("testsuite", name="featurestore audit", tests=str(len(report.definitions)))
    for audited in report.definitions:
        case = ElementTree.SubElement(
            suite, "testcase", classname=audited.kind or "", name=audited.name, file=audited.path
        )
        errors = [
            str(found) for found in report.findings if found.definition == audited.name and found.severity == "error"
        ]
        witnesses = [str(witness) for witness in audited.witnesses]
        if failures := witnesses * (audited.verdict == "leaks") + errors:
            ElementTree.SubElement(case, "failure", message=failures[0]).text = "\n".join(failures)
        elif audited.verdict == "unchecked":
            ElementTree.SubElement(case, "skipped", message=audited.reason or "")
        elif witnesses:
            ElementTree.SubElement(case, "system-out").text = "\n".join(witnesses)
    suite.attrib |= {"failures": str(len(suite.findall("*/failure"))), "skipped": str(len(suite.findall("*/skipped")))}
    ElementTree.indent(suite)
    return _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(suite, encoding="unicode"))


def sarif(report: AuditReport, path_of: Callable[[str], str]) -> dict[str, Any]:
    notices = [
        Notice(
            *(("unstable", "warning") if witness.unstable else ("leaks", "error")),
            audited.name,
            audited.path,
            str(witness),
        )
        for audited in report.definitions
        for witness in audited.witnesses
    ]
    notices += [found for found in report.findings if found.severity != "waived"]
    results = [
        sarif_result(
            found.rule,
            found.severity,
            f"{found.message} {found.help}".strip(),
            path_of(found.path),
            found.line,
            found.column,
        )
        for found in notices
    ]
    return sarif_log([{"id": rule} for rule in dict.fromkeys(found.rule for found in notices)], results)


def page(report: AuditReport) -> str:
    return pages.render(Path(__file__).with_name("report.html.jinja"), report=report, marks=_marks)


def _marks(witness: Witness) -> list[tuple[str, str, str]]:
    """The stamps of a timeline in order, each with its name and its role. As text, times sort as they should."""
    row = witness.source_rows[0]
    marks = [(witness.cutoff, "cutoff", "cutoff")]
    marks += [(stamp, name, "late" if name == row.clock else "other") for name, stamp in row.clocks.items() if stamp]
    return sorted(marks, key=lambda mark: (mark[0], mark[2] == "late"))

"""Findings as CI systems read them. Paths are taken from the folder that the command runs in."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from featurestore.diagnostics.findings import Finding
from featurestore.diagnostics.rules import Rule
from featurestore.version import __version__


def github_annotation(finding: Finding, path: str) -> str:
    def escaped(text: str, also: str = "") -> str:
        return "".join(f"%{ord(character):02X}" if character in f"%\r\n{also}" else character for character in text)

    level = "notice" if finding.waived_because else finding.severity
    place = f"file={escaped(path, ':,')},line={finding.line},col={finding.column}"
    text = f"{finding.message}\n{f'Waived: {finding.waived_because}' if finding.waived_because else finding.help}"
    return f"::{level} {place},title=featurestore ({finding.rule})::{escaped(text)}"


def sarif(findings: list[Finding], path_of: Callable[[str], str]) -> dict[str, Any]:
    return sarif_log([_descriptor(rule) for rule in Rule], [_result(found, path_of(found.path)) for found in findings])


def sarif_log(rules: list[dict[str, Any]], results: list[dict[str, Any]]) -> dict[str, Any]:
    driver = {"name": "featurestore", "version": __version__, "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def sarif_result(rule: str, level: str, text: str, path: str, line: int, column: int) -> dict[str, Any]:
    place = {"artifactLocation": {"uri": quote(path)}, "region": {"startLine": line, "startColumn": column}}
    return {"ruleId": rule, "level": level, "message": {"text": text}, "locations": [{"physicalLocation": place}]}


def _descriptor(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.value,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.text.partition("\n```")[0].rpartition("\n\n")[0]},
        "help": {"text": rule.text, "markdown": rule.text},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, path: str) -> dict[str, Any]:
    rule, text = finding.rule, f"{finding.message} {finding.help}"
    waiver = [{"kind": "inSource", "justification": finding.waived_because}] if finding.waived_because else []
    result = sarif_result(rule.value, rule.severity, text, path, finding.line, finding.column)
    return result | {"ruleIndex": list(Rule).index(rule), "suppressions": waiver}

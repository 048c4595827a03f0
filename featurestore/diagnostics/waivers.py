"""Waivers: `-- noqa: RULE reason`, on the line of the finding."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from featurestore.diagnostics.findings import Finding, Flaw, Position
from featurestore.diagnostics.rules import Rule
from featurestore.errors import did_you_mean

# Strings and block comments are matched only so that a waiver inside one is passed over.
_COMMENT = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\{\#.*?\#\}|/\*.*?\*/|--(?P<comment>[^\n]*)""", re.DOTALL)
_WAIVER = re.compile(r"\s*noqa:\s*(?P<rules>[\w-]+(?:\s*,\s*[\w-]+)*)(?P<reason>.*)")
_SQLFLUFF_CODE = re.compile(r"[A-Z]{1,3}\d*|disable|enable")


class Waiver(NamedTuple):
    rule: str
    reason: str
    at: Position


def apply_waivers(findings: list[Finding], template: str, complete: bool) -> tuple[list[Finding], list[Flaw]]:
    """The findings with those waived marked so, and what is wrong with the waivers themselves.

    A waiver can be called unused only if the definition was judged to the end, which `complete` says.
    """
    flaws = []
    for waiver in _waivers(template):
        if flaw := _invalid(waiver):
            flaws.append(flaw)
            continue
        marked = [
            replace(found, waived_because=waiver.reason)
            if (found.rule, found.line) == (waiver.rule, waiver.at.line)
            else found
            for found in findings
        ]
        if complete and marked == findings:
            message = f"This line has no `{waiver.rule}` finding to waive."
            flaws.append(Flaw(Rule.UNUSED_WAIVER, message, "Remove the waiver.", waiver.at))
        findings = marked
    return findings, flaws


def _waivers(template: str) -> Iterator[Waiver]:
    if "noqa" not in template:
        return
    for comment in _COMMENT.finditer(template):
        if written := _WAIVER.match(comment["comment"] or ""):
            start = comment.start()
            at = Position(template.count("\n", 0, start) + 1, start - template.rfind("\n", 0, start))
            reason = written["reason"].strip(" \t:,-")
            rules = re.findall(r"[\w-]+", written["rules"])
            yield from (Waiver(rule, reason, at) for rule in rules if not _SQLFLUFF_CODE.fullmatch(rule))


def _invalid(waiver: Waiver) -> Flaw | None:
    names = [rule.value for rule in Rule]
    if waiver.rule not in names:
        message, help = f"There is no rule `{waiver.rule}`.", did_you_mean(waiver.rule, names)
    elif not Rule(waiver.rule).waivable:
        message, help = f"`{waiver.rule}` cannot be waived.", "Remove the waiver, and fix what the rule reports."
    elif not waiver.reason:
        message, help = "A waiver needs a reason.", f"Write `-- noqa: {waiver.rule} why this is safe`."
    else:
        return None
    return Flaw(Rule.INVALID_WAIVER, message, help, waiver.at)

"""Judge every definition, for every spine that the project gives it."""

from __future__ import annotations

from collections.abc import Sequence

from featurestore.compiler.compiler import Compiler, Outcome, with_waivers
from featurestore.diagnostics.findings import Finding, Judgement, LintReport, verdict_of


def outcomes_of(compiler: Compiler, names: Sequence[str]) -> dict[str, list[Outcome]]:
    for dataset in compiler.definitions.of_kind("dataset"):
        compiler.compile(dataset)
    for name in names:
        if not compiler.outcomes.get(name):
            compiler.compile(name)
    return {name: list(compiler.outcomes[name].values()) for name in names}


def lint(compiler: Compiler, names: Sequence[str]) -> LintReport:
    judgements: list[Judgement] = []
    findings: list[Finding] = []
    assumptions: list[str] = []
    for stray in compiler.definitions.strays:
        judgements.append(Judgement(stray.name, "macros", stray.path, "rejected"))
        findings += [stray.finding(stray.flaw)] if stray.flaw else []
    for name, outcomes in outcomes_of(compiler, names).items():
        definition = compiler.definitions[name]
        found = with_waivers(definition, outcomes)
        compiled = [outcome.compiled for outcome in outcomes if outcome.compiled]
        obligations = tuple(dict.fromkeys(str(duty) for variant in compiled for duty in variant.obligations))
        judgements.append(Judgement(name, definition.kind, definition.path, verdict_of(found), obligations))
        findings += found
        assumptions += [text for variant in compiled for text in variant.assumptions]
    return LintReport(judgements, findings, assumptions)

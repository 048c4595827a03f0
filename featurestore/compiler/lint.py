"""Judge every definition, for every spine that the project gives it."""

from collections.abc import Sequence

from featurestore.compiler.compiler import Compiler, Outcome, with_waivers
from featurestore.compiler.shares import families
from featurestore.diagnostics.findings import Finding, Judgement, LintReport, verdict_of


def outcomes_of(compiler: Compiler, names: Sequence[str]) -> dict[str, list[Outcome]]:
    family, wanted = families(compiler.definitions), set(names)
    for dataset in compiler.definitions.of_kind("dataset"):
        if not wanted.isdisjoint(family[dataset]):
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
    return LintReport(judgements, findings, sorted(set(assumptions)))


def merged(reports: Sequence[LintReport], names: Sequence[str]) -> LintReport:
    """The reports of the shares of these names, as one."""
    place = {name: place for place, name in enumerate(names)}
    judgements = dict.fromkeys(judged for report in reports for judged in report.definitions)
    findings = dict.fromkeys(finding for report in reports for finding in report.findings)
    return LintReport(
        sorted(judgements, key=lambda judged: place.get(judged.name, -1)),
        sorted(findings, key=lambda finding: place.get(finding.definition, -1)),
        sorted({text for report in reports for text in report.assumptions}),
    )

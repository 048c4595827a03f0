"""Audit a project's datasets, with their features, labels and sources."""

import datetime as dt
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import pyarrow as pa

from featurestore.audit.clocks import doubts
from featurestore.audit.datasets import DatasetReplay, groups_in_two_splits
from featurestore.audit.features import FeatureReplay
from featurestore.audit.giveaways import giveaways
from featurestore.audit.report import NO_ROWS, Audited, AuditReport, Notice, Worth
from featurestore.audit.restatements import restatements
from featurestore.audit.sampling import Effort
from featurestore.audit.stage import Histories
from featurestore.compiler.lint import lint
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import Compiled, CompiledDataset, CompiledFeature, CompiledSource
from featurestore.engine.features import FeatureRunner
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.errors import Error
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.rows import check_rows, rows_in_order
from featurestore.storage.database import blamed_on, typed
lazy from featurestore.audit.worth import Appraisal

log = logging.getLogger("featurestore")
_WORST_FIRST = ("leaks", "unstable", "unchecked", "clean")


class Audit:
    """`names` are the definitions to report on."""

    def __init__(self, workspace: Workspace, names: Sequence[str], effort: Effort) -> None:
        self._workspace, self._database, self._effort = workspace, workspace.database, effort
        self._histories = Histories(Sources(workspace.database))
        self._linted = lint(workspace.compiler, names)
        self._findings = [Notice.of(finding) for finding in self._linted.findings if finding.severity != "warning"]
        self._results: dict[str, list[Audited]] = {name: [] for name in names}
        self._worths: list[Worth] = []
        self._doubted: set[CompiledSource] = set()
        self._values: dict[tuple[CompiledFeature, dt.date | None, str], pa.Table | None] = {}

    def report(self) -> AuditReport:
        definitions = [self._combined(name, results) for name, results in self._results.items()]
        return AuditReport(
            definitions, list(dict.fromkeys(self._findings)), self._linted.assumptions, worths=self._worths
        )

    def _combined(self, name: str, results: list[Audited]) -> Audited:
        """Over all the datasets that use the definition."""
        if results := [result for result in results if result.reason != NO_ROWS] or results:
            worst = min(results, key=lambda result: _WORST_FIRST.index(result.verdict))
            return replace(worst, rows_tested=sum(r.rows_tested for r in results), rows=sum(r.rows for r in results))
        definition = self._workspace.compiler.definitions[name]
        reason = "No dataset that can run uses it."
        if not any(outcome.compiled for outcome in self._workspace.compiler.outcomes[name].values()):
            reason = "It cannot run."
        elif definition.kind == "source":
            reason = "Replay trusts a source. What the data says of its clocks is among the findings."
        return Audited(name, definition.kind, definition.path, "unchecked", reason=reason)

    def dataset(self, dataset: CompiledDataset) -> None:
        header, rows = dataset.header, None
        checks = Checks(self._histories.sources, header.data_through)
        log.info("Auditing %s", dataset.name)
        with self._noting(dataset, unchecked=True):
            self._workspace.require_data(dataset)
            rows = rows_in_order(dataset, checks)
        if rows is None:
            return
        with self._noting(dataset):
            check_rows(dataset, rows, self._database)
        rows = self._with_as_of(rows)
        with self._noting(dataset):
            checks.before_running(dataset, rows)
        for source in dataset.label_sources:
            with self._noting(dataset):
                checks.extract_is_fresh(source, dataset)
        self._replay(dataset, lambda: DatasetReplay(self._histories, dataset, rows, self._effort).run())
        values = self.features(dataset.features, rows, header.history_through)
        columns: dict[Compiled, pa.Table] = {dataset: rows.table.select(dataset.outputs.names)}
        columns |= {feature: values[feature] for feature in dataset.features if feature in values}
        for label in dataset.labels:
            with self._noting(label, unchecked=True):
                labeller = Labeller(self._database, label, header, rows)
                answers = self.features([label], labeller.eligible, header.data_through).get(label)
                if answers is not None:
                    with self._noting(label):
                        self._giveaways(labeller.columns(answers), columns)
        self.clocks(dataset)
        with self._noting(dataset):
            self._findings += groups_in_two_splits(self._database, dataset, rows)
            self._findings += restatements(self._workspace.state, dataset, self._histories.sources)
        if self._effort.weighs_leaks:
            self._weigh(dataset, rows)

    def _weigh(self, dataset: CompiledDataset, rows: Rows) -> None:
        leaky = [f for f in dataset.features if any(result.verdict == "leaks" for result in self._results[f.name])]
        try:
            with blamed_on(dataset.path):
                self._worths += Appraisal(self._histories, dataset, rows, self._effort).worths(leaky) if leaky else ()
        except Error as error:
            self._findings.append(Notice("not-weighed", "warning", dataset.name, dataset.path, str(error)))

    def _giveaways(self, labels: pa.Table, columns: dict[Compiled, pa.Table]) -> None:
        for name in (name for name in labels.column_names if f"{name}__status" in labels.column_names):
            for giver, table in columns.items():
                self._findings += giveaways(self._database, giver, table, name, labels[name])

    def _with_as_of(self, rows: Rows) -> Rows:
        sql = f"from {typed('__rows', rows.schema)} where isfinite({AS_OF})"
        return Rows(self._database.table(sql, __rows=rows.table), rows.schema)

    def features(
        self, wanted: Sequence[CompiledFeature], rows: Rows, through: dt.date | None
    ) -> dict[CompiledFeature, pa.Table]:
        """Replay these and the features that they read against the values that a build gives, and return those."""
        features = list(dict.fromkeys(f for one in wanted for f in one.lineage() if isinstance(f, CompiledFeature)))
        checks, verdicts = Checks(self._histories.sources, through), self._linted.verdicts
        runner = FeatureRunner(rows, checks)
        keys = {feature: (feature, through, rows.digest_of(feature.spine.names)) for feature in features}
        new = [feature for feature in features if keys[feature] not in self._values]
        buildable = [f for f in new if all(verdicts[needed.name] != "rejected" for needed in f.lineage())]
        # Together, as in a build. If that fails, each is run alone below, where the failure is noted.
        with suppress(Error):
            runner.values(buildable)
        for feature in new:
            self._values[keys[feature]] = None
            with self._noting(feature):
                checks.before_running(feature, rows)
                if feature in buildable:
                    self._values[keys[feature]] = runner.values([feature])[0]
            self.compare(feature, rows, through, self._values[keys[feature]])
        return {feature: values for feature, key in keys.items() if (values := self._values[key]) is not None}

    def compare(self, feature: CompiledFeature, rows: Rows, through: dt.date | None, values: pa.Table | None) -> None:
        log.info("Replaying %s", feature.name)
        self._replay(
            feature, lambda: FeatureReplay(self._histories, feature, through, rows, values, self._effort).run()
        )

    def clocks(self, reader: Compiled) -> None:
        for source in reader.lineage():
            if isinstance(source, CompiledSource) and source.table.outcomes and source not in self._doubted:
                self._doubted.add(source)
                with self._noting(source):
                    self._findings += doubts(self._database, source, self._histories.sources.relation(source))

    def _replay(self, compiled: Compiled, run: Callable[[], Audited]) -> None:
        with self._noting(compiled, unchecked=True):
            self._results[compiled.name].append(run())

    @contextmanager
    def _noting(self, compiled: Compiled, unchecked: bool = False) -> Iterator[None]:
        """What would stop a build becomes a finding, and the audit goes on."""
        try:
            with blamed_on(compiled.path):
                yield
        except Error as error:
            path, _, message = str(error).partition(": ")
            blamed = next((needed for needed in compiled.lineage() if needed.path == path), None)
            message = message if blamed else str(error)
            self._findings.append(
                Notice("stops-build", "error", (blamed or compiled).name, (blamed or compiled).path, message)
            )
            if unchecked:
                kind = compiled.header.kind
                self._results[compiled.name].append(
                    Audited(compiled.name, kind, compiled.path, "unchecked", reason=message)
                )


def audit_datasets(workspace: Workspace, name: str | None, effort: Effort) -> AuditReport:
    compiler = workspace.compiler
    names = [compiler.named(name, "dataset").name] if name else compiler.definitions.of_kind("dataset")
    outcomes = [compiler.compile(name) for name in names]
    reached = [needed.definition.name for needed in outcomes[0].reached()] if name else compiler.definitions
    audit = Audit(workspace, list(dict.fromkeys(reached)), effort)
    for outcome in outcomes:
        if isinstance(outcome.compiled, CompiledDataset):
            audit.dataset(outcome.compiled)
    return audit.report()

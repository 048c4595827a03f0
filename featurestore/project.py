"""The Python interface: one method for each verb of the command line."""

import datetime as dt
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from featurestore.errors import Error, listed
lazy from featurestore.audit import sampling
lazy from featurestore.audit.auditing import audit_datasets
lazy from featurestore.audit.explaining import Explanation, explain
lazy from featurestore.audit.report import AuditReport
lazy from featurestore.audit.tables import audit_table
lazy from featurestore.catalogue import write_catalogue
lazy from featurestore.cluster.spark import require_spark
lazy from featurestore.compiler.fixing import Fix, proved_fixes
lazy from featurestore.compiler.lint import lint, merged, outcomes_of
lazy from featurestore.compiler.listing import Listing, listing, runnable_sql
lazy from featurestore.compiler.plain_sql import LabelTable, lint_plain_sql
lazy from featurestore.compiler.shares import shares, with_needs
lazy from featurestore.compiler.workspace import Workspace, open_workspace
lazy from featurestore.definitions.headers import given_day
lazy from featurestore.diagnostics.findings import LintReport
lazy from featurestore.diagnostics.rules import Rule, rule_named
lazy from featurestore.distributed.building import ClusterBuild
lazy from featurestore.distributed.planning import TaskPlan, plan_tasks
lazy from featurestore.distributed.sources import SpreadSources
lazy from featurestore.engine.compiled import Compiled, CompiledDataset, CompiledSource
lazy from featurestore.evaluation.evaluating import Reporting
lazy from featurestore.evaluation.ledger import Ledger, only
lazy from featurestore.evaluation.operations import Fitting, Operations
lazy from featurestore.evaluation.records import Backtest, Run
lazy from featurestore.inputs.frames import as_arrow
lazy from featurestore.registry.registry import open_registry
lazy from featurestore.release import upkeep
lazy from featurestore.release.contests import Comparison, compare
lazy from featurestore.release.decisions import Decision, Gate
lazy from featurestore.release.packet import Packet, write_packet
lazy from featurestore.release.scoring import Scorer
lazy from featurestore.snapshots import exporting
lazy from featurestore.snapshots.building import Build, build_snapshot
lazy from featurestore.snapshots.comparing import Difference, difference
lazy from featurestore.snapshots.manifest import many_missing
lazy from featurestore.snapshots.planning import FeaturePlan, plan_dataset
lazy from featurestore.snapshots.serving import features_for
lazy from featurestore.snapshots.snapshot import Snapshot
lazy from featurestore.snapshots.suggesting import Suggestion, suggest_splits
lazy from featurestore.starter import write_starter
lazy from featurestore.starter.drafting import write_draft
lazy from featurestore.storage.files import StateFolder, file_errors
lazy from featurestore.storage.parallel import in_other_processes


class Project:
    """A folder with `sql/`. Files are read afresh by every call.

    `seeds` puts data frames in place of seed files, and `variables` overrides those of featurestore.toml.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        seeds: Mapping[str, Any] | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = Path(path).resolve()
        self._seeds, self._variables = dict(seeds or {}), dict(variables or {})
        if not (self.path / "sql").is_dir():
            raise Error(
                f"{path} is not a project: it has no sql/ folder. Give --project-dir, or run `featurestore init`."
            )

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    @classmethod
    def init(
        cls, path: str | os.PathLike[str], *, data: str | os.PathLike[str] | None = None, **options: Any
    ) -> Project:
        """Create a small project that builds or, from a file of `data`, draft one. `options` are as for `seed`."""
        with file_errors():
            write_starter(Path(path)) if data is None else write_draft(Path(path), Path(data), options)
        return cls(path)

    def docs(self, output: str | os.PathLike[str] | None = None) -> Path:
        """Write a catalogue of the project, as one offline page."""
        with self._open(needs_data=False) as workspace:
            return write_catalogue(workspace, Path(output) if output else None)

    def ls(self) -> list[Listing]:
        """Each definition, with its two clocks."""
        with self._open() as workspace:
            return [listing(definition) for definition in workspace.compiler.definitions.values()]

    def lint(self, names: str | Iterable[str] = (), *, processes: int = 1) -> LintReport:
        """Prove that no value uses the future: in the definitions named and all that they need, or else in all.

        A large project can be shared among `processes`. A script then needs `if __name__ == "__main__":`.
        """
        with self._open(needs_data=False) as workspace:
            chosen = with_needs(workspace.compiler.definitions, _chosen(workspace, names))
            own, *others = shares(workspace.compiler.definitions, chosen, processes)
            with in_other_processes(self.lint, others) as reports:
                return merged([lint(workspace.compiler, own), *reports], chosen)

    def fix(self, names: str | Iterable[str] = (), *, write: bool = True) -> list[Fix]:
        """Add the missing bounds, in each definition where there is one right way and the result is then proved."""
        with self._open(needs_data=False) as workspace:
            chosen = with_needs(workspace.compiler.definitions, _chosen(workspace, names))
        fixes = proved_fixes(lambda texts: self._open(needs_data=False, texts=texts), chosen)
        with file_errors():
            for fix in fixes if write else ():
                fix.write(self.path)
        return fixes

    def lint_sql(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        label_table: str,
        time_column: str,
        key: str | Iterable[str] = (),
        dialect: str = "duckdb",
    ) -> LintReport:
        """Lint plain SQL files, or folders of them, whose tables this project declares as sources."""
        files = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
        with self._open(needs_data=False) as workspace:
            return lint_plain_sql(
                workspace.compiler, files, LabelTable(label_table, time_column, tuple(_names(key))), dialect
            )

    def audit(
        self,
        dataset: str | None = None,
        *,
        rows: int | None = None,
        seed: int = 0,
        worth: bool = False,
        table: Any = None,
        columns: Mapping[str, str] | None = None,
    ) -> AuditReport:
        """Rewind the data and replay `rows` rows of each definition: for one dataset, or else for all.

        `worth` also weighs each leak by what it adds to a model.
        With `table`, a file or a frame, check its values instead. `columns` maps its names to the project's.
        """
        effort = sampling.Effort(sampling.DEFAULT_ROWS if rows is None else max(int(rows), 0), int(seed), worth)
        if ((dataset or worth) and table is not None) or (columns and table is None):
            raise Error("Name either a dataset, or a table and its columns.")
        with self._open(brought=table) as workspace:
            if table is None:
                return audit_datasets(workspace, dataset, effort)
            return audit_table(workspace, table, columns or {}, effort)

    def explain(self, dataset: str, column: str, key: Mapping[str, object]) -> Explanation:
        """The source rows behind one value, and those withheld from it. `key` has columns that single its row out."""
        with self._open() as workspace:
            return explain(workspace, _dataset(workspace, dataset), column, key)

    def diff(self, before: str, after: str) -> Difference:
        """How two snapshots differ. Each is named as for `show`."""
        with self._open() as workspace:
            return difference(workspace.database, self.show(before), self.show(after))

    @staticmethod
    def rule(name: str) -> Rule:
        """A rule, with its `severity`, `summary` and `text`."""
        return rule_named(name)

    def types(self) -> Path:
        """Record the inputs' column types in a file to commit, so that lint can run where the data is absent."""
        with self._open() as workspace:
            compiler = workspace.compiler
            sources = [
                compiler.accepted(compiler.compile(name), CompiledSource)
                for name in compiler.definitions.of_kind("source")
            ]
            workspace.inputs.recorded.write({source.name: source.input_schemas for source in sources})
            return workspace.inputs.recorded.path

    def compile(self, names: str | Iterable[str] = ()) -> dict[str, str]:
        """The SQL that will run, for the definitions named or else for all."""
        with self._open(needs_data=False) as workspace:
            compiler = workspace.compiler
            outcomes = outcomes_of(compiler, _chosen(workspace, names))
            return {
                name: runnable_sql(found[0].compiled or compiler.accepted(found[0], Compiled))
                for name, found in outcomes.items()
            }

    def build(
        self,
        dataset: str | None = None,
        *,
        full_refresh: bool = False,
        export: str | os.PathLike[str] | None = None,
        memory_limit: str | None = None,
        engine: str | None = None,
        spark: Any = None,
    ) -> Snapshot:
        """Build a dataset's training table. The name can be left out if there is only one dataset.

        The `engine` is "duckdb" or "spark". A `spark` session implies the second.
        """
        on_cluster = engine == "spark" or spark is not None
        if engine not in (None, "spark" if on_cluster else "duckdb"):
            raise Error('`engine` is "duckdb" or "spark", and a session as `spark` needs the second.')
        if on_cluster and spark is None:
            require_spark()
        with self._open(memory_limit=memory_limit, on_cluster=on_cluster, session=spark) as workspace:
            compiled = _dataset(workspace, dataset)
            target = _export_path(export, compiled)
            snapshot = _built(workspace, compiled, full_refresh)
        for warning in many_missing(snapshot.manifest).values():
            logging.getLogger("featurestore").warning("%s", warning)
        if target:
            snapshot.export(target)
        return snapshot

    def plan(self, dataset: str | None = None) -> list[FeaturePlan]:
        """How each feature and label will run, for one dataset or else for all."""
        plans = []
        for name in [dataset] if dataset else self.datasets():
            with self._open() as workspace:
                plans += plan_dataset(workspace, _dataset(workspace, name))
        return plans

    def plan_tasks(self, dataset: str | None = None) -> list[TaskPlan]:
        """How Spark will split each definition, for one dataset or else for all."""
        with self._open() as workspace:
            sources, names = SpreadSources(workspace.database, workspace.cluster), workspace.compiler.datasets()
            return [
                plan
                for name in ([dataset] if dataset else names)
                for plan in plan_tasks(sources, _dataset(workspace, name))
            ]

    def datasets(self) -> list[str]:
        """The names of the datasets."""
        with self._open() as workspace:
            return workspace.compiler.datasets()

    def show(self, name: str | None = None) -> Snapshot:
        """A dataset's current snapshot, the one whose id starts with `name`, or else the last one built."""
        state = StateFolder(self.path)
        with file_errors(), open_registry(state) as registry:
            return Snapshot.open(state.snapshots / registry.find(name))

    def get_features[Frame](
        self, frame: Frame, features: str | Iterable[str], *, history_through: str | dt.date | None = None
    ) -> Frame:
        """The frame, which has entity columns and `as_of`, with the features' values added to its rows.

        With `history_through`, the features see nothing after the end of that day.
        """
        with self._open() as workspace:
            through = None if history_through is None else given_day("history_through", history_through)
            result: Frame = features_for(workspace, frame, _names(features), through)
            return result

    def suggest_splits(
        self, dataset: str | None = None, *, test: float = 0.2, calibration: float = 0, validation: float = 0
    ) -> list[Suggestion]:
        """Literal dates that give the splits these shares of the mature rows."""
        with self._open() as workspace:
            shares = {"validation": validation, "calibration": calibration, "test": test}
            return suggest_splits(workspace, _dataset(workspace, dataset), shares)

    def evaluate(
        self,
        dataset: str | None = None,
        *,
        label: str | None = None,
        model: Any = "auto",
        encode: Mapping[str, str] | None = None,
        offline_features: bool = False,
        predictions: Any = None,
        final: bool = False,
        subgroups: str | Iterable[str] = (),
        cluster: str | Iterable[str] = (),
        top: float = 0.2,
    ) -> list[Run]:
        """A run for each label, measured on validation or, if there is none or the look is `final`, on test.

        `model` is "boosting", "logistic" or a scikit-learn estimator. `predictions`, a file or a frame, replaces it.
        """
        fitting = Fitting(model, encode or {}, offline_features)
        with self._evaluating(dataset, label, brought=predictions) as operations:
            return operations.evaluate(fitting, Reporting(final, _names(subgroups), _names(cluster), top), predictions)

    def backtest(
        self,
        dataset: str | None = None,
        *,
        label: str | None = None,
        model: Any = "auto",
        encode: Mapping[str, str] | None = None,
        offline_features: bool = False,
        origins: Iterable[str | dt.date] = (),
        final: bool = False,
        cluster: str | Iterable[str] = (),
    ) -> list[Backtest]:
        """Fit at each origin on what was known then, and measure up to the next. Only `final` opens test."""
        days = [given_day("origins", origin) for origin in origins]
        with self._evaluating(dataset, label) as operations:
            return operations.backtest(Fitting(model, encode or {}, offline_features), days, _names(cluster), final)

    def runs(self, dataset: str | None = None) -> list[Run]:
        """The recorded runs, oldest first, each with its `standing`."""
        with self._ledger() as ledger:
            return ledger.with_standing(ledger.runs(dataset))

    def compare(self, runs: Iterable[int]) -> Comparison:
        """Each run against the first. They must share their calendar, horizon, label and rows."""
        with self._open() as workspace, self._ledger() as ledger:
            return compare(workspace, [ledger.run(number) for number in runs])

    def promote(self, run: int | str | None = None, *, label: str | None = None) -> Decision:
        """Put a run's model in service, if the decision is to `release` it. A dataset stands for its latest run."""
        with self._open() as workspace, self._ledger() as ledger:
            return Gate(workspace, ledger).promote(only(ledger.find(run, label)))

    def retire(self, dataset: str | None = None, *, label: str | None = None) -> Run:
        """Take the promoted model out of service."""
        with self._ledger() as ledger:
            ledger.decide(run := ledger.promoted(dataset, label), "retired", [], incumbent=run)
            return run

    def score(
        self,
        dataset: str | None = None,
        rows: Any = None,
        *,
        label: str | None = None,
        since: str | dt.date | None = None,
        export: str | os.PathLike[str] | None = None,
    ) -> Any:
        """The promoted model's predictions, added to a frame of the same kind, or else as an Arrow table.

        `rows` is a frame or a file. Without it they are the dataset's own, from the day `since` on.
        """
        if since and rows is not None:
            raise Error("Give either the rows, or the day since which to take the dataset's own.")
        with self._open(brought=rows) as workspace, self._ledger() as ledger:
            run = ledger.promoted(dataset, label)
            compiled = _dataset(workspace, run.dataset)
            target, scorer = _export_path(export, compiled), Scorer(workspace, run, compiled)
            scores = (
                scorer.of_dataset(given_day("since", since) if since else None) if rows is None else scorer.given(rows)
            )
        if target:
            exporting.export([as_arrow(scores, "The scores")], target)
        return scores

    def report(
        self, run: int | str | None = None, *, label: str | None = None, output: str | os.PathLike[str] | None = None
    ) -> Packet:
        """Write the review packet for a run, or for the latest of each of a dataset's labels."""
        with self._open() as workspace, self._ledger() as ledger:
            return write_packet(workspace, ledger, ledger.find(run, label), Path(output) if output else None)

    def verify(self) -> upkeep.Verification:
        """Check the snapshots and the runs' files against their hashes."""
        with file_errors(), open_registry(state := StateFolder(self.path)) as registry:
            return upkeep.verify(state, registry)

    def clean(self, *, snapshots: bool = False) -> int:
        """Empty the cache, and return the bytes freed. `snapshots` also removes the old ones that no run uses."""
        with file_errors(), closing(StateFolder(self.path)) as state, open_registry(state) as registry:
            return upkeep.clean(state, registry, snapshots)

    def _open(self, **options: Any) -> AbstractContextManager[Workspace]:
        return open_workspace(self.path, self._seeds, self._variables, **options)

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        with file_errors(), open_registry(StateFolder(self.path)) as registry:
            yield Ledger(registry)

    @contextmanager
    def _evaluating(self, dataset: str | None, label: str | None, **options: Any) -> Iterator[Operations]:
        with self._open(**options) as workspace, self._ledger() as ledger:
            compiled = _dataset(workspace, dataset)
            yield Operations(workspace, ledger, compiled, _built(workspace, compiled), label)


def _built(workspace: Workspace, dataset: CompiledDataset, full_refresh: bool = False) -> Snapshot:
    if workspace.inputs.on_cluster:
        run = ClusterBuild(workspace, dataset).run
    else:
        run = Build(workspace, dataset, full_refresh).run
    with open_registry(workspace.state) as registry:
        snapshot = build_snapshot(workspace, dataset, full_refresh, run)
        registry.record_build(snapshot.manifest)
    return snapshot


def _export_path(path: str | os.PathLike[str] | None, dataset: CompiledDataset) -> Path | None:
    return (
        exporting.check_export_path(path, [file for table in dataset.all_inputs for file in table.stamps])
        if path
        else None
    )


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _chosen(workspace: Workspace, names: str | Iterable[str]) -> list[str]:
    definitions, chosen = workspace.compiler.definitions, _names(names)
    for name in chosen:
        if name not in definitions:
            workspace.compiler.named(name)
    return chosen or list(definitions)


def _dataset(workspace: Workspace, name: str | None) -> CompiledDataset:
    compiler = workspace.compiler
    name, *others = [name] if name else compiler.datasets()
    if others:
        raise Error(f"The project has several datasets. Name one of {listed([name, *others])}.")
    dataset = compiler.accepted(compiler.compile(compiler.named(name, "dataset").name), CompiledDataset)
    workspace.require_data(dataset)
    return dataset

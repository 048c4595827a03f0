"""Build a dataset's training table."""

from __future__ import annotations

import logging
from dataclasses import replace

import pyarrow as pa

from featurestore.compiler.workspace import Workspace
from featurestore.engine.cache import ValueCache
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.features import (
    FeatureRunner,
    check_before_running,
    for_users,
    require_unchanged_inputs,
    side_by_side,
)
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.manifest import Tally, describe
from featurestore.snapshots.publishing import Draft, sound_snapshot
from featurestore.snapshots.rows import check_rows, count_left_out, rows_schema, rows_sql
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.database import blamed_on

log = logging.getLogger("featurestore")


def build_snapshot(workspace: Workspace, dataset: CompiledDataset, full_refresh: bool) -> Snapshot:
    manifest = describe(dataset)
    existing = None if full_refresh else sound_snapshot(workspace.state.snapshots / manifest["id"])
    return existing if existing is not None else _Build(workspace, dataset, full_refresh).run(manifest)


class _Build:
    def __init__(self, workspace: Workspace, dataset: CompiledDataset, full_refresh: bool) -> None:
        self._workspace, self._dataset, self._database = workspace, dataset, workspace.database
        self._cache, self._sources = ValueCache(workspace.state, full_refresh), Sources(workspace.database)
        header = dataset.header
        self._checks = self._feature_checks = Checks(self._sources, header.data_through)
        if header.history == "frozen":
            end_of_train = header.calendar["train"][1]
            self._feature_checks = Checks(self._sources, min(end_of_train, header.data_through or end_of_train))
        self._computed: dict[str, None] = {}

    def run(self, manifest: dict[str, object]) -> Snapshot:
        dataset, workspace = self._dataset, self._workspace
        draft, tally = Draft(workspace.state, workspace.scratch), Tally(manifest, self._database)
        rows = self._rows()
        self._check_labels_sources()
        table = side_by_side([for_users(rows.table, rows.schema), *self._values(rows)])
        log.info("Writing %s", dataset.name)
        draft.add(table)
        tally.add(table)
        with blamed_on(dataset.path):
            left_out = count_left_out(dataset, self._sources)
        require_unchanged_inputs(dataset)
        snapshot = draft.publish(manifest | {"counts": tally.counts(), "left_out": left_out})
        return replace(snapshot, computed=tuple(self._computed))

    def _rows(self) -> Rows:
        dataset = self._dataset
        self._checks.of_all_read_by(dataset)
        log.info("Selecting the rows of %s", dataset.name)
        with blamed_on(dataset.path):
            rows = Rows(self._database.table(rows_sql(dataset, self._checks)), rows_schema(dataset))
            check_rows(dataset, rows, self._database)
        check_before_running(dataset, rows, self._checks)
        return rows

    def _check_labels_sources(self) -> None:
        for source in dict.fromkeys(source for label in self._dataset.labels for source in label.sources):
            self._checks.extract_is_fresh(source, self._dataset)

    def _values(self, rows: Rows) -> list[pa.Table]:
        dataset, runner = self._dataset, FeatureRunner(rows, self._feature_checks, self._cache)
        values = runner.values(dataset.features)
        tables = [for_users(table, feature.values) for feature, table in zip(dataset.features, values, strict=True)]
        self._computed |= dict.fromkeys(runner.computed)
        for label in dataset.labels:
            labeller = Labeller(self._database, label, dataset.header, rows)
            runner = FeatureRunner(labeller.eligible, self._checks, self._cache)
            tables.append(labeller.columns(runner))
            self._computed |= dict.fromkeys(runner.computed)
        return tables

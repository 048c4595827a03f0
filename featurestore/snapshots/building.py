"""Build a dataset's training table."""

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from featurestore.compiler.workspace import Workspace
from featurestore.engine.cache import ValueCache
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.features import FeatureRunner
from featurestore.engine.histories import Buckets
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import Error
from featurestore.snapshots.buckets import BucketedBuild, bytes_needed
from featurestore.snapshots.columns import columns_of
from featurestore.snapshots.knowledge import knowledge
from featurestore.snapshots.linked_cache import LinkedCache
from featurestore.snapshots.manifest import Tally, describe
from featurestore.snapshots.publishing import Draft, sound_snapshot, write_parts
from featurestore.snapshots.rows import check_rows, count_rows, order_sql, rows_in_order, rows_schema, rows_sql
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.database import blamed_on
from featurestore.storage.parallel import at_once, in_parallel

log = logging.getLogger("featurestore")


def build_snapshot(
    workspace: Workspace, dataset: CompiledDataset, full_refresh: bool, run: Callable[[dict[str, Any]], Snapshot]
) -> Snapshot:
    """`run` builds it from the start of its manifest, unless it is there already."""
    in_parallel(lambda table: table.digest, dataset.all_inputs)
    manifest = describe(dataset)
    path = workspace.state.snapshots / manifest["id"]
    existing = None if full_refresh else sound_snapshot(path, workspace.inputs.file_digests)
    return existing if existing is not None else run(manifest)


class Build:
    def __init__(self, workspace: Workspace, dataset: CompiledDataset, full_refresh: bool = False) -> None:
        self._workspace, self._dataset, self._database = workspace, dataset, workspace.database
        self._cache, self._sources = ValueCache(workspace.state, full_refresh), Sources(workspace.database)
        self._linked = LinkedCache(workspace.state, full_refresh, dataset.features)
        header = dataset.header
        self._checks, self._feature_checks = (
            Checks(self._sources, header.data_through),
            Checks(self._sources, header.history_through),
        )
        self._computed: dict[str, None] = {}

    def run(self, manifest: dict[str, Any]) -> Snapshot:
        try:
            snapshot = self._run(manifest)
        except Error:
            self._linked.close(None)
            raise
        self._linked.close(snapshot)
        return replace(snapshot, computed=tuple(self._computed))

    def _run(self, manifest: dict[str, Any]) -> Snapshot:
        dataset, workspace = self._dataset, self._workspace
        draft, tally = Draft(workspace.state), Tally(manifest)
        for source in dataset.label_sources:
            self._checks.extract_is_fresh(source, dataset)
        with blamed_on(dataset.path):
            rows, left_out = count_rows(dataset, self._sources)
        features = [*dataset.features, *dataset.labels]
        fits = bytes_needed(features, rows_schema(dataset), rows, self._sources) <= workspace.array_memory
        # A table that is there already will most likely be kept, and this one dropped.
        is_new = not (workspace.state.snapshots / manifest["id"]).exists()
        for table in self._in_memory() if fits else self._in_buckets(rows):
            log.info("Writing %s", dataset.name)
            parts, counted = at_once(
                functools.partial(write_parts, table, workspace.state.scratch(), flush=is_new),
                functools.partial(tally.of_part, self._database, table),
            )
            draft.adopt(parts)
            tally.merge(counted)
        manifest = manifest | {"knowledge": knowledge(dataset, self._sources)}
        dataset.require_unchanged_inputs()
        return draft.publish(
            manifest | {"counts": tally.counts(), "left_out": left_out, "cache_keys": self._linked.keys}
        )

    def _in_memory(self) -> Iterator[pa.Table]:
        dataset = self._dataset
        log.info("Selecting the rows of %s", dataset.name)
        with blamed_on(dataset.path):
            _, rows = at_once(
                lambda: self._checks.of_all_read_by(dataset), lambda: rows_in_order(dataset, self._checks)
            )
        self._check(rows)
        yield side_by_side(
            [for_users(rows.table, rows.schema), *self._values(rows, [*dataset.features, *dataset.labels])]
        )

    def _in_buckets(self, rows: int) -> Iterator[pa.Table]:
        dataset, workspace = self._dataset, self._workspace
        self._checks.of_all_read_by(dataset)
        build = BucketedBuild(dataset, self._sources, rows, workspace.array_memory, workspace.state.scratch())
        log.info("Selecting the rows of %s", dataset.name)
        with blamed_on(dataset.path):
            build.deal_rows(f"{rows_sql(dataset, self._checks)} order by {order_sql(dataset)}", self._check)
        build.compute(self._values)
        return build.ranges()

    def _check(self, rows: Rows) -> None:
        with blamed_on(self._dataset.path):
            check_rows(self._dataset, rows, self._database)
        self._checks.before_running(self._dataset, rows)
        for label in self._dataset.labels if rows.has_times_of_day else ():
            self._checks.for_times_of_day(label)

    def _values(self, rows: Rows, wanted: Sequence[CompiledFeature], buckets: Buckets | None = None) -> list[pa.Table]:
        def compute(rows: Rows, features: Sequence[CompiledFeature], are_labels: bool) -> list[pa.Table]:
            checks = self._checks if are_labels else self._feature_checks
            runner = FeatureRunner(rows, checks, self._cache if buckets or are_labels else self._linked, buckets)
            values = runner.values(features)
            self._computed |= dict.fromkeys(runner.computed)
            return values

        return columns_of(wanted, rows, self._dataset.header, self._database, compute)

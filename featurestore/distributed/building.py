"""Build a dataset's training table on a cluster. Tasks write its parts, and the driver then publishes the manifest."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from featurestore.cluster.tasks import Cluster, Task
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.sql import quoted
from featurestore.distributed.dealing import hash_sql
from featurestore.distributed.pieces import Deal, Parcel, read_stored, regrouped, unpacked
from featurestore.distributed.planning import plan_tasks
from featurestore.distributed.rows import Range, ranges_of
from featurestore.distributed.sources import SpreadSources
from featurestore.distributed.values import Computation, grouped, values_flow
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import Compiled, CompiledDataset, CompiledFeature
from featurestore.engine.plain import require_one_maturity
from featurestore.engine.rows import Rows
from featurestore.engine.tables import for_users, side_by_side
from featurestore.snapshots.buckets import by_place, columns_for
from featurestore.snapshots.knowledge import knowledge
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.manifest import Counted, Tally
from featurestore.snapshots.publishing import Draft, Part, write_parts
from featurestore.snapshots.rows import rows_schema
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.parallel import in_parallel

log = logging.getLogger("featurestore")
_JOBS_AT_ONCE = 4


class _Written(NamedTuple):
    parts: list[Part]
    schema: pa.Schema
    counted: Counted


class ClusterBuild:
    def __init__(self, workspace: Workspace, dataset: CompiledDataset) -> None:
        self._workspace, self._dataset, self._cluster = workspace, dataset, workspace.cluster
        self._sources = SpreadSources(workspace.database, workspace.cluster)
        self._features = [own for own in dataset.lineage() if isinstance(own, CompiledFeature)]

    def run(self, manifest: dict[str, Any]) -> Snapshot:
        dataset, sources = self._dataset, self._sources
        for plan in (plan for plan in plan_tasks(sources, dataset) if plan.because):
            log.warning("%s runs as one task, because %s.", plan.name, plan.because)
        log.info("Checking the sources of %s", dataset.name)
        for source in dataset.label_sources:
            Checks(sources, dataset.header.data_through).extract_is_fresh(source, dataset)
        in_parallel(lambda pair: pair[1].of_all_read_by(pair[0]), self._checks(), _JOBS_AT_ONCE)
        log.info("Selecting the rows of %s", dataset.name)
        ranges, left_out = ranges_of(dataset, sources)
        for label in dataset.labels:
            if label.may_hide_maturities and not set(dataset.header.key or [None]) <= set(label.returned_spine):
                self._check_maturities(label, ranges)
        if any(own.has_times_of_day for own in ranges):
            in_parallel(lambda pair: pair[1].for_times_of_day(pair[0]), self._checks(), _JOBS_AT_ONCE)
        log.info("Computing and writing %s", dataset.name)
        draft, tally = Draft(self._workspace.state), Tally(manifest)
        for written in _of_one_schema(self._cluster, self._write(ranges, tally)):
            draft.adopt(written.parts)
            tally.merge(written.counted)
        found = {"knowledge": knowledge(dataset, sources), "counts": tally.counts(), "left_out": left_out}
        dataset.require_unchanged_inputs()
        snapshot = draft.publish(manifest | found | {"cache_keys": {}})
        return replace(snapshot, computed=tuple(feature.name for feature in self._features))

    def _checks(self) -> Iterator[tuple[Compiled, Checks]]:
        dataset, header = self._dataset, self._dataset.header
        for readers, through in (([dataset], header.data_through), (dataset.features, header.history_through)):
            yield from ((own, Checks(self._sources, through)) for own in _with_features_read(readers))
        yield from ((own, Checks(self._sources, header.data_through)) for own in _with_features_read(dataset.labels))

    def _check_maturities(self, label: CompiledFeature, ranges: Sequence[Range]) -> None:
        """Rows that the label cannot tell apart may be computed by different tasks."""
        header, columns, piles = self._dataset.header, columns_for([label], self._dataset), len(ranges)

        def check(task: Task, rows: str) -> None:
            labeller = Labeller(task.database, label, header, Rows(task.database.table(f"from {rows}"), columns))
            require_one_maturity(task.database, label, labeller.eligible.table)

        pile = hash_sql(quoted(label.returned_spine), piles)
        regrouped(
            self._cluster, Deal(label.name, [own.piece for own in ranges], pile, label.path, columns), piles, check
        )

    def _write(self, ranges: Sequence[Range], tally: Tally) -> list[_Written]:
        dataset, sources, cluster = self._dataset, self._sources, self._cluster
        groups = grouped(dataset, sources, ranges[len(ranges) // 2].piece)
        # Where every source is whole, the rows need not move.
        in_place = [Computation.of(group, dataset, sources) for group in groups if group.dealing == {}]
        moved = [group for group in groups if group.dealing != {}]
        flows = [values_flow(str(place), group, dataset, sources, ranges) for place, group in enumerate(moved)]
        schema, names = rows_schema(dataset), [n for own in (*dataset.features, *dataset.labels) for n in own.columns]
        files = [own.piece.files[0] for own in ranges]

        def write(task: Task, number: int, contents: Sequence[Parcel] = ()) -> list[_Written]:
            rows = read_stored(files[number])
            values = [by_place(table) for table in unpacked(contents).values()]
            values += [table for computation in in_place for table in computation.run(task, rows, {})]
            table = side_by_side([for_users(rows, schema), side_by_side(values).select(names)])
            return [_Written(write_parts(table, task.scratch), table.schema, tally.of_part(task.database, table))]

        flow = cluster.regroup(flows, len(files), write) if flows else cluster.start(write, range(len(files)))
        return cluster.collect(flow)


def _with_features_read(readers: Sequence[Compiled]) -> list[Compiled]:
    found = (
        own for reader in readers for own in (reader.lineage() if isinstance(reader, CompiledFeature) else [reader])
    )
    return list(dict.fromkeys(own for own in found if own.header.kind != "source"))


def _of_one_schema(cluster: Cluster, ranges: list[_Written]) -> list[_Written]:
    """A sum of integers is in 64 bits unless a value needs more, which may be in another range."""
    schema = pa.unify_schemas([written.schema for written in ranges], promote_options="permissive")

    def widen(task: Task, written: _Written) -> _Written:
        if written.schema == schema:
            return written
        table = pa.concat_tables(pq.ParquetFile(part.path).read().cast(schema) for part in written.parts)
        return written._replace(parts=write_parts(table, task.scratch))

    return ranges if all(written.schema == schema for written in ranges) else cluster.run(widen, ranges)

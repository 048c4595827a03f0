"""Compute features and labels for a set of rows."""

from __future__ import annotations

import contextlib
import datetime as dt
import logging
from collections.abc import Sequence

import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, MATURES_AT, Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.sql import quoted
from featurestore.engine.cache import ValueCache
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
from featurestore.engine.plain import SPINE_TABLE, distinct_spine, feature_sql, lined_up
from featurestore.engine.rows import Rows
from featurestore.errors import DataError
from featurestore.prover.proof import CutoffBefore
from featurestore.storage.database import blamed_on, typed
from featurestore.storage.digests import digest
from featurestore.version import __version__

log = logging.getLogger("featurestore")


class FeatureRunner:
    """`checks` also says how far the sources are rewound."""

    def __init__(self, rows: Rows, checks: Checks, cache: ValueCache | None = None) -> None:
        self._rows, self._checks, self._cache = rows, checks, cache
        self._sources, self._database = checks.sources, checks.sources.database
        self._values: dict[CompiledFeature, pa.Table] = {}
        self.computed: list[str] = []
        """The names of those that were not found in the cache."""

    def values(self, features: Sequence[CompiledFeature]) -> list[pa.Table]:
        """Each feature's values, a row for each of the rows."""
        for feature in features:
            if feature not in self._values:
                cached = self._cached(feature)
                self._values[feature] = self._compute(feature) if cached is None else cached
        return [self._values[feature] for feature in features]

    def _key(self, feature: CompiledFeature) -> str:
        return digest(__version__, feature.fingerprint, self._checks.through, self._rows.digest_of(feature.spine.names))

    def _cached(self, feature: CompiledFeature) -> pa.Table | None:
        return self._cache.get(self._key(feature)) if self._cache else None

    def _compute(self, feature: CompiledFeature) -> pa.Table:
        tables, frames = self._tables(feature)
        log.info("Computing %s", feature.name)
        check_before_running(feature, self._rows, self._checks)
        with blamed_on(feature.path):
            values = lined_up(self._database, feature, self._rows, feature_sql(feature, tables), tables, frames)
        self.computed.append(feature.name)
        if self._cache:
            require_unchanged_inputs(feature)
            self._cache.put(self._key(feature), values)
        return values

    def _tables(self, feature: CompiledFeature) -> tuple[dict[str, str], dict[str, pa.Table]]:
        """What to read for each table that the feature names, and the Arrow tables behind that."""
        tables, frames = {SPINE_TABLE: distinct_spine(feature.spine)}, {}
        for name, ref in feature.refs.items():
            if isinstance(ref, CompiledSource):
                tables[f"{REFS}.{name}"] = self._sources.relation(ref, self._checks.through)
                continue
            frame = f"__feature_{len(frames)}_"
            frames[frame] = side_by_side([self._rows.table.select(ref.spine.names), *self.values([ref])])
            relation = typed(frame, ref.table.schema)
            tables[f"{REFS}.{name}"] = f"(select distinct on ({quoted(ref.spine.names)}) * from {relation})"
        return tables, frames


def check_before_running(reader: Compiled, rows: Rows, checks: Checks) -> None:
    checks.of_all_read_by(reader)
    if rows.has_times_of_day:
        checks.for_times_of_day(reader)
    for duty in reader.obligations:
        if isinstance(duty, CutoffBefore):
            cutoff = MATURES_AT if reader.header.kind == "label" else AS_OF
            if rows.latest(cutoff) + dt.timedelta(days=365) > dt.datetime.fromisoformat(duty.sentinel):
                message = f'{duty.sentinel} stands for "never", but some `{cutoff}` comes within a year of it or after.'
                raise DataError(f"{reader.path}: {message} Use a later date, or test for NULL.")


def require_unchanged_inputs(reader: Compiled) -> None:
    for table in reader.all_inputs:
        table.require_unchanged()


def side_by_side(tables: Sequence[pa.Table]) -> pa.Table:
    fields = [field for table in tables for field in table.schema]
    return pa.Table.from_arrays([column for table in tables for column in table.columns], schema=pa.schema(fields))


def for_users(table: pa.Table, schema: Schema) -> pa.Table:
    """With names as they were spelt, and with sums of integers in 64 bits unless a value needs more."""
    columns = table.columns
    for place, (_, type) in enumerate(schema.columns):
        if type == "HUGEINT":
            with contextlib.suppress(pa.ArrowInvalid):
                columns[place] = columns[place].cast(pa.int64())
    return pa.Table.from_arrays(columns, [name for name, _ in schema.columns])

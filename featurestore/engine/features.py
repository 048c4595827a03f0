"""Compute features and labels for a set of rows."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.sql import quoted, to_sql
from featurestore.engine import strategy
from featurestore.engine.cache import ValueCache
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.histories import Buckets, HistoryReader
from featurestore.engine.plain import SPINE_TABLE, distinct_spine, feature_sql, lined_up, require_one_maturity
from featurestore.engine.rows import Rows
from featurestore.engine.tables import side_by_side
from featurestore.storage.arrays import to_arrow
from featurestore.storage.database import blamed_on, typed
from featurestore.storage.digests import digest
from featurestore.storage.parallel import at_once, in_parallel
from featurestore.sweep.folds import SPINE, CannotSweep, UnbrokenTie
from featurestore.sweep.plans import SWEPT_TABLE, Leftover, Plan
from featurestore.version import __version__
lazy from featurestore.engine.sweeps import Sweeper

log = logging.getLogger("featurestore")
_FEW = 20
"""With this many times more history than spine, most of the history is taken to be of other entities."""


class FeatureRunner:
    """`checks` also says how far the sources are rewound. With `buckets`, the rows are those of the current one."""

    def __init__(
        self, rows: Rows, checks: Checks, cache: ValueCache | None = None, buckets: Buckets | None = None
    ) -> None:
        self._rows, self._checks, self._cache, self._buckets = rows, checks, cache, buckets
        self._sources, self._database = checks.sources, checks.sources.database
        self._values: dict[CompiledFeature, pa.Table] = {}
        self.computed: list[str] = []
        """The names of those that were not found in the cache."""

    def values(self, features: Sequence[CompiledFeature]) -> list[pa.Table]:
        """Each feature's values, a row for each of the rows."""
        pending: dict[CompiledFeature, None] = {}
        for feature in features:
            self._find(feature, pending)
        # Checks wait on DuckDB and planning on Python, so neither slows the other.
        _, decision = at_once(
            lambda: in_parallel(lambda feature: self._checks.before_running(feature, self._rows), pending),
            lambda: self.decide(list(pending)),
        )
        for feature, swept in self._swept(list(pending), *decision).items():
            log.info("Computing %s", feature.name)
            with blamed_on(feature.path):
                if feature.may_hide_maturities:
                    require_one_maturity(self._database, feature, self._rows.table)
                self._values[feature] = self._from_plan(feature, *swept) if swept else self._plain(feature, self._rows)
            self.computed.append(feature.name)
            if self._cache:
                feature.require_unchanged_inputs()
                self._cache.put(self._key(feature), feature, self._values[feature])
        return [self._values[feature] for feature in features]

    def _find(self, feature: CompiledFeature, pending: dict[CompiledFeature, None]) -> None:
        """Take the feature from the cache, or else note it as pending after those that it needs."""
        if feature in self._values or feature in pending:
            return
        if self._cache and (cached := self._cache.get(self._key(feature), feature)) is not None:
            self._values[feature] = cached
            return
        for needed in feature.features_read:
            self._find(needed, pending)
        pending[feature] = None

    def _key(self, feature: CompiledFeature) -> str:
        return digest(__version__, feature.fingerprint, self._checks.through, self._rows.digest_of(feature.spine.names))

    def decide(self, features: Sequence[CompiledFeature]) -> tuple[dict[CompiledFeature, Plan], list[CompiledFeature]]:
        """Plans for the features whose inputs are large enough to need one, and which of them to sweep."""
        sizes = {feature: self._source_rows(feature) for feature in features}
        large = [feature for feature in features if strategy.worth_planning(len(self._rows), sizes[feature])]
        plans = {feature: strategy.plan_of(feature, self._database) for feature in large}
        sweepable = [feature for feature, plan in plans.items() if plan.folds]
        return plans, sweepable if sweepable and strategy.worth_sweeping(plans, sizes, self._reader(large)) else []

    def _swept(
        self, features: list[CompiledFeature], plans: dict[CompiledFeature, Plan], chosen: list[CompiledFeature]
    ) -> dict[CompiledFeature, tuple[Plan, pa.Table] | None]:
        """For each feature its plan and the results of its folds, or None if it is to run as it was written."""
        results = {feature: pa.table({}) for feature, plan in plans.items() if not plan.folds and not plan.as_written}
        if chosen:
            log.info("Sweeping %s", ", ".join(feature.name for feature in chosen))
            results |= self._sweep({feature: plans[feature] for feature in chosen}, self._reader(chosen))
        for feature, plan in plans.items():
            if len(self._rows) * self._source_rows(feature) >= strategy.MANY_PAIRS:
                strategy.warn_of_many_pairs(feature, plan.leftovers, self._reader([feature]))
        return {feature: (plans[feature], results[feature]) if feature in results else None for feature in features}

    def _source_rows(self, feature: CompiledFeature) -> int:
        return sum(map(self._sources.size, feature.sources))

    def _reader(self, features: list[CompiledFeature]) -> HistoryReader:
        sources = {source.name: source for feature in features for source in feature.sources}
        # By the law, rewinding to a day that no as_of passes changes nothing in a proved feature.
        through, are_labels = self._checks.through, any(feature.header.kind == "label" for feature in features)
        through = through if through and (are_labels or self._rows.latest(AS_OF).date() > through) else None
        tables = {f"{REFS}.{name}": self._sources.relation(source, through) for name, source in sources.items()}
        few = len(self._rows) * _FEW < max(map(self._source_rows, features))
        as_stored = sources if self._sources.are_whole and not through else {}
        return HistoryReader(self._database, tables, self._rows, self._buckets, few, as_stored)

    def _sweep(self, plans: dict[CompiledFeature, Plan], reader: HistoryReader) -> dict[CompiledFeature, pa.Table]:
        first, plan = next(iter(plans.items()))
        try:
            with blamed_on(first.path):
                columns = Sweeper(reader).run(fold for plan in plans.values() for fold in plan.folds)
        except (CannotSweep, UnbrokenTie) as why:
            if len(plans) > 1:  # One feature's data must not drag the others with it.
                return {f: table for alone in plans.items() for f, table in self._sweep(dict([alone]), reader).items()}
            if isinstance(why, UnbrokenTie):
                # SQL on the rows at fault says what is wrong. It also has the last word on whether anything is.
                with blamed_on(first.path):
                    self._plain(first, Rows(self._rows.table.take(to_arrow(why.rows[:3])), self._rows.schema))
            else:
                plan.leftovers += [Leftover(why.reason, why.change, pairing) for pairing, _ in plan.folds]
            return {}
        return {f: pa.table({name: columns[fold] for fold, name in plan.folds.items()}) for f, plan in plans.items()}

    def _plain(self, feature: CompiledFeature, rows: Rows) -> pa.Table:
        tables, frames = self._tables(feature)
        return lined_up(self._database, feature, rows, feature_sql(feature, tables), tables, frames)

    def _from_plan(self, feature: CompiledFeature, plan: Plan, folds: pa.Table) -> pa.Table:
        parts = [self._rows.table.select(feature.spine.names), folds]
        for needed in feature.features_read:
            if prefix := plan.features.get(needed.name):
                parts.append(self._values[needed].rename_columns([prefix + name for name in needed.values.names]))
        swept, types = side_by_side(parts), plan.types | feature.spine.types
        relation = typed("__swept", Schema(tuple((name, types.get(name, "")) for name in swept.column_names)))
        if plan.row_wise is None:
            tables, frames = self._tables(feature)
            tables[SWEPT_TABLE] = f"(select distinct on ({quoted(feature.spine.names)}) * from {relation})"
            return lined_up(
                self._database, feature, self._rows, to_sql(plan.query, tables), tables, frames | {"__swept": swept}
            )
        # A value that is just one fold's result needs no trip through DuckDB.
        columns = {
            name: swept[fold] for name in feature.values.names if (fold := plan.column_named_by(plan.row_wise[name]))
        }
        if rest := feature.values.without(columns).types:
            outputs = ", ".join(f"({plan.row_wise[name]})::{type}" for name, type in rest.items())
            computed = self._database.table(f"select {outputs} from {relation} as {SPINE}", __swept=swept)
            columns |= dict(zip(rest, computed.columns, strict=True))
        return pa.table({name: columns[name] for name in feature.values.names})

    def _source_tables(self, feature: CompiledFeature) -> dict[str, str]:
        return {
            f"{REFS}.{source.name}": self._sources.relation(source, self._checks.through) for source in feature.sources
        }

    def _tables(self, feature: CompiledFeature) -> tuple[dict[str, str], dict[str, pa.Table]]:
        """What to read for each table that the feature names, and the Arrow tables behind that."""
        tables = self._source_tables(feature) | {SPINE_TABLE: distinct_spine(feature.spine)}
        frames: dict[str, pa.Table] = {}
        for needed in feature.features_read:
            frame = f"__feature_{len(frames)}_"
            frames[frame] = side_by_side([self._rows.table.select(needed.spine.names), self._values[needed]])
            relation = typed(frame, needed.table.schema)
            tables[f"{REFS}.{needed.name}"] = f"(select distinct on ({quoted(needed.spine.names)}) * from {relation})"
        return tables, frames

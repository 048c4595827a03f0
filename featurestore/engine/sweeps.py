"""Carry out the folds of many plans together, so that they share their reads and groupings. This loads Numba."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import duckdb
import pyarrow as pa

from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.sql import quote
from featurestore.engine.histories import HistoryReader
from featurestore.storage.arrays import micros
from featurestore.storage.database import keeps_order, typed
from featurestore.storage.parallel import CORES, Once, in_parallel
from featurestore.sweep.blocks import History
from featurestore.sweep.folds import SPINE, CannotSweep, Fold, Pairing
from featurestore.sweep.kernels import Ints
from featurestore.sweep.sweeping import Spine, sweep

Results = dict[tuple[Pairing, Fold], pa.Array | pa.ChunkedArray]


class Sweeper:
    def __init__(self, reader: HistoryReader) -> None:
        self._reader, self._rows, self._database = reader, reader.rows, reader.database
        self._once = Once()
        self._bare = {f"{quote(SPINE)}.{quote(name)}": name for name in self._rows.schema.names}

    def run(self, wanted: Iterable[tuple[Pairing, Fold]]) -> Results:
        """Raises CannotSweep if the data is such that SQL has to decide the result."""
        folds: dict[Pairing, list[Fold]] = defaultdict(list)
        for pairing, fold in dict.fromkeys(wanted):
            folds[pairing].append(fold)
        # One pairing's serial steps run beside another's, unless memory is short.
        threads = 1 if self._reader.buckets else min(CORES, 4) + 1
        try:
            done = in_parallel(lambda pairing: self._sweep(pairing, folds[pairing]), folds, threads)
        except duckdb.DataError, duckdb.InvalidInputException:
            # The row at fault may be one that the join would never have reached.
            raise CannotSweep("an expression fails on some row", "Use `try_cast` or `nullif` in it.") from None
        return {key: column for results in done for key, column in results.items()}

    def _sweep(self, pairing: Pairing, folds: Sequence[Fold]) -> Results:
        keys = [key.history for key in pairing.keys]
        common = frozenset.intersection(*(piece.run.guards for fold in folds for piece in fold.pieces))
        expressions = list(dict.fromkeys([*keys, *(sql for fold in folds for sql in fold.expressions())]))
        table = self._reader.read(pairing, expressions, sorted(common))
        history = History(expressions, table, self._hashes)
        del table
        spine_keys = tuple((key.spine, key.nulls_match) for key in pairing.keys)
        spine = self._once(spine_keys, lambda: self._spine(pairing))
        edges = {sql: self._edge(sql) for fold in folds for sql in fold.edges()}
        columns = sweep(folds, spine, edges, [history[sql].arrow for sql in keys], history)
        return {(pairing, fold): column for fold, column in zip(folds, columns, strict=True)}

    def _spine(self, pairing: Pairing) -> Spine:
        keys = [self._of_spine(key.spine) for key in pairing.keys]
        return Spine(keys, [key.nulls_match for key in pairing.keys], self._edge(f"{quote(SPINE)}.{quote(AS_OF)}"))

    def _edge(self, sql: str) -> Ints:
        def evaluate() -> Ints:
            if (column := self._of_spine(sql)).null_count:
                raise CannotSweep("a bound is NULL for some spine row")
            return micros(column)

        return self._once(("edge", sql), evaluate)

    def _of_spine(self, sql: str) -> pa.ChunkedArray:
        if sql in self._bare:
            return self._rows.table[self._bare[sql]]
        if not keeps_order(sql):
            raise CannotSweep("a key or a bound has a subquery", "Make that value a feature, and join it.")
        relation = typed("__rows", self._rows.schema)
        return self._database.table(f"select {sql} from {relation} as {SPINE}", __rows=self._rows.table).column(0)

    def _hashes(self, values: pa.Table) -> pa.ChunkedArray:
        return self._database.table("select hash(__values) from __values", __values=values).column(0)

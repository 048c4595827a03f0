"""A block of entities: its rows of both sides, gathered into arrays small enough to stay in the CPU's cache."""

import functools
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from featurestore.storage.arrays import Array, Mask, validity_of, values_of
from featurestore.storage.parallel import Once
from featurestore.sweep import kernels
from featurestore.sweep.folds import Bound, CannotSweep, Piece, Run
from featurestore.sweep.kernels import Ints

_LEAST, _MOST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


class HistoryColumn:
    def __init__(self, column: pa.ChunkedArray) -> None:
        self.arrow, self.type = column, column.type

    @functools.cached_property
    def values(self) -> Array:
        return values_of(self.arrow)

    @functools.cached_property
    def valid(self) -> Mask | None:
        return validity_of(self.arrow)

    @functools.cached_property
    def always_true(self) -> bool:
        return bool(self.values.all())

    @functools.cached_property
    def greatest_sum(self) -> int:
        """A bound on the size of any sum of these integers or decimals."""
        values = self.values if self.valid is None else self.values[self.valid]
        if values.ndim == 2:
            values, high = values.T
            if (high != values >> 63).any():
                raise CannotSweep("a number needs more than 64 bits", "Cast it to DOUBLE.")
        least, most = int(values.min(initial=0)), int(values.max(initial=0))
        if most > _MOST:
            raise CannotSweep("a number needs more than 63 bits", "Cast it to DOUBLE.")
        return max(-least, most) * len(values)


class History(dict[str, HistoryColumn]):
    """Columns by the SQL that they were read with. `hash_rows` gives a column of hashes for a table's rows."""

    def __init__(
        self, expressions: Sequence[str], table: pa.Table, hash_rows: Callable[[pa.Table], pa.ChunkedArray]
    ) -> None:
        super().__init__(zip(expressions, map(HistoryColumn, table.columns), strict=False))
        self.rows: int = table.num_rows
        self.hashes = functools.cache(
            lambda names: values_of(hash_rows(pa.table({str(n): self[sql].arrow for n, sql in enumerate(names)})))
        )


class Block:
    """`spine` and `history` are row numbers in order of entity, and the starts say where each entity's begin."""

    def __init__(
        self,
        spine: Ints,
        spine_starts: Ints,
        history: Ints,
        history_starts: Ints,
        edges: Mapping[str, Ints],
        columns: History,
    ) -> None:
        self.spine, self.history, self.size, self.columns = spine, history, len(spine), columns
        self._spine_starts, self._history_starts, self._edges = spine_starts, history_starts, edges
        self.once = Once()

    @functools.cached_property
    def ends(self) -> Ints:
        return np.repeat(self._spine_starts[1:], np.diff(self._spine_starts))

    def values(self, sql: str) -> Array:
        return self.once(("values", sql), lambda: self.columns[sql].values.take(self.history, axis=0))

    def valid(self, sql: str) -> Mask | None:
        valid = self.columns[sql].valid
        return None if valid is None else self.once(("valid", sql), lambda: valid.take(self.history))

    def hashes(self, expressions: tuple[str, ...]) -> Ints:
        hashes: Ints = self.columns.hashes(expressions).view(np.int64).take(self.history)
        return hashes

    def sort_key(self, sql: str) -> Ints:
        """Integers that sort as the values do in DuckDB, where NaN is the greatest and -0.0 is 0.0."""
        values = self.values(sql)
        if values.dtype.kind != "f":
            return np.ascontiguousarray(values[:, 0] if values.ndim == 2 else values, np.int64)
        bits = np.where(np.isnan(values), np.nan, values.astype(np.float64) + 0.0).view(np.int64)
        return bits ^ ((bits >> 63) & _MOST)

    def joined(self, pieces: Sequence[Piece], part: Callable[[Piece], Array]) -> Array:
        """An array with an element for each row of each piece."""
        return part(pieces[0]) if len(pieces) == 1 else np.concatenate([part(piece) for piece in pieces], axis=-1)

    def runs(self, pieces: Sequence[Piece], skip_nulls: bool) -> tuple[Ints, Ints]:
        spans = [self._span(*self._conditions(piece, skip_nulls)) for piece in pieces]
        lo, hi = spans[0] if len(spans) == 1 else map(np.concatenate, zip(*spans, strict=True))
        return lo, hi

    def counts(self, pieces: Sequence[Piece], skip_nulls: bool) -> Ints:
        key = ("counts", *(self._conditions(piece, skip_nulls) for piece in pieces))
        return self.once(key, lambda: kernels.counts(*self.runs(pieces, skip_nulls), self.size))

    def _conditions(self, piece: Piece, skip_nulls: bool) -> tuple[Run, str | None]:
        """Without those that every row meets, so that more folds find their runs already made."""
        guards = frozenset(guard for guard in piece.run.guards if not self.columns[guard].always_true)
        has_nulls = skip_nulls and self.columns[piece.value].valid is not None
        return Run(guards, piece.run.bounds), piece.value if has_nulls else None

    def _span(self, run: Run, not_null: str | None) -> tuple[Ints, Ints]:
        def work() -> tuple[Ints, Ints]:
            lo, hi = (
                self._limit(frozenset(b for b in run.bounds if b.starts == starts), starts) for starts in (True, False)
            )
            for mask in (*map(self.values, run.guards), *([self.valid(not_null)] if not_null else ())):
                hi = hi * mask
            return lo, hi

        return self.once(("span", run, not_null), work)

    def _limit(self, bounds: frozenset[Bound], starts: bool) -> Ints:
        def work() -> Ints:
            if not bounds:
                return np.repeat(
                    self._spine_starts[:-1] if starts else self._spine_starts[1:], np.diff(self._history_starts)
                )
            return functools.reduce(np.maximum if starts else np.minimum, map(self._position, bounds))

        return self.once(("limit", bounds, starts), work)

    def _position(self, bound: Bound) -> Ints:
        valid = self.valid(bound.time)
        stand_in = None if valid is None else _MOST if bound.starts != bound.null_passes else _LEAST

        def work() -> Ints:
            times = (
                self.values(bound.time) if valid is None else np.where(valid, self.values(bound.time), stand_in or 0)
            )
            edges = self.once(("edge", bound.edge), lambda: self._edges[bound.edge].take(self.spine))
            return kernels.search(times, self._history_starts, edges, self._spine_starts, bound.offset)

        return self.once(("position", bound.time, bound.edge, bound.offset, stand_in), work)

"""Run the folds of one pairing: group both sides by entity, then reduce block by block on every core."""

import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from featurestore.storage.arrays import Array, in_order
from featurestore.storage.parallel import Once, at_once, in_parallel
from featurestore.sweep import kernels
from featurestore.sweep.blocks import Block, History
from featurestore.sweep.entities import Entities
from featurestore.sweep.folds import CannotSweep, Fold
from featurestore.sweep.kernels import Ints
from featurestore.sweep.latest import latest_bounds, latest_rows
from featurestore.sweep.reducers import Parts, finish, reduce_block, work_of

BLOCK_ROWS = 2**16
_MOST_CHAINS = 16


class Spine:
    """The spine's side of a pairing. Every pairing with these keys shares it."""

    def __init__(self, keys: Sequence[pa.ChunkedArray], nulls_match: Sequence[bool], as_of: Ints) -> None:
        self.entities, self.rows = Entities(keys, nulls_match, len(as_of)), len(as_of)
        self._as_of, self._once = as_of, Once()

    def chains(self, edges: Mapping[str, Ints]) -> list[tuple[Ints, Ints]]:
        """The rows in order of entity and as_of, and where each entity's start.

        They come in parts along each of which these edges rise. Month ends call for a few.
        """
        doubtful = {sql: edge for sql, edge in sorted(edges.items()) if edge is not self._as_of}
        return self._once(tuple(doubtful), lambda: self._chains(list(doubtful.values())))

    def _grouped(self) -> tuple[Ints, Ints]:
        by_time, codes = in_order(self._as_of)[0], self.entities.codes
        order, starts = kernels.group(codes if by_time is None else codes[by_time], self.entities.count)
        return order if by_time is None else by_time[order], starts

    def _chains(self, edges: list[Ints]) -> list[tuple[Ints, Ints]]:
        order, starts = self._once("grouped", self._grouped)
        chain = kernels.chains(np.stack([edge[order] for edge in edges]), starts, _MOST_CHAINS) if edges else None
        if chain is None or not (last := int(chain.max(initial=0))):
            return [(order, starts)]
        if last == _MOST_CHAINS:
            raise CannotSweep("its bounds do not rise with `as_of`", "Bound it by `as_of` alone.")
        return [
            (order[mask], np.r_[0, np.cumsum(mask)][starts]) for mask in (chain == number for number in range(last + 1))
        ]


def sweep(
    folds: Sequence[Fold], spine: Spine, edges: Mapping[str, Ints], keys: Sequence[pa.ChunkedArray], history: History
) -> list[pa.Array | pa.ChunkedArray]:
    """Each fold's result, in the spine's own order."""
    codes, works = spine.entities.find(keys, history.rows), dict.fromkeys(map(work_of, folds))
    results: dict[Fold, Parts] = {}
    for work in works:
        if (bounds := latest_bounds(work)) and (
            rows := latest_rows(work, bounds, history, codes, spine.entities, edges)
        ) is not None:
            results[work] = (rows,)
    if rest := [work for work in works if work not in results]:
        results |= _in_blocks(rest, spine, edges, codes, history)
    return in_parallel(lambda fold: finish(fold, results[work_of(fold)], history), folds)


def _in_blocks(
    works: list[Fold], spine: Spine, edges: Mapping[str, Ints], codes: Ints, history: History
) -> dict[Fold, Parts]:
    chains, grouped = at_once(lambda: spine.chains(edges), lambda: kernels.group(codes, spine.entities.count))
    order, starts = grouped
    results = {work: _Result(spine.rows) for work in works}

    def reduce(bounds: tuple[Ints, Ints, int, int]) -> None:
        rows, row_starts, first, last = bounds
        own, theirs = row_starts[first : last + 1], starts[first : last + 1]
        block = Block(
            rows[own[0] : own[-1]], own - own[0], order[theirs[0] : theirs[-1]], theirs - theirs[0], edges, history
        )
        for work, result in results.items():
            result.put(block.spine, reduce_block(work, block))

    in_parallel(reduce, [(*chain, *span) for chain in chains for span in _blocks(chain[1] + starts)])
    return {work: result.parts for work, result in results.items()}


def _blocks(rows_before: Ints) -> Iterator[tuple[int, int]]:
    """Ranges of entities with about BLOCK_ROWS rows in each."""
    cuts = np.searchsorted(rows_before, np.arange(BLOCK_ROWS, rows_before[-1], BLOCK_ROWS))
    return itertools.pairwise(dict.fromkeys([0, *cuts.tolist(), len(rows_before) - 1]))


class _Result:
    def __init__(self, rows: int) -> None:
        self._rows, self._lock = rows, threading.Lock()
        self.parts: tuple[Array, ...] = ()

    def put(self, rows: Ints, parts: tuple[Array, ...]) -> None:
        with self._lock:
            self.parts = self.parts or tuple(np.empty(self._rows, part.dtype) for part in parts)
        for whole, part in zip(self.parts, parts, strict=True):
            whole[rows] = part

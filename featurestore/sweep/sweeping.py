"""Run the folds of one pairing: group both sides by entity, then reduce block by block on every core."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from featurestore.storage.arrays import Array
from featurestore.storage.parallel import in_parallel
from featurestore.sweep import kernels
from featurestore.sweep.blocks import Block, History
from featurestore.sweep.entities import Entities
from featurestore.sweep.folds import CannotSweep, Fold
from featurestore.sweep.kernels import Ints
from featurestore.sweep.reducers import finish, reduce_block, work_of

BLOCK_ROWS = 2**16
_MOST_CHAINS = 16


class GroupedSpine:
    """Spine rows in order of entity and then of as_of. Every pairing with these keys shares it."""

    def __init__(self, keys: Sequence[pa.ChunkedArray], nulls_match: Sequence[bool], as_of: Ints) -> None:
        self.entities = Entities(keys, nulls_match, len(as_of))
        by_time = None if (as_of[1:] >= as_of[:-1]).all() else np.argsort(as_of)
        codes = self.entities.codes
        self.order, self.starts = kernels.group(codes if by_time is None else codes[by_time], self.entities.count)
        self.order = self.order if by_time is None else by_time[self.order]

    def chains(self, edges: list[Ints]) -> list[tuple[Ints, Ints]]:
        """The rows and their starts, in parts along each of which these edges rise. Month ends call for a few."""
        chain = (
            kernels.chains(np.stack([edge[self.order] for edge in edges]), self.starts, _MOST_CHAINS) if edges else None
        )
        if chain is None or not (last := int(chain.max(initial=0))):
            return [(self.order, self.starts)]
        if last == _MOST_CHAINS:
            raise CannotSweep("its bounds do not rise with `as_of`", "Bound it by `as_of` alone.")
        masks = (chain == number for number in range(last + 1))
        return [(self.order[mask], np.r_[0, np.cumsum(mask)][self.starts]) for mask in masks]


def sweep(
    folds: Sequence[Fold],
    spine: GroupedSpine,
    chains: list[tuple[Ints, Ints]],
    edges: Mapping[str, Ints],
    keys: Sequence[pa.ChunkedArray],
    history: History,
) -> list[pa.Array | pa.ChunkedArray]:
    """Each fold's result, in the spine's own order."""
    order, starts = kernels.group(spine.entities.find(keys, history.rows), spine.entities.count)
    results = {work_of(fold): _Result(len(spine.order)) for fold in folds}

    def reduce(bounds: tuple[Ints, Ints, int, int]) -> None:
        rows, row_starts, first, last = bounds
        own, theirs = row_starts[first : last + 1], starts[first : last + 1]
        block = Block(
            rows[own[0] : own[-1]], own - own[0], order[theirs[0] : theirs[-1]], theirs - theirs[0], edges, history
        )
        for work, result in results.items():
            result.put(block.spine, reduce_block(work, block))

    in_parallel(reduce, [(*chain, *span) for chain in chains for span in _blocks(chain[1] + starts)])
    return in_parallel(lambda fold: finish(fold, results[work_of(fold)].parts, history), folds)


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

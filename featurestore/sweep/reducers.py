"""Each kind of fold: its work on one block, and how the blocks' results become an Arrow column."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from featurestore.storage.arrays import Array, take, to_arrow
from featurestore.sweep import kernels
from featurestore.sweep.blocks import Block, History
from featurestore.sweep.folds import Fold, Piece, UnbrokenTie
from featurestore.sweep.kernels import Ints

Parts = tuple[Array, ...]
"""Arrays with an element for each spine row."""
_LIMB = 32


def work_of(fold: Fold) -> Fold:
    """The fold, less what does not affect the work on a block. Picks of several columns then share their winners."""
    if fold.kind == "pick":
        return replace(fold, pieces=tuple(piece._replace(value="") for piece in fold.pieces))
    return fold


def reduce_block(fold: Fold, block: Block) -> Parts:
    with np.errstate(all="ignore"):
        return _REDUCERS[fold.kind](fold, block)


def finish(fold: Fold, parts: Parts, columns: History) -> pa.Array | pa.ChunkedArray:
    if fold.kind in ("count", "distinct"):
        return to_arrow(parts[0])
    type = columns[fold.pieces[0].value].type
    if fold.kind == "pick" or fold.position != "between":
        values = pa.chunked_array([chunk for piece in fold.pieces for chunk in columns[piece.value].arrow.chunks], type)
        return take(values, parts[0])
    valid, value, *high = parts
    if fold.kind == "sum" and (high or pa.types.is_decimal(type)):
        type = pa.decimal128(38, getattr(type, "scale", 0))
    if fold.kind in ("sum", "quantile") and pa.types.is_decimal(type):
        return to_arrow(np.stack([value, high[0] if high else value >> 63], axis=1), valid, type)
    return to_arrow(value, valid)


def _count(fold: Fold, block: Block) -> Parts:
    return (block.counts(fold.pieces, skip_nulls=False),)


def _values(fold: Fold, block: Block, dtype: type[np.generic]) -> Array:
    def part(piece: Piece) -> Array:
        values = block.values(piece.value)
        return np.ascontiguousarray(values[:, 0] if values.ndim == 2 else values, dtype)

    return block.joined(fold.pieces, part)


def _total(fold: Fold, block: Block) -> Parts:
    """The sum as a float, as a 64-bit integer, or as the low and high halves of a 128-bit one."""
    runs, columns = block.runs(fold.pieces, skip_nulls=True), [block.columns[piece.value] for piece in fold.pieces]
    if pa.types.is_floating(columns[0].type):
        return (kernels.float_sums(*runs, _values(fold, block, np.float64), block.ends),)
    values = _values(fold, block, np.int64)
    if sum(column.greatest_sum for column in columns) < 2**62:
        return (kernels.integer_sums(*runs, values, block.size),)
    low, high = (kernels.integer_sums(*runs, limb, block.size) for limb in (values & (2**_LIMB - 1), values >> _LIMB))
    high = high + (low >> _LIMB)
    return (high << _LIMB) | (low & (2**_LIMB - 1)), high >> _LIMB


def _sum(fold: Fold, block: Block) -> Parts:
    total = block.once(("total", fold.pieces), lambda: _total(fold, block))
    return block.counts(fold.pieces, skip_nulls=True) > 0, *total


def _mean(fold: Fold, block: Block) -> Parts:
    valid, total, *high = _sum(fold, block)
    if high:
        total = (high[0] + (total < 0)) * 2.0**64 + total
    count, scale = (
        block.counts(fold.pieces, skip_nulls=True),
        getattr(block.columns[fold.pieces[0].value].type, "scale", 0),
    )
    return valid, total / (count * 10.0**scale if scale else count)


def _variance(fold: Fold, block: Block) -> Parts:
    def work() -> Array:
        runs = block.runs(fold.pieces, skip_nulls=True)
        return kernels.squared_deviations(*runs, _values(fold, block, np.float64), block.ends)

    count, squares = block.counts(fold.pieces, skip_nulls=True), block.once(("squares", fold.pieces), work)
    return count > fold.sample, np.where(count > 1, squares / (count - fold.sample), 0.0)


def _codes(fold: Fold, block: Block) -> tuple[Ints, Ints]:
    """Each row's value as its rank among the distinct ones, and a row for each rank."""

    def work() -> tuple[Ints, Ints]:
        lo, hi = block.runs(fold.pieces, skip_nulls=True)
        rows = np.flatnonzero(lo < hi)
        keys = block.joined(fold.pieces, lambda piece: block.sort_key(piece.order[0]))[rows]
        distinct, ranks = np.unique(keys, return_inverse=True)
        codes, examples = np.zeros(len(lo), np.int64), np.full(max(len(distinct), 1), -1)
        codes[rows], examples[ranks] = ranks, rows
        return codes, examples

    return block.once(("codes", fold.pieces), work)


def _distinct(fold: Fold, block: Block) -> Parts:
    codes, examples = _codes(fold, block)
    return (kernels.distinct_counts(*block.runs(fold.pieces, skip_nulls=True), codes, len(examples), block.size),)


def _quantile(fold: Fold, block: Block) -> Parts:
    count, (codes, examples) = block.counts(fold.pieces, skip_nulls=True), _codes(fold, block)
    place = (count - 1) * float(fold.fraction)
    below, above = np.floor(place).astype(np.int64), np.ceil(place).astype(np.int64)
    discrete = np.maximum(-(-count * fold.fraction.numerator // fold.fraction.denominator), 1) - 1
    ranks = {"between": [below, above], "below": [below], "above": [above], "discrete": [discrete]}[fold.position]
    rows = examples[kernels.ranked(*block.runs(fold.pieces, skip_nulls=True), codes, len(examples), np.stack(ranks))]
    if fold.position != "between":
        return (_history_rows(np.where(count > 0, rows[0], -1), fold, block),)
    type = block.columns[fold.pieces[0].value].type
    exact = np.int64 if pa.types.is_decimal(type) else np.float32 if type == pa.float32() else np.float64
    low, high = np.append(_values(fold, block, exact), exact(0))[rows]
    share = place - below
    if pa.types.is_decimal(type):
        between = kernels.between_decimals(low, high, share)
    else:
        between = (low.astype(np.float64) * (1 - share) + high.astype(np.float64) * share).astype(exact)
    return count > 0, np.where(below == above, low, between)


def _pick(fold: Fold, block: Block) -> Parts:
    def levels(piece: Piece) -> Array:
        keys: list[Array] = []
        for place, (sql, greatest, nulls_win) in enumerate(
            zip(piece.order, fold.greatest, fold.nulls_win, strict=True)
        ):
            key, valid = block.sort_key(sql) if greatest else ~block.sort_key(sql), block.valid(sql)
            if any(block.columns[other.order[place]].valid is not None for other in fold.pieces):
                valid = np.ones(len(key), np.bool_) if valid is None else valid
                keys, key = [*keys, (valid != nulls_win).astype(np.int64)], key * valid
            keys.append(key)
        return keys[0][None] if len(keys) == 1 else np.array(keys, np.int64).reshape(len(keys), len(block.history))

    runs, keys = block.runs(fold.pieces, skip_nulls=False), block.joined(fold.pieces, levels)
    rows, tied = kernels.winners(*runs, keys, block.ends)
    if tied and fold.tie_values:
        # If the rows that tie with the greatest and the least hash have one hash, they all have.
        hashes = block.joined(fold.pieces, lambda _: block.hashes(fold.tie_values))
        ends = [kernels.winners(*runs, np.vstack([keys, last]), block.ends)[0] for last in (hashes, ~hashes)]
        if (differs := hashes[ends[0]] != hashes[ends[1]]).any():
            raise UnbrokenTie(block.spine[differs])
    return (_history_rows(rows, fold, block),)


def _history_rows(rows: Ints, fold: Fold, block: Block) -> Ints:
    """From places in the block to places in the pieces' whole columns, one after another. -1 stays."""
    length = block.columns.rows
    return np.concatenate([*(block.history + piece * length for piece in range(len(fold.pieces))), [-1]]).take(rows)


_REDUCERS: dict[str, Callable[[Fold, Block], Parts]] = {
    "count": _count,
    "sum": _sum,
    "mean": _mean,
    "variance": _variance,
    "distinct": _distinct,
    "quantile": _quantile,
    "pick": _pick,
}

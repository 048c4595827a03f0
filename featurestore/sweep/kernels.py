"""The loops of the sweep. Importing this loads Numba.

Spine rows are in order of entity and then of as_of. A run is the positions from `lo` up to `hi`, and is empty unless
lo < hi. `ends` has, for each position, the position at which its entity's rows end.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def _kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    try:
        compiled: Function = numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function)
    except RuntimeError:  # There is no folder that Numba may keep its cache in.
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    return compiled


def _inline[Function: Callable[..., Any]](function: Function) -> Function:
    compiled: Function = numba.njit(inline="always", error_model="numpy")(function)
    return compiled


@_inline
def _at(index: Any) -> Any:
    """Unsigned, so that Numba does not test for an index from the end."""
    return np.uint64(index)


@_kernel
def group(codes: Ints, groups: int) -> tuple[Ints, Ints]:
    """The rows in order of their codes, and where each code's rows start. Stable. A code out of range is dropped."""
    cursor = np.zeros(groups + 1, np.int64)
    for code in codes:
        if _at(code) < _at(groups):
            cursor[_at(code + 1)] += 1
    starts = np.cumsum(cursor)
    cursor[:] = starts
    order = np.empty(starts[groups], np.int64)
    for row, code in enumerate(codes):
        if _at(code) < _at(groups):
            order[_at(cursor[_at(code)])] = row
            cursor[_at(code)] += 1
    return order, starts


@_kernel
def search(times: Ints, history_starts: Ints, edges: Ints, spine_starts: Ints, offset: int) -> Ints:
    """For each history row, the first of its entity's positions with time < edge + offset."""
    found = np.empty(len(times), np.int64)
    for entity in range(len(spine_starts) - 1):
        first, size = spine_starts[entity], spine_starts[entity + 1] - spine_starts[entity]
        start, end = _at(history_starts[entity]), _at(history_starts[entity + 1])
        for row in range(start, end):
            found[row] = first
        # Every row takes each step of the binary search in turn, so that no load waits for the one before.
        while size > 0:
            half = max(size >> 1, 1)
            for row in range(start, end):
                found[row] += half & -np.int64(edges[_at(found[row] + half - 1)] + offset <= times[row])
            size -= half
    return found


@_kernel
def latest(times: Ints, codes: Ints, edges: Ints, spine_codes: Ints, offset: int, groups: int) -> tuple[Ints, bool]:
    """For each edge its entity's last row with time < edge + offset, and whether one tied. Both sides are in order."""
    last, found = np.full(groups + 1, -1, np.int64), np.empty(len(edges), np.int64)
    row, tied, first_at_this_time = 0, False, 0
    for place in range(len(edges)):
        while row < len(times) and times[_at(row)] < edges[place] + offset:
            code = min(_at(codes[_at(row)]), _at(groups))
            if times[_at(row)] != times[_at(first_at_this_time)]:
                first_at_this_time = row
            elif last[code] >= first_at_this_time and code < _at(groups):
                tied = True
            last[code], row = row, row + 1
        found[place] = last[_at(spine_codes[place])]
    return found, tied


@_kernel
def chains(edges: Ints, starts: Ints, most: int) -> Ints:
    """Deal each entity's rows into chains along which every edge rises. `most` marks a row that none can take."""
    chain, last = np.zeros(edges.shape[1], np.int64), np.empty(most, np.int64)
    for entity in range(len(starts) - 1):
        used = 0
        for row in range(starts[entity], starts[entity + 1]):
            while chain[row] < used and _falls(edges, last[chain[row]], row):
                chain[row] += 1
            if chain[row] < most:
                last[chain[row]], used = row, max(used, chain[row] + 1)
    return chain


@_inline
def _falls(edges: Ints, earlier: int, later: int) -> bool:
    falls = False
    for edge in range(len(edges)):
        falls |= edges[edge, later] < edges[edge, earlier]
    return falls


@_kernel
def counts(lo: Ints, hi: Ints, size: int) -> Ints:
    change = np.zeros(size + 1, np.int64)
    for row in range(len(lo)):
        present = np.int64(lo[row] < hi[row])
        change[_at(lo[row])] += present
        change[_at(hi[row])] -= present
    return _accumulate(change)


@_kernel
def integer_sums(lo: Ints, hi: Ints, values: Ints, size: int) -> Ints:
    """Exact wherever the sum itself fits in 64 bits, since what wraps around on the way wraps back."""
    change = np.zeros(size + 1, np.int64)
    for row in range(len(lo)):
        value = values[row] & -np.int64(lo[row] < hi[row])
        change[_at(lo[row])] += value
        change[_at(hi[row])] -= value
    return _accumulate(change)


@_inline
def _accumulate(change: Ints) -> Ints:
    total = 0
    for position in range(len(change)):
        total += change[position]
        change[position] = total
    return change[:-1]


@_inline
def _spread(lo: Ints, hi: Ints, ends: Ints, state: Any, merge: Callable[[Any, int, int], None]) -> None:
    """Merge each row into every position of its run, without ever taking one out again.

    The state has a slot for each node of a segment tree, whose leaves are the results, then one for each position, for
    the runs that go on to their entity's end, then one for each row.
    """
    size, tree_is_used = len(ends), False
    for row in range(len(lo)):
        left, right, own = lo[row], hi[row], 3 * size + row
        if left < right and right == ends[_at(left)]:
            merge(state, 2 * size + left, own)
        elif left < right:
            left, right, tree_is_used = left + size, right + size, True
            while left < right:
                if left & 1:
                    merge(state, left, own)
                if right & 1:
                    merge(state, right - 1, own)
                left, right = (left + 1) >> 1, right >> 1
    for node in range(2, 2 * size if tree_is_used else 0):
        merge(state, node, node >> 1)
    for position in range(size):
        if position and ends[position - 1] == ends[position]:
            merge(state, 2 * size + position, 2 * size + position - 1)
        merge(state, size + position, 2 * size + position)


@_inline
def _add(slots: Floats, into: int, other: int) -> None:
    slots[_at(into)] += slots[_at(other)]


@_kernel
def float_sums(lo: Ints, hi: Ints, values: Floats, ends: Ints) -> Floats:
    size = len(ends)
    slots = np.zeros(3 * size + len(lo))
    for row in range(len(lo)):
        slots[3 * size + row] = values[row]
    _spread(lo, hi, ends, slots, _add)
    return slots[size : 2 * size]


@_inline
def _pool(slots: Floats, into: int, other: int) -> None:
    """A slot has a count, one of its values, the mean less that value, and the sum of squared deviations."""
    a, b = _at(into), _at(other)
    if slots[a, 0] == 0:
        for part in range(4):
            slots[a, part] = slots[b, part]
    elif slots[b, 0] > 0:
        # Means are kept relative to a value, so that a small spread of large numbers loses no digits.
        gap = (slots[b, 1] - slots[a, 1]) + (slots[b, 2] - slots[a, 2])
        share = slots[b, 0] / (slots[a, 0] + slots[b, 0])
        slots[a, 3] += slots[b, 3] + gap * gap * slots[a, 0] * share
        slots[a, 2] += gap * share
        slots[a, 0] += slots[b, 0]


@_kernel
def squared_deviations(lo: Ints, hi: Ints, values: Floats, ends: Ints) -> Floats:
    size = len(ends)
    slots = np.zeros((3 * size + len(lo), 4))
    for row in range(len(lo)):
        slots[3 * size + row, 0], slots[3 * size + row, 1] = 1.0, values[row]
        slots[3 * size + row, 3] = values[row] - values[row]  # NaN, for a value that is not finite.
    _spread(lo, hi, ends, slots, _pool)
    return slots[size : 2 * size, 3].copy()


@_inline
def _prefer(slots: Ints, into: int, other: int) -> None:
    """A slot has its keys, and then its row or -1. Slot 0 is not in the tree, and notes whether two rows tied."""
    a, b, last = _at(into), _at(other), slots.shape[1] - 1
    level = 0
    while level < last and slots[a, level] == slots[b, level]:
        level += 1
    if slots[b, last] >= 0:
        if level == last and slots[a, last] >= 0:
            slots[0, last] = 0
        if slots[a, last] < 0 or slots[b, level] > slots[a, level]:
            for part in range(last + 1):
                slots[a, part] = slots[b, part]


@_kernel
def winners(lo: Ints, hi: Ints, keys: Ints, ends: Ints) -> tuple[Ints, bool]:
    """At each position the row with the greatest keys, or -1, and whether any two rows were found to tie."""
    size, levels = len(ends), len(keys)
    slots = np.full((3 * size + len(lo) + 1, levels + 1), -1, np.int64)
    for row in range(len(lo)):
        for level in range(levels):
            slots[3 * size + row, level] = keys[level, row]
        slots[3 * size + row, levels] = row
    _spread(lo, hi, ends, slots, _prefer)
    return slots[size : 2 * size, levels].copy(), size > 0 and slots[0, levels] == 0


@_inline
def _comings_and_goings(lo: Ints, hi: Ints, size: int) -> tuple[Ints, Ints, Ints, Ints]:
    coming, coming_starts = group(np.where(lo < hi, lo, -1), size)
    going, going_starts = group(np.where(lo < hi, hi, -1), size)
    return coming, coming_starts, going, going_starts


@_kernel
def distinct_counts(lo: Ints, hi: Ints, codes: Ints, kinds: int, size: int) -> Ints:
    coming, coming_starts, going, going_starts = _comings_and_goings(lo, hi, size)
    held, found, present = np.zeros(kinds, np.int64), np.empty(size, np.int64), 0
    for position in range(size):
        for row in going[going_starts[position] : going_starts[position + 1]]:
            held[codes[row]] -= 1
            present -= held[codes[row]] == 0
        for row in coming[coming_starts[position] : coming_starts[position + 1]]:
            present += held[codes[row]] == 0
            held[codes[row]] += 1
        found[position] = present
    return found


@_kernel
def ranked(lo: Ints, hi: Ints, codes: Ints, kinds: int, ranks: Ints) -> Ints:
    """For each row of `ranks` and each position, the code with that many present below it. Codes sort as values do."""
    size = ranks.shape[1]
    coming, coming_starts, going, going_starts = _comings_and_goings(lo, hi, size)
    span = 1
    while span <= kinds:
        span *= 2
    fenwick, found = np.zeros(span, np.int64), np.zeros(ranks.shape, np.int64)
    for position in range(size):
        for row in going[going_starts[position] : going_starts[position + 1]]:
            _tally(fenwick, codes[row], -1)
        for row in coming[coming_starts[position] : coming_starts[position + 1]]:
            _tally(fenwick, codes[row], 1)
        for which in range(len(ranks)):
            code, left, step = 0, ranks[which, position], span >> 1
            while step:
                below = fenwick[_at(code + step)]
                passes = -int(below <= left)
                code, left, step = code + (step & passes), left - (below & passes), step >> 1
            found[which, position] = min(code, kinds - 1)
    return found


@_inline
def _tally(fenwick: Ints, code: int, change: int) -> None:
    node = code + 1
    while node < len(fenwick):
        fenwick[_at(node)] += change
        node += node & -node


@functools.partial(_kernel, fastmath={"contract"})
def between_decimals(low: Ints, high: Ints, share: Floats) -> Ints:
    """DuckDB truncates here, after one fused multiply and add, so the last digit depends on doing just the same."""
    found = np.empty(len(low), np.int64)
    for row in range(len(low)):
        found[row] = np.int64(np.float64(low[row]) + np.float64(high[row] - low[row]) * share[row])
    return found

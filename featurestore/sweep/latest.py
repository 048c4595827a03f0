"""The commonest pick, the latest row before a time, needs no grouping: one pass through both sides in order of time."""

from collections.abc import Mapping

import numpy as np

from featurestore.storage.arrays import Mask, in_order
from featurestore.sweep import kernels
from featurestore.sweep.blocks import History
from featurestore.sweep.entities import Entities
from featurestore.sweep.folds import Bound, Fold
from featurestore.sweep.kernels import Ints


def latest_bounds(fold: Fold) -> list[Bound] | None:
    """If the fold takes the latest row by the time that bounds it: that bound, then any that end its life."""
    (run, _, order), *others = fold.pieces
    if fold.kind != "pick" or others or not order or not fold.greatest[0]:
        return None
    bounds = sorted(run.bounds, key=lambda bound: not bound.starts)
    on_the_order = all(bound.time == order[0] and not bound.null_passes for bound in bounds)
    return bounds if on_the_order and sum(bound.starts for bound in bounds) == 1 else None


def latest_rows(
    fold: Fold, bounds: list[Bound], history: History, codes: Ints, spine: Entities, edges: Mapping[str, Ints]
) -> Ints | None:
    """The row that each spine row picks, or -1. None if rows tie, and the fold has more to say about that."""
    (start, *ends), times = bounds, history[bounds[0].time]
    masks: list[Mask] = [history[guard].values for guard in fold.pieces[0].run.guards if not history[guard].always_true]
    for mask in masks if times.valid is None else [*masks, times.valid]:
        codes = np.where(mask, codes, -1)
    (by_time, sorted_times), (by_edge, sorted_edges) = in_order(times.values), in_order(edges[start.edge])
    history_side = _read_only(sorted_times), _read_only(codes if by_time is None else codes[by_time])
    spine_side = _read_only(sorted_edges), _read_only(spine.codes if by_edge is None else spine.codes[by_edge])
    found, tied = kernels.latest(*history_side, *spine_side, start.offset, spine.count)
    if tied and (fold.tie_values or len(fold.greatest) > 1):
        return None
    rows = found if by_time is None else np.where(found < 0, -1, by_time.take(found))
    if by_edge is not None:
        rows[by_edge] = rows.copy()
    for end in ends if history.rows else ():
        rows[times.values[rows] < edges[end.edge] + end.offset] = -1
    return rows


def _read_only(values: Ints) -> Ints:
    """As Arrow's are, since Numba would compile the kernel once for each mix."""
    view = values.view()
    view.flags.writeable = False
    return view

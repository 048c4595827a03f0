"""Decide which features are worth sweeping. Whichever way they run, their values are the same."""

import logging
import sys
from collections.abc import Mapping

import duckdb

from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.histories import HistoryReader
from featurestore.storage.database import Database
from featurestore.sweep.folds import Pairing
from featurestore.sweep.planner import plan_query, plan_timeline
from featurestore.sweep.plans import Leftover, Plan

log = logging.getLogger("featurestore")

# Rough costs in seconds, from benchmarks/. They decide only which of two right ways is taken.
_LOADING_NUMBA = 0.7
_PLANNING = 0.02
_A_PAIR = 4e-9
_A_PAIR_FOR_EACH_FOLD = 2e-9
_RANKING_A_PAIR = 6e-8
_A_ROW = 6e-7
MANY_PAIRS = 10**9

_forgone: list[float] = []
"""What this process has spent on plain SQL to avoid loading Numba. It is likely to spend as much again."""


def plan_of(feature: CompiledFeature, database: Database) -> Plan:
    """The database must be the one that the feature was compiled in."""
    if reason := _as_written_because(feature):
        return Plan(feature.query, feature.spine, leftovers=[Leftover(*reason, None)], as_written=True)
    refs = {name: ref.table for name, ref in feature.refs.items()}
    try:
        if feature.timeline:
            return plan_timeline(feature.timeline, feature.spine, feature.values, refs, database)
        return plan_query(feature.query, feature.spine, feature.spine_key, refs, database)
    except duckdb.BinderException:
        unplanned = Leftover("DuckDB gives a part of it no type on its own", "", None)
        return Plan(feature.query, feature.spine, leftovers=[unplanned], as_written=True)


def _as_written_because(feature: CompiledFeature) -> tuple[str, str] | None:
    if feature.has_waived_errors:
        return "it has a waiver, and only what is proved is swept", "Fix what the waiver covers."
    if feature.has_collation:
        return "it compares text under a collation", "Normalise the text in its source, as with `lower`."
    return None


def worth_planning(spine_rows: int, source_rows: int) -> bool:
    return spine_rows * source_rows * _A_PAIR + spine_rows * _A_ROW > _PLANNING / 4


def worth_sweeping(
    plans: Mapping[CompiledFeature, Plan], source_rows: Mapping[CompiledFeature, int], reader: HistoryReader
) -> bool:
    """Whether plain SQL would take longer than getting the sweep ready does."""
    start = (
        _PLANNING if "featurestore.sweep.kernels" in sys.modules else max(_LOADING_NUMBA - 2 * sum(_forgone), _PLANNING)
    )
    seconds = sum(
        (len(reader.rows) + source_rows[feature] / 8) * _A_ROW for feature, plan in plans.items() if plan.folds
    )
    pairs: dict[Pairing, int] = {}
    for feature, plan in plans.items():
        if feature.timeline and feature.timeline.has_one_clock:
            continue
        a_pair = _RANKING_A_PAIR if feature.timeline else _A_PAIR
        for pairing in {pairing for pairing, _ in plan.folds} - plan.linear:
            if seconds <= start:
                pairs[pairing] = pairs[pairing] if pairing in pairs else reader.pairs(pairing)
                folds = sum(
                    3 if fold.kind in ("distinct", "quantile") else 1 for own, fold in plan.folds if own == pairing
                )
                seconds += pairs[pairing] * (a_pair + folds * _A_PAIR_FOR_EACH_FOLD)
    if _PLANNING < seconds <= start:
        _forgone.append(seconds)
    return seconds > start


def warn_of_many_pairs(feature: CompiledFeature, leftovers: list[Leftover], reader: HistoryReader) -> None:
    for pairing, leftover in {leftover.pairing: leftover for leftover in reversed(leftovers)}.items():
        if pairing and (pairs := reader.pairs(pairing)) >= MANY_PAIRS:
            message = "%s is about to join %.1f billion pairs of rows, because %s. %s"
            log.warning(message, feature.path, pairs / 1e9, leftover.reason, leftover.change)

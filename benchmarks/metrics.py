"""Time the metrics, beside scikit-survival and hazardous where those are installed and compute the same thing."""

import argparse
import importlib.util
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks import machine
from benchmarks.arguments import positive_integer
from benchmarks.markdown import seconds, table
from featurestore import metrics
from featurestore.metrics import binary, numeric

HORIZON = 2.0
Job = Callable[[], object]


class Sample:
    def __init__(self, rows: int) -> None:
        rng = np.random.default_rng(0)
        self.risk = rng.uniform(0.02, 0.6, rows)
        times = rng.exponential([np.full(rows, 4.0), 1 / self.risk, np.full(rows, 6.0)])
        self.time, self.event = times.min(axis=0), times.argmin(axis=0)
        self.outcome = (self.event == 1) & (self.time <= HORIZON)


def contests(sample: Sample) -> Iterator[tuple[str, Job, str, Job]]:
    """scikit-survival's Brier score and AUC know one event only, so there every ending counts as it."""
    time, event, risk = sample.time, sample.event, sample.risk
    any_event = (event > 0).astype(int)
    if importlib.util.find_spec("sksurv"):
        from sksurv import metrics as theirs
        from sksurv import nonparametric, util

        def incidence() -> float:
            times, curves = nonparametric.cumulative_incidence_competing_risks(event, time)
            return curves[1][np.searchsorted(times, HORIZON, "right") - 1]

        y = util.Surv.from_arrays(event > 0, time)
        yield (
            "Incidence",
            lambda: metrics.cumulative_incidence(time, event, horizon=HORIZON),
            "scikit-survival",
            incidence,
        )
        yield (
            "Brier score, one event",
            lambda: metrics.brier_score(time, any_event, risk, horizon=HORIZON),
            "scikit-survival",
            lambda: theirs.brier_score(y, y, 1 - risk, [HORIZON])[1][0],
        )
        yield (
            "ROC-AUC, one event",
            lambda: metrics.roc_auc(time, any_event, risk, horizon=HORIZON),
            "scikit-survival",
            lambda: theirs.cumulative_dynamic_auc(y, y, risk, [HORIZON])[0][0],
        )
    if importlib.util.find_spec("hazardous"):
        from hazardous.metrics import brier_score_incidence

        records = {"event": event, "duration": time}
        yield (
            "Brier score, competing events",
            lambda: metrics.brier_score(time, event, risk, horizon=HORIZON),
            "hazardous",
            lambda: brier_score_incidence(records, records, risk[:, None], np.array([HORIZON]), 1)[0],
        )


def alone(sample: Sample) -> Iterator[tuple[str, Job]]:
    time, event, risk, outcome = sample.time, sample.event, sample.risk, sample.outcome
    yield "`roc_auc`", lambda: metrics.roc_auc(time, event, risk, horizon=HORIZON)
    for name in ("pr_auc", "recall_at_top", "gain_curve", "log_loss", "calibration_slope", "calibration_curve"):
        yield f"`binary.{name}`", lambda name=name: getattr(binary, name)(outcome, risk)
    yield "`numeric.r2`", lambda: numeric.r2(time, risk, training_mean=1)
    tenth = slice(len(time) // 10)
    yield (
        f"`intervals`: 1,000 resamples of {len(time) // 10:,} rows",
        lambda: metrics.intervals(time[tenth], event[tenth], risk[tenth], horizon=HORIZON, base_rate=0.3),
    )


def timed(job: Job, runs: int) -> tuple[object, float]:
    return job(), statistics.median(timeit.repeat(job, number=1, repeat=runs))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.metrics", description=__doc__)
    parser.add_argument("--rows", type=positive_integer, default=1_000_000)
    parser.add_argument("--runs", type=positive_integer, default=3)
    options = parser.parse_args()
    sample, rows, agree = Sample(options.rows), [], True
    for name, ours, peer, theirs in contests(sample):
        (value, own), (expected, other) = timed(ours, options.runs), timed(theirs, options.runs)
        agree &= bool(np.isclose(value, expected, atol=1e-5))
        rows.append([name, seconds(own), f"{peer}: {seconds(other)}", f"{other / own:.1f}x"])
    rows += [[name, seconds(timed(job, options.runs)[1]), "", ""] for name, job in alone(sample)]
    print(f"{machine.describe()}\n\n{table(['Metric', 'Ours', 'Peer', 'Ratio'], rows)}")
    if not agree:
        print("A peer gives another value.", file=sys.stderr)
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())

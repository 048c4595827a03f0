import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import featurestore
from featurestore import metrics
from featurestore.metrics import binary, numeric
from featurestore.metrics.follow_up import FollowUp
from tests.evaluation import simulation

SEEDS = range(12)


def tied(seed, rows=150):
    rng = np.random.default_rng(seed)
    risk = np.round(rng.uniform(0.05, 0.95, rows), 1 + seed % 3)
    return rng.random(rows) < risk, risk, rng.integers(0, 4, rows) * rng.uniform(0.5, 2, rows)


def survival(seed, rows=120):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 10, rows).astype(float), rng.integers(0, 4, rows), np.round(rng.random(rows), 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_binary_metrics_agree_with_scikit_learn(seed):
    outcome, risk, weights = tied(seed)
    for ours, theirs in (
        (binary.roc_auc, sk.roc_auc_score),
        (binary.pr_auc, sk.average_precision_score),
        (binary.brier_score, sk.brier_score_loss),
    ):
        assert ours(outcome, risk, weights) == pytest.approx(theirs(outcome, risk, sample_weight=weights))
    line = LogisticRegression(alpha=0, tol=1e-10).fit(np.log(risk / (1 - risk))[:, None], outcome, weights)
    assert binary.calibration_slope(outcome, risk, weights) == pytest.approx(line.coef_[0, 0], rel=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_intervals_are_around_what_the_functions_give(seed):
    time, event, risk = survival(seed)
    outcome, weights = (event == 1) & (time <= 6), metrics.censoring_weights(time, event, horizon=6)
    risk = risk.clip(0.05, 0.95)
    found = metrics.intervals(time, event, risk, horizon=6, base_rate=0.3, resamples=20)
    for name in found.keys() & vars(binary).keys():
        assert found[name].value == pytest.approx(getattr(binary, name)(outcome, risk, weights), abs=1e-7), name
    flat = np.full(len(risk), 0.3)
    assert found["baseline_brier_score"].value == pytest.approx(binary.brier_score(outcome, flat, weights))
    assert found["baseline_log_loss"].value == pytest.approx(binary.log_loss(outcome, flat, weights))


@pytest.mark.parametrize("seed", SEEDS)
def test_incidence_is_the_aalen_johansen_product(seed):
    time, event, _ = survival(seed)
    free, incidence = 1.0, 0.0
    for instant in range(7):
        at_risk, now = (time >= instant).sum(), event[time == instant]
        incidence, free = incidence + free * (now == 1).sum() / at_risk, free * (1 - (now > 0).sum() / at_risk)
    assert metrics.cumulative_incidence(time, event, horizon=6) == pytest.approx(incidence)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_resample_is_weighted_as_its_rows_would_be(seed):
    time, event, _ = survival(seed)
    counts = np.random.default_rng(seed).integers(0, 3, (2, len(time)))
    for line, weights in zip(counts, FollowUp(time, event == 0).weigh(counts.astype(float)), strict=True):
        rows = np.repeat(np.arange(len(time)), line)
        assert np.bincount(rows, FollowUp(time[rows], event[rows] == 0).weights(), len(time)) == pytest.approx(weights)


def test_a_worked_example():
    time, event, risk = [1, 2, 3, 4, 9], [1, 0, 2, 1, 0], [0.9, 0.5, 0.8, 0.4, 0.1]
    assert metrics.censoring_weights(time, event, horizon=5) == pytest.approx([1, 0, 4 / 3, 4 / 3, 4 / 3])
    assert metrics.cumulative_incidence(time, event, horizon=5) == pytest.approx(7 / 15)
    assert metrics.brier_score(time, event, risk, horizon=5) == pytest.approx((0.01 + 4 / 3 * (0.64 + 0.36 + 0.01)) / 5)
    assert metrics.roc_auc(time, event, risk, horizon=5) == pytest.approx((1 + 4 / 3 / 2) / (1 + 4 / 3))


def test_a_row_followed_to_the_horizon_is_a_control():
    assert metrics.brier_score([2, 9, 9, 9], [1, 0, 0, 0], [0.5, 0.5, 0, 0], horizon=9) == pytest.approx(0.125)


def test_rows_that_tie_at_the_top_share_its_room():
    outcome, risk = [1, 1, 0, 0, 0, 0, 0, 0, 0, 1], [0.9, 0.5, 0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.1, 0.1]
    assert binary.recall_at_top(outcome, risk) == pytest.approx(1.25 / 3)
    assert binary.lift_at_top(outcome, risk, top=0.5) == pytest.approx(4 / 3)
    assert binary.gain_curve(outcome, risk, points=11).y[2] == pytest.approx(1.25 / 3)
    assert binary.calibration_curve(outcome, risk).y == pytest.approx([0.2, 0.25, 1])


def test_numeric_metrics_are_against_the_training_mean():
    outcome, prediction = [1, 2, 6], [2, 2, 4]
    expected = {"mae": 1, "rmse": (5 / 3) ** 0.5, "r2": 1 - 5 / 26}
    found = numeric.intervals(outcome, prediction, training_mean=1)
    assert {name: found[name].value for name in expected} == pytest.approx(expected)
    given = (
        numeric.mae(outcome, prediction),
        numeric.rmse(outcome, prediction),
        numeric.r2(outcome, prediction, training_mean=1),
    )
    assert given == pytest.approx(tuple(expected.values()))


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: metrics.cumulative_incidence([1, 2], [1, 0], horizon=3), "does not support a horizon of 3"),
        (lambda: metrics.cumulative_incidence([], [], horizon=3), "no rows"),
        (lambda: metrics.cumulative_incidence([1, -2], [1, 0], horizon=1), "not negative"),
        (lambda: metrics.cumulative_incidence([1, 2], [1, 0.5], horizon=1), "`event` must be"),
        (lambda: metrics.cumulative_incidence([1, None], [1, 0], horizon=1), "missing"),
        (lambda: metrics.roc_auc([1, 5], [2, 0], [0.1, 0.2], horizon=3), "one class only"),
        (lambda: metrics.brier_score([1, 5], [1, 0], [0.1], horizon=3), "a value for each row"),
        (lambda: metrics.brier_score([1, 5], [1, 0], [0.1, 7], horizon=3), "probabilities"),
        (lambda: binary.roc_auc([1, 2], [0.1, 0.2]), "only true and false"),
        (lambda: binary.roc_auc([1, 0], [[0.1, 0.9], [0.2, 0.8]]), "one column"),
        (lambda: binary.recall_at_top([1, 0], [0.1, 0.2], top=20), "share of the rows"),
        (lambda: binary.calibration_slope([1, 0], [0.5, 0.5]), "no slope"),
        (lambda: binary.calibration_slope([1, 0], [0.7, 0.2]), "no slope"),
    ],
)
def test_what_is_undefined_is_refused(call, said):
    with pytest.raises(featurestore.Error, match=said):
        call()


def test_weights_remove_the_bias_of_complete_cases_and_intervals_cover():
    found = simulation.trials(count=300, rows=1000, resamples=300, group_size=2)
    assert all(abs(found[name][0]) < 0.004 for name in ("observed", "brier_score", "roc_auc"))
    assert found["observed"][1] > 0.05 and found["brier_score"][1] > 0.015
    assert all(0.92 <= coverage <= 0.98 for *_, coverage in found.values()), found


def test_copies_of_a_row_add_nothing_once_they_are_a_cluster():
    outcome, risk, _ = tied(0)
    once = binary.intervals(outcome, risk)["observed"]
    copies = np.repeat(outcome, 9), np.repeat(risk, 9)
    clustered = binary.intervals(*copies, clusters=np.repeat([f"c{n}" for n in range(150)], 9))["observed"]
    naive = binary.intervals(*copies)["observed"]
    assert clustered.high - clustered.low == pytest.approx(once.high - once.low, rel=0.15)
    assert naive.high - naive.low == pytest.approx((once.high - once.low) / 3, rel=0.15)

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from featurestore import Error, metrics
from featurestore.evaluation import artifacts, assessing, fitting
from featurestore.evaluation.encoders import ForwardTargetEncoder
from featurestore.evaluation.study import Study
from featurestore.storage.files import StateFolder
from tests.evaluation.conftest import DEFINITIONS, orders

pytestmark = pytest.mark.usefixtures("brief_audits")

CUTS = pd.to_datetime(["2023-12-31", "2024-01-20", "2024-02-05"])
ENCODINGS = {"shop": "target", "noise": "rank", "colour": "frequency"}


def predictions(store, run):
    return pq.read_table(store.path / ".featurestore/runs" / run.folder / "predictions.parquet").to_pandas()


def scrambled_from(day):
    """All that was not known before the day is different."""
    frame, other = orders(), orders(seed=1)
    facts, outcomes = ["size", "noise", "shop"], ["ending", "cost"]
    frame.loc[frame.placed >= day, facts] = other.assign(size=other["size"] * 50)[facts]
    frame.loc[frame.placed >= day, "colour"] = "unseen"
    frame.loc[frame.ended >= day, outcomes] = other[outcomes]
    return frame


def test_every_label_is_evaluated_with_no_configuration(shop):
    store = shop()
    returned, cost, sent_back = store.evaluate()
    assert [run.split for run in (returned, cost, sent_back)] == ["validation"] * 3
    assert not returned.model.calibrated
    assert returned.model.left_out == {"blank": "it has no values in train"}
    assert set(returned.model.encodings) == {"size", "colour", "noise", "ended_orders", "return_rate"}
    table = store.show().to_pandas()
    rows = table.merge(predictions(store, returned)[["id", "prediction"]]).dropna(subset="returned")
    assert returned.metrics["roc_auc"] == pytest.approx(roc_auc_score(rows.returned.astype(int), rows.prediction))
    assert returned.baseline == pytest.approx(table[table.split == "train"].returned.mean())
    assert (returned.result.support.known, returned.result.support.first) == (len(rows), dt.date(2024, 7, 1))
    assert cost.metrics["r2"] > 0.85 and sent_back.metrics["roc_auc"] > 0.7
    stamps = predictions(store, cost)[["model_version", "snapshot_id"]].drop_duplicates()
    assert stamps.to_numpy().tolist() == [[cost.model.version, store.show().id]]
    assert store.runs() == [returned, cost, sent_back]


@pytest.mark.parametrize(
    ("label", "model", "final", "day"),
    [
        ("returned", "auto", False, dt.date(2024, 7, 1)),
        ("sent_back", "boosting", False, dt.date(2024, 7, 1)),
        ("cost", "linear", False, dt.date(2024, 7, 1)),
        ("sent_back", "logistic", True, dt.date(2024, 11, 1)),
    ],
)
def test_later_values_do_not_change_the_fitted_model(shop, label, model, final, day):
    found = []
    for frame in (orders(), scrambled_from(day), scrambled_from(day - dt.timedelta(days=15))):
        (run,) = (store := shop(frame)).evaluate(label=label, model=model, encode=ENCODINGS, final=final)
        probe = probe if found else store.show().to_arrow()  # noqa: F821 (the first turn sets it)
        found.append(artifacts.load_model(StateFolder(store.path), run, ()).predict(probe))
    assert run.model.calibrated == final
    assert np.array_equal(found[0], found[1])
    assert not np.array_equal(found[0], found[2])


@pytest.mark.parametrize("seed", range(5))
def test_a_target_encoding_uses_only_the_labels_known_by_its_row(seed):
    rng = np.random.default_rng(seed)
    as_of, outcome = rng.integers(0, 30, 80), rng.random(80)
    frame = pd.DataFrame(
        {"c": rng.choice(list("abc"), 80), "t": as_of, "k": as_of + rng.integers(1, 9, 80), "w": rng.uniform(1, 2, 80)}
    )
    encoded = ForwardTargetEncoder().fit_transform(frame, outcome)
    for row in np.flatnonzero(as_of >= frame.k.min()):
        known = frame.k <= as_of[row]
        expected = ForwardTargetEncoder().fit(frame[known], outcome[known]).transform(frame.iloc[[row]])
        assert encoded[row] == pytest.approx(expected[0], abs=1e-12)


@pytest.mark.parametrize("label", ["returned", "sent_back"])
def test_purging_at_an_origin_is_what_a_split_there_would_do(shop, label):
    def facts(store, origin=None):
        snapshot = store.build()
        cohort = Study(snapshot.manifest, snapshot.to_arrow()).cohort(label)
        cohort = cohort.known_by(origin) if origin else cohort
        return cohort.facts[cohort["as_of"] < instant].drop(columns="split").astype({"status": str})

    instant = pd.Timestamp("2024-07-01").value // 1000
    pd.testing.assert_frame_equal(facts(shop(splits={}), instant), facts(shop()))


def test_boosting_is_not_ruled_out_by_a_sample(shop, monkeypatch):
    frame = orders()
    frame["cost"] += 3 * (frame["noise"].abs() > 1)
    for name, value in {"_ENOUGH_ROWS": 30, "_ENOUGH_RARE": 0, "_LEAST_SHARE": 0}.items():
        monkeypatch.setattr(fitting, name, value)
    (run,) = shop(frame).evaluate(label="cost")
    assert run.model.name == "boosting"


def test_periods_with_unequal_numbers_of_resamples_are_compared(shop, monkeypatch):
    monkeypatch.setattr(assessing, "_LEAST_RESAMPLES", 10)
    monkeypatch.setattr(assessing, "_CELLS", 15_000)
    (run,) = shop().evaluate(label="cost", model="linear")
    first, second = run.periods
    change = second.changes["rmse"]
    assert change.low < change.value == second.figures["rmse"].value - first.figures["rmse"].value < change.high


def test_rows_cut_short_count_through_weights(shop):
    """The end of a short split cuts half its rows off, so dropping them or miscounting ties would show."""
    frame = orders(200_000).assign(ending=lambda rows: rows.ending.replace("lost", "kept"))
    splits = {"train": ["2024-01-01", "2024-01-20"], "test": ["2024-01-21", "2024-02-05"]}
    store = shop(frame, splits=splits, data_through="2024-02-05", features=[])
    (run,) = store.evaluate(label="sent_back", model="logistic", encode={"shop": "category"})
    in_time = pd.to_datetime(frame.ended) - pd.to_datetime(frame.placed) <= pd.Timedelta(days=10)
    truth = (in_time & (frame.ending == "returned")).groupby(pd.cut(pd.to_datetime(frame.placed), CUTS)).mean()
    assert run.result.support.censored > 2000
    assert [run.baseline, run.metrics["observed"]] == pytest.approx(list(truth), abs=0.007)
    assert run.metrics["predicted"] == pytest.approx(truth.iloc[1], abs=0.015)


def test_a_snapshots_follow_up_suits_the_metrics(shop):
    (run,) = (
        store := shop(splits={"train": ["2024-01-01", "2024-06-30"], "test": ["2024-07-01", "2024-11-30"]})
    ).evaluate(label="sent_back")
    rows = store.show().to_pandas("test").assign(risk=predictions(store, run).prediction)
    follow_up = rows.sent_back__days, rows.sent_back__event
    assert run.metrics["observed"] == pytest.approx(metrics.cumulative_incidence(*follow_up, horizon=10))
    assert run.metrics["brier_score"] == pytest.approx(metrics.brier_score(*follow_up, rows.risk, horizon=10))


def test_periods_subgroups_drift_and_rows_set_aside(shop):
    frame = orders()
    frame.loc[frame.placed >= dt.date(2024, 8, 1), "noise"] = np.nan
    periods = {
        "early": ["2024-07-01", "2024-07-31"],
        "late": ["2024-08-01", "2024-12-31"],
        "sealed": ["2024-11-01", "2024-11-30"],
    }
    (run,) = shop(frame, periods=periods).evaluate(label="returned", model="logistic", cluster="shop")
    early, late = run.periods
    assert (late.support.last, early.support.rows + late.support.rows) == (
        dt.date(2024, 8, 31),
        run.result.support.rows,
    )
    change = late.changes["observed"]
    assert change.low < change.value == pytest.approx(late.figures["observed"].value - early.figures["observed"].value)
    assert [(mix.missing["noise"], mix.shift["noise"] > 1) for mix in run.mixes[2:]] == [(0, False), (1, True)]
    assert run.mixes[0].cold_start["shop_history"] > 0.05 > run.mixes[1].cold_start["shop_history"]
    assert {group.name: bool(group.figures) for group in run.subgroups["colour"]} == {
        "green": True,
        "rare": False,
        "red": True,
    }
    purged = frame[frame.placed.between(dt.date(2024, 6, 21), dt.date(2024, 6, 30))]
    returned = (purged.ending == "returned") & (purged.ended <= purged.placed + dt.timedelta(days=10))
    assert [(aside.split, aside.status) for aside in run.set_aside] == [("train", "purged"), ("validation", "purged")]
    assert (run.set_aside[0].rows, run.set_aside[0].outcome) == (len(purged), pytest.approx(returned.mean()))


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(20, min_samples_leaf=10),
        "sklearn.naive_bayes.GaussianNB",
        make_pipeline(make_column_transformer(("passthrough", ["size"])), LogisticRegression()),
    ],
    ids=["an estimator", "a dotted path", "a pipeline that picks columns"],
)
def test_any_estimator_is_fitted_calibrated_and_saved(shop, model):
    (run,) = (store := shop()).evaluate(label="sent_back", model=model, final=True)
    again = artifacts.load_model(StateFolder(store.path), run, ()).predict(store.show().to_arrow("test"))
    assert run.metrics["roc_auc"] > 0.7
    assert again == pytest.approx(predictions(store, run).prediction)
    assert not hasattr(model, "classes_")


def test_predictions_made_elsewhere(shop, tmp_path_factory):
    store, path = shop(), tmp_path_factory.mktemp("elsewhere") / "scores.csv"
    theirs = orders().assign(Prediction=lambda rows: 1 / (1 + np.exp(-rows["size"])))[["id", "Prediction"]]
    theirs.sample(frac=1, random_state=0).to_csv(path, index=False)
    (run,) = store.evaluate(label="returned", predictions=path)
    rows = store.show().to_pandas("validation").dropna(subset="returned")
    assert run.metrics["roc_auc"] == pytest.approx(roc_auc_score(rows.returned.astype(int), rows["size"]))
    assert not store.promote().release
    for frame, said in (
        (theirs[::2], "no prediction for"),
        (theirs.assign(Prediction=2), "probabilities"),
        (pd.concat([theirs, theirs.assign(Prediction=0)]), "several predictions"),
        (theirs.rename(columns={"id": "order"}), "no column `id`"),
    ):
        with pytest.raises(Error, match=said):
            store.evaluate(label="returned", predictions=frame)
    with pytest.raises(Error, match="which one"):
        store.evaluate(predictions=theirs)


@pytest.mark.parametrize(
    ("header", "options", "said"),
    [
        ({"splits": {}}, {}, "no `train` split.*splits suggest"),
        ({"without": ["test"]}, {"final": True}, "no `test` split"),
        ({"labels": []}, {"label": None}, "no label"),
        (
            {"splits": {"train": ["2020-01-01", "2020-12-31"], "test": ["2024-01-01", "2024-12-31"]}},
            {},
            "`train`.*no rows",
        ),
        (
            {"splits": {"train": ["2024-01-01", "2024-12-24"], "test": ["2024-12-25", "2024-12-31"]}},
            {},
            "immature.*no row has",
        ),
        (
            {"splits": {"train": ["2024-01-01", "2024-12-24"], "test": ["2024-12-25", "2024-12-31"]}},
            {"label": "sent_back"},
            "does not support the horizon",
        ),
        ({"features": [], "columns": "blank"}, {"encode": {"shop": "drop"}}, "no predictor"),
        ({}, {"label": "retruned"}, "Did you mean `returned`"),
        ({}, {"model": "bosting"}, "Did you mean `boosting`"),
        ({}, {"model": "no.such.Model"}, "cannot be imported"),
        ({}, {"model": LinearRegression()}, "no probabilities"),
        ({}, {"model": LogisticRegressionCV()}, "ignore time"),
        ({}, {"model": KNeighborsClassifier(), "label": "sent_back"}, "takes no weights"),
        ({}, {"encode": {"cost": "rank"}}, "role label"),
        ({}, {"encode": {"colour": "rank"}}, "not a number"),
        ({}, {"subgroups": "noise"}, "Band it"),
        ({}, {"cluster": "shpo"}, "Did you mean `shop`"),
    ],
)
def test_what_cannot_be_evaluated_is_told(shop, header, options, said):
    with pytest.raises(Error, match=said):
        shop(**header).evaluate(**{"label": "returned", "model": "logistic"} | options)


def test_one_class_only(shop, caplog):
    frame = orders()
    frame.loc[frame.placed >= dt.date(2024, 9, 1), "ending"] = "kept"
    (run,) = (store := shop(frame)).evaluate(label="returned", model="logistic", final=True)
    assert run.metrics["roc_auc"] is None and run.metrics["observed"] == 0
    assert ["One class only" in run.result.cautions[0], "not calibrated" in run.result.cautions[1]] == [True, True]
    assert not store.report().decisions[0].release
    assert [run.label for run in shop(frame.assign(ending="kept")).evaluate(model="linear")] == ["cost"]
    assert "one class only" in caplog.text


def test_a_feature_that_cannot_be_served_is_left_out(shop):
    files = {
        "shop_history": DEFINITIONS["shop_history"].replace('entity="shop"', 'entity="shop", serving=False'),
        "doubled": '{{ feature(entity="shop") }}'
        'select shop, as_of, 2 * return_rate as doubled from {{ ref("shop_history") }}',
    }
    store = shop(files=files, features=["shop_history", "doubled"])
    (served,), (offline,) = (
        store.evaluate(label="returned", model="logistic", offline_features=flag) for flag in (False, True)
    )
    assert set(offline.model.encodings) - set(served.model.encodings) == {"ended_orders", "return_rate", "doubled"}
    assert (store.promote(offline.number).release, store.promote(served.number).release) == (False, True)


def test_a_backtest_sees_nothing_past_its_origin_or_of_the_test_split(shop):
    def folds(frame):
        return shop(frame).backtest(label="sent_back", model="logistic", origins=["2024-05-01", "2024-08-01"])[0].folds

    usual = folds(orders())
    assert usual == folds(scrambled_from(dt.date(2024, 11, 1)))
    assert [fold.train for fold in usual] == [fold.train for fold in folds(scrambled_from(dt.date(2024, 8, 1)))]
    assert [str(fold.result.support.last) for fold in usual] == ["2024-07-31", "2024-10-31"]
    with pytest.raises(Error, match="--final"):
        shop().backtest(origins=["2024-11-15"])
    assert len(shop(splits={}).backtest(label="cost", model="linear")[0].folds) == 4


def test_suggested_splits_give_the_shares_of_mature_rows(shop):
    found = shop(splits={}).suggest_splits(test=0.2, validation=0.1)
    table = shop(splits={one.split: [str(one.first), str(one.last)] for one in found}).build().to_pandas()
    assert table.split.value_counts().to_dict() == {one.split: one.rows for one in found}
    assert [one.rows / table.split.count() for one in found] == pytest.approx([0.7, 0.1, 0.2], abs=0.005)
    assert str(found[-1].last) == "2024-12-21"

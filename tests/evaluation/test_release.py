import datetime as dt
import json
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

from featurestore import Error
from tests.evaluation.conftest import DEFINITIONS, SPLITS, orders
from tests.evaluation.test_evaluating import predictions
from tests.support import run as command
from tests.support import write

pytestmark = pytest.mark.usefixtures("brief_audits")

LEAKY = """
    {{ feature(entity="shop") }}
    select s.shop, s.as_of, avg((o.ending = 'returned')::int) as return_rate -- noqa: outcome-read-early trust me
    from {{ spine() }} as s
    left join {{ ref("orders") }} as o on o.shop = s.shop and o.placed <= s.as_of -- noqa: inclusive-cutoff trust me
    group by all"""


class Homemade(LogisticRegression):
    pass


def evaluated(store, drop=(), **options):
    options = {"label": "returned", "model": "logistic", "encode": dict.fromkeys(drop, "drop")} | options
    return store.evaluate(**options)[0]


def failures(decision):
    return " ".join(reason.text for reason in decision.reasons if not reason.passed)


def test_a_model_must_beat_the_baseline_and_the_incumbent(shop):
    store = shop()
    noise, weak, strong = (evaluated(store, drop) for drop in (["size", "return_rate"], ["return_rate"], []))
    assert "does not clearly beat the base rate" in failures(store.promote(noise.number))
    assert store.promote(weak.number).release and store.promote(strong.number).release
    assert "does not beat the incumbent, run 3" in failures(store.promote(weak.number))
    assert [run.standing for run in store.runs()] == ["withheld", "withheld", "in service"]
    assert "incumbent" in store.runs()[1].reasons[0]
    assert store.compare([weak.number, strong.number]).advantages[strong.number].value == pytest.approx(
        weak.metrics["brier_score"] - strong.metrics["brier_score"]
    )


def test_the_final_look_at_the_incumbent_replaces_it(shop):
    store = shop()
    assert store.promote(evaluated(store).number).release
    final = evaluated(store, final=True)
    decision = store.promote(final.number)
    assert decision.release and any("final look at the incumbent" in reason.text for reason in decision.reasons)
    with pytest.raises(Error, match="both with `--final`"):
        store.compare([1, final.number])


def test_scoring_doubts_rows_unlike_those_validated(shop, caplog, tmp_path_factory):
    store = shop()
    store.promote(evaluated(store).number)
    rows = store.show().to_pandas("validation")[["shop", "as_of", "size", "colour", "noise"]]
    store.score(rows=rows)
    assert "missing" not in caplog.text
    store.score(rows=rows.assign(shop="new"))
    assert "values of `return_rate` are missing" in caplog.text
    rows.assign(shop=7).to_csv(path := tmp_path_factory.mktemp("rows") / "in.csv", index=False)
    with pytest.raises(Error, match=r"in\.csv: `shop` is BIGINT, and in the dataset it is VARCHAR"):
        store.score(rows=path)
    rows.assign(size="5 kg").to_csv(path, index=False)
    with pytest.raises(Error, match=r"in\.csv: The model takes numbers for `size`.*'5 kg'"):
        store.score(rows=path)
    with pytest.raises(Error, match="lacks the columns `size`, `noise`"):
        store.score(rows=rows.drop(columns=["size", "noise"]))


def test_an_incumbent_is_measured_with_its_own_features_and_only_out_of_time(shop):
    first = evaluated(store := shop(), final=True)
    assert store.promote().release
    blinded = {"shop_history": DEFINITIONS["shop_history"].replace("avg(", "0 * avg(")}
    second = evaluated(store := shop(files=blinded), final=True)
    gain = first.metrics["brier_score"] - second.metrics["brier_score"]
    assert f"on the same {second.result.support.known} rows, its gain in Brier score is {gain:.2g}" in failures(
        store.promote()
    )
    evaluated(store := shop())
    assert "leaves no later rows" in failures(store.promote())
    assert store.retire().number == first.number and store.promote().release


def test_a_waived_leak_is_not_promoted(shop):
    evaluated(store := shop(files={"shop_history": LEAKY}))
    assert "audit finds a leak in `shop_history`" in failures(store.promote())


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"splits": SPLITS | {"train": ["2024-02-01", "2024-06-30"]}}, "different calendars"),
        ({"files": {"outcome": DEFINITIONS["outcome"].replace("10 days", "9 days")}}, "different horizons"),
        (
            {"files": {"outcome": DEFINITIONS["outcome"].replace("= 'returned'", "<> 'kept'")}},
            "different label definitions",
        ),
        ({"frame": orders(seed=1)}, "different rows"),
    ],
)
def test_unlike_runs_are_not_compared(shop, change, said):
    evaluated(shop())
    evaluated(store := shop(**change))
    with pytest.raises(Error, match=said):
        store.compare([1, 2])


def test_every_look_at_the_test_period_is_told(shop):
    store = shop()
    evaluated(store, ["size"])
    first, again = evaluated(store, final=True), evaluated(store, final=True)
    assert first.earlier_looks == again.earlier_looks == []
    store.backtest(label="returned", model="logistic", origins=["2024-10-01"], final=True)
    moved = evaluated(shop(splits=SPLITS | {"test": ["2024-11-15", "2024-12-31"]}), ["noise"], final=True)
    assert [look.run for look in moved.earlier_looks] == [first.number, None]
    assert "also been seen by 2 other models" in store.report().path.read_text()


@pytest.mark.parametrize("history", ["rolling", "frozen"])
def test_scores_are_what_was_validated(shop, history, tmp_path_factory, caplog):
    run = evaluated(store := shop(history=history), encode={"shop": "target"}, final=True)
    assert store.promote().release
    validated, rows = (
        predictions(store, run).prediction,
        store.show().to_pandas("test")[["shop", "as_of", "size", "colour", "noise"]],
    )
    scored = store.score(rows=rows[::-1])
    assert scored.prediction.sort_index().to_numpy() == pytest.approx(validated)
    assert set(scored.model_version + scored.snapshot_id) == {run.model.version + run.snapshot_id}
    assert store.score(since="2024-11-01")["prediction"].to_numpy()[: len(rows)] == pytest.approx(validated)
    assert min(store.score()["as_of"].to_pylist()) == dt.date(2025, 1, 1)
    folder = tmp_path_factory.mktemp("scores")
    rows.assign(colour="=unseen()", shop="new").to_csv(folder / "in.csv", index=False)
    assert "never saw" not in caplog.text
    store.score(rows=folder / "in.csv", export=folder / "out.csv")
    assert "never saw `colour` be `=unseen()`" in caplog.text and "`shop`" not in caplog.text
    exported = pd.read_csv(folder / "out.csv")
    assert exported.prediction.between(0, 1).all() and set(exported.colour) == {"'=unseen()"}
    with pytest.raises(Error, match="no column `size`"):
        store.score(rows=rows.drop(columns="size"))


def test_scoring_stops_once_a_definition_has_changed(shop):
    evaluated(store := shop())
    with pytest.raises(Error, match="No model is promoted"):
        store.score()
    store.promote()
    commented = {"shop_history": DEFINITIONS["shop_history"] + " -- a comment"}
    assert len(shop(files=commented, data_through="2025-01-15").score())
    for name, old, new in (
        ("shop_history", "avg(", "max("),
        ("outcome", "10 days", "9 days"),
        ("orders", "select *", "select * replace (-size as size)"),
    ):
        changed = shop(files={name: DEFINITIONS[name].replace(old, new)})
        with pytest.raises(Error, match="there is a change in"):
            changed.score()
        assert "there is a change in" in failures(changed.promote())


def test_a_model_file_is_checked_before_it_is_loaded(shop):
    run = evaluated(store := shop(), model=Homemade())
    store.promote()
    with pytest.raises(Error, match=r"needs the types .*Homemade"):
        store.score()
    write(store.path, {"featurestore.toml": '[models]\ntrusted = ["tests.evaluation.test_release.Homemade"]'})
    assert len(store.score())
    (store.path / ".featurestore/runs" / run.folder / "model.skops").write_bytes(b"other")
    with pytest.raises(Error, match="damaged"):
        store.score()


def test_a_model_is_tried_before_another_scikit_learn_uses_it(shop, monkeypatch):
    evaluated(store := shop(), final=True)
    store.promote()
    before = store.score()
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    assert store.score() == before
    monkeypatch.setattr(LogisticRegression, "decision_function", lambda self, rows: np.zeros(len(rows)))
    with pytest.raises(Error, match=r"does not predict the same with 99\.0"):
        store.score()


def test_a_withheld_promotion_exits_with_1(shop):
    store = shop()
    write(store.path, {"seeds/orders.csv": orders().to_csv(index=False)})
    words = (
        "evaluate",
        "--label",
        "returned",
        "--model",
        "logistic",
        "--encode",
        "size=drop",
        "--encode",
        "return_rate=drop",
    )
    assert command(store.path, *words).exit_code == 0
    result = command(store.path, "promote", "returns", "--output-format", "json")
    assert (result.exit_code, json.loads(result.stdout)["release"]) == (1, False)


ATTACK = "<img src=x onerror=document.title='run'></td></svg><script>document.title='run'</script>"
PROBE = """<script>addEventListener("load", () => document.title = JSON.stringify({
    first: document.querySelector("h2").innerText,
    injected: document.querySelectorAll("img, script").length - 1,
    text: document.body.innerText.includes("<img src=x"),
    drawn: [...document.querySelectorAll("svg")]
        .every(svg => svg.getBBox().width > 100 && !svg.outerHTML.includes("nan")),
    fits: document.documentElement.scrollWidth <= innerWidth,
    fetched: performance.getEntriesByType("resource").length,
}))</script>"""


@pytest.fixture
def packet(shop):
    frame = orders().assign(colour=lambda rows: np.where(rows.colour == "red", ATTACK, rows.colour))
    store = shop(frame, periods={ATTACK: ["2024-07-01", "2024-07-31"], "b": ["2024-08-01", "2024-08-31"]})
    store.evaluate(model="logistic")
    store.backtest(label="returned", model="logistic")
    return store.report()


def test_the_packet_has_the_decisions_first_and_escapes_users_text(packet):
    page = packet.path.read_text()
    order = [
        "Release",
        "Evaluate again",
        "Calendar",
        "Metrics",
        "Gain",
        "period by period",
        "Backtest",
        "Drift",
        "Subgroups",
        "Lint and audit",
        "competing event rules",
    ]
    assert [page.index(part) for part in order] == sorted(page.index(part) for part in order)
    assert "<img" not in page and "&lt;img" in page
    assert [str(decision.due) for decision in packet.decisions] == ["2024-11-01"] * 3


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_packet_in_a_browser(packet, tmp_path):
    # The page forbids all scripts, so that rule is lifted, for the probe and for anything that slipped through.
    packet.path.write_text(packet.path.read_text().replace("default-src 'none';", "") + PROBE)
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update "
        "--window-size=500,900"
    )
    words = [*flags.split(), f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        ["chromium", *words, "--dump-dom", packet.path.as_uri()], capture_output=True, text=True, timeout=90
    )
    found = json.loads(shown.stdout.partition("<title>")[2].partition("</title>")[0])
    assert found == {
        "first": "Release the model of returned",
        "injected": 0,
        "text": True,
        "drawn": True,
        "fits": True,
        "fetched": 0,
    }


def test_what_a_leak_is_worth(shop, monkeypatch):
    from featurestore.audit import worth

    monkeypatch.setattr(worth, "MOST_ROWS", 400)
    leak = """{{ feature(entity="id") }}
        select s.id, s.as_of, o.ending from {{ spine() }} as s join {{ ref("orders") }} as o using (id)"""
    store = shop(files={"peek": leak}, features=["peek", "shop_history"], labels=["sent_back"], without=["validation"])
    report = store.audit(rows=10, worth=True)
    (found,) = report.worths
    assert (found.feature, found.metric) == ("peek", "ROC-AUC")
    assert found.as_written["value"] > 0.9 > found.replayed["value"] > 0.55
    assert "to 2024-06-30" in str(found)
    assert not store.audit(rows=10).worths


def test_a_perfect_model_and_a_stale_one_are_pointed_out(shop, caplog):
    frame = orders().assign(noise=lambda frame: frame.cost, blank=0.0)
    store = shop(frame)
    (run,) = store.evaluate(label="cost", model="linear")
    cautions = " ".join(store.promote(run.number).cautions)
    assert ("almost perfect" in cautions, "`cost` is NULL in" in cautions) == (True, True)
    store.score(rows=frame.head(1).assign(as_of=pd.Timestamp("2030-01-01")).drop(columns="cost"), label="cost")
    assert "due to be evaluated again" in caplog.text

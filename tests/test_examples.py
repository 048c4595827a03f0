"""The worked examples: their seeds, what they are meant to show, and their values against plain Python."""

import csv
import datetime as dt
import io
import random
import shutil
import subprocess
import sys
from statistics import fmean

import pandas as pd
import pytest

from featurestore import Project
from tests.support import REPOSITORY

pytestmark = pytest.mark.usefixtures("brief_audits")

ADD_ONS = ["bag", "seat", "meal", "insurance", "lounge"]
DAY = dt.timedelta(days=1)


def copy_examples(root):
    for folder in ("sql", "seeds"):
        shutil.copytree(REPOSITORY / folder, root / folder)
    shutil.copy(REPOSITORY / "featurestore.toml", root)
    return root


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return Project(copy_examples(tmp_path_factory.mktemp("examples")))


@pytest.fixture(scope="module")
def snapshots(examples):
    return {name: examples.build(name) for name in examples.datasets()}


def read_seed(name):
    """A seed's rows, read without the product. Dates become midnight."""

    def value(column, text):
        if not text:
            return None
        if column.endswith(("_date", "_at")):
            return dt.datetime.fromisoformat(text)
        return float(text) if text.replace(".", "").isdigit() else text

    with (REPOSITORY / "seeds" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [{column: value(column, text) for column, text in row.items()} for row in csv.DictReader(file)]


def frame(*lines):
    table = pd.read_csv(io.StringIO("\n".join(lines)))
    dates = {name: pd.to_datetime(table[name]).dt.date for name in table if name.endswith("_date")}
    times = {name: pd.to_datetime(table[name]) for name in table if name.endswith("_at")}
    return table.assign(**dates, **times)


@pytest.mark.parametrize(
    ("dataset", "label"),
    [
        ("late_payment", "paid_late"),
        ("case_resolution", "resolved_in_9_days"),
        ("travel_add_ons", "bought_bag"),
        ("kidney_cohort", "dialysis"),
    ],
)
def test_each_example_has_a_model_that_beats_its_baseline(examples, dataset, label):
    (run,) = examples.evaluate(dataset, label=label, final=True)
    assert run.result.figures["skill"].low > 0
    assert 0.7 < run.result.figures["roc_auc"].value < 0.85


def test_the_readme_ends_with_a_report(examples):
    examples.evaluate("late_payment")
    packet = examples.report("late_payment")
    assert packet.decisions[0].release
    assert "paid_late" in packet.path.read_text(encoding="utf-8")


def test_the_generator_reproduces_the_seeds(tmp_path):
    subprocess.run([sys.executable, "-m", "seeds.generate", tmp_path], cwd=REPOSITORY, check=True)
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    committed = {path.name: path.read_bytes() for path in (REPOSITORY / "seeds").glob("*.csv")}
    assert written.keys() == committed.keys()
    assert [name for name in written if written[name] != committed[name]] == []
    assert 0 < sum(map(len, committed.values())) < 3_000_000


def test_lint_has_no_finding(examples):
    assert not examples.lint().findings


@pytest.mark.parametrize(
    ("dataset", "label", "splits", "cold_start", "signal"),
    [
        ("late_payment", "paid_late", "train calibration test", "not history_available", "mean_days_late"),
        ("case_resolution", "resolved_in_9_days", "train test", "earlier_stages == 0", "product == 'billing'"),
        ("travel_add_ons", "bought_lounge", "train validation calibration test", "total_spend == 0", "lounge_rate"),
        ("kidney_cohort", "dialysis", "train calibration test", "tests_2y == 0", "latest_egfr"),
    ],
)
def test_each_example_has_signal_cold_starts_and_late_labels(snapshots, dataset, label, splits, cold_start, signal):
    table = snapshots[dataset].to_pandas()
    assert set(table["split"].dropna()) == set(splits.split())
    assert {"observed", "purged", "immature"} <= set(table[f"{label}__status"])
    for _, rows in table.dropna(subset=label).groupby("split"):
        assert set(rows[label]) == {True, False}
        assert 0 < len(rows.query(cold_start)) < len(rows)
    test = table[table["split"] == "test"].dropna(subset=label)
    assert abs(test.eval(signal).rank().corr(test[label].astype(float))) > 0.15


@pytest.mark.parametrize(
    ("dataset", "label", "subgroup", "direction"),
    [
        ("late_payment", "paid_late", "segment == 'small'", 1),
        ("case_resolution", "resolved_in_9_days", "product == 'mobile'", -1),
        ("travel_add_ons", "bought_bag", "fare > 0", 1),
    ],
)
def test_the_rate_drifts_from_train_to_test(snapshots, dataset, label, subgroup, direction):
    rates = snapshots[dataset].to_pandas().query(subgroup).groupby("split")[label].mean()
    assert direction * (rates["test"] - rates["train"]) > 0.08


@pytest.mark.parametrize("paid", ["2025-03-15", "2025-02-01", ""])
def test_a_later_payment_tells_an_earlier_invoice_nothing(tmp_path, paid):
    invoices = frame(
        "invoice_id,customer_id,issue_date,due_date,amount,paid_date",
        f"1,C001,2025-01-01,2025-01-31,100.0,{paid}",
        "2,C001,2025-02-01,2025-03-03,200.0,",
        "3,C001,2025-03-16,2025-04-15,300.0,",
        "4,C002,2026-03-30,2026-04-29,400.0,2026-03-31",
    )
    snapshot = Project(copy_examples(tmp_path), seeds={"invoices": invoices}).build("late_payment")
    january, february, march, _ = sorted(snapshot.to_arrow().to_pylist(), key=lambda row: row["invoice_id"])
    assert january["paid_late"] is True
    assert (february["resolved_invoices"], february["history_available"]) == (0, False)
    for name in ("late_rate", "mean_days_late", "max_days_late", "mean_days_to_pay", "last_days_late"):
        assert february[name] is None
    assert (february["open_invoices"], february["overdue_invoices"], february["open_amount"]) == (1, 1, 100)
    assert march["max_days_late"] == march["last_days_late"] == {"2025-03-15": 43, "2025-02-01": 1, "": None}[paid]


def test_cases_of_22_march_4_may_and_28_may(tmp_path):
    cases = frame(
        "case_id,opened_at,product,priority",
        "1,2025-03-22 09:00,web,normal",
        "2,2025-05-04 09:00,api,low",
        "3,2025-05-28 09:00,web,urgent",
    )
    stages = frame(
        "stage_id,case_id,queue,started_at,stopped_at,stopped_as",
        "1,1,triage,2025-03-22 09:00,2025-04-02 09:00,moved",
        "2,1,engineering,2025-04-02 09:00,2025-04-05 09:00,resolved",
        "3,2,triage,2025-05-04 09:00,2025-05-05 09:00,moved",
        "4,2,specialist,2025-05-05 09:00,2025-05-13 09:00,resolved",
        "5,3,triage,2025-05-28 09:00,2025-05-29 09:00,resolved",
    )
    project = Project(copy_examples(tmp_path), seeds={"cases": cases, "case_stages": stages})
    rows = project.build("case_resolution").to_arrow().sort_by("stage_id").to_pylist()
    assert [(r["case_id"], r["split"], r["resolved_in_9_days__status"], r["resolved_in_9_days"]) for r in rows] == [
        (1, "train", "observed", False),
        (1, "train", "observed", True),
        (2, "test", "observed", True),
        (2, "test", "observed", True),
        (3, "test", "immature", None),
    ]


def test_a_case_has_several_rows_in_one_split(snapshots):
    table = snapshots["case_resolution"].to_pandas()
    assert table.groupby("case_id").size().max() > 3
    assert table.groupby("case_id")["split"].nunique(dropna=False).max() == 1
    assert table.query("split == 'train'")["as_of"].max() > pd.Timestamp("2025-04-01")


def test_travel_history_stops_at_the_end_of_train(snapshots):
    table = snapshots["travel_add_ons"].to_pandas()
    counts = table.groupby([table["split"] == "train", "traveller_id"])["earlier_bookings"].nunique()
    assert counts[True].max() > 1
    assert counts[False].max() == 1


def test_the_cohort_has_every_ending_in_every_test_year(snapshots):
    table = snapshots["kidney_cohort"].to_pandas("test").query("dialysis__status != 'immature'")
    years = table.groupby(table["as_of"].dt.year)
    assert list(years.groups) == [2021, 2022, 2023, 2024]
    for _, rows in years:
        endings = set(zip(rows["dialysis__status"], rows["dialysis__event"], strict=True))
        assert endings == {("observed", 0), ("observed", 1), ("observed", 2), ("censored", 0)}


def mean(values):
    values = list(values)
    return fmean(values) if values else None


def midnight(day):
    return dt.datetime(day.year, day.month, day.day)


def labelled(name, value, matures_at, next_start, end):
    status = "immature" if matures_at >= end else "purged" if matures_at >= next_start else "observed"
    return {name: value if status == "observed" else None, f"{name}__status": status}


def next_start(row, **starts):
    """`starts` gives, for each split but the last, the day on which the one after it starts."""
    return dt.datetime.fromisoformat(starts.get(row["split"] or "", "9999-01-01"))


def assert_sample_matches(snapshot, expected_for):
    computed = {c["name"] for c in snapshot.manifest["columns"] if c["role"] in ("feature", "label", "status")}
    for row in random.Random(0).sample(snapshot.to_arrow().to_pylist(), 300):
        expected = expected_for(row)
        assert computed <= expected.keys()
        for name, value in expected.items():
            assert row[name] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), (name, row)


def test_late_payment_equals_brute_force(snapshots):
    invoices, limits = read_seed("invoices"), read_seed("credit_limits")
    segments = {customer["customer_id"]: customer["segment"] for customer in read_seed("customers")}

    def expected_for(row):
        own = [i for i in invoices if i["customer_id"] == row["customer_id"]]
        (this,) = (i for i in own if i["invoice_id"] == row["invoice_id"])
        now, due = this["issue_date"], this["due_date"]
        earlier = [i for i in own if i["issue_date"] < now]
        paid = [i for i in earlier if i["paid_date"] and i["paid_date"] < now]
        paid.sort(key=lambda i: i["issue_date"])
        unpaid = [i for i in earlier if i not in paid]
        delays = [(i["paid_date"] - i["due_date"]).days for i in paid]
        owed = sum(i["amount"] for i in unpaid)
        versions = [v for v in limits if v["customer_id"] == row["customer_id"] and v["recorded_date"] < now]
        limit = max(versions, key=lambda v: v["recorded_date"])["credit_limit"] if versions else None
        late = not this["paid_date"] or this["paid_date"] > due
        barrier = next_start(row, train="2025-07-01", calibration="2025-10-01")
        return {
            "segment": segments[row["customer_id"]],
            "terms_days": (due - now).days,
            "resolved_invoices": len(paid),
            "late_rate": mean(delay > 0 for delay in delays),
            "mean_days_late": mean(delays),
            "max_days_late": max(delays, default=None),
            "mean_days_to_pay": mean((i["paid_date"] - i["issue_date"]).days for i in paid),
            "history_available": bool(paid),
            "open_invoices": len(unpaid),
            "overdue_invoices": sum(i["due_date"] < now for i in unpaid),
            "open_amount": owed,
            "last_days_late": delays[-1] if paid and now - paid[-1]["issue_date"] <= 365 * DAY else None,
            "credit_used": (owed + this["amount"]) / limit if limit else None,
            **labelled("paid_late", late, due, barrier, dt.datetime(2026, 4, 1)),
        }

    assert len(snapshots["late_payment"]) == len(invoices)
    assert_sample_matches(snapshots["late_payment"], expected_for)


def test_case_resolution_equals_brute_force(snapshots):
    stages, cases = read_seed("case_stages"), {case["case_id"]: case for case in read_seed("cases")}

    def hours(stage):
        return (stage["stopped_at"] - stage["started_at"]).total_seconds() / 3600

    def expected_for(row):
        now, case = row["as_of"], cases[row["case_id"]]
        own = [g for g in stages if g["case_id"] == row["case_id"]]
        earlier = [g for g in own if g["started_at"] < now]
        resolved = own[-1]["stopped_as"] == "resolved" and own[-1]["stopped_at"] <= now + 9 * DAY
        barrier = next_start(row, train="2025-05-01")
        expected = {
            "split": {4: None, 5: "test"}.get(case["opened_at"].month, "train"),
            "product": case["product"],
            "priority": case["priority"],
            "earlier_stages": len(earlier),
            "hours_open": (now - case["opened_at"]).total_seconds() / 3600,
            "engineering_stages": sum(g["queue"] == "engineering" for g in earlier),
            **labelled("resolved_in_9_days", resolved, now + 9 * DAY, barrier, dt.datetime(2025, 6, 1)),
        }
        stopped = [g for g in stages if g["queue"] == row["queue"] and g["stopped_at"] and g["stopped_at"] <= now]
        for days in (7, 28):
            recent = [g for g in stopped if (now - g["stopped_at"]).days < days]
            expected[f"queue_hours_{days}d"] = mean(map(hours, recent))
            expected[f"queue_resolve_rate_{days}d"] = mean(g["stopped_as"] == "resolved" for g in recent)
        return expected

    assert len(snapshots["case_resolution"]) == len(stages)
    assert_sample_matches(snapshots["case_resolution"], expected_for)


def test_travel_add_ons_equals_brute_force(snapshots):
    bookings = read_seed("bookings")
    purchases = {(p["booking_id"], p["add_on"]): p["purchase_date"] for p in read_seed("add_on_purchases")}

    def bought_before(booking, add_on, day):
        return purchases.get((booking["booking_id"], add_on), dt.datetime.max) < day

    def expected_for(row):
        now, departure = row["as_of"], midnight(row["departure_date"])
        frozen = min(now, dt.datetime(2025, 1, 1))
        earlier = [b for b in bookings if b["traveller_id"] == row["traveller_id"] and b["booked_at"] < frozen]
        closed = [b for b in earlier if b["closed_date"] and b["closed_date"] < midnight(frozen)]
        barrier = next_start(row, train="2025-01-01", validation="2025-04-01", calibration="2025-07-01")
        expected = {
            "lead_days": (departure - midnight(now)).days,
            "days_since_booking": min(((now.date() - b["booked_at"].date()).days for b in earlier), default=None),
            "earlier_bookings": len(earlier),
            "total_spend": sum(b["fare"] for b in earlier),
            "bookings_6m": sum(b["booked_at"] >= now - pd.DateOffset(months=6) for b in earlier),
            "no_shows": sum(b["attendance"] == "no_show" for b in closed),
            "no_show_rate": mean(b["attendance"] == "no_show" for b in closed),
        }
        for add_on in ADD_ONS:
            expected[f"{add_on}_rate"] = mean(bought_before(b, add_on, midnight(frozen)) for b in earlier)
            bought = bought_before(row, add_on, departure + DAY)
            expected |= labelled(f"bought_{add_on}", bought, departure, barrier, dt.datetime(2026, 1, 1))
        return expected

    assert len(snapshots["travel_add_ons"]) == len(bookings)
    assert_sample_matches(snapshots["travel_add_ons"], expected_for)


def test_kidney_cohort_equals_brute_force(snapshots):
    patients, results = {p["patient_id"]: p for p in read_seed("patients")}, read_seed("lab_results")
    end = dt.datetime(2026, 1, 1)

    def expected_for(row):
        now, patient = midnight(row["as_of"]), patients[row["patient_id"]]
        known = [r for r in results if r["patient_id"] == row["patient_id"] and r["report_date"] < now]
        known.sort(key=lambda r: r["sample_date"])
        one_year, two_years = ([r["egfr"] for r in known if now - r["sample_date"] <= n * DAY] for n in (365, 730))
        horizon, barrier = now + 365 * DAY, next_start(row, train="2019-01-01", calibration="2021-01-01")
        left = patient["exit_date"] or dt.datetime.max
        reason = patient["exit_reason"] if left <= horizon and left < min(barrier, end) else None
        label = labelled("dialysis", reason == "dialysis", horizon, barrier, end)
        if label["dialysis__status"] == "observed" and reason == "lost" and left < horizon:
            label = {"dialysis": None, "dialysis__status": "censored"}
        return {
            "age": now.year - patient["birth_year"],
            "latest_egfr": one_year[-1] if one_year else None,
            "tests_2y": len(two_years),
            "mean_egfr_2y": mean(two_years),
            "egfr_change_2y": two_years[-1] - two_years[0] if two_years else None,
            "dialysis__days": (min(left, horizon, barrier, end) - now).days,
            "dialysis__event": {"dialysis": 1, "death": 2}.get(reason, 0),
            **label,
        }

    under_care = [
        (patient["patient_id"], day)
        for day in (dt.datetime(year, month, 1) for year in range(2013, 2026) for month in (1, 7))
        for patient in patients.values()
        if patient["enrolled_date"] < day <= (patient["exit_date"] or day)
    ]
    table = snapshots["kidney_cohort"].to_pandas()
    assert sorted(zip(table["patient_id"], table["as_of"], strict=True)) == sorted(under_care)
    assert_sample_matches(snapshots["kidney_cohort"], expected_for)

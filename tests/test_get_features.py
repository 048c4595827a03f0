import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest

from featurestore import Error, Project, Rejected
from tests.support import write

INVOICES = pd.DataFrame(
    {
        "invoice_id": [1, 2],
        "customer_id": ["a", "a"],
        "issue_date": [dt.date(2024, 1, 1), dt.date(2024, 1, 5)],
        "due_date": [dt.date(2024, 1, 31), dt.date(2024, 2, 4)],
        "amount": [10.0, 20.0],
        "paid_date": [dt.date(2024, 3, 15), dt.date(2024, 1, 20)],
    }
)


@pytest.fixture
def store(tmp_path):
    return Project(Project.init(tmp_path).path, seeds={"invoices": INVOICES})


def frame(*times, customers="a"):
    return pd.DataFrame({"customer_id": customers, "as_of": pd.to_datetime(list(times))})


def test_rows_keep_their_order_index_and_other_columns(store, either_way):
    rows = frame(
        "2024-03-16", "2024-02-01", "2024-03-16", "2024-03-16", "2024-03-15", customers=["a", "a", None, "a", "a"]
    )
    rows = rows.set_axis([9, 3, 3, 0, 1]).assign(anything=[object(), 1, "x", [], None])
    result = store.get_features(rows, ["customer_history"])
    pd.testing.assert_frame_equal(result[list(rows)], rows)
    assert result.resolved_invoices.tolist() == [2, 1, 0, 2, 1]
    assert result.late_rate.fillna(-1).tolist() == [0.5, 0, -1, 0.5, 0]


def test_history_can_be_frozen(store, either_way):
    counts = [
        store.get_features(frame("2024-04-01"), "customer_history", history_through=day).resolved_invoices[0]
        for day in ("2024-03-14", "2024-03-15")
    ]
    assert counts == [1, 2]


def test_a_feature_is_proved_again_for_a_time_of_day(store):
    with pytest.raises(Rejected, match="date-within-day"):
        store.get_features(frame("2024-03-15 10:00"), "customer_history")


def test_a_zone_is_converted_and_nanoseconds_are_cut(store):
    feature = store.path / "sql/features/customer_history.sql"
    write(
        store.path, {"sql/features/customer_history.sql": feature.read_text().replace("< s.as_of", "< s.as_of::date")}
    )
    rows = frame("2024-03-16 01:59:59.9999999+02:00", "2024-03-16 02:00:00.0000000+02:00")
    assert store.get_features(rows, "customer_history").resolved_invoices.tolist() == [1, 2]


def test_an_arrow_table_comes_back_as_one(store):
    rows = pa.table({"Customer_ID": ["a"], "as_of": [dt.date(2024, 2, 1)]})
    assert store.get_features(rows, "customer_history").select([0, 2]).to_pylist() == [
        {"Customer_ID": "a", "resolved_invoices": 1}
    ]


def test_no_rows(store, either_way):
    result = store.get_features(frame("2024-01-01").iloc[:0], "customer_history")
    assert (len(result), "late_rate" in result) == (0, True)


@pytest.mark.parametrize(
    ("rows", "features", "words"),
    [
        (
            frame("2024-01-01").rename(columns={"customer_id": "customerid"}),
            "customer_history",
            "Did you mean `customerid`",
        ),
        (frame("2024-01-01", None), "customer_history", "missing in some rows"),
        (frame("2024-01-01").assign(as_of="soon"), "customer_history", "dates or timestamps"),
        (frame("2024-01-01").assign(late_rate=1), "customer_history", "already has a column `late_rate`"),
        (frame("2024-01-01").assign(customer_id=7), "customer_history", "customer_id"),
        (frame("2024-01-01"), "customer_histroy", "Did you mean `customer_history`"),
        (frame("2024-01-01"), "paid_late", "is a label"),
        (frame("2024-01-01"), [], "at least one"),
        ("rows", "customer_history", "cannot be read as a table"),
    ],
)
def test_a_mistake_in_the_call(store, rows, features, words):
    with pytest.raises(Error, match=words):
        store.get_features(rows, features)

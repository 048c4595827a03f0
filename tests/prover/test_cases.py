"""Every definition under tests/cases/leaks gets the verdict of its folder.

Those in `unproved` are safe, and beyond the prover. One that comes within its reach moves to `safe`.
"""

import pytest

from featurestore.compiler import shares
from tests.support import CASES, on_requests, world

PATHS = sorted(CASES.glob("leaks/*/*/*.sql"))
NOT_UNDERSTOOD = {"rollup_total_across_the_spine", "struct_unnested_before_a_column", "whole_row_as_text"}
RULES = {
    "all_time_maximum_then_bound": "all-time-statistic",
    "asof_credit_limit_inclusive": "inclusive-cutoff",
    "between_on_strict_source": "inclusive-cutoff",
    "daily_buckets_by_bucket_start": "unfinished-period",
    "date_outcome_against_timestamp": "date-within-day",
    "descending_frame_then_asof": "forward-window",
    "inputs_missing_from_grouping": "other-spine-rows",
    "latest_version_dedupe_before_bound": "forward-window",
    "multi_hop_bound_on_wrong_alias": "missing-bound",
    "only_invoices_never_disputed": "survivorship",
    "open_invoices_missing_the_tie": "inclusive-cutoff",
    "outcome_read_under_or": "outcome-read-early",
    "recency_from_current_date": "wall-clock",
    "sessions_bounded_by_occurrence": "event-clock-only",
    "spend_past_horizon": "past-maturity",
    "timeline_outcome_known_at_issue": "published-early",
    "weekly_average_centred": "forward-window",
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {path.stem: path.read_text() for path in PATHS}
    files |= {f"use_{p.stem}": on_requests(p.stem, p.parent.name) for p in PATHS if p.parent.name != "datasets"}
    return world(tmp_path_factory.mktemp("cases"), files).lint()


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_verdict(report, path):
    rules = {error.rule for error in report.errors if error.definition == path.stem}
    assert bool(rules) == (path.parts[-3] != "safe")
    assert "invalid-definition" not in rules
    assert "not-understood" not in rules or path.parts[-3] == "unproved" or path.stem in NOT_UNDERSTOOD


@pytest.mark.parametrize(("name", "rule"), RULES.items())
def test_a_leak_is_given_its_own_reason(report, name, rule):
    assert {error.rule for error in report.errors if error.definition == name} == {rule}


def test_several_processes_give_the_same_report(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "WORTH_A_PROCESS", 5)
    monkeypatch.setattr(shares, "_HEAD_START", 0)
    files = {path.stem: path.read_text() for path in PATHS[::20]}
    files |= {f"use_{p.stem}": on_requests(p.stem) for p in PATHS[::40] if p.parent.name == "features"}
    store = world(tmp_path, files)
    report = store.lint(processes=3)
    assert report.errors and report == store.lint()


@pytest.mark.parametrize(("order", "verdict"), [("amount", "rejected"), ("amount, issued_at, invoice_id", "proved")])
def test_ties_in_a_window_functions_own_order_are_broken_by_the_whole_partition(tmp_path, order, verdict):
    feature = f"""
        {{{{ feature(entity="customer_id", event_time="issued_at", known_at="issued_at", tie_break="invoice_id") }}}}
        select customer_id, issued_at, invoice_id,
            first_value(due_at order by {order}) over (order by issued_at, invoice_id rows 5 preceding) as due
        from {{{{ ref("invoices") }}}}
    """
    assert world(tmp_path, {"cheapest": feature}).lint("cheapest").verdicts["cheapest"] == verdict


def test_a_series_too_long_to_count_is_still_judged(tmp_path):
    feature = """
        {{ feature(entity="customer_id") }}
        select s.customer_id, s.as_of, count(*) as n
        from {{ spine() }} as s, range(-999999999999999999::bigint * 9, 999999999999999999::bigint * 9) group by all"""
    assert world(tmp_path, {"endless": feature}).lint("endless").verdicts["endless"] == "proved"

"""What the planner says, and the work that it shares."""

import logging

import pytest

from featurestore.engine import histories, strategy
from featurestore.snapshots import buckets
from featurestore.storage.memory import MemoryShares
from tests.support import CASES, run, world


def feature(values, more=""):
    return f"""
        {{{{ feature(entity="customer_id") }}}}
        select s.customer_id, s.as_of, {values} from {{{{ spine() }}}} as s
        left join {{{{ ref("invoices") }}}} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of {more}
        group by all"""


def dataset(*features, more=""):
    return f'{{{{ dataset(key="request_id", features={list(features)}{more}) }}}} from {{{{ ref("requests") }}}}'


FEATURES = {
    "whole": feature("sum(i.amount) as a, avg(epoch(s.as_of - i.issued_at)) as b"),
    "part": feature("count(i.amount) as c, sum(i.amount * day(s.as_of)) as d"),
    "none": feature("count(i.amount) as e", "and dayofweek(i.issued_at) < dayofweek(s.as_of)"),
    "waived": feature("max(i.days_late) as f  -- noqa: outcome-read-early to compare\n"),
    "derived": '{{ feature(entity="customer_id") }} select s.*, w.a * 2 as g from {{ spine() }} as s '
    'left join {{ ref("whole") }} as w using (customer_id, as_of)',
}


def test_plan_says_how_each_feature_runs_and_what_to_change(tmp_path, use_sweep):
    store = world(tmp_path, FEATURES | {"rows": dataset(*FEATURES, "last_payment")})
    assert "large enough" in store.plan()[0].notes[0]["reason"]
    use_sweep()
    methods = ["swept", "partly swept", "plain SQL", "plain SQL", "row by row", "swept"]
    assert [plan.method for plan in store.plan()] == methods
    said = run(tmp_path, "plan").stdout
    assert "`i.amount * day(s.as_of)` changes with the spine row. Aggregate a column" in said
    assert "`dayofweek(i.issued_at) < dayofweek(s.as_of)` does not change just once" in said


@pytest.mark.parametrize("maturity", ['horizon="30 days"', 'matures_at="due"'])
def test_a_label_need_not_group_by_its_maturity(tmp_path, use_sweep, maturity):
    label = feature("count(i.amount) as a, sum(i.amount * day(s.as_of)) as b")
    label = label.replace('feature(entity="customer_id"', f'label(entity="customer_id", {maturity}')
    rows = dataset(more=', labels=["later"], data_through="2024-04-26"')
    files = {"later": label.replace("< s.as_of", "<= s.matures_at")}
    store = world(tmp_path, files | {"rows": rows.replace(" from ", " select *, as_of::date + 9 as due from ")})
    use_sweep(False)
    expected = store.build().to_arrow()
    use_sweep()
    assert [plan.method for plan in store.plan()] == ["partly swept"]
    assert store.build(full_refresh=True).to_arrow() == expected


def test_features_on_one_source_and_entity_share_one_read(tmp_path, use_sweep, monkeypatch):
    reads, read = [], histories.HistoryReader.read
    monkeypatch.setattr(histories.HistoryReader, "read", lambda *args: reads.append(args) or read(*args))
    use_sweep()
    world(tmp_path, FEATURES | {"rows": dataset("whole", "part", "customer_history")}).build()
    assert len(reads) == 1


def test_a_build_that_will_join_very_many_pairs_says_so(tmp_path, use_sweep, monkeypatch, caplog):
    monkeypatch.setattr(strategy, "MANY_PAIRS", 100)
    use_sweep()
    with caplog.at_level(logging.WARNING):
        world(tmp_path, FEATURES | {"rows": dataset("whole", "none")}).build()
    assert [message.split()[0] for message in caplog.messages] == ["sql/none.sql"]


def test_a_row_that_the_join_never_reaches_cannot_fail_the_sweep(tmp_path, use_sweep):
    failing = feature("sum(100 // (i.invoice_id - 1878)) as h", "and i.issued_at > s.as_of + interval 1 day")
    store = world(tmp_path, FEATURES | {"failing": failing, "rows": dataset("whole", "failing")})
    use_sweep()
    table = store.build().to_arrow()
    assert table["h"].null_count == len(table) > table["a"].null_count


def rounded(table):
    def cell(value):
        return float(f"{value:.9g}") if isinstance(value, float) and value == value else repr(value)

    return {name: list(map(cell, values)) for name, values in table.to_pydict().items()}, table.schema


KNOWN = '{{ ref("invoices") }} as i where i.customer_id = s.customer_id and i.issued_at < s.as_of'
CORNERS = [
    feature("max(case when i.paid_at < s.as_of then '5' else date_diff('day', i.issued_at, s.as_of) end) as x"),
    feature("sum(bit_count(if(i.paid_at < s.as_of, -1, -2) & (-(i.invoice_id % 99))::tinyint)) as x"),
    feature("count(i.amount) as x", "and date_diff('day', i.issued_at, s.as_of) / 1.1 >= 30"),
    feature("max(i.invoice_id::bit)::varchar as x, max((i.issued_at::time || '+02')::timetz)::varchar as y"),
    '{{ feature(entity="customer_id") }} '
    f"select s.*, exists (select unnest(range(i.invoice_id * 0)) from {KNOWN}) as x from {{{{ spine() }}}} as s",
    '{{ feature(entity="customer_id") }} '
    "select distinct on (s.customer_id, s.as_of) s.*, unnest([i.invoice_id, 0]) as x "
    f"from {{{{ spine() }}}} as s, {KNOWN} order by i.invoice_id, x",
]


@pytest.mark.parametrize("text", CORNERS, ids=range(len(CORNERS)))
def test_corners_have_the_same_values_either_way(tmp_path, use_sweep, text):
    store = world(tmp_path, {"corner": text, "rows": dataset("corner")})
    use_sweep(False)
    expected = store.build().to_arrow()
    use_sweep()
    assert store.build(full_refresh=True).to_arrow() == expected


SAFE = {path.stem: path for path in sorted(CASES.glob("leaks/safe/features/*.sql"))}


@pytest.mark.slow
def test_every_safe_case_has_the_same_values_either_way(tmp_path, use_sweep):
    store = world(tmp_path, {name: path.read_text() for name, path in SAFE.items()} | {"rows": dataset()})
    rows = store.build().to_arrow()
    for name in SAFE:
        use_sweep(False)
        expected = store.get_features(rows, name)
        use_sweep()
        assert rounded(store.get_features(rows, name)) == rounded(expected), name


@pytest.mark.parametrize("history", ["rolling", "frozen"])
@pytest.mark.slow
def test_a_build_in_buckets_gives_the_same_table(tmp_path, either_way, monkeypatch, history):
    cases = (
        "announced_upcoming_campaigns",
        "invoice_status_by_key",
        "request_size_against_history",
        "timeline_of_versions",
    )
    files = FEATURES | {name: SAFE[name].read_text() for name in cases}
    label = (CASES / "leaks/safe/labels/spend_within_horizon.sql").read_text()
    calendar = f', labels=["spend"], data_through="2024-04-26", history="{history}", group="customer_id"'
    calendar += ', splits={"train": ["2024-01-01", "2024-01-20"], "test": ["2024-02-01", "2024-04-26"]}'
    store = world(tmp_path, files | {"spend": label, "rows": dataset(*files, more=calendar)})
    whole = store.build()
    expected = rounded(whole.to_arrow())
    whole.path.rename(tmp_path / "whole")
    monkeypatch.setattr(MemoryShares, "of", lambda limit: MemoryShares(limit, 40_000))
    monkeypatch.setattr(buckets, "_LEAST_RANGE_ROWS", 30)
    in_buckets = store.build(full_refresh=True, memory_limit="200MB")
    assert len(in_buckets.manifest["parts"]) > 2
    assert (rounded(in_buckets.to_arrow()), in_buckets.manifest["counts"]) == (expected, whole.manifest["counts"])

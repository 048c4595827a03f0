"""Splits, maturity, purging, frozen history and the checks of the data."""

import datetime as dt

import pytest

from featurestore import DataError, Error
from tests.support import project, write

BILLS = """
    {{ source(key="id", event_time="issued", facts=["who", "due"], outcomes={"paid": [], "lost": [], "void": []}) }}
    select id, who, issued::date as issued, due::date as due, paid::date as paid, lost::date as lost, void::date as void
    from {{ seed("bills") }}"""
FILES = {
    "bills": BILLS,
    "earlier": """
        {{ feature(entity="who") }}
        select s.who, s.as_of, count(b.id) as earlier from {{ spine() }} as s
        left join {{ ref("bills") }} as b on b.who = s.who and b.issued < s.as_of group by all""",
    "late": """
        {{ label(entity="id", matures_at="due") }}
        select s.id, s.as_of, b.id is null as late, b.paid - b.issued as wait from {{ spine() }} as s
        left join {{ ref("bills") }} as b on b.id = s.id and b.paid <= s.matures_at""",
    "settled": """
        {{ label(entity="id", horizon="9 days", event="paid", competing=["void"], censoring=["lost"]) }}
        select s.id, s.as_of, least(b.paid, b.lost, b.void) as ended_at,
            case ended_at when b.paid then 'paid' when b.void then 'void' else 'lost' end as ended_as
        from {{ spine() }} as s
        join {{ ref("bills") }} as b on b.id = s.id and least(b.paid, b.lost, b.void) <= s.matures_at""",
}
SPLITS = 'splits={"train": ["2024-01-01", "2024-01-31"], "test": ["2024-02-10", "2024-03-31"]}'


def store(root, bills, header="", query='select id, who, due, issued as as_of from {{ ref("bills") }}', files=()):
    """Bills are "who issued due paid lost void", with days of 2024 as MM-DD and a dash for NULL."""

    def cell(text):
        return "" if text == "-" else f"2024-{text}" if "-" in text else text

    rows = [",".join([str(id), *map(cell, [*bill.split(), *"----"][:6])]) for id, bill in enumerate(bills)]
    dataset = f'{{{{ dataset({SPLITS}, data_through="2024-03-31", {header}) }}}}\n{query}'
    seed = "id,who,issued,due,paid,lost,void\n" + "\n".join(rows)
    return project(root, FILES | {"seeds/bills.csv": seed, "rows": dataset} | dict(files))


def built(root, bills, header, *columns, **options):
    table = store(root, [*bills, "z 04-01"], header, **options).build().to_arrow().sort_by("id")
    return list(zip(*(table[name].to_pylist() for name in columns), strict=True))


def test_each_status_of_a_label(tmp_path, any_engine):
    expected = {
        "a 01-05 02-09 02-09": ("train", "observed", False, "observed", 35),
        "a 01-05 02-09 02-10": ("train", "observed", True, "missing", None),
        "a 01-31 02-10 02-01": ("train", "purged", None, "purged", None),
        "a 02-01 03-01": (None, "observed", True, "missing", None),
        "a 02-10 03-31": ("test", "observed", True, "missing", None),
        "a 03-31 04-01 03-31": ("test", "immature", None, "immature", None),
        "a 01-05 04-01": ("train", "immature", None, "immature", None),
        "a 01-05 01-04": ("train", "ineligible", None, "ineligible", None),
        "a 01-05 -": ("train", "ineligible", None, "ineligible", None),
        "a 01-05 01-05 01-05": ("train", "observed", False, "observed", 0),
    }
    columns = ("split", "late__status", "late", "wait__status", "wait")
    assert built(tmp_path, expected, 'labels=["late"]', *columns) == list(expected.values())


def test_time_to_event(tmp_path, any_engine):
    expected = {
        "a 01-01 - 01-04": ("observed", True, 3, 1),
        "a 01-01 - 01-10": ("observed", True, 9, 1),
        "a 01-01 - 01-11": ("observed", False, 9, 0),
        "a 01-01 - 01-08 - 01-03": ("observed", False, 2, 2),
        "a 01-01 - 01-08 01-05": ("censored", None, 4, 0),
        "a 01-01 - - 01-10": ("observed", False, 9, 0),
        "a 03-28 - 03-29": ("immature", None, 1, 1),
        "a 03-28 - 04-02": ("immature", None, 4, 0),
    }
    columns = [f"settled{suffix}" for suffix in ("__status", "", "__days", "__event")]
    assert built(tmp_path, expected, 'labels=["settled"]', *columns) == list(expected.values())


def test_follow_up_stops_at_the_next_split_and_an_earlier_ending_is_ineligible(tmp_path):
    query = 'select id, who, issued + 8 as as_of from {{ ref("bills") }}'
    bills = ["a 01-01", "a 01-28 - 02-08", "a 01-28 - 02-10", "b 01-01 - 01-02"]
    rows = built(
        tmp_path,
        bills,
        'labels=["settled"], group="who"',
        "settled__status",
        "settled__days",
        "settled__event",
        query=query,
    )
    assert rows[1:] == [("purged", 3, 1), ("purged", 5, 0), ("ineligible", None, None)]


def test_a_group_goes_to_the_split_of_its_first_row(tmp_path):
    bills = ["a 01-20", "a 02-20", "b 02-05", "b 02-20", "- 01-20", "- 02-20"]
    assert built(tmp_path, bills, 'group="who"', "split") == [
        ("train",),
        ("train",),
        (None,),
        (None,),
        ("train",),
        ("test",),
    ]


@pytest.mark.parametrize(("history", "counts"), [("rolling", [0, 1, 2, 3]), ("frozen", [0, 1, 2, 2])])
def test_frozen_history_stops_the_features_and_not_the_labels(tmp_path, any_engine, history, counts):
    bills = ["a 01-05 01-09", "a 01-31 02-02", "a 02-01 02-09", "a 03-01 03-09 03-02"]
    rows = built(tmp_path, bills, f'features=["earlier"], labels=["late"], history="{history}"', "earlier", "late")
    assert rows == list(zip(counts, [True, True, True, False], strict=True))


def test_duplicates_null_keys_and_cold_starts_all_stay(tmp_path, any_engine):
    query = 'select who, issued as as_of from {{ ref("bills") }}'
    table = (
        store(tmp_path, ["a 01-02", "a 01-02", "- 01-03", "a 01-01"], 'features=["earlier"]', query).build().to_arrow()
    )
    assert (table["who"].to_pylist(), table["earlier"].to_pylist()) == (["a", "a", "a", None], [0, 1, 1, 0])


def test_newer_data_changes_only_the_count_of_rows_left_out(tmp_path):
    header, bills = 'features=["earlier"], labels=["late", "settled"]', ["a 01-05 02-01", "a 03-31 04-09"]
    before = store(tmp_path, bills, header).build()
    after = store(tmp_path, ["a 01-05 02-01 04-02", "a 03-31 04-09 04-01", "a 04-03"], header).build()
    assert before.to_arrow() == after.to_arrow()
    assert (before.manifest["left_out"], after.manifest["left_out"]) == (0, 1)


def test_the_manifest(tmp_path):
    query = 'select id, who, due, month(issued) as "Month", issued as as_of from {{ ref("bills") }}'
    header = 'key="id", features=["earlier"], labels=["settled"]'
    snapshot = store(tmp_path, ["a 01-05", "a 01-07", "a 03-31"], header, query).build()
    roles = {column["name"]: column["role"] for column in snapshot.manifest["columns"]}
    assert list(roles) == snapshot.to_arrow().column_names
    assert list(roles.values()) == [
        "key",
        "entity",
        "time",
        "attribute",
        "as_of",
        "split",
        "feature",
        "label",
        "status",
        "days",
        "event",
    ]
    assert snapshot.predictors == ["Month", "earlier"]
    assert snapshot.manifest["labels"]["settled"]["event_codes"] == {"paid": 1, "void": 2, "lost": 0}
    assert snapshot.manifest["counts"] == [
        {
            "split": "train",
            "rows": 2,
            "first": "2024-01-05",
            "last": "2024-01-07",
            "labels": {"settled": {"observed": 2}},
        },
        {
            "split": "test",
            "rows": 1,
            "first": "2024-03-31",
            "last": "2024-03-31",
            "labels": {"settled": {"immature": 1}},
        },
    ]
    assert list(snapshot.manifest["inputs"]) == ["seeds/bills.csv"]
    assert len(snapshot.to_pandas("train")) == 2
    with pytest.raises(Error, match="Did you mean `train`"):
        snapshot.to_pandas("trian")


def test_a_calendar_keeps_to_month_ends(tmp_path):
    files = {"rows": '{{ dataset() }} from {{ calendar("2024-01-31", "2024-04-30", "1 month") }}'}
    days = project(tmp_path, files).build().to_arrow()["as_of"].to_pylist()
    assert days == [dt.date(2024, month, day) for month, day in [(1, 31), (2, 29), (3, 31), (4, 30)]]


UNGROUPED = FILES["earlier"].replace("count(b.id)", "b.id").replace("group by all", "")
SHARED_AS_OF = FILES["late"].replace('"id"', '"who"').replace("s.id", "s.who").replace("b.id =", "b.who =")


@pytest.mark.parametrize(
    ("bills", "header", "files", "words"),
    [
        (["a 01-01", "a 01-02", "a 01-04"], 'labels=["late"]', {}, "stale extract"),
        (["a 03-31 03-31 03-30"], 'labels=["late"]', {}, "bounds `paid` alone"),
        (["a 01-01", "a -"], "", {}, "every row needs one"),
        (["a 01-01", "a 01-01"], 'key="who"', {}, "not unique with `as_of`"),
        (
            ["a 01-01", "a 01-02"],
            "",
            {"bills": BILLS.replace('key="id"', 'key="who"').replace('["who"', '["id"')},
            "not unique",
        ),
        (["a 01-01", "a 01-02", "a 01-03"], 'features=["earlier"]', {"earlier": UNGROUPED}, "more than one row"),
        (["a 03-30 03-30", "a 03-30 03-31"], 'labels=["late"]', {"late": SHARED_AS_OF}, "mature at different times"),
        (
            ["a 03-30 - 03-31"],
            'labels=["settled"]',
            {"settled": FILES["settled"].replace("'paid'", "'payed'")},
            "payed",
        ),
        (["a 01-01"], "", {"bills": BILLS.replace("id, who,", "id, who::int as who,")}, "sql/bills.sql|sql/rows.sql"),
    ],
)
def test_data_that_contradicts_a_definition_stops_the_build(tmp_path, any_engine, bills, header, files, words):
    with pytest.raises(DataError, match=words):
        store(tmp_path, bills, header, files=files).build()
    assert not list(tmp_path.glob(".featurestore/s*/*"))


def test_an_outcome_before_its_row_is_allowed_where_no_proof_leans_on_it(tmp_path):
    late = FILES["late"] + " and b.issued <= s.matures_at"
    assert built(tmp_path, ["a 03-20 03-21 03-19"], 'labels=["late"]', "late", files={"late": late}) == [(False,)]


def test_a_failed_build_leaves_the_last_snapshot_current(tmp_path):
    project = store(tmp_path, ["a 01-01"], 'key="who"')
    first = project.build()
    write(tmp_path, {"seeds/bills.csv": (tmp_path / "seeds/bills.csv").read_text() + "\n1,a,2024-01-01,,,,"})
    with pytest.raises(DataError):
        project.build()
    assert project.show("rows").id == project.show(first.id[:6]).id == first.id


def test_a_label_that_is_often_null_is_warned_of(tmp_path, caplog):
    built(tmp_path, ["a 01-05 01-09 01-07", "a 01-05 01-09"], 'labels=["late"]')
    assert [record.message[:28] for record in caplog.records] == ["`wait` is NULL in 50% of its"]

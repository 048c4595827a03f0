"""A cluster builds the snapshot that one machine does."""

import datetime as dt
import os
import random
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featurestore import DataError, Project
from featurestore.distributed.values import Assignment
from tests.support import CASES, REPOSITORY, on_requests, project, run, world, write
from tests.sweep.test_against_duckdb import differences

EVERY_CASE = bool(os.environ.get("EVERY_CASE"))
INCIDENTAL = {"created_at", "parts", "checksum", "cache_keys"}


def assert_same(store, on_cluster, names=(None,), **sizes):
    """Or the same refusal. Returns the refusals."""

    def build(name):
        try:
            snapshot = store.build(name)
        except DataError as error:
            return str(error).partition("\n")[0], None
        return {key: value for key, value in snapshot.manifest.items() if key not in INCIDENTAL}, snapshot.to_arrow()

    alone = list(map(build, names))
    shutil.rmtree(store.path / ".featurestore")
    on_cluster(**sizes)
    for name, (wanted, expected), (manifest, table) in zip(names, alone, map(build, names), strict=True):
        assert manifest == wanted
        assert table is None or (table.schema, list(differences(expected, table))) == (expected.schema, []), name
    return [refusal for refusal, table in alone if table is None]


@pytest.mark.parametrize("name", ["late_payment", "case_resolution", "kidney_cohort", "travel_add_ons"])
@pytest.mark.slow
def test_the_examples(tmp_path, on_cluster, name):
    for folder in ("sql", "seeds"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    shutil.copy(REPOSITORY / "featurestore.toml", tmp_path)
    assert not assert_same(Project(tmp_path), on_cluster, [name], rows_per_task=6000, broadcast_rows=1500)


@pytest.mark.slow
def test_safe_cases(tmp_path, on_cluster):
    paths = sorted(CASES.glob("leaks/safe/*/*.sql"))[:: 1 if EVERY_CASE else 37]
    files = {path.stem: path.read_text() for path in paths}
    files |= {f"use_{p.stem}": on_requests(p.stem, p.parent.name) for p in paths if p.parent.name != "datasets"}
    # Some of the world's tables stop early.
    store = world(tmp_path, {name: text.replace("2024-05-21", "2024-05-06") for name, text in files.items()})
    unsteady = {finding.definition for finding in store.lint().findings if finding.rule == "row-order"}
    names = [name for name in store.datasets() if name.removeprefix("use_") not in unsteady]
    assert len(assert_same(store, on_cluster, names, rows_per_task=70, broadcast_rows=10)) < len(names) / 10


def events(rows=60, seed=0):
    chance = random.Random(seed)
    days = [dt.date(2024, 1, 1) + dt.timedelta(chance.randrange(20)) for _ in range(rows)]
    who = [chance.choice([1, 1, 1, 1, 1, 1, 2, 3, 4, None]) for _ in days]
    return pa.table(
        {"id": range(rows), "who": pa.array(who, pa.int32()), "day": days, "v": [n % 7 for n in range(rows)]}
    )


TOTAL = """
    {{ feature(entity="who") }}
    select s.who, s.as_of, sum(e.v) as total from {{ spine() }} as s
    left join {{ ref("events") }} as e on e.who = s.who and e.day < s.as_of group by all"""
ROWS = '{{ dataset(features=["total"]) }} select who::bigint as who, day as as_of, v from {{ ref("events") }}'
PLAIN = '{{ source(event_time="day", facts=["who", "v"]) }}'
KEYED = PLAIN.replace("event_time", 'key="id", event_time')
FILES = {"events": KEYED + 'from {{ file("a.parquet") }}', "total": TOTAL, "rows": ROWS}
REVISED = '{{ source(key="v", revised=True, tie_break="id", event_time="day", facts=["who", "id"]) }}'
JOINED = """
    select a.id, a.who, a.day, b.v
    from {{ file("a.parquet") }} as a left join {{ seed("frame") }} as b on a.id = b.id"""
SOURCES = {
    "cut within a file": (FILES["events"], "split anywhere"),
    "numbered": (
        KEYED + 'select * exclude (id), n as id from {{ file("*.parquet", row_number="n") }}',
        "split anywhere",
    ),
    "files with other columns": (PLAIN + 'from {{ file("*.parquet") }}', "split anywhere"),
    "partitions": (PLAIN + 'select who, day, v + part as v from {{ file("hive") }}', "split anywhere"),
    "a frame": (KEYED + 'select * exclude (id), n as id from {{ seed("frame", row_number="n") }}', "split anywhere"),
    "distinct": (
        PLAIN + 'select distinct who::bigint as who, day + 0 as day, 1 as v from {{ file("a.parquet") }}',
        "split anywhere",
    ),
    "a union": (
        PLAIN + 'select who, day, v from {{ file("a.parquet") }} union select who, day, 1 from {{ seed("frame") }}',
        "split anywhere",
    ),
    "a join": (KEYED + JOINED, "split by `id`"),
    "a join on an expression": (KEYED + JOINED + " + 1", "one task"),
    "versions": (REVISED + 'from {{ file("a.parquet") }}', "split anywhere"),
}


def store_of(root, files):
    pq.write_table(events(), root / "a.parquet", row_group_size=7)
    pq.write_table(events(9, 1).drop_columns(["v"]), root / "b.parquet")
    for part in range(3):
        (root / f"hive/part={part}").mkdir(parents=True)
        pq.write_table(events(part * 14, part), root / f"hive/part={part}/0.parquet")
    settings = {"featurestore.toml": "[spark]\nbroadcast_rows = 0"}
    return project(root, FILES | settings | files, seeds={"frame": events(40, 2)})


def planned(store, name):
    return next(str(plan) for plan in store.plan_tasks() if plan.name == name)


@pytest.mark.parametrize(("source", "plan"), SOURCES.values(), ids=SOURCES)
@pytest.mark.slow
def test_each_kind_of_source(tmp_path, on_cluster, source, plan):
    current = TOTAL.replace("group by", "and (e.superseded_at is null or e.superseded_at >= s.as_of) group by")
    store = store_of(tmp_path, {"events": source, "total": current if "revised" in source else TOTAL})
    assert planned(store, "events").startswith(plan)
    assert not assert_same(store, on_cluster, rows_per_task=16)


EVERYONE = TOTAL.replace('entity="who"', "entity=[]").replace("s.who, ", "").replace("e.who = s.who and", "")
CALENDAR = """
    {{ dataset(features=["total"], data_through="2024-01-15") }}
    select distinct e.who, c.as_of from {{ calendar("2024-01-01", "2024-01-25", "3 days") }} as c
    join {{ ref("events") }} as e on e.day < c.as_of"""
NOCASE = KEYED + "select id, day, v, (['a', 'A', 'b'][id % 3 + 1]) collate nocase as who from {{ file('a.parquet') }}"
OTHERS = {
    "a hot key": ({}, "total", "split by `who`"),
    "no rows": ({"rows": ROWS + " where v > 100"}, "rows", "split anywhere"),
    "a sum that only some ranges need 128 bits for": (
        {"total": TOTAL.replace("e.v", f"e.v * {2**57}")},
        "total",
        "split",
    ),
    "no entity": ({"total": EVERYONE}, "total", "one task, because it has no entity"),
    "a waiver": (
        {"total": TOTAL.replace("and e.day < s.as_of", "-- noqa: missing-bound a test\n")},
        "total",
        "one task, because it has a waiver",
    ),
    "a calendar": ({"rows": CALENDAR}, "rows", "split by `who`"),
    "distinct rows": ({"rows": CALENDAR.replace(', data_through="2024-01-15"', "")}, "rows", "split anywhere"),
    "capitals and no rows": (
        {"rows": '{{ dataset(key="ID") }} select id as "ID", day as "AS_OF" from {{ ref("events") }} where v > 100'},
        "rows",
        "split anywhere",
    ),
    "types that Arrow lacks": (
        {
            "events": PLAIN.replace('"v"', '"v", "t"')
            + "select distinct who, day, md5_number(v::varchar) as v, ('10:00:00+0' || v)::timetz as t "
            "from {{ file('a.parquet') }}",
            "total": TOTAL.replace("sum(e.v)", "max(e.v::varchar || e.t::varchar)"),
            "rows": ROWS.replace(", v from", " from"),
        },
        "total",
        "split by `who`",
    ),
    "a collation": (
        {
            "events": NOCASE,
            "rows": """{{ dataset(features=["total"], group="who", splits={"train": ["2024-01-01", "2024-01-01"]}) }}
                select who, day as as_of, id from {{ ref("events") }}""",
        },
        "total",
        "one task, because it compares text under a collation",
    ),
}


@pytest.mark.parametrize(("files", "name", "plan"), OTHERS.values(), ids=OTHERS)
@pytest.mark.slow
def test_each_way_to_split(tmp_path, on_cluster, files, name, plan):
    store = store_of(tmp_path, files)
    assert planned(store, name).startswith(plan)
    assert not assert_same(store, on_cluster, rows_per_task=16)


BY_DUE = """
    {{ label(entity="who", matures_at="due") }}
    select distinct s.who, s.as_of, true as seen from {{ spine() }} as s"""
FAULTS = {
    "a key in two pieces": (
        {"events": KEYED + 'select * replace (id % 59 as id) from {{ file("a.parquet") }}'},
        "not unique",
    ),
    "a key under a collation": (
        {"events": KEYED + "select * replace (chr((65 + id)::int) collate nocase as id) from {{ file('a.parquet') }}"},
        "not unique",
    ),
    "a cast that fails": (
        {"rows": ROWS.replace(", v from", ", if(v = 6, 'x', '1')::int as v from")},
        "sql/rows.sql: the query fails",
    ),
    "maturities in two ranges": (
        {
            "seen": BY_DUE,
            "rows": """{{ dataset(labels=["seen"], data_through="2024-01-20") }}
                select id, 1 as who, c.as_of, c.as_of + (id = 59)::int as due
                from {{ calendar("2024-01-20", "2024-01-20") }} as c join {{ ref("events") }} on day < c.as_of""",
        },
        "mature at different times",
    ),
}


@pytest.mark.parametrize(("files", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_wherever_its_rows_are(tmp_path, on_cluster, files, words):
    (refusal,) = assert_same(store_of(tmp_path, files), on_cluster, rows_per_task=16)
    assert words in refusal


def test_a_hot_bucket_is_cut_into_spans_of_time():
    buckets = Assignment.of(np.array([[1, 9, 0], [1, 9, 0], [1, 9, 1], [0, 9, 0]]))
    assert buckets.tasks.tolist() == [[0, 1, 4], [0, 1, 4], [0, 2, 4], [0, 3, 4]]
    assert buckets.firsts.tolist() == [0, 1, 4, 5]


def test_a_small_side_of_a_union_is_dealt_with_the_large(tmp_path, on_cluster):
    union = 'select who, day, v from {{ file("a.parquet") }} union all select who, day, 1 from {{ file("b.parquet") }}'
    store = store_of(tmp_path, {"events": PLAIN + union})
    assert not assert_same(store, on_cluster, rows_per_task=16, broadcast_rows=20)
    assert planned(store, "events") == "split anywhere"


def test_plan_warns_while_the_source_is_still_small(tmp_path):
    store_of(tmp_path, {"total": EVERYONE})
    write(tmp_path, {"featurestore.toml": ""})
    printed = run(tmp_path, "plan", "--engine", "spark").stdout
    assert "events: broadcast" in printed
    assert "one task if its sources grow too large to broadcast, because it has no entity" in printed

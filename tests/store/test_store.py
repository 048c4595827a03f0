"""Snapshots, the cache and the registry."""

import json
import sqlite3
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from featurestore import Error, Project
from featurestore.registry.migrating import migrate, migration_files
from featurestore.snapshots import publishing
from tests.support import write

DOUBLED = """
    {{ feature(entity="customer_id") }}
    select customer_id, as_of, {{ twice("resolved_invoices") }} as doubled from {{ ref("customer_history") }}"""
WEEKDAY = "{{ feature(entity=[]) }} select as_of, isodow(as_of) as weekday from {{ spine() }}"
EVERYTHING = {"customer_history", "doubled", "weekday", "paid_late"}


@pytest.fixture
def store(tmp_path):
    project = Project.init(tmp_path)
    write(
        tmp_path,
        {"doubled": DOUBLED, "weekday": WEEKDAY, "sql/macros/m.sql": "{% macro twice(x) %}2 * {{ x }}{% endmacro %}"},
    )
    edit(project, "sql/datasets/late_payment.sql", '"customer_history"', '"customer_history", "doubled", "weekday"')
    return project


def edit(project, name, old, new):
    text = (project.path / name).read_text()
    assert old in text
    write(project.path, {name: text.replace(old, new, 1)})


@pytest.mark.parametrize(
    ("name", "old", "new", "rerun"),
    [
        ("sql/features/customer_history.sql", "-- How", "\n-- Now, how", None),
        ("sql/features/customer_history.sql", "group by all", "GROUP  BY ALL /* so */", None),
        ("sql/features/customer_history.sql", "days_late > 0", "days_late > 1", {"customer_history", "doubled"}),
        ("featurestore.toml", "90", "91", {"customer_history", "doubled"}),
        ("sql/macros/m.sql", "2 *", "3 *", {"doubled"}),
        ("seeds/invoices.csv", "707.22", "707.23", EVERYTHING - {"weekday"}),
        ("sql/datasets/late_payment.sql", "due_date, amount", "due_date, amount, amount * 2 as more", set()),
        ("sql/datasets/late_payment.sql", '"2024-12-31"', '"2024-11-30"', set()),
    ],
)
def test_an_edit_reruns_only_what_it_affects(store, name, old, new, rerun):
    first = store.build()
    assert set(first.computed) == EVERYTHING
    edit(store, name, old, new)
    second = store.build()
    assert (second.id == first.id, set(second.computed)) == (rerun is None, rerun or set())
    table = second.to_arrow()
    publishing.sound_snapshot(second.path).path.rename(store.path / "aside")
    refreshed = store.build(full_refresh=True)
    assert (set(refreshed.computed), refreshed.to_arrow()) == (EVERYTHING, table)


def test_damage_is_never_served(store):
    first = store.build()
    table = first.to_arrow()
    for path in [*store.path.glob(".featurestore/cache/*/*.[ap]*"), *first.path.glob("*.parquet")]:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    with pytest.raises(Error, match="damaged"):
        first.to_arrow()
    rebuilt = store.build()
    assert (set(rebuilt.computed), rebuilt.to_arrow()) == (EVERYTHING, table)


def test_clean_frees_the_cache_and_keeps_the_snapshots(store):
    store.build()
    assert store.clean() > 0 == store.clean()
    assert len(store.show()) == len(store.show().to_arrow()) == 1500


def test_an_input_that_changes_during_the_build_publishes_nothing(store, monkeypatch):
    add = publishing.Draft.adopt
    monkeypatch.setattr(
        publishing.Draft, "adopt", lambda *args: edit(store, "seeds/invoices.csv", "C", "DD") or add(*args)
    )
    with pytest.raises(Error, match="changed while"):
        store.build()
    assert not list(store.path.glob(".featurestore/s*/*"))


def test_a_table_of_many_parts_is_exported_as_one_file(store, monkeypatch, tmp_path):
    monkeypatch.setattr(publishing, "PART_ROWS", 400)
    snapshot = store.build(export=tmp_path / "out.parquet")
    assert len(snapshot.manifest["parts"]) == 4
    assert pq.read_table(tmp_path / "out.parquet") == snapshot.to_arrow()
    assert snapshot.head(450) == snapshot.to_arrow().slice(0, 450)


def test_the_registry_records_each_snapshot(store):
    snapshot = store.build()
    with closing(sqlite3.connect(store.path / ".featurestore/registry.sqlite")) as registry:
        ((id, dataset, rows, manifest),) = registry.execute("select id, dataset, row_count, manifest from snapshots")
    assert (id, dataset, rows, json.loads(manifest)) == (snapshot.id, "late_payment", 1500, snapshot.manifest)


def test_a_newer_store_is_refused_untouched(store):
    snapshot, path = store.build(), store.path / ".featurestore/registry.sqlite"
    (snapshot.path / "manifest.json").write_text(json.dumps(snapshot.manifest | {"format": 99}))
    with pytest.raises(Error, match="newer featurestore"):
        store.show()
    with closing(sqlite3.connect(path)) as registry:
        registry.execute("pragma user_version = 99")
    before = path.read_bytes()
    with pytest.raises(Error, match="newer featurestore"):
        store.build()
    assert path.read_bytes() == before


def test_a_migration_that_fails_leaves_no_trace(tmp_path):
    files = [*migration_files(), write(tmp_path, {"bad.sql": "create table half (x);\nnonsense;"}) / "bad.sql"]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as registry:
        with pytest.raises(sqlite3.OperationalError):
            migrate(registry, files)
        assert registry.execute("pragma user_version").fetchall() == [(len(files) - 1,)]
        assert not registry.execute("select 1 from sqlite_master where name = 'half'").fetchall()

"""`table()` on SQLite and DuckDB files, and on a real PostgreSQL server."""

import datetime as dt
import getpass
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from featurestore import Error, Project
from featurestore.inputs.connections import Connections
from tests.inputs.reading import read, utc
from tests.support import project, run, write

SECRET = "s3cr3t-word"


@pytest.fixture(scope="module")
def server():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("PostgreSQL is not installed")
    # The server refuses to run as root.
    programs, user = Path(found[0]).resolve().parent, "nobody" if getpass.getuser() == "root" else None
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(SECRET)
        if user:
            shutil.chown(folder, user)

        def call(program, *words):
            subprocess.run([programs / program, "-D", "data", *words], cwd=folder, user=user, check=True)

        call("initdb", "-U", "tester", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        call("pg_ctl", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k '' -c fsync=off -c timezone=Asia/Tokyo", "start")
        try:
            yield f"postgresql://tester:{SECRET}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def on_server(address, script):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(address, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.executescript(script)


@pytest.fixture
def postgres(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", server)
    write(tmp_path, {"featurestore.toml": '[connections]\ndb = "${WAREHOUSE}"'})
    on_server(server, "drop schema public cascade; create schema public")
    return lambda script: on_server(server, script)


@pytest.fixture
def sqlite(tmp_path):
    write(tmp_path, {"featurestore.toml": '[connections]\ndb = "app.db"'})
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.execute("pragma journal_mode = wal")
        yield connection.executescript


@pytest.fixture
def duck(tmp_path):
    write(tmp_path, {"featurestore.toml": '[connections]\ndb = "app.duckdb"'})

    def execute(script):
        with duckdb.connect(tmp_path / "app.duckdb") as connection:
            connection.execute(script)

    return execute


def table(root, name="t", options=""):
    return read(root, None, options, call=f"table('db', {name!r}")


@pytest.mark.parametrize("kind", ["postgres", "sqlite", "duck"])
def test_each_database_gives_the_same_table(request, tmp_path, kind):
    request.getfixturevalue(kind)("""
        create table "a ""b" (id text, n bigint, x double precision, day date, "at" timestamp, word text);
        insert into "a ""b" values ('12', 9007199254740993, 0.1, null, '2024-01-02 03:04:05.000006', 'NULL');
        insert into "a ""b" values ('13', null, 2, '2024-12-31', null, null);
    """)
    assert table(tmp_path, 'a "b') == {
        "id": ["12", "13"],
        "n": [9007199254740993, None],
        "x": [0.1, 2],
        "day": [None, dt.date(2024, 12, 31)],
        "at": [dt.datetime(2024, 1, 2, 3, 4, 5, 6), None],
        "word": ["NULL", None],
    }
    assert Project(tmp_path).lint().verdicts == {"data": "proved", "rows": "proved"}
    with pytest.raises(Error, match="db:absent"):
        table(tmp_path, "absent")


def test_what_the_postgresql_driver_would_spoil(postgres, tmp_path):
    postgres("""
        create type mood as enum ('glad');
        create table t (price numeric(9, 2), free numeric, zoned timestamptz, mood mood, pad char(3));
        insert into t values (0.10, 1.5, '2024-01-01 10:00+02', 'glad', 'a');
    """)
    found = table(tmp_path, "public.T")
    assert found == {
        "price": [Decimal("0.10")],
        "free": [1.5],
        "zoned": [utc(2024, 1, 1, 8)],
        "mood": ["glad"],
        "pad": ["a"],
    }
    postgres("update t set free = 12345678901234567891")
    with pytest.raises(Error, match="`free` has whole numbers"):
        table(tmp_path)
    assert table(tmp_path, options=', types={"free": "varchar"}')["free"] == ["12345678901234567891"]


def test_an_infinite_time_stays_in_the_future(postgres, tmp_path):
    postgres("create table t (never timestamp, day date); insert into t values ('infinity', 'infinity')")
    files = {
        "t": "{{ source(static=True) }} from {{ table('db', 't') }}",
        "rows": "{{ dataset() }} select date '2024-01-01' as as_of, least(never, day) > as_of as x from {{ ref('t') }}",
    }
    assert project(tmp_path, files).build().to_arrow()["x"].to_pylist() == [True]


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_one_build_sees_one_state(request, tmp_path, monkeypatch, kind):
    execute, copy = request.getfixturevalue(kind), Connections.copy
    execute("create table a (x int); create table b (y int); insert into a values (1); insert into b values (1)")
    update = "update a set x = x + 1; update b set y = y + 1"
    monkeypatch.setattr(Connections, "copy", lambda *given: [copy(*given), execute(update)][0])
    files = {name: f"{{{{ source(static=True) }}}} from {{{{ table('db', '{name}') }}}}" for name in "ab"}
    files["rows"] = "{{ dataset() }} select date '2024-01-01' as as_of, x, y from {{ ref('a') }}, {{ ref('b') }}"
    builds = [project(tmp_path, files).build().to_arrow().to_pylist()[0] for _ in range(2)]
    assert [(row["x"], row["y"]) for row in builds] == [(1, 1), (3, 3)]


def test_the_order_of_rows_does_not_rename_a_snapshot(postgres, tmp_path):
    postgres("create table t as select generate_series(1, 5) as x")
    table(tmp_path)
    first = Project(tmp_path).show().id
    postgres("update t set x = x where x = 1")
    assert Project(tmp_path).build().id == first


def test_secrets_reach_no_file_and_no_message(postgres, server, tmp_path, monkeypatch):
    postgres("create table t as select 1 as x")
    table(tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]
    wrong = [server.replace("tester", "nobody"), server.replace("@", "%zz@"), f"{server}?{SECRET}", SECRET]
    for address in wrong:
        monkeypatch.setenv("WAREHOUSE", address)
        with pytest.raises(Error) as raised:
            Project(tmp_path).build()
        assert SECRET not in "".join(traceback.format_exception(raised.value)) + run(tmp_path, "lint").output


def test_lint_sends_no_secret_to_a_host_that_the_project_names(postgres, server, tmp_path, monkeypatch):
    postgres("create table t as select 1 as x")
    monkeypatch.setenv("WORD", SECRET)
    write(tmp_path, {"featurestore.toml": f'[connections]\ndb = "{server.replace(SECRET, "${WORD}")}"'})
    assert table(tmp_path) == {"x": [1]}
    assert "Lint connects to `db` only if" in Project(tmp_path).lint().errors[0].message
    Project(tmp_path).types()
    assert not Project(tmp_path).lint().errors


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("postgresql://me:word@127.0.0.1/db", "has a password in featurestore.toml"),
        ("${NOT_SET_ANYWHERE}", "needs the environment variable NOT_SET_ANYWHERE"),
        (os.devnull, "outside the project"),
        ("absent.db", "no file absent.db"),
    ],
)
def test_a_bad_connection(tmp_path, address, words):
    write(tmp_path, {"featurestore.toml": f"[connections]\ndb = '{address}'"})
    with pytest.raises(Error, match=words):
        table(tmp_path)


def test_a_view_in_a_duckdb_file_reads_no_other_file(duck, tmp_path):
    write(tmp_path, {"other.csv": "x\n1\n"})
    duck(f"create view t as from '{tmp_path / 'other.csv'}'")
    with pytest.raises(Error, match="disabled"):
        table(tmp_path)

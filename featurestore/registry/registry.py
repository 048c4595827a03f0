"""Record snapshots, and find them again."""

import datetime as dt
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from featurestore.errors import Error, did_you_mean
from featurestore.registry.migrating import migrate, migration_files, require_not_newer
from featurestore.storage.files import StateFolder


@dataclass(frozen=True)
class Registry:
    connection: sqlite3.Connection

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection:
            self.connection.execute("begin immediate")
            yield self.connection

    def record_build(self, manifest: dict[str, Any]) -> None:
        fields = [manifest[name] for name in ("id", "dataset", "created_at", "rows")]
        with self.transaction() as connection:
            connection.execute(
                "insert or replace into snapshots values (?, ?, ?, ?, ?, ?)",
                [*fields, manifest["calendar"]["data_through"], json.dumps(manifest)],
            )
            connection.execute("insert into builds (snapshot_id, built_at) values (?, ?)", [manifest["id"], now()])

    def find(self, name: str | None) -> str:
        """The id of a dataset's current snapshot, of the one whose id starts so, or else of the last one built."""
        built = self.connection.execute(
            "select id, dataset from snapshots join builds on snapshot_id = id group by id order by max(number) desc"
        ).fetchall()
        if current := [id for id, dataset in built if name in (dataset, None)]:
            return str(current[0])
        matches = [id for id, _ in built if name and id.startswith(name)]
        if len(matches) == 1:
            return str(matches[0])
        if matches:
            raise Error(f"`{name}` is the start of {len(matches)} snapshot ids. Give more of it.")
        hint = f" {did_you_mean(name, {dataset for _, dataset in built})}" if name and built else ""
        raise Error(f"There is no snapshot{f' of `{name}`' if name else ''} yet. Run `featurestore build` first.{hint}")

    def snapshot_ids(self) -> list[str]:
        return [id for (id,) in self.connection.execute("select id from snapshots")]

    def run_files(self) -> dict[str, dict[str, str]]:
        """The folder of each run, and the hashes of the files in it."""
        records = (json.loads(record) for (record,) in self.connection.execute("select record from runs"))
        return {record["folder"]: record["files"] for record in records}

    def fault(self) -> str | None:
        ((found,),) = self.connection.execute("pragma integrity_check(1)")
        return None if found == "ok" else f"is damaged: {found}"

    def forget_unused_snapshots(self) -> list[str]:
        """Those that are not a dataset's current one, and that no run or backtest uses."""
        unused = self.connection.execute("""
            select id from snapshots except select snapshot_id from runs except select snapshot_id from backtests
            except select id from (
                select id, max(number) from snapshots join builds on snapshot_id = id group by dataset
            )
        """).fetchall()
        self.connection.executemany("delete from builds where snapshot_id = ?", unused)
        self.connection.executemany("delete from snapshots where id = ?", unused)
        return [id for (id,) in unused]


def now() -> str:
    return dt.datetime.now(dt.UTC).isoformat(timespec="seconds")


def require_known_version(state: StateFolder) -> None:
    """Before anything is written to the store."""
    if state.registry.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(state.registry, timeout=60)) as connection:
            require_not_newer(connection, migration_files())


@contextmanager
def open_registry(state: StateFolder) -> Iterator[Registry]:
    state.make(state.root)
    try:
        with closing(sqlite3.connect(state.registry, timeout=60, isolation_level=None)) as connection:
            migrate(connection, migration_files())
            yield Registry(connection)
    except sqlite3.Error as error:
        cure = (
            "Check the disk and the file's permissions. If it is damaged, restore it, or move it aside to start anew."
        )
        raise Error(f"{state.registry}: {error}. {cure}") from None

"""Bring a registry up to date. Its version is the number of the last file in `migrations/` that it has run."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from featurestore.errors import Error


def migration_files() -> list[Path]:
    # A wheel carries the folder inside this package. A checkout has it at its top level.
    here = Path(__file__).parent
    folder = next(folder for folder in (here / "migrations", here.parents[1] / "migrations") if folder.is_dir())
    return sorted(folder.glob("[0-9]*.sql"))


def require_not_newer(connection: sqlite3.Connection, files: list[Path]) -> None:
    if _version(connection) > len(files):
        raise Error("The store was written by a newer featurestore, and is left untouched. Upgrade to use it.")


def migrate(connection: sqlite3.Connection, files: list[Path]) -> None:
    """The connection must leave transactions to its user."""
    require_not_newer(connection, files)
    while _version(connection) < len(files):
        with connection:
            connection.execute("begin immediate")
            # Another process may have run it while this one waited for the lock.
            for file in files[(version := _version(connection)) : version + 1]:
                for statement in _statements(file.read_text(encoding="utf-8")):
                    connection.execute(statement)
                connection.execute(f"pragma user_version = {version + 1}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("pragma user_version").fetchone()[0])


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so leave half a migration behind if it failed."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""
    yield statement

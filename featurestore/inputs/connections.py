"""Copy tables out of PostgreSQL, SQLite, DuckDB and Spark. Each database is read within one transaction."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

import duckdb

from featurestore.cluster.tasks import Cluster
from featurestore.definitions.catalog import VARCHAR
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import quote
from featurestore.errors import Error, did_you_mean
from featurestore.inputs.cells import store_text
from featurestore.inputs.column_types import TextTable, Typing
from featurestore.inputs.locating import Absent
from featurestore.storage.database import Database
lazy from featurestore.inputs.postgres import Postgres

_VARIABLE = r"\$\{(\w+)\}"
_SERVER = ("postgresql://", "postgres://")
_PASSWORD = r"://[^:/@]*:(.+)@|[?&](?:ssl)?password=([^&]+)"


@dataclass(frozen=True)
class Copy:
    """What to copy, and where to. Without `rows`, only the columns are wanted."""

    table: str
    options: ReadOptions
    round_up: bool
    rows: bool
    target: Path


class Connection(Protocol):
    def copy(self, database: Database, job: Copy) -> None: ...

    def close(self) -> None: ...


@dataclass
class Connections:
    """`addresses` are as written in the settings. `allowed` gives a file's path, if the project may read it."""

    addresses: Mapping[str, str]
    allowed: Callable[[str], Path]
    cluster: Cluster
    _open: dict[str, Connection] = field(default_factory=dict)
    _stack: ExitStack = field(default_factory=ExitStack)

    def close(self) -> None:
        self._stack.close()

    def copy(self, name: str, database: Database, job: Copy) -> list[Path]:
        """Returns the Parquet files that it wrote."""
        if name not in self.addresses:
            cure = "Connections are listed under [connections] in featurestore.toml."
            raise Error(f"there is no connection `{name}`. {did_you_mean(name, self.addresses)} {cure}")
        if self.addresses[name] == "spark":
            # Spark's settings can run code, which a stranger's pull request must not.
            if not job.rows:
                raise Absent("Lint does not start Spark.")
            return self.cluster.copy_table(job.table, job.target)
        with _without_secrets(self.addresses[name]):
            if name not in self._open:
                self._open[name] = self._stack.enter_context(closing(self._connect(name, job.rows)))
            self._open[name].copy(database, job)
        return [job.target]

    def _connect(self, name: str, for_rows: bool) -> Connection:
        written = self.addresses[name]
        if any(not re.fullmatch(_VARIABLE, secret) for secret in _passwords(written)):
            raise Error(f"`{name}` has a password in featurestore.toml. Write `${{NAME}}`, and set that variable.")
        for variable in (variable for variable in re.findall(_VARIABLE, written) if not os.environ.get(variable)):
            raise Absent(f"The connection `{name}` needs the environment variable {variable}. Set it.")
        address = re.sub(_VARIABLE, lambda found: os.environ[found[1]], written)
        if address.startswith(_SERVER):
            # Or a stranger's pull request could have lint send a password to a host of its choosing.
            if not for_rows and not re.fullmatch(_VARIABLE, written):
                raise Absent(f"Lint connects to `{name}` only if its whole address is one environment variable.")
            return Postgres(address)
        path = self.allowed(re.sub("^(sqlite|duckdb):///", "", address))
        with path.open("rb") as file:
            return _Sqlite(path) if file.read(6) == b"SQLite" else _DuckDb(path)


def _passwords(address: str) -> list[str]:
    return [secret for found in re.findall(_PASSWORD, address) for secret in found if secret]


@contextmanager
def _without_secrets(written: str) -> Iterator[None]:
    """Drivers quote addresses in their errors, so none of those is passed on as it is, nor as a cause."""
    values = {os.environ.get(name, ""): f"${{{name}}}" for name in re.findall(_VARIABLE, written)}
    for secret in [secret for value in values for secret in _passwords(value)]:
        values |= dict.fromkeys((secret, unquote(secret), *re.split("[@/?#%]", secret)), "***")
    try:
        yield
        return
    except Exception as error:
        kind, message = (Absent if isinstance(error, Absent) else Error), " ".join(str(error).split())
        message += "" if isinstance(error, Error) else " Check the connection and the table's name."
    for value in sorted(filter(None, values), key=len, reverse=True):
        message = message.replace(value, values[value])
    raise kind(message)


def quoted_name(table: str) -> str:
    return ".".join(map(quote, table.split(".")))


class _Sqlite:
    """Its values have no fixed types, and its dates are text, so they are typed as a text file's are."""

    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=60, uri=True, isolation_level=None)
        self._connection.execute("begin")

    def copy(self, database: Database, job: Copy) -> None:
        columns = self._connection.execute("select name, type from pragma_table_info(?)", [job.table.split(".")[-1]])
        texts = [name for name, type in columns if re.search("(?i)char|clob|text", type)]
        cursor = self._connection.execute(f"select * from {quoted_name(job.table)}")
        rows = store_text(
            [name for name, *_ in cursor.description], cursor, job.options, job.target.with_suffix(".text")
        )
        Typing(database, TextTable(rows, never_numbers=texts), job.options, job.round_up).write(job.target)

    def close(self) -> None:
        self._connection.close()


class _DuckDb:
    """A view in the file can reach nothing outside it."""

    def __init__(self, path: Path) -> None:
        closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
        config: dict[str, Any] = dict.fromkeys((*closed, "python_enable_replacements"), "false")
        self._connection = duckdb.connect(path, read_only=True, config=config)
        self._connection.execute("set TimeZone = 'UTC'; begin")

    def copy(self, database: Database, job: Copy) -> None:
        relation = self._connection.sql(f"from {quoted_name(job.table)} {'' if job.rows else 'limit 0'}")
        enums = [name for name, type in zip(relation.columns, relation.types, strict=True) if type.id == "enum"]
        columns = ", ".join(
            f"{quote(name)}{f'::{VARCHAR}' * (name in enums)} as {quote(name)}" for name in relation.columns
        )
        database.write_parquet(f"select {columns} from __rows", job.target, __rows=relation.to_arrow_reader())

    def close(self) -> None:
        self._connection.close()

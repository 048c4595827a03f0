"""Stream a table out of PostgreSQL, with the values that the driver would spoil sent as text."""

import re

from featurestore.definitions.catalog import DATE, TIMESTAMP, TIMESTAMPTZ, fold
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error
from featurestore.inputs.connections import Copy
from featurestore.storage.database import Database

_AS_THEY_ARE = ("boolean", "smallint", "integer", "bigint", "real", "double precision", "text", "bytea")
_TIMES = {"date": DATE, "timestamp without time zone": TIMESTAMP, "timestamp with time zone": TIMESTAMPTZ}
_COLUMNS = """
    select attname::text, format_type(coalesce(nullif(typbasetype, 0), atttypid), greatest(atttypmod, typtypmod))
    from pg_attribute join pg_type on pg_type.oid = atttypid
    where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum
"""


class Postgres:
    def __init__(self, address: str) -> None:
        try:
            from adbc_driver_postgresql import dbapi
        except ImportError:
            raise Error(
                'PostgreSQL needs its driver. In featurestore\'s folder, run `pip install ".[postgres]"`.'
            ) from None
        self._connection = dbapi.connect(address, autocommit=True)
        with self._connection.cursor() as cursor:
            cursor.executescript("begin isolation level repeatable read read only")

    def copy(self, database: Database, job: Copy) -> None:
        declared = set(map(fold, job.options.types))
        with self._connection.cursor() as cursor:
            # Either as it is spelt, or as PostgreSQL would fold it.
            exact = ".".join(map(quote, job.table.split(".")))
            cursor.execute("select coalesce(to_regclass($1), to_regclass(lower($1)))::text", [exact])
            if not (table := cursor.fetchall()[0][0]):
                raise Error(f"there is no table `{job.table}`. Write it as schema.table, and check the user's rights.")
            cursor.execute(_COLUMNS, [table])
            plans = [
                _plan(place, name, type, fold(name) in declared) for place, (name, type) in enumerate(cursor.fetchall())
            ]
            sent, received = (", ".join(side) for side in zip(*plans, strict=True))
            cursor.execute(f"select {sent} from {table} {'' if job.rows else 'limit 0'}")
            database.write_parquet(f"select {received} from __rows", job.target, __rows=cursor.fetch_record_batch())

    def close(self) -> None:
        self._connection.close()


def _plan(place: int, name: str, type: str, is_declared: bool) -> tuple[str, str]:
    """What to select in PostgreSQL, and then in DuckDB."""
    own, sent = quote(name), f"c{place}"
    if type in _AS_THEY_ARE:
        return f"{own}::{type} as {sent}", f"{sent} as {own}"
    if time := _TIMES.get(re.sub(r"\(\d\)", "", type)):
        # The driver turns infinity into a time long past.
        halves = (
            f"case when isfinite({own}) then {own} end as {sent}, case when not isfinite({own}) then {own}::text end"
        )
        return f"{halves} as {sent}_", f"coalesce({sent}, {sent}_::{time}) as {own}"
    value = sent
    if (digits := re.fullmatch(r"numeric\((\d+),(\d+)\)", type)) and int(digits[2]) <= int(digits[1]) <= 38:
        value = f"nullif({sent}, 'NaN')::decimal({digits[1]}, {digits[2]})"
    elif re.fullmatch(r"numeric(\(.*\))?", type) and not is_declared:
        refusal = literal(f"`{name}` has whole numbers that a double cannot hold. Give its type in `types`.")
        value = f"if(regexp_full_match({sent}, '-?[0-9]{{16,}}'), error({refusal}), {sent}::double)"
    return f"{own}::text as {sent}", f"{value} as {own}"

"""Read the histories that sweeps fold, for all entities or for one bucket of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from featurestore.definitions.sql import passed_through, quote, to_sql
from featurestore.engine.compiled import CompiledSource
from featurestore.engine.rows import Rows
from featurestore.inputs.parquet import ARROW_TYPES, read_columns
from featurestore.storage.arrays import values_of
from featurestore.storage.database import Database, keeps_order, typed
from featurestore.storage.spool import Spool
from featurestore.sweep.folds import HISTORY, SPINE, Pairing

BATCH_ROWS = 2**19


@dataclass
class Buckets:
    """Entities are dealt into `count` buckets by the hash of these columns, which have these types."""

    entity: Mapping[str, str]
    count: int
    folder: Path
    current: int = 0
    spools: dict[str, Spool] = field(default_factory=dict)

    def number_sql(self, values: Sequence[str]) -> str:
        hashed = ", ".join(
            f"try_cast({value} as {type})" for value, type in zip(values, self.entity.values(), strict=True)
        )
        return f"(hash({hashed}) % {self.count})::integer"


@dataclass(frozen=True)
class HistoryReader:
    """`tables` has what to read for each source. With `few_entities`, other entities' rows are not read."""

    database: Database
    tables: Mapping[str, str]
    rows: Rows
    buckets: Buckets | None
    few_entities: bool
    as_stored: Mapping[str, CompiledSource]

    def read(self, pairing: Pairing, expressions: Sequence[str], conditions: Sequence[str]) -> pa.Table:
        whole = not (conditions or self.buckets or self.few_entities) and all(map(keeps_order, expressions))
        if not whole or not (stored := self._stored(pairing, expressions)):
            return self._queried(pairing, expressions, conditions)
        # Both readers keep the order of the files.
        if rest := [sql for sql in expressions if sql not in stored]:
            stored |= dict(zip(rest, self._queried(pairing, rest, ()).columns, strict=True))
        return pa.table([stored[sql] for sql in expressions], list(map(str, range(len(expressions)))))

    def _stored(self, pairing: Pairing, expressions: Sequence[str]) -> dict[str, pa.ChunkedArray]:
        """Those of the expressions that are columns of Parquet files and nothing more."""
        name, outputs = passed_through(pairing.history) or ("", {})
        if not (stored := name in self.as_stored and self.as_stored[name].stored_columns()):
            return {}
        files, types = stored[0].parquet, dict(stored[0].schema.columns)
        names = {f"{quote(HISTORY)}.{quote(output)}": stored[1].get(column, "") for output, column in outputs.items()}
        names = {sql: names[sql] for sql in expressions if types.get(names.get(sql, "")) in ARROW_TYPES}
        table = read_columns(files, {name: types[name] for name in names.values()}) if names else None
        return {} if table is None else {sql: table[name] for sql, name in names.items()}

    def _queried(self, pairing: Pairing, expressions: Sequence[str], conditions: Sequence[str]) -> pa.Table:
        columns = ", ".join(f'{sql} as "{place}"' for place, sql in enumerate(expressions)) or "true"
        rest = f"from {self._history(pairing)} where {' and '.join(conditions) or 'true'}"
        by_column = {key.column: key.history for key in pairing.keys}
        if self.buckets and self.buckets.entity and all(name in by_column for name in self.buckets.entity):
            number = self.buckets.number_sql([by_column[name] for name in self.buckets.entity])
            return self._of_bucket(self.buckets, f"select {columns}, {number} {rest}")
        keys = [key for key in pairing.keys if not key.nulls_match] if self.few_entities or self.buckets else []
        for key in keys[:1]:
            rest += f" and {key.history} in (select {key.spine} from {self._spine()})"
        return self.database.table(f"select {columns} {rest}", __rows=self.rows.table)

    def pairs(self, pairing: Pairing) -> int:
        """How many pairs of rows a join on the pairing's keys would form."""

        def counted(keys: list[str], table: str) -> str:
            named = "".join(f'{sql} as "{place}", ' for place, sql in enumerate(keys))
            return f"(select {named}count(*) as n from {table} group by all)"

        spine = counted([key.spine for key in pairing.keys], self._spine())
        history = counted([key.history for key in pairing.keys], self._history(pairing))
        on = " and ".join(f's."{place}" = h."{place}"' for place in range(len(pairing.keys))) or "true"
        sql = f"select coalesce(sum(s.n * h.n), 0) from {spine} as s join {history} as h on {on}"
        return int(self.database.execute(sql, __rows=self.rows.table)[0][0])

    def _history(self, pairing: Pairing) -> str:
        return f"({to_sql(pairing.history, self.tables)}) as {HISTORY}"

    def _spine(self) -> str:
        return f"{typed('__rows', self.rows.schema)} as {SPINE}"

    def _of_bucket(self, buckets: Buckets, sql: str) -> pa.Table:
        # Dealt out once, since scanning it for each bucket would be quadratic.
        if sql not in buckets.spools:
            spool = Spool(buckets.folder)
            for batch in self.database.batches(sql, BATCH_ROWS):
                last = batch.num_columns - 1
                spool.add(batch.remove_column(last), values_of(batch.column(last)))
            buckets.spools[sql] = spool
        return buckets.spools[sql].pile(buckets.current)

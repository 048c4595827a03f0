"""Tables that lie in pieces on shared storage, and the parcels in which their rows go from task to task."""

import itertools
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from featurestore.cluster.tasks import Cluster, Flow, Task
from featurestore.definitions.catalog import Schema
from featurestore.definitions.sql import quote
from featurestore.storage.arrays import Array, values_of
from featurestore.storage.database import Database, blamed_on, no_rows, typed
from featurestore.storage.memory import bytes_per_row
from featurestore.storage.spool import by_pile

_SPOILT_BY_ARROW = re.compile(r"HUGEINT|BIGNUM|\bBIT\b|TIME WITH TIME ZONE")


@dataclass(frozen=True)
class Piece:
    """A relation that any task can read. Its SQL names each of the Arrow `files` by its stem."""

    sql: str
    rows: int
    """Exact if it was stored, and otherwise a guess."""
    files: tuple[Path, ...] = ()

    def opened(self, database: Database) -> str:
        database.frames |= {path.stem: read_stored(path) for path in self.files}
        return self.sql

    def seen_as(self, sql: str) -> Piece:
        return replace(self, sql=sql)


def read_stored(path: Path) -> pa.Table:
    return pa.ipc.open_stream(pa.memory_map(str(path))).read_all()


def store(table: pa.Table, folder: Path, schema: Schema | None = None) -> Piece:
    """`schema` has the types to put back."""
    path = folder / f"piece_{uuid.uuid4().hex}.arrow"
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)
    return Piece(typed(path.stem, schema) if schema else path.stem, table.num_rows, (path,))


def store_query(task: Task, sql: str, schema: Schema) -> list[Piece]:
    """A result that is far larger than a task's share is stored in several pieces, for several tasks."""
    tables = task.database.batches(f"select {_for_arrow(schema)} from ({sql})", task.most_rows(schema))
    return [store(table, task.scratch, schema) for table in tables]


def _for_arrow(schema: Schema) -> str:
    return ", ".join(
        f"{quote(name)}{'::varchar' * bool(_SPOILT_BY_ARROW.search(type))} as {quote(name)}"
        for name, type in schema.types.items()
    )


def all_of(results: Iterable[Sequence[Piece]]) -> list[Piece]:
    """Without the empty ones, unless there is no other."""
    pieces = list(itertools.chain.from_iterable(results))
    return [piece for piece in pieces if piece.rows] or pieces[:1]


def united(pieces: Sequence[Piece]) -> Piece:
    sql = f"({' union all '.join(f'from {piece.sql}' for piece in pieces)})" if len(pieces) > 1 else pieces[0].sql
    return Piece(sql, sum(piece.rows for piece in pieces), tuple({file: None for p in pieces for file in p.files}))


class Parcel(NamedTuple):
    """Some rows of the table `name`. They are put together by `place`, so that no result depends on their arrival."""

    name: str
    place: tuple[int, ...]
    content: bytes


def parcels(name: str, place: tuple[int, ...], table: pa.Table, piles: Array) -> Iterator[tuple[int, Parcel]]:
    for pile, rows in by_pile(table, piles):
        yield pile, parcel(name, place, rows)


def parcel(name: str, place: tuple[int, ...], table: pa.Table) -> Parcel:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table)
    return Parcel(name, place, sink.getvalue().to_pybytes())


def unpacked(contents: Iterable[Parcel]) -> dict[str, pa.Table]:
    parts = defaultdict(list)
    for name, _, content in sorted(contents, key=lambda parcel: parcel.place):
        parts[name].append(pa.ipc.open_stream(content).read_all())
    return {name: pa.concat_tables(tables, promote_options="permissive") for name, tables in parts.items()}


@dataclass(frozen=True)
class Deal:
    """Send `columns` of the table `name` to the piles that SQL on it gives. `blamed` is the file that defines it."""

    name: str
    pieces: Sequence[Piece]
    pile: str
    blamed: str
    columns: Schema

    def flow(self, cluster: Cluster, copies: Callable[[int], Iterable[int]] = lambda pile: [pile]) -> Flow:
        """`copies` gives the tasks that get a pile."""
        deal = replace(self, pieces=())

        def send(task: Task, numbered: tuple[int, Piece]) -> Iterator[tuple[int, Parcel]]:
            number, piece = numbered
            sql = f"select {_for_arrow(deal.columns)}, {deal.pile} from {piece.opened(task.database)}"
            with blamed_on(deal.blamed):
                for step, batch in enumerate(task.database.batches(sql, task.most_rows(deal.columns))):
                    last = batch.num_columns - 1
                    rows, piles = batch.remove_column(last), values_of(batch.column(last))
                    for pile, rows_of_pile in parcels(deal.name, (number, step), rows, piles):
                        yield from ((copy, rows_of_pile) for copy in copies(pile))

        return cluster.start(send, list(enumerate(self.pieces)))


def received(database: Database, table: pa.Table | None, schema: Schema) -> str:
    """A relation of the rows that came, if any did. A column that was not sent is NULL."""
    if table is None:
        return no_rows(Schema(tuple(schema.types.items())))
    frame, sent = f"received_{uuid.uuid4().hex}", table.column_names
    database.frames[frame] = table
    columns = (f"{quote(n) if n in sent else 'null'}::{type} as {quote(n)}" for n, type in schema.types.items())
    return f"(select {', '.join(columns)} from {frame})"


def piles_for(cluster: Cluster, pieces: Iterable[Piece], schema: Schema) -> int:
    rows = sum(piece.rows for piece in pieces)
    return cluster.tasks_for(rows, rows * bytes_per_row(schema))


def regrouped(cluster: Cluster, deal: Deal, piles: int, work: Callable[[Task, str], Any]) -> list[Any]:
    """What `work` makes of each pile."""
    name, blamed, schema = deal.name, deal.blamed, deal.columns

    def of_pile(task: Task, _: int, contents: list[Parcel]) -> list[Any]:
        with blamed_on(blamed):
            return [work(task, received(task.database, unpacked(contents).get(name), schema))]

    return cluster.collect(cluster.regroup([deal.flow(cluster)], piles, of_pile))


def most_varied(cluster: Cluster, piece: Piece, columns: Sequence[str]) -> int:
    """The place of the column that has the most values, and so deals most evenly."""
    if len(set(columns)) == 1:
        return 0
    counts = ", ".join(f"approx_count_distinct({quote(name)})" for name in columns)
    (found,) = cluster.run(
        lambda task, own: task.database.execute(f"select {counts} from {own.opened(task.database)}")[0], [piece]
    )
    return found.index(max(found))

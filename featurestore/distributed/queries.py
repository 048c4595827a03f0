"""Run a source's or a dataset's query in tasks, each on its share of the tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from featurestore.cluster.tasks import Cluster, Task
from featurestore.definitions.catalog import Schema
from featurestore.distributed.dealing import Dealing, Readable, Ways, pile_sql, ways_of_query
from featurestore.distributed.pieces import Deal, Parcel, Piece, most_varied, piles_for, received, united, unpacked
from featurestore.engine.compiled import Compiled
from featurestore.storage.database import blamed_on, no_rows


@dataclass(frozen=True)
class Spread:
    """A table in pieces. `blamed` is the file that defines it."""

    schema: Schema
    pieces: Sequence[Piece]
    blamed: str


@dataclass(frozen=True)
class QueryPlan:
    ways: Ways
    repeats: bool = False
    """Whether the query ends in DISTINCT and tasks may give equal rows, which must then be brought together."""

    def finished(self, rows: str) -> str:
        """The result, from rows of which equal ones have been brought together."""
        return f"(select distinct * from {rows})" if self.repeats else rows


def plan_query(compiled: Compiled, tables: Mapping[str, Readable]) -> QueryPlan:
    query = compiled.query
    distinct = query.args.get("distinct") if isinstance(query, exp.Select | exp.Union) else None
    if distinct is True or (distinct and not distinct.args.get("on")):
        (every_row := query.copy()).set("distinct", None)
        if any((ways := ways_of_query(compiled, every_row, tables)).dealings):
            return QueryPlan(ways, repeats=True)
    return QueryPlan(ways_of_query(compiled, query, tables))


def dealing_for(cluster: Cluster, ways: Ways, tables: Mapping[str, Spread]) -> Dealing:
    if len(ways.dealings) < 2 or not any(ways.dealings[0].values()):
        return ways.dealings[0] if ways.dealings else {}
    first = next(iter(ways.dealings[0]))
    keys = [dealing[first] for dealing in ways.dealings]
    return ways.dealings[most_varied(cluster, tables[first].pieces[0], keys)]


def shares(dealing: Dealing, tables: Mapping[str, Spread]) -> list[dict[str, Piece]]:
    """For a dealing with no keys: a piece of one dealt table, and none of the others."""
    rest = {
        name: Piece(no_rows(table.schema), 0) if name in dealing else united(table.pieces)
        for name, table in tables.items()
    }
    return [rest | {name: piece} for name in dealing for piece in tables[name].pieces] or [rest]


def run_query[Result](
    cluster: Cluster,
    blamed: str,
    dealing: Dealing,
    tables: Mapping[str, Spread],
    work: Callable[[Task, dict[str, str]], Result],
    read: set[str] | None,
) -> list[Result]:
    """`work` is given a relation for each table. With `read`, only the columns of those names are sent."""

    def of_share(task: Task, pieces: Mapping[str, Piece], arrived: Mapping[str, str] | None = None) -> Any:
        with blamed_on(blamed):
            return work(task, {name: own.opened(task.database) for name, own in pieces.items()} | dict(arrived or {}))

    if not any(dealing.values()):
        return cluster.run(of_share, shares(dealing, tables))
    piles = sum(piles_for(cluster, tables[name].pieces, tables[name].schema) for name in dealing)
    whole = {name: united(table.pieces) for name, table in tables.items() if name not in dealing}
    schemas = {name: tables[name].schema for name in dealing}

    def of_pile(task: Task, _: int, contents: list[Parcel]) -> list[Any]:
        came = unpacked(contents)
        return [of_share(task, whole, {n: received(task.database, came.get(n), own) for n, own in schemas.items()})]

    flows = [deal_by_key(name, tables[name], key, piles, read).flow(cluster) for name, key in dealing.items()]
    return cluster.collect(cluster.regroup(flows, piles, of_pile))


def deal_by_key(name: str, table: Spread, key: str, piles: int, read: set[str] | None) -> Deal:
    columns = table.schema.only(
        column for column in table.schema.names if read is None or column in read or column == key
    )
    return Deal(name, table.pieces, pile_sql(key, table.schema, piles), table.blamed, columns)

"""Choose the rows to replay: some of each sort where leaks hide, and the rest at random."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from featurestore.audit.stage import NUMBER
from featurestore.definitions.catalog import AS_OF, DATE
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import CompiledFeature, CompiledSource
from featurestore.storage.database import Database

DEFAULT_ROWS = 200
_LOOKED_AT = 20_000
"""Sorts that are common are looked for among this many rows only."""


@dataclass(frozen=True)
class Effort:
    rows: int = DEFAULT_ROWS
    seed: int = 0
    weighs_leaks: bool = False

    def shuffled(self, value: str) -> str:
        """An ORDER BY key."""
        return f"hash({value}, {self.seed})"


def in_turn[Item](sorts: Iterable[list[Item]], most: int) -> list[Item]:
    """One from each sort, round and round, without repeats."""
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*sorts))
    return list(dict.fromkeys(item for item in rounds if item is not None))[:most]


def chosen_rows(
    database: Database, feature: CompiledFeature, rows: str, histories: Mapping[CompiledSource, str], effort: Effort
) -> list[int]:
    """`rows` is a table of distinct spine rows, with their numbers and splits."""
    at_random = f"order by {effort.shuffled(NUMBER)}"
    if (
        len(every := database.execute(f"select {NUMBER} from {rows} {at_random} limit {effort.rows + 1}"))
        <= effort.rows
    ):
        return [number for (number,) in every]
    sample = f"(from {rows} {at_random} limit {_LOOKED_AT})"
    sorts = [f"from {rows} order by {AS_OF} {way}, {NUMBER}" for way in ("asc", "desc")]
    sorts += [
        f"from {rows} semi join (select unnest([min({AS_OF}), max({AS_OF})]) as {AS_OF} from {rows} group by __split) "
        f"using ({AS_OF}) {at_random}",
        f"from {rows} where {' or '.join(f'{quote(name)} is null' for name in feature.spine.names)} {at_random}",
    ]
    for source, table in histories.items():
        sorts += [f"{sort} {at_random}" for sort in _suspects(feature, source, table, rows, sample)]
    found = [database.execute(f"select {NUMBER} from ({sort} limit {effort.rows})") for sort in sorts]
    # A third of the turns go to rows taken at random.
    share = len(sorts) // 2
    found += [every[start::share] for start in range(share)]
    return in_turn(([number for (number,) in sort] for sort in found), effort.rows)


def _suspects(feature: CompiledFeature, source: CompiledSource, table: str, rows: str, sample: str) -> Iterator[str]:
    declared, cutoff = source.table, f"s.{feature.cutoff}"
    keys = [name for name in feature.header.entity if declared.schema.types.get(name) == feature.spine.types[name]]
    same_entity = [f"h.{quote(name)} = s.{quote(name)}" for name in keys]
    known, event = quote(declared.known_at or ""), quote(declared.event_time or "")

    def having(others: str, *conditions: str, among: str = rows, join: str = "semi") -> str:
        return f"from {among} as s {join} join {others} as h on {' and '.join([*same_entity, *conditions])}"

    for clock in dict.fromkeys((*declared.clocks, declared.event_time or "")):
        day = "::date" if declared.schema.types[clock] == DATE else ""
        yield having(table, f"h.{quote(clock)} = {cutoff}{day}")
    # A row often ties with the very record that it was made from, so those that tie with two are a sort of their own.
    grouped = f"select {quoted([*keys, declared.known_at or ''])} from {table} group by all having count(*) > 1"
    yield having(f"({grouped})", f"h.{known} = {cutoff}")
    firsts = (
        f"(select {quoted(keys) + ', ' * bool(keys)}min({known}) as __first, count(*) as __rows from {table} "
        f"group by all)"
    )
    yield having(firsts, f"h.__first < {cutoff}", among=sample, join="anti")
    yield having(f"(from {firsts} order by __rows desc limit 3)", "true", among=sample)
    # Its latest event has an outcome that is pending, or has not been loaded yet.
    for clock in declared.clocks if declared.known_at != declared.event_time else declared.outcomes:
        latest = having(table, f"h.{event} < {cutoff}", among=sample, join="asof")
        yield f"from (select s.{NUMBER} {latest} where h.{quote(clock)} >= {cutoff})"

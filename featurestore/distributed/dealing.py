"""Find the ways in which a definition's large tables can be dealt among tasks.

One column is enough for a key: whatever stays within a composite key also stays within each part of it.
"""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from featurestore.definitions.catalog import INTEGER_TYPES, Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.sql import quote
from featurestore.distributed.locality import Keys, NeedsAllRows, Share, share_of
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
from featurestore.engine.plain import SPINE_TABLE

Dealing = Mapping[str, str]
"""The tables that are dealt, each with its key, which is empty if any share will do. The others are whole."""
_MOST_TRIED = 500


@dataclass(frozen=True)
class Readable:
    """A table, as far as dealing it goes."""

    schema: Schema
    is_large: bool = False
    is_static: bool = False
    outcomes: Collection[str] = ()
    """Rewinding makes these NULL, after the rows were dealt."""

    def share(self, key: str | None) -> Share:
        keys = Keys.of((), [key]) if key and key in self.outcomes else Keys.of(filter(None, [key]))
        return Share(self.schema.names, key is not None, keys)


@dataclass(frozen=True)
class Ways:
    """Any of the `dealings` will do. If there is none, it runs as one task, `because`."""

    dealings: Sequence[Dealing] = field(default_factory=list)
    because: str = ""


def pile_sql(column: str, schema: Schema, piles: int) -> str:
    """Equal keys go to one pile, whichever types of integer they have."""
    value = f"try_cast({quote(column)} as bigint)" if schema.types[column] in INTEGER_TYPES else quote(column)
    return hash_sql(value, piles)


def hash_sql(values: str, piles: int) -> str:
    return f"(hash({values}) % {piles})::integer"


def ways_of_query(compiled: Compiled, query: exp.Query, tables: Mapping[str, Readable]) -> Ways:
    """For a source or a dataset. Any share of the rows is best, since then none has to move."""

    def check(dealing: Dealing) -> None:
        if not share_of(query, {name: table.share(dealing.get(name)) for name, table in tables.items()}).dealt:
            raise NeedsAllRows("it reads no large table")

    def anyhow(large: list[str]) -> Iterator[Dealing]:
        # Every side of a union has to be dealt, a small one too.
        small = [name for name in tables if name not in large]
        added = (more for count in range(len(small) + 1) for more in itertools.combinations(small, count))
        return (dict.fromkeys((*large, *more), "") for more in added)

    def by_keys(large: list[str]) -> Iterator[Dealing]:
        for name in tables[large[0]].schema.names:
            yield from _dealings(large[0], name, tables, large[1:], _namesakes([query], name))

    return _first_ways([compiled], tables, (anyhow, by_keys), check)


def ways_of_feature(feature: CompiledFeature, sources: Mapping[str, Readable]) -> Ways:
    """Each dealing has the spine's key too. With no large source the dealing is empty: any rows can go together."""
    needed = [compiled for compiled in feature.lineage() if isinstance(compiled, CompiledFeature)]
    queries = [own.query_to_run for own in needed]
    tables = {**sources, SPINE_TABLE: Readable(feature.spine)}

    def check(dealing: Dealing) -> None:
        for own, query in zip(needed, queries, strict=True):
            _check_feature(own, query, dealing, sources)

    def by_entity(large: list[str]) -> Iterator[Dealing]:
        for name in feature.header.entity:
            yield from _dealings(SPINE_TABLE, name, tables, large, _namesakes(queries, name))

    return _first_ways(needed, tables, (by_entity,), check)


def _check_feature(
    feature: CompiledFeature, query: exp.Query, dealing: Dealing, sources: Mapping[str, Readable]
) -> None:
    """By the law, a feature that lacks the key can be computed for just the task's rows, as if they were all."""
    key = dealing[SPINE_TABLE]
    shares = {name: table.share(dealing.get(name)) for name, table in sources.items()}
    for name, own, schema in (
        (SPINE_TABLE, feature, feature.spine),
        *((f"{REFS}.{read.name}", read, read.table.schema) for read in feature.features_read),
    ):
        shares[name] = Readable(schema).share(key if key in own.header.entity else None)
    result = share_of(query, shares)
    # A timeline's rows are matched with `=`, and a query's also where the key is NULL.
    keys = result.keys.or_null if feature.timeline else result.keys.exact
    if result.dealt and not (key in feature.header.entity and ("", key) in keys):
        raise NeedsAllRows(f"the rows of `{feature.name}` are not matched to the spine by `{key}`")


def _first_ways(
    definitions: Sequence[Compiled],
    tables: Mapping[str, Readable],
    searches: Sequence[Callable[[list[str]], Iterable[Dealing]]],
    check: Callable[[Dealing], None],
) -> Ways:
    """Those of the first search that finds any. Failing that, the same with static tables left whole."""
    if any(compiled.has_waived_errors for compiled in definitions):
        return Ways(because="it has a waiver, and only what is proved is split")
    large, because = [name for name, table in tables.items() if table.is_large], ""
    if large and any(compiled.has_collation for compiled in definitions):
        return Ways(because="it compares text under a collation")
    for dealt in (large, [name for name in large if not tables[name].is_static]):
        if not dealt:
            return Ways([{}])
        for search in searches:
            found = []
            for dealing in itertools.islice(search(dealt), _MOST_TRIED):
                try:
                    check(dealing)
                    found.append(dealing)
                except NeedsAllRows as why:
                    because = str(why)
            if found:
                return Ways(found)
    has_entity = not isinstance(last := definitions[-1], CompiledFeature) or last.header.entity
    return Ways(because=because or ("its large tables have no key in common" if has_entity else "it has no entity"))


def _dealings(
    first: str, key: str, tables: Mapping[str, Readable], others: Sequence[str], names: Collection[str]
) -> Iterator[Dealing]:
    def kind(table: str, column: str) -> str:
        return "integer" if (type := tables[table].schema.types[column]) in INTEGER_TYPES else type

    choices = [
        [name for name in tables[table].schema.names if name in names and kind(table, name) == kind(first, key)]
        for table in others
    ]
    return ({first: key, **dict(zip(others, keys, strict=True))} for keys in itertools.product(*choices))


def _namesakes(queries: Sequence[exp.Query], name: str) -> set[str]:
    """The names of the columns that may hold the same values. It only narrows the search."""
    links = [
        {node.alias, *(read.name for read in node.find_all(exp.Column))}
        for query in queries
        for node in query.find_all(exp.Alias, exp.EQ, exp.NullSafeEQ, exp.In)
        if not isinstance(node, exp.Alias) or isinstance(node.this, exp.Column)
    ]
    for union in (union for query in queries for union in query.find_all(exp.SetOperation)):
        links += map(set, zip(union.this.named_selects, union.expression.named_selects, strict=False))
    found = {name}
    while more := {other for link in links if link & found for other in link if other} - found:
        found |= more
    return found


def readable_sources(reader: Compiled, is_large: Callable[[CompiledSource], bool]) -> dict[str, Readable]:
    """All that a dataset reads itself, or that a feature needs."""
    return {
        f"{REFS}.{source.name}": Readable(
            source.table.schema, is_large(source), source.header.static, set(source.table.clock_of)
        )
        for source in sources_of(reader)
    }


def sources_of(reader: Compiled) -> list[CompiledSource]:
    read = reader.lineage() if isinstance(reader, CompiledFeature) else reader.sources
    return [source for source in read if isinstance(source, CompiledSource)]


def columns_read(readers: Iterable[Compiled]) -> set[str]:
    """The names of all the sources' columns that they may use, and some more."""
    names: set[str] = set()
    for reader in readers:
        features = [own for own in reader.lineage() if isinstance(own, CompiledFeature)]
        queries = [own.query_to_run for own in features]
        for query in queries if isinstance(reader, CompiledFeature) else [reader.query]:
            names |= {read.name for read in query.find_all(exp.Column)}
            # `alias(a, b)` renames by position.
            renames = any(table.db and table.alias_column_names for table in query.find_all(exp.Table))
            names |= {name for source in sources_of(reader) for name in source.table.schema.names if renames}
        names |= {clock for source in sources_of(reader) for clock in source.table.clocks}
    return names

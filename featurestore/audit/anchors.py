"""Which clocks a dataset's `as_of` is read from. A row with that very stamp may be seen."""

from collections.abc import Iterator

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.sql import from_items
from featurestore.engine.compiled import CompiledDataset


def anchor_clocks(dataset: CompiledDataset) -> dict[str, set[str]]:
    """By source. A column that cannot be traced may be any clock."""
    try:
        read = set(_Tracer(dataset.query).output(dataset.query, dataset.outputs.names.index(AS_OF)))
    except LookupError, ValueError:
        return {source.name: set(source.table.clocks) for source in dataset.sources}
    found = {}
    for source in dataset.sources:
        names = {name for table, name in read if table == source.name}
        # A clock that the source derives with no offset is the same stamp under another name.
        names |= {name for a, b, offset in source.table.offsets if not offset and {a, b} & names for name in (a, b)}
        found[source.name] = names & set(source.table.clocks)
    return found


class _Tracer:
    def __init__(self, query: exp.Expr) -> None:
        self._ctes = {cte.alias: cte for cte in query.find_all(exp.CTE)}
        self._seen: set[tuple[int, int]] = set()

    def output(self, query: exp.Expr, place: int) -> Iterator[tuple[str, str]]:
        if (id(query), place) in self._seen:
            return
        self._seen.add((id(query), place))
        if isinstance(query, exp.Select):
            yield from self._reads(query.expressions[place])
        elif isinstance(query, exp.SetOperation):
            name = query.named_selects[place]
            for branch in (query.this, query.expression):
                if not query.args.get("by_name"):
                    yield from self.output(branch, place)
                elif name in branch.named_selects:
                    yield from self.output(branch, branch.named_selects.index(name))
        else:
            yield from self.output(query.this, place)

    def _reads(self, node: exp.Expr) -> Iterator[tuple[str, str]]:
        for column in node.find_all(exp.Column):
            item = _table_of(column)
            cte = self._ctes.get(item.name) if isinstance(item, exp.Table) and not item.db else None
            if isinstance(item, exp.Table) and item.db:
                yield item.name, column.name
            elif isinstance(body := (cte or item).this, exp.Query):
                renamed = [*item.alias_column_names] or [*(cte or item).alias_column_names] or body.named_selects
                yield from self.output(body, renamed.index(column.name))
            else:
                yield from self._reads(item)


def _table_of(column: exp.Column) -> exp.Expr:
    select = column.parent_select
    while select:
        if found := [item for item in from_items(select) if item.alias == column.table]:
            return found[0]
        select = select.parent_select
    raise LookupError(column.name)

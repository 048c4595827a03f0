"""The bound that a source's clock needs, as the user would write it at one place in a query."""

from dataclasses import dataclass

from sqlglot import exp

from featurestore.definitions.catalog import DATE, SourceTable
from featurestore.definitions.definition import STORE
from featurestore.definitions.sql import as_written, from_items, unwrap

ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.EQ)


@dataclass(frozen=True)
class Bound:
    stamp: str
    operator: str
    cutoff: str
    at_hand: bool
    """Whether the cutoff can be named at that place."""

    def __str__(self) -> str:
        return f"{self.stamp} {self.operator} {self.cutoff}"

    @property
    def opposite(self) -> str:
        return f"{self.stamp} {'>=' if self.operator == '<' else '>'} {self.cutoff}"

    @property
    def still_open(self) -> str:
        return f"({self.stamp} is null or {self.opposite})"


@dataclass(frozen=True)
class Bounds:
    """A label sees `through` its cutoff. In a dataset the cutoff is an output, and not a column of a spine."""

    query: exp.Query
    cutoff: str
    cutoff_type: str
    kind: str

    @property
    def through(self) -> bool:
        return self.kind == "label"

    @property
    def is_dataset(self) -> bool:
        return self.kind == "dataset"

    def of(self, source: SourceTable, clock: str, table: exp.Expr, against: str | None = None) -> Bound:
        beside = against or self._cutoff_beside(table)
        stamp, cutoff = as_written(exp.column(clock, table.alias if beside else None)), beside or self.cutoff
        is_date, operator = source.schema.types[clock] == DATE, "<"
        if is_date and self.cutoff_type != DATE:
            cutoff = f"({cutoff})::date" if " " in cutoff else f"{cutoff}::date"
        elif self.through:
            stamp, operator = f"{stamp}::date" if self.cutoff_type == DATE and not is_date else stamp, "<="
        elif source.inclusive and not is_date:
            operator = "<="
        return Bound(stamp, operator, cutoff, bool(beside))

    def comparisons(self, table: exp.Expr, column: str) -> list[tuple[exp.Expr, exp.Column]]:
        """Where a column of this name is compared, the likeliest to be the table's bound first."""
        found = [
            (test, read)
            for read in self.query.find_all(exp.Column, bfs=False)
            if read.name == column and (test := read.find_ancestor(*ORDERINGS, exp.Select))
            if not isinstance(test, exp.Select)
        ]
        return sorted(
            found, key=lambda at: (at[1].table != table.alias, not self._has_cutoff(at[0]), is_lower_bound(*at))
        )

    def _has_cutoff(self, node: exp.Expr) -> bool:
        return any(read.name == self.cutoff for read in node.find_all(exp.Column))

    def _cutoff_beside(self, table: exp.Expr) -> str | None:
        inner, select = table, table.find_ancestor(exp.CTE, exp.Select)
        while isinstance(select, exp.Select):
            # A table in FROM sees only those to its left.
            for item in from_items(select):
                if inner is not table and any(part is inner for part in item.walk()):
                    break
                if item is not table and self.cutoff in self._columns_of(item):
                    return as_written(exp.column(self.cutoff, item.alias))
            if self.is_dataset and self.cutoff in select.named_selects:
                return as_written(unwrap(select.expressions[select.named_selects.index(self.cutoff)]), longest=200)
            inner, select = select, select.find_ancestor(exp.CTE, exp.Select)
        return None

    def _columns_of(self, item: exp.Expr) -> list[str]:
        if isinstance(item, exp.Table) and item.db:
            return [self.cutoff] if item.db == STORE else []
        body = next((cte.this for cte in self.query.find_all(exp.CTE) if cte.alias == item.name), item.this)
        return body.named_selects if isinstance(body, exp.Query) else []


def is_lower_bound(test: exp.Expr, read: exp.Expr) -> bool:
    on_left = any(part is read for part in test.this.walk())
    return isinstance(test, (exp.GTE, exp.GT) if on_left else (exp.LTE, exp.LT))

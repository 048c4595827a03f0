"""What a name means at one place in a query, by DuckDB's rules."""

import re
from dataclasses import dataclass, field

from sqlglot import exp

from featurestore.definitions.catalog import fold
from featurestore.definitions.sql import as_written, offset_of, other_arguments
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule

Named = dict[str, exp.Expr]


class UnknownName(Exception):
    """A column that no table in scope has. `choices` are those that it could have named."""

    def __init__(self, node: exp.Expr, name: str, choices: list[str]) -> None:
        super().__init__(name)
        self.node, self.name, self.choices = node, name, choices


def not_understood(node: exp.Expr, what: str = "", help: str = "") -> Flaw:
    message = f"{what or f'`{as_written(node)}`'} is not understood, so it cannot be proved safe."
    return Flaw(Rule.NOT_UNDERSTOOD, message, help or "Write it with plain joins, filters and CTEs.", offset_of(node))


def column(table: str, name: str) -> exp.Column:
    return exp.Column(this=exp.Identifier(this=name, quoted=False), table=exp.Identifier(this=table, quoted=False))


@dataclass
class Scope:
    parent: Scope | None = None
    ctes: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """By the name written: the CTE's unique name, and its columns."""
    tables: dict[str, Named] = field(default_factory=dict)
    visible: list[tuple[str, str, exp.Expr]] = field(default_factory=list)
    """(table, name, value) for each column of `*`. A USING column is there once."""
    aliases: Named = field(default_factory=dict)
    bound_aliases: set[str] = field(default_factory=set)

    def chain(self) -> list[Scope]:
        return [self, *(self.parent.chain() if self.parent else ())]

    def cte(self, name: str) -> tuple[str, list[str]]:
        return next(scope.ctes[name] for scope in self.chain() if name in scope.ctes)

    def free_alias(self, wanted: str) -> str:
        """An alias that hides none of an outer query's, so that an outer expression means the same in here."""
        alias = unique_name(wanted, {alias for scope in self.chain() for alias in scope.bound_aliases})
        self.bound_aliases.add(alias)
        return alias

    def add(self, table: str, columns: Named) -> None:
        self.tables[table] = columns
        self.visible += [(table, name, value) for name, value in columns.items()]

    def find(self, name: str) -> exp.Expr | None:
        return next((value for _, candidate, value in self.visible if candidate == name), None)

    def expand(self, star: exp.Expr, table: str) -> list[tuple[str, exp.Expr]]:
        """The columns of `*` or `table.*`, after EXCLUDE and RENAME."""
        if table and table not in self.tables:
            raise not_understood(star, "This `*`", "Name the columns.")
        listed = [(table, *pair) for pair in self.tables[table].items()] if table else self.visible
        excluded = {(fold(c.text("table")), fold(c.name)) for c in star.args.get("except_") or ()}
        renamed = {
            (fold(a.this.text("table")), fold(a.this.name)): fold(a.alias) for a in star.args.get("rename") or ()
        }
        return [
            (renamed.get((owner, name)) or renamed.get(("", name), name), value.copy())
            for owner, name, value in listed
            if not {(owner, name), ("", name)} & excluded
        ]

    def chosen_by(self, argument: exp.Expr, by_pattern: bool) -> list[tuple[str, exp.Expr]]:
        """The columns of `COLUMNS(argument)`, or none if that is unclear.

        A pattern minds case, which names here have lost. So it counts only where DuckDB's own result checks this one.
        """
        star = argument.this if isinstance(argument, exp.Column) else argument
        if isinstance(star, exp.Star) and not other_arguments(star, "except_"):
            found = self.expand(star, fold(argument.text("table")))
        elif argument.is_string and by_pattern:
            try:
                found = [(name, value) for _, name, value in self.visible if re.search(argument.name, name)]
            except re.error:
                return []
        else:
            return []
        plain = all(isinstance(value, exp.Column) and value.table in self.tables for _, value in found)
        return found if plain else []


def unique_name(wanted: str, taken: set[str] | Named) -> str:
    name, count = wanted, 0
    while name in taken:
        name = f"{wanted}_{(count := count + 1)}"
    return name

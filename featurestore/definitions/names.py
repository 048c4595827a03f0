"""Bind the names in one expression to the columns and aliases in scope."""

from collections.abc import Callable

from sqlglot import exp

from featurestore.definitions.catalog import fold
from featurestore.definitions.definition import RAW, REFS, STORE
from featurestore.definitions.scopes import Scope, UnknownName, not_understood
from featurestore.definitions.sql import function_name, offset_of, unwrap
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule

MOST_COPIED_NODES = 200_000


class NameBinder:
    def __init__(self, bind_query: Callable[[exp.Expr, Scope], object]) -> None:
        self._bind_query = bind_query
        self._copied = 0

    def bound(self, node: exp.Expr, scope: Scope) -> exp.Expr:
        holder = exp.Paren(this=node)
        self.bind(node, scope)
        result: exp.Expr = holder.this
        return result

    def bind(self, node: exp.Expr | None, scope: Scope, grouped: list[exp.Expr] | None = None) -> None:
        """Bind in place. After GROUP BY, `grouped` has the keys: an alias then wins over a column that is not one."""
        if node is None:
            return
        if isinstance(node, exp.Column):
            node.replace(self._column(node, scope, grouped))
        elif isinstance(node, exp.Query):
            self._bind_query(node, scope)
        elif isinstance(node, exp.PositionalColumn) or function_name(node) == "columns" or _is_star_pattern(node):
            raise not_understood(node, help="Name the columns, with a Jinja loop if there are many.")
        else:
            inside = None if isinstance(node, exp.AnonymousAggFunc | exp.Filter) and not _in_window(node) else grouped
            for child in list(node.iter_expressions()):
                self.bind(child, scope, inside)

    def _column(self, node: exp.Column, scope: Scope, grouped: list[exp.Expr] | None) -> exp.Expr:
        if node.is_star:
            raise not_understood(node, help="Name the columns.")
        names = [fold(part.name) for part in node.parts]
        if len(names) > 2 and names[0] in (REFS, RAW, STORE):
            names = names[1:]
        for visible in scope.chain():
            value, fields = visible.tables.get(names[0], {}).get("".join(names[1:2])), names[2:]
            if value is None:
                value, fields = visible.find(names[0]), names[1:]
                alias = visible.aliases.get(names[0])
                ungrouped = visible is scope and grouped is not None and value not in grouped
                if alias is not None and (value is None or ungrouped):
                    value = self._reuse(node, alias, in_subquery=visible is not scope)
            if value is not None:
                return _placed(value.copy(), fields, node)
        raise _unknown(node, names, scope)

    def _reuse(self, node: exp.Column, value: exp.Expr, in_subquery: bool) -> exp.Expr:
        if in_subquery and value.find(exp.AggFunc, exp.Window):
            raise not_understood(node, f"Reusing `{node.name}` inside a subquery", "Compute it in a CTE first.")
        self._copied += sum(1 for _ in value.walk())
        if self._copied > MOST_COPIED_NODES:
            message = f"Spelling out the reused aliases takes more than {MOST_COPIED_NODES:,} nodes."
            raise Flaw(Rule.INVALID_DEFINITION, message, "Compute the steps in CTEs.", offset_of(node))
        return value if isinstance(value, exp.Column) else exp.Paren(this=value.copy())


def _placed(value: exp.Expr, fields: list[str], written: exp.Column) -> exp.Expr:
    if isinstance(value, exp.Column):
        value.args["table"].meta.update(written.parts[0].meta)
        value.this.meta.update(written.parts[-1].meta)
    for name in fields:
        value = exp.Anonymous(this="struct_extract", expressions=[value, exp.Literal.string(name)])
    return value


def _unknown(node: exp.Column, names: list[str], scope: Scope) -> Exception:
    tables = {name: columns for visible in reversed(scope.chain()) for name, columns in visible.tables.items()}
    if names[0] in tables and len(names) == 1:
        return not_understood(node, f"The whole row `{names[0]}`", "Name the columns.")
    if len(names) == 1:
        return UnknownName(node, names[0], [*(name for columns in tables.values() for name in columns), *scope.aliases])
    if names[0] in tables:
        return UnknownName(node, names[1], list(tables[names[0]]))
    return UnknownName(node, names[0], list(tables))


def _is_star_pattern(node: exp.Expr) -> bool:
    return isinstance(node, exp.Binary) and isinstance(unwrap(node.this), exp.Star)


def _in_window(node: exp.Expr) -> bool:
    parent = node.parent.parent if isinstance(node.parent, exp.Filter) else node.parent
    return isinstance(parent, exp.Window)

"""DuckDB's SQL as sqlglot trees, and back."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokenizer_core import TokenType

from featurestore.definitions.functions import AGGREGATES


def _aggregate(name: str) -> Callable[[list[exp.Expr]], exp.Expr]:
    return lambda args: exp.AnonymousAggFunc(this=name, expressions=args)


class Verbatim(DuckDB):
    """DuckDB, with every function kept under the name it was called by.

    sqlglot would map functions to its own classes and write them back in other forms. Kept verbatim, they are
    allow-listed by DuckDB's names, and what runs is what was written.
    """

    class Parser(DuckDBParser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {name.upper(): _aggregate(name) for name in AGGREGATES} | {
            "UNNEST": DuckDBParser.FUNCTIONS["UNNEST"]
        }
        FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
            name: DuckDBParser.FUNCTION_PARSERS[name]
            for name in ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")
        }
        # With "LIST" among these, `list(x)[1]` would be read as a list literal.
        ARRAY_CONSTRUCTORS: ClassVar[dict[str, Any]] = {"ARRAY": exp.Array}
        EXTRACT_FUNCTIONS: ClassVar[dict[str, Any]] = {}

        def _parse_in(self, this: exp.Expr | None, alias: bool = False) -> exp.In:
            # `x in [...]` is not `x in (...)`: it passes over the NULLs in the list.
            if self._match(TokenType.L_BRACKET, advance=False):
                return self.expression(exp.In(this=this, field=self._parse_column()))
            return super()._parse_in(this, alias)

    class Generator(DuckDBGenerator):
        # Or `string_agg(distinct x, ',')` would be written with its arguments in a tuple.
        MULTI_ARG_DISTINCT = True

        def ignorenulls_sql(self, expression: exp.Expr) -> str:
            return f"{self.sql(expression, 'this')} IGNORE NULLS"

        def withingroup_sql(self, expression: exp.Expr) -> str:
            return f"{self.sql(expression, 'this')} WITHIN GROUP ({self.sql(expression, 'expression').strip()})"

        def respectnulls_sql(self, expression: exp.Expr) -> str:
            return f"{self.sql(expression, 'this')} RESPECT NULLS"


DIALECT = Verbatim()


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted(names: Iterable[str], table: str = "") -> str:
    return ", ".join(f"{table}.{quote(name)}" if table else quote(name) for name in names)


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def to_sql(node: exp.Expr, tables: Mapping[str, str] | None = None, pretty: bool = False) -> str:
    """The SQL to run. `tables` gives what to read in place of each `schema.name`."""
    node = node.copy()
    for table in list(node.find_all(exp.Table)) if tables else ():
        if tables and (relation := tables.get(f"{table.db}.{table.name}")):
            table.set("db", None)
            table.set("this", exp.Var(this=relation))
    return DIALECT.generate(
        node, copy=False, pretty=pretty, identify=True, comments=False, unsupported_level=ErrorLevel.IGNORE
    )


def as_written(node: exp.Expr, longest: int = 60) -> str:
    """A short form of the node, for a message."""
    text = DIALECT.generate(node, comments=False, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def offset_of(node: exp.Expr | None) -> int | None:
    """Where the node starts in the rendered SQL. One that qualifying made up takes its parent's place."""
    while node is not None:
        if starts := [part.meta["start"] for part in node.walk() if "start" in part.meta]:
            return int(min(starts))
        node = node.parent
    return None


def function_name(node: exp.Expr) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc) else ""


def lambda_parameters(node: exp.Expr) -> list[str]:
    """Those of the lambdas and comprehensions that the node is in."""
    names = []
    while binder := node.find_ancestor(exp.Lambda, exp.Comprehension):
        parameters = binder.expressions or [binder.expression, binder.args.get("position")]
        if not (isinstance(binder, exp.Comprehension) and any(node is part for part in binder.args["iterator"].walk())):
            names += [parameter.name for parameter in parameters if parameter]
        node = binder
    return names


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts of a condition that must all hold."""
    parts, pending = [], [condition] if condition else []
    while pending:
        part = unwrap(pending.pop())
        if isinstance(part, exp.And):
            pending += [part.right, part.left]
        else:
            parts.append(part)
    return parts


def unwrap(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Alias | exp.Where | exp.Having | exp.Qualify):
        node = node.this
    return node


def in_own_query(node: exp.Expr, prune: Callable[[exp.Expr], bool] = lambda _: False) -> Iterator[exp.Expr]:
    """The node and all below it, short of the insides of subqueries."""
    return node.walk(bfs=False, prune=lambda part: part is not node and (isinstance(part, exp.Query) or prune(part)))


def group_aggregates(node: exp.Expr) -> list[exp.Expr]:
    """The calls that fold their query's groups, as opposed to a window."""
    return [part for part in in_own_query(node) if isinstance(part, exp.AnonymousAggFunc) and not _windowed(part)]


def _windowed(call: exp.Expr) -> bool:
    if isinstance(call.parent, exp.Filter | exp.WithinGroup) and call.arg_key == "this":
        return _windowed(call.parent)
    return isinstance(call.parent, exp.Window) and call.arg_key == "this"


def select_item(select: exp.Select, key: exp.Expr) -> exp.Expr:
    """What a key of a bound GROUP BY, ORDER BY or DISTINCT ON stands for: a number is a place in the select list."""
    return unwrap(select.expressions[int(key.name) - 1] if isinstance(key, exp.Literal) and key.is_int else key)


def group_keys(select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    return [select_item(select, key) for key in group.expressions] if group else []


def from_items(select: exp.Select) -> list[exp.Expr]:
    first = select.args.get("from_")
    return [clause.this for clause in (first, *(select.args.get("joins") or ())) if clause]


def other_arguments(node: exp.Expr, *expected: str) -> list[str]:
    """The parts that the node has beyond these, which whoever reads it would overlook."""
    return [name for name, value in node.args.items() if value and name not in expected]


def outline(node: exp.Expr) -> Hashable:
    """All that a node says, but for what its children do."""

    def of(argument: Any) -> Hashable:
        return len(argument) if isinstance(argument, list) else isinstance(argument, exp.Expr) or argument

    return node.key, tuple((name, of(value)) for name, value in node.args.items() if value is not None)


def passed_through(query: exp.Expr) -> tuple[str, dict[str, str]] | None:
    """If a bound query has just one table's rows, in order: its name, and the column behind each bare output."""
    if not isinstance(query, exp.Select) or other_arguments(query, "expressions", "from_") or not from_items(query):
        return None
    if any(output.find(exp.AggFunc, exp.Window, exp.Explode, exp.Query) for output in query.expressions):
        return None
    (item,) = from_items(query)
    own = {output.alias: output.this.name for output in query.expressions if isinstance(output.this, exp.Column)}
    inner = (item.name, {name: name for name in own.values()}) if item.text("db") else passed_through(item.this)
    if inner is None or item.alias_column_names:
        return None
    return inner[0], {output: inner[1][name] for output, name in own.items() if name in inner[1]}

"""Have DuckDB bind a definition as it was written, over tables with no rows, and make its tree explicit."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import duckdb
from sqlglot import exp

from featurestore.compiler.keys import mismatched_joins
from featurestore.definitions.binding import bind_names
from featurestore.definitions.catalog import Schema, SourceTable, fold
from featurestore.definitions.definition import RAW, REFS, STORE
from featurestore.definitions.parsing import parse_query
from featurestore.definitions.scopes import UnknownName, not_understood
from featurestore.definitions.sql import offset_of, quote, to_sql
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.errors import did_you_mean
from featurestore.storage.database import Database, no_rows, plain_message


class TypedQuery(NamedTuple):
    query: exp.Query
    outputs: Schema
    not_bound: Flaw | None = None
    """Why the tree could not be made explicit. It can then run under a waiver, but cannot be proved."""


class Typer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._views: dict[str, Schema] = {}
        database.execute("; ".join(f"create schema if not exists {quote(name)}" for name in (REFS, RAW, STORE)))

    def type(self, sql: str, tables: Mapping[str, Schema], sources: list[SourceTable]) -> TypedQuery:
        parsed = self._parse(sql, tables)
        self.declare(tables)
        columns = {name: schema.names for name, schema in tables.items()}
        try:
            outputs = self._database.describe(sql)
        except duckdb.Error as error:
            raise _misspelling(parsed, columns, sources) or self._refusal(sql, error) from None
        names = [fold(name) for name, _ in outputs.columns]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            at = next(
                (offset_of(output) for output in parsed.selects[::-1] if fold(output.output_name) == repeated), None
            )
            raise Flaw(Rule.INVALID_DEFINITION, f"Two columns are named `{repeated}`.", "Rename or remove one.", at)
        try:
            bound = bind_names(parsed, columns, names)
        except UnknownName as unknown:
            return _unbound(parsed, outputs, not_understood(unknown.node))
        except Flaw as flaw:
            if flaw.rule is not Rule.NOT_UNDERSTOOD:
                raise
            return _unbound(parsed, outputs, flaw)
        if not self._has_columns(bound, outputs):
            help = "Once its names are spelt out, it no longer has the same columns. Name each column and its table."
            return _unbound(parsed, outputs, not_understood(parsed, "The query", help))
        if (unnest := bound.find(exp.Explode)) and not self._has_columns(_with_unnests_nested(bound), outputs):
            help = "Unnest only lists, and read a struct's fields by name."
            return _unbound(parsed, outputs, not_understood(unnest, "An `unnest` that gives several columns", help))
        for mismatch in mismatched_joins(bound, tables):
            raise mismatch
        return TypedQuery(bound, outputs)

    def _has_columns(self, query: exp.Query, outputs: Schema) -> bool:
        try:
            return list(self._database.describe(to_sql(query)).types.items()) == list(outputs.types.items())
        except duckdb.Error:
            return False

    def _parse(self, sql: str, tables: Mapping[str, Schema]) -> exp.Query:
        try:
            return parse_query(sql, tables)
        except Flaw as flaw:
            if flaw.rule is Rule.INVALID_DEFINITION and "parsed" in flaw.message:
                try:
                    duckdb.extract_statements(sql)
                except duckdb.ParserException as error:
                    raise _from_duckdb(sql, error, flaw.at, flaw.help) from None
            raise

    def declare(self, tables: Mapping[str, Schema]) -> None:
        for name, schema in tables.items():
            if self._views.get(name) != schema:
                self._views[name] = schema
                view = ".".join(map(quote, name.split(".", 1)))
                self._database.execute(f"create or replace view {view} as from {no_rows(schema)}")

    def _refusal(self, sql: str, error: duckdb.Error) -> Flaw:
        # Only a statement that is executed reports its place. DESCRIBE binds the query and reads nothing.
        try:
            if not isinstance(error, duckdb.ParserException):
                self._database.execute(f"describe\n{sql}")
        except duckdb.Error as placed:
            return _from_duckdb(sql, placed, None, lines_before=1)
        return _from_duckdb(sql, error, None)


def _from_duckdb(sql: str, error: Exception, at: object, help: str = "Correct the SQL.", lines_before: int = 0) -> Flaw:
    message = plain_message(error)
    offset = at if isinstance(at, int) else None
    if place := re.search(r"^(LINE (\d+): .*)\n( *)\^", str(error), re.MULTILINE):
        line_start = sum(len(line) + 1 for line in sql.split("\n")[: int(place[2]) - 1 - lines_before])
        offset = max(sql.find(place[1][len(place[3]) :].removesuffix("..."), line_start), line_start)
    elif (word := re.search(r'"(\w+)"', message)) and (found := re.search(rf"\b{word[1]}\b", sql)):
        offset = offset or found.start()
    if "Cannot mix aggregates" in message:
        help = "GROUP BY ALL does not allow that. List the keys, as in `group by s.customer_id, s.as_of`."
        offset = next((found.start() for found in re.finditer(r"(?i)group\s+by\s+all", sql)), offset)
    elif "(DATE, BIGINT)" in message:
        help = "Days are added to a date as an INTEGER. Cast the number, as in `days::int`."
    elif "VARCHAR" in message:
        help = "If a column was read as text, cast it in its source, or give `seed` or `file` its `types` or format."
    return Flaw(Rule.INVALID_DEFINITION, f"DuckDB refuses the query: {message}", help, offset)


def _with_unnests_nested(query: exp.Query) -> exp.Query:
    """Inside an expression, DuckDB refuses the `unnest` of a struct, which would move the columns after it."""
    query = query.copy()
    for unnest in list(query.find_all(exp.Explode)):
        unnest.replace(holder := exp.Anonymous(this="coalesce"))
        holder.set("expressions", [unnest, exp.Null()])
    return query


def _misspelling(parsed: exp.Query, columns: Mapping[str, list[str]], sources: list[SourceTable]) -> Flaw | None:
    try:
        bind_names(parsed, columns)
    except UnknownName as unknown:
        name, at = unknown.name, offset_of(unknown.node)
        for source in (source for source in sources if name in source.hidden):
            message = f"`{source.name}.{name}` cannot be read, since its source does not say when it is known."
            help = (
                f"In `{source.name}`, list it in `facts` if it is known with the row, or else under its clock "
                f"in `outcomes`."
            )
            return Flaw(Rule.UNDECLARED_COLUMN, message, help, at)
        return Flaw(
            Rule.INVALID_DEFINITION, f"There is no column or table `{name}`.", did_you_mean(name, unknown.choices), at
        )
    except Flaw, LookupError:
        pass  # The binder relies on DuckDB having accepted the query.
    return None


def _unbound(parsed: exp.Query, outputs: Schema, why: Flaw) -> TypedQuery:
    alias = exp.TableAlias(this=exp.to_identifier("q"), columns=[exp.to_identifier(name) for name in outputs.names])
    query = exp.select(*(exp.column(name).as_(name) for name in outputs.names))
    return TypedQuery(query.from_(exp.Subquery(this=parsed, alias=alias), copy=False), outputs, why)

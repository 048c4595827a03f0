"""Lint SQL that was not written for the store: a plain file, or dbt's compiled output, in any dialect."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlglot import Dialect, exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

from featurestore.compiler.compiler import Compiler, Outcome, with_waivers
from featurestore.compiler.shapes import stand_in_type
from featurestore.compiler.typed_queries import TypedQuery
from featurestore.definitions.binding import bind_names
from featurestore.definitions.catalog import TIME_TYPES, TIMESTAMP, Schema, fold
from featurestore.definitions.definition import REFS, SPINE, STORE, Definition
from featurestore.definitions.headers import FeatureHeader
from featurestore.definitions.loading import read_file
from featurestore.definitions.parsing import deep_stack, parse_query, visible_ctes
from featurestore.definitions.positions import mark, without_marks
from featurestore.definitions.scopes import UnknownName
from featurestore.definitions.sql import DIALECT, Verbatim
from featurestore.diagnostics.findings import Flaw, Judgement, LintReport, Position, verdict_of
from featurestore.diagnostics.rules import Rule
from featurestore.engine.compiled import Compiled
from featurestore.errors import Error, did_you_mean, listed
from featurestore.prover.law import Claim

_SPINE_TABLE = f"{STORE}.{SPINE}"


@dataclass(frozen=True)
class LabelTable:
    """The table that stands for the spine. No two of its rows have one `key`, which is worked out if not given."""

    name: str
    time_column: str
    key: tuple[str, ...] = ()


def lint_plain_sql(compiler: Compiler, paths: Iterable[Path], labels: LabelTable, dialect: str) -> LintReport:
    try:
        reader = DIALECT if dialect == "duckdb" else Dialect.get_or_raise(dialect)
    except ValueError:
        raise Error(
            f"There is no dialect `{dialect}`. {did_you_mean(dialect, filter(None, Dialect.classes))}"
        ) from None
    report = LintReport([], [], [])
    for path in _files(paths, labels):
        query = _PlainQuery(compiler, read_file(path, path.as_posix()), labels)
        findings = with_waivers(query.definition, [query.judge(reader)])
        duties = tuple(map(str, query.outcome.compiled.obligations)) if query.outcome.compiled else ()
        report.definitions.append(Judgement(path.stem, "query", path.as_posix(), verdict_of(findings), duties))
        causes = [error for needed in query.outcome.needs for error in needed.errors]
        report.findings.extend(finding for finding in (*causes, *findings) if finding not in report.findings)
        report.assumptions.extend(text for text in (*query.assumptions, *duties) if text not in report.assumptions)
    return report


def _files(paths: Iterable[Path], labels: LabelTable) -> Iterator[Path]:
    """Of a folder, the files that mention the label table."""
    mention = re.compile(rb"\b" + re.escape(labels.name.rpartition(".")[2].encode()) + rb"\b", re.IGNORECASE)
    for path in paths:
        found = [file for file in sorted(path.rglob("*.sql")) if file.is_file() and mention.search(file.read_bytes())]
        if not found and not path.is_file():
            raise Error(f"{path} is not a file, nor a folder with a .sql file that mentions `{labels.name}`.")
        yield from found or [path]


class _Marking(Verbatim.Generator):
    def identifier_sql(self, expression: exp.Identifier) -> str:
        start = expression.meta.get("start")
        return ("" if start is None else mark(start)) + super().identifier_sql(expression)


class _PlainQuery:
    def __init__(self, compiler: Compiler, definition: Definition, labels: LabelTable) -> None:
        self._compiler, self.definition, self.outcome = compiler, definition, Outcome(definition)
        self._label_table, self._time = fold(labels.name.rpartition(".")[2]), fold(labels.time_column)
        self._key = tuple(map(fold, labels.key))
        self._sources = {fold(name): name for name in compiler.definitions.of_kind("source")}
        self.assumptions: list[str] = []

    def judge(self, reader: Dialect) -> Outcome:
        try:
            with deep_stack():
                if self.definition.flaw:
                    raise self.definition.flaw
                self._translate(reader)
                self._prove()
        except Flaw as flaw:
            self.outcome.add([flaw])
        return self.outcome

    def _translate(self, reader: Dialect) -> None:
        """To DuckDB's dialect, with the store's names for the tables, and marks that lead back to the file."""
        definition, query = self.definition, _only_query(self.definition.template, reader)
        for table in [table for table in query.find_all(exp.Table) if isinstance(table.this, exp.Identifier)]:
            name = fold(table.name)
            if not table.db and name in visible_ctes(table):
                continue
            if name != self._label_table and name not in self._sources:
                help = f"Declare it in sql/{name}.sql, with its clocks. {did_you_mean(name, self._sources)}"
                at = Position(table.this.meta.get("line", 1), 1)
                raise Flaw(Rule.INVALID_DEFINITION, f"No source declares the table `{table.name}`.", help, at)
            schema, name = (STORE, SPINE) if name == self._label_table else (REFS, self._sources[name])
            definition.uses_spine |= schema == STORE
            definition.refs += [name] * (schema == REFS and name not in definition.refs)
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this.copy()))
            table.this.args.update(this=name, quoted=True)
            table.args.update(db=exp.to_identifier(schema, quoted=True), catalog=None)
        if not definition.uses_spine:
            message = f"The query does not read the label table, `{self._label_table}`."
            raise Flaw(
                Rule.INVALID_DEFINITION, message, "Name the table that has the prediction times.", Position(1, 1)
            )
        for read in query.find_all(exp.Column):
            if fold(read.table) in (self._label_table, *self._sources):
                read.args.update(db=None, catalog=None)
        _apply_as_joins(query)
        marked = _Marking(dialect=DIALECT, comments=False, unsupported_level=ErrorLevel.IGNORE).generate(query)
        definition.sql, definition.render_with_marks = without_marks(marked), lambda: marked

    def _prove(self) -> None:
        compiler, outcome = self._compiler, self.outcome
        refs = compiler.references(outcome, None)
        tables = {name: ref.table for name, ref in refs.items()}
        declared = self._label_table in self._sources and compiler.compiled_source(self._sources[self._label_table])
        spine = (
            declared.outputs
            if declared
            else self._likely_columns({name: table.schema for name, table in tables.items()})
        )
        if spine.types.get(self._time) not in TIME_TYPES:
            raise Error(
                f"`{self._label_table}` has no date or time `{self._time}`. {did_you_mean(self._time, spine.names)}"
            )
        typed = compiler.typed(self.definition, refs, spine)
        key = self._key or (declared and declared.table.key) or (*_equated(typed, spine), self._time)
        if missing := [name for name in key if name not in spine.types]:
            raise Error(f"`{self._label_table}` has no column `{missing[0]}`. {did_you_mean(missing[0], spine.names)}")
        self.assumptions = [f"No two rows of {self._label_table} have the same {listed(dict.fromkeys(key))}."]
        self.assumptions += [text for source in refs.values() for text in source.assumptions]
        outcome.compiled = Compiled(definition=self.definition, query=typed.query, outputs=typed.outputs, refs=refs)
        header = FeatureHeader(entity=())
        compiler.prove(
            outcome, typed, Claim(header, typed.query, typed.outputs, tables, spine.types, time=self._time, key=key)
        )

    def _likely_columns(self, sources: dict[str, Schema]) -> Schema:
        """An undeclared label table has the columns that the query reads and no source has."""
        columns = {f"{REFS}.{name}": schema.names for name, schema in sources.items()} | {_SPINE_TABLE: [self._time]}
        parsed, own = parse_query(self.definition.sql, columns), columns[_SPINE_TABLE]
        while True:
            try:
                bind_names(parsed, columns)
                break
            except UnknownName as unknown:
                if unknown.name in own:
                    break
                own.append(unknown.name)
        return Schema(((self._time, TIMESTAMP), *((name, stand_in_type(name, sources.values())) for name in own[1:])))


def _only_query(text: str, reader: Dialect) -> exp.Expr:
    try:
        statements = [
            statement for statement in reader.parse(text) if statement and not isinstance(statement, exp.Semicolon)
        ]
    except SqlglotError as error:
        fault = error.errors[0] if isinstance(error, ParseError) and error.errors else {}
        help = "Name its dialect with --dialect. For a dbt model, lint the compiled file, under target/compiled/."
        at = Position(fault.get("line") or 1, fault.get("col") or 1)
        raise Flaw(
            Rule.INVALID_DEFINITION, f"The SQL cannot be parsed near `{fault.get('highlight', '')}`.", help, at
        ) from None
    query = (
        statements[0].expression
        if len(statements) == 1 and isinstance(statements[0], exp.Create | exp.Insert)
        else None
    )
    if not isinstance(query := query or (statements[0] if len(statements) == 1 else None), exp.Query):
        help = "Put each query in a file of its own."
        raise Flaw(
            Rule.INVALID_DEFINITION, "The file must hold one SELECT, or one CREATE ... AS SELECT.", help, Position(1, 1)
        )
    return query


def _apply_as_joins(query: exp.Expr) -> None:
    """sqlglot would write CROSS APPLY and OUTER APPLY as joins with no ON, which DuckDB refuses."""
    for lateral in list(query.find_all(exp.Lateral)):
        if (inner := lateral.args.pop("cross_apply", None)) is not None and (select := lateral.parent_select):
            holder = lateral.parent if isinstance(lateral.parent, exp.Join) else lateral
            holder.pop()
            select.append("joins", exp.Join(this=lateral, side=None if inner else "LEFT", on=exp.true()))


def _equated(typed: TypedQuery, spine: Schema) -> list[str]:
    """The label table's columns by which the query joins it."""
    tests = (
        test
        for test in typed.query.find_all(exp.EQ)
        if all(isinstance(side, exp.Column) for side in (test.left, test.right))
    )
    names = {side.name for test in tests for side in (test.left, test.right)}
    return [name for name in spine.names if name in names]

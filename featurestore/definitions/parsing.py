"""Parse rendered SQL, and hold it to one SELECT that touches nothing but what it refers to."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import TokenType

from featurestore.definitions.catalog import fold
from featurestore.definitions.functions import FORBIDDEN_FUNCTIONS, TABLE_FUNCTIONS
from featurestore.definitions.sql import DIALECT, as_written, function_name, offset_of
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.errors import did_you_mean

DEEPEST, DEEPEST_BRACKETS = 500, 100
_BRACKETS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1, TokenType.L_BRACKET: 1, TokenType.R_BRACKET: -1}
_STACK_FRAMES = 12_000
_ONE_SELECT = "A definition is a header and one SELECT."


@contextmanager
def deep_stack() -> Iterator[None]:
    """Room to recurse over any tree within the limit, and a clear refusal past it."""
    # Only ever raised: putting it back could pull the stack from under another thread.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_FRAMES))
    try:
        yield
    except RecursionError:
        raise _too_deep(None) from None


def parse_query(sql: str, tables: Collection[str]) -> exp.Query:
    """`tables` are the `schema.name`s that the template's own calls gave out."""
    statements = [statement for statement in _parse(sql) if statement and not isinstance(statement, exp.Semicolon)]
    if not statements:
        raise Flaw(Rule.INVALID_DEFINITION, "The file has no query.", _ONE_SELECT)
    if len(statements) > 1:
        raise Flaw(Rule.FORBIDDEN_ACCESS, "The file has a second statement.", _ONE_SELECT, offset_of(statements[1]))
    query = statements[0]
    if not isinstance(query, exp.Query):
        raise Flaw(Rule.FORBIDDEN_ACCESS, "The statement is not a SELECT.", _ONE_SELECT, offset_of(query))
    pending: list[tuple[exp.Expr, int]] = [(query, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > DEEPEST:
            raise _too_deep(offset_of(node))
        _check_access(node, tables)
        pending += [(child, depth + 1) for child in node.iter_expressions(reverse=True)]
    return query


def _parse(sql: str) -> list[exp.Expr | None]:
    try:
        tokens, depth = DIALECT.tokenize(sql), 0
        for token in tokens:
            if (depth := depth + _BRACKETS.get(token.token_type, 0)) > DEEPEST_BRACKETS:
                raise _too_deep(token.start)
        return DIALECT.parser().parse(tokens, sql)
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        near = fault.get("highlight") or ""
        line_start = sum(len(line) + 1 for line in sql.split("\n")[: (fault.get("line") or 1) - 1])
        at = max(line_start + (fault.get("col") or 0) - len(near), 0)
        message = f"The SQL cannot be parsed near `{near}`."
        raise Flaw(Rule.INVALID_DEFINITION, message, "Look for a missing comma, bracket or keyword.", at) from None
    except SqlglotError:
        raise Flaw(Rule.INVALID_DEFINITION, "The SQL cannot be parsed.", "Look for an unclosed quote.") from None


def _too_deep(at: int | None) -> Flaw:
    message = f"The SQL nests more deeply than the limit: {DEEPEST_BRACKETS} brackets, or {DEEPEST} operators."
    return Flaw(Rule.INVALID_DEFINITION, message, "Compute parts of it in CTEs or in other features.", at)


def _check_access(node: exp.Expr, tables: Collection[str]) -> None:
    if isinstance(node, exp.Table):
        _check_table(node, tables)
    elif isinstance(node, exp.Lateral) and function_name(node.this) not in ("", *TABLE_FUNCTIONS):
        raise _forbidden(node.this)
    elif function_name(node) in FORBIDDEN_FUNCTIONS or isinstance(node, _STATEMENTS):
        raise _forbidden(node)


_STATEMENTS = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Describe, exp.Show, exp.Summarize, exp.Placeholder)


def _check_table(table: exp.Table, tables: Collection[str]) -> None:
    if not isinstance(table.this, exp.Identifier):
        if function_name(table.this) not in TABLE_FUNCTIONS or table.db:
            raise _forbidden(table.this)
    elif table.db:
        if table.catalog or f"{table.db}.{table.name}" not in tables:
            raise _forbidden(table)
    elif fold(table.name) not in (ctes := visible_ctes(table)):
        help = f'Name a source or a feature with `{{{{ ref("{table.name}") }}}}`, and in a source, raw data with '
        help += "`seed`, `file` or `table`." + (f" Or name a CTE. {did_you_mean(table.name, ctes)}" if ctes else "")
        raise Flaw(Rule.FORBIDDEN_ACCESS, f"`{table.name}` is not a table of this query.", help, offset_of(table))


def visible_ctes(node: exp.Expr) -> list[str]:
    names = []
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
        else:
            visible = parent.ctes if isinstance(parent, exp.Query) and node.arg_key != "with_" else []
        names += [fold(cte.alias) for cte in visible]
        node = parent
    return names


def _forbidden(node: exp.Expr) -> Flaw:
    help = "Read through `ref`, `spine` and `calendar` or, in a source, through `seed`, `file` and `table`."
    return Flaw(Rule.FORBIDDEN_ACCESS, f"`{as_written(node)}` reaches outside the definition.", help, offset_of(node))

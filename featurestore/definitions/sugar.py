"""DuckDB's shorthands, rewritten as the plain SQL that they stand for."""

from sqlglot import exp

from featurestore.definitions.calls import whole_call
from featurestore.definitions.catalog import fold
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import function_name, group_aggregates, lambda_parameters, other_arguments, to_sql


def without_sugar(holder: exp.Expr) -> None:
    """Rewrite, in place, all that is below the holder."""
    for dot in [dot for dot in holder.find_all(exp.Dot) if function_name(dot.expression)]:
        _restore_columns(dot.this)
    for node in reversed(
        list(holder.find_all(exp.From, exp.Pivot, exp.Comprehension, exp.Fetch, exp.Dot, exp.Anonymous, bfs=False))
    ):
        if isinstance(node, exp.Dot | exp.Anonymous):
            _plain_call(node)
        elif isinstance(node, exp.Fetch):
            _fetch_as_limit(node)
        elif isinstance(node, exp.Pivot):
            _pivot_as_filters(node)
        elif isinstance(node, exp.Comprehension):
            _mark_parameters(node)
        elif node.parent and (joins := node.this.args.pop("joins", None)):  # FROM came before SELECT.
            node.parent.set("joins", [*joins, *(node.parent.args.get("joins") or ())])


def _restore_columns(node: exp.Expr) -> None:
    """The parser takes all that stands before `.f()` for the name of a schema, and makes identifiers of its columns."""
    parts = list(node.flatten()) if isinstance(node, exp.Dot) else [node]
    if len(parts) <= 3 and all(isinstance(part, exp.Identifier) for part in parts):
        if fold(parts[0].name) not in map(fold, lambda_parameters(node)):
            node.replace(
                exp.Column(
                    **dict(zip(("this", "table", "db"), [part.copy() for part in reversed(parts)], strict=False))
                )
            )
    elif not isinstance(node, exp.Column | exp.Query | exp.DataType):
        for part in list(node.iter_expressions()):
            is_field = isinstance(node, exp.Dot) and part.arg_key == "expression" and not function_name(part)
            if not is_field and not (isinstance(node, exp.PropertyEQ | exp.Kwarg) and part.arg_key == "this"):
                _restore_columns(part)


def _plain_call(node: exp.Expr) -> None:
    """`x.f(y)` is `f(x, y)`, and `date(x)` is a cast."""
    if isinstance(node, exp.Dot) and function_name(node.expression):
        call = node.expression
        call.set("expressions", [node.this, *call.expressions])
        node = node.replace(call)
    is_method = isinstance(node.parent, exp.Dot) and node.arg_key == "expression"
    if function_name(node) == "date" and len(node.expressions) == 1 and not is_method:
        node.replace(exp.Cast(this=node.expressions[0], to=exp.DataType.build("date")))


def _fetch_as_limit(node: exp.Fetch) -> None:
    options = node.args.get("limit_options")
    if not options or not other_arguments(options, "rows"):
        node.replace(exp.Limit(expression=node.args.get("count") or exp.Literal.number(1)))


def _mark_parameters(node: exp.Comprehension) -> None:
    """As in a lambda, a parameter is an identifier and not a column."""
    parameters = {part.name.lower(): part for part in (node.expression, node.args.get("position")) if part}
    for read in [
        read for part in (node.this, node.args.get("condition")) if part for read in part.find_all(exp.Column)
    ]:
        first, *fields = read.parts
        if parameter := parameters.get(first.name.lower()):
            read.replace(exp.Dot.build([parameter.copy(), *fields]) if fields else parameter.copy())


def _pivot_as_filters(pivot: exp.Pivot) -> None:
    """A PIVOT over listed values is a GROUP BY with a FILTER for each."""
    is_statement, table = pivot.this is not None, pivot.this or pivot.parent
    listed = pivot.expressions if is_statement else pivot.fields
    aggregates = (
        (pivot.args.get("using") or [exp.AnonymousAggFunc(this="count", expressions=[exp.Star()])])
        if is_statement
        else pivot.expressions
    )
    plain = len(listed) == 1 and isinstance(listed[0], exp.In) and listed[0].expressions and table is not None
    if not plain or pivot.args.get("unpivot") or any(map(pivot.args.get, ("order", "limit", "with_"))):
        raise not_understood(pivot, "This PIVOT or UNPIVOT", "Pivot on one column with `IN (...)`, or use FILTER.")
    assert table is not None
    if group := pivot.args.get("group"):
        keys = group.expressions
    else:
        used = {read.name.lower() for part in (listed[0].this, *aggregates) for read in part.find_all(exp.Column)}
        keys = [exp.Star(except_=[exp.column(name) for name in used])]
    cells = [
        _cell(listed[0].this, value, aggregate, len(aggregates))
        for value in listed[0].expressions
        for aggregate in aggregates
    ]
    select = exp.Select(expressions=[*keys, *cells], group=exp.Group(all=True))
    if is_statement:
        pivot.replace(select)
    elif len(table.args["pivots"]) > 1 or other_arguments(table, "this", "db", "alias", "pivots", "joins"):
        raise not_understood(pivot, "This PIVOT")
    else:
        table.set("pivots", None)
        table.replace(exp.Subquery(this=select, alias=pivot.args.get("alias"), joins=table.args.pop("joins", None)))
    select.set("from_", exp.From(this=table))


def _cell(subject: exp.Expr, value: exp.Expr, aggregate: exp.Expr, aggregates: int) -> exp.Expr:
    name, value = value.alias, value.this if isinstance(value, exp.Alias) else value
    value = exp.Literal.string(value.name) if isinstance(value, exp.Column) else value
    name = name or (value.name if isinstance(value, exp.Literal) else to_sql(value))
    if aggregate.alias or aggregates > 1:
        name += f"_{aggregate.alias or aggregate.sql().lower()}"
    test = exp.NullSafeEQ(this=exp.cast(subject, "text"), expression=exp.cast(value, "text"))
    cell = exp.Alias(this=aggregate.unalias().copy(), alias=exp.to_identifier(name))
    for call in map(whole_call, group_aggregates(cell)):
        if isinstance(call, exp.Filter):
            raise not_understood(call, "A FILTER inside a PIVOT")
        call.replace(exp.Filter(this=call.copy(), expression=exp.Where(this=test.copy())))
    return cell

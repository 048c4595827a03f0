"""A call of an aggregate or a window function, taken apart."""

from dataclasses import dataclass, field

from sqlglot import exp

from featurestore.definitions.sql import function_name, unwrap

WRAPPERS = (exp.Filter, exp.WithinGroup)


@dataclass
class Call:
    name: str = ""
    arguments: list[exp.Expr] = field(default_factory=list)
    """Without the star of `count(*)`."""
    order: list[exp.Expr] = field(default_factory=list)
    filter: exp.Expr | None = None
    distinct: bool = False


def read_call(node: exp.Expr) -> Call:
    call = Call()
    while isinstance(node, WRAPPERS):
        if isinstance(node, exp.Filter):
            call.filter = unwrap(node.expression)
        else:
            call.order = node.expression.expressions
        node = node.this
    call.name = function_name(node)
    for argument in node.expressions:
        _add_argument(call, argument)
    return call


def whole_call(function: exp.Expr) -> exp.Expr:
    """The call with its FILTER and WITHIN GROUP."""
    while isinstance(function.parent, WRAPPERS) and function.arg_key == "this":
        function = function.parent
    return function


def _add_argument(call: Call, argument: exp.Expr | None) -> None:
    if isinstance(argument, exp.Order | exp.IgnoreNulls | exp.RespectNulls):
        call.order = argument.expressions or call.order
        _add_argument(call, argument.this)
    elif isinstance(argument, exp.Distinct):
        call.distinct = True
        call.arguments += argument.expressions
    elif argument is not None and not isinstance(argument, exp.Star):
        call.arguments.append(argument)

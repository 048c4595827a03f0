"""Evaluate an expression in both worlds. A node or a function that is not listed here is not understood."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from sqlglot import exp

from featurestore.definitions.catalog import BOOLEAN, DATE, INTEGER_TYPES, TIME_TYPES, TIMESTAMP, TIMESTAMPTZ, VARCHAR
from featurestore.definitions.durations import Duration, parse_duration
from featurestore.definitions.functions import SCALAR_FUNCTIONS, WALL_CLOCK_FUNCTIONS
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import (
    as_written,
    function_name,
    lambda_parameters,
    offset_of,
    other_arguments,
    outline,
    to_sql,
)
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.prover.arithmetic import as_time, as_whole_number, length_of
from featurestore.prover.calls import call
from featurestore.prover.comparisons import equals, less, literal_time, negated, of_one_type
from featurestore.prover.frames import Frame
from featurestore.prover.instants import INTERVAL
from featurestore.prover.proof import Read
from featurestore.prover.terms import FALSE, NULL, TRUE, Nulls, Term, all_of, any_of
from featurestore.prover.values import choice, constant, constant_value, definite, is_false, is_null, is_true, truth
from featurestore.prover.worlds import Both, each, opaque, shared

_STRICT = Nulls.WITH_ARGUMENTS_OR_ALONE
_DETAILED_BRANCHES = 12
_START_OF_TEXT = {4: "%Y", 7: "%Y-%m", 10: "%Y-%m-%d"}
_SEE_AN_INTEGERS_WIDTH = ("bin", "bit_count", "hash", "hex", "to_hex", "typeof")
"""A cast between integers leaves a value's term as it is, so these are told apart by how they are written."""
WALL_CLOCK_NODES = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtime, exp.Localtimestamp)


def evaluate(node: exp.Expr, frame: Frame) -> Both:
    if rule := _RULES.get(type(node)):
        return rule(node, frame)
    if isinstance(node, _BEYOND_THE_ROW):
        return frame.beyond_the_row(node, frame)
    if not isinstance(node, _OPAQUE):
        frame.proof.flaws.append(wall_clock(node) if reads_wall_clock(node) else not_understood(node))
        return opaque(object())
    return _opaque(node, frame)


def _opaque(node: exp.Expr, frame: Frame) -> Both:
    nulls = _STRICT if isinstance(node, _OPAQUE_AND_STRICT) else Nulls.ANY_TIME
    return opaque(outline(node), *[evaluate(part, frame) for part in node.iter_expressions()], nulls=nulls)


def condition(node: exp.Expr, frame: Frame) -> Both:
    """The formula that an expression is true."""
    return each(is_true, evaluate(node, frame))


def reads_wall_clock(node: exp.Expr) -> bool:
    name = function_name(node)
    return (
        isinstance(node, WALL_CLOCK_NODES)
        or name in WALL_CLOCK_FUNCTIONS
        or (name, len(node.expressions)) == ("age", 1)
    )


def wall_clock(node: exp.Expr) -> Flaw:
    message = f"`{as_written(node)}` reads the time of the build, which lies in the future of every row."
    return Flaw(Rule.WALL_CLOCK, message, "Measure from `as_of` instead.", offset_of(node))


def _column(node: exp.Column, frame: Frame) -> Both:
    field = frame.fields[node.table, node.name]
    if not field.value.agreed:
        frame.proof.reads += [Read(field.outcome[0], node, field.outcome[1])] if field.outcome else field.reads
    return field.value


def _literal(node: exp.Expr, frame: Frame) -> Both:
    if node.is_string:
        return shared(constant(node.name, VARCHAR))
    if node.name.isdecimal() and len(node.name) < 19:
        return shared(constant(int(node.name), "INTEGER"))
    exact = node.name.replace(".", "", 1).isdecimal() and len(node.name) < 16
    return shared(constant(Fraction(node.name) if exact else ("number", node.name), None, node.name))


def _word(node: exp.Expr, frame: Frame) -> Both:
    """A keyword, a type, a field's name or a lambda's parameter: anything but a column."""
    is_name = isinstance(node.parent, exp.PropertyEQ | exp.Kwarg) and node.arg_key == "this"
    is_field = isinstance(node.parent, exp.Dot) and node.arg_key == "expression"
    if isinstance(node, exp.Identifier) and not (is_name or is_field or node.name in lambda_parameters(node)):
        frame.proof.flaws.append(not_understood(node))
    return opaque((node.key, to_sql(node)))


def _lambda(node: exp.Expr, frame: Frame) -> Both:
    """The body is run on values that are not known here, so it depends on all that it reads."""
    for part in node.iter_expressions():
        evaluate(part, frame)
    outermost = node.walk(prune=lambda part: isinstance(part, _BEYOND_THE_ROW))
    reads = [evaluate(part, frame) for part in outermost if isinstance(part, (exp.Column, *_BEYOND_THE_ROW))]
    return opaque(to_sql(node), *reads)


def _interval(node: exp.Expr, frame: Frame) -> Both:
    count, unit = evaluate(node.this, frame), node.text("unit")

    def length(written: object) -> Duration | None:
        whole = written is not None and (not unit or str(written).lstrip("-").isdecimal())
        return parse_duration(f"{written} {unit}") if whole else None

    name = ("interval", unit, node.args.get("fraction_in_string"))
    return length_of(count, length) or opaque(name, count, nulls=_STRICT, type=INTERVAL)


_CAST_TYPES = {
    exp.DType.DATE: DATE,
    exp.DType.DATETIME: TIMESTAMP,
    exp.DType.TIMESTAMP: TIMESTAMP,
    exp.DType.TIMESTAMPNTZ: TIMESTAMP,
    exp.DType.TIMESTAMPTZ: TIMESTAMPTZ,
    exp.DType.INTERVAL: INTERVAL,
    exp.DType.BOOLEAN: BOOLEAN,
    exp.DType.TEXT: VARCHAR,
    exp.DType.VARCHAR: VARCHAR,
    exp.DType.DOUBLE: "DOUBLE",
    exp.DType.TINYINT: "TINYINT",
    exp.DType.SMALLINT: "SMALLINT",
    exp.DType.INT: "INTEGER",
    exp.DType.BIGINT: "BIGINT",
}


def _cast(node: exp.Cast, frame: Frame) -> Both:
    value, type = evaluate(node.this, frame), None if node.to.expressions else _CAST_TYPES.get(node.to.this)
    text = constant_value(value.real) if value.agreed else None
    if value.real is NULL is value.past:
        # Its type still counts: beside a DATE, it makes that a TIMESTAMP.
        return opaque(("null", to_sql(node.to)), nulls=Nulls.ALWAYS, type=type)
    if type in TIME_TYPES and value.type in TIME_TYPES:
        return as_time(value, type)
    if type in TIME_TYPES and isinstance(text, str) and (time := literal_time(frame.proof, text, type)):
        return shared(time)
    if type == INTERVAL and isinstance(text, str) and (length := parse_duration(text)):
        return shared(constant(length, INTERVAL))
    if type in INTEGER_TYPES and value.type == BOOLEAN:
        one, zero = constant(1, "INTEGER"), constant(0, "INTEGER")
        return each(lambda term: choice(is_true(term), one, choice(is_false(term), zero, NULL)), value)
    if type in INTEGER_TYPES and value.type in INTEGER_TYPES and not isinstance(node, exp.TryCast):
        return value
    # Text and bits show the type of what is cast, which an inner cast may have changed without changing its term.
    shows_type = type in (VARCHAR, None) and node.this.find(exp.Cast)
    cast = opaque((node.key, to_sql(node if shows_type else node.to)), value, nulls=_STRICT, type=type)
    if type and type in INTEGER_TYPES and not isinstance(node, exp.TryCast):
        return as_whole_number(value, type, cast)
    return as_time(cast, DATE) if type == DATE else cast


def conjunction(values: Sequence[Both]) -> Both:
    return each(lambda *terms: truth(all_of(*map(is_true, terms)), any_of(*map(is_false, terms))), *values)


def disjunction(values: Sequence[Both]) -> Both:
    return negated(conjunction([negated(value) for value in values]))


def compare(kind: type[exp.Expr], a: Both, b: Both, frame: Frame) -> Both:
    if kind in (exp.NullSafeEQ, exp.NullSafeNEQ):
        alike = each(_not_distinct, a, b, equals(frame.proof, a, b))
        return alike if kind is exp.NullSafeEQ else negated(alike)
    rule = equals if kind in (exp.EQ, exp.NEQ) else less
    result = rule(frame.proof, *((b, a) if kind in (exp.GT, exp.LTE) else (a, b)))
    return negated(result) if kind in (exp.NEQ, exp.GTE, exp.LTE) else result


def _not_distinct(a: Term, b: Term, equal: Term) -> Term:
    return definite(any_of(all_of(is_null(a), is_null(b)), is_true(equal)))


def _comparison(node: exp.Binary, frame: Frame) -> Both:
    if isinstance(node.right, exp.Any | exp.All):
        return frame.beyond_the_row(node, frame)
    a, b = evaluate(node.left, frame), evaluate(node.right, frame)
    if (
        isinstance(node, exp.EQ | exp.NullSafeEQ)
        and isinstance(node.left, exp.Tuple)
        and isinstance(node.right, exp.Tuple)
    ):
        # Whatever it makes of NULLs, it is not true of rows that differ.
        pairs = zip(node.left.expressions, node.right.expressions, strict=False)
        alike = conjunction([compare(exp.NullSafeEQ, evaluate(x, frame), evaluate(y, frame), frame) for x, y in pairs])
        whole = opaque(node.key, a, b, type=BOOLEAN)
        return each(lambda rows, parts: truth(all_of(is_true(rows), is_true(parts)), is_false(rows)), whole, alike)
    if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ) and not (a.type and b.type):
        return opaque(node.key, a, b, nulls=Nulls.NEVER, type=BOOLEAN)  # Inside a list or a struct, NULLs differ.
    return compare(type(node), a, b, frame)


def _between(node: exp.Expr, frame: Frame) -> Both:
    if other_arguments(node, "this", "low", "high"):
        raise not_understood(node)
    value, low, high = (evaluate(node.args[name], frame) for name in ("this", "low", "high"))
    return conjunction([compare(exp.GTE, value, low, frame), compare(exp.LTE, value, high, frame)])


def _in(node: exp.Expr, frame: Frame) -> Both:
    if node.args.get("query"):
        return frame.beyond_the_row(node, frame)
    value, listed = evaluate(node.this, frame), node.args.get("field")
    is_list = isinstance(listed, exp.Array) and all(isinstance(part, exp.Literal) for part in listed.expressions)
    parts = listed.expressions if listed and is_list else [p for p in node.iter_expressions() if p is not node.this]
    options = [evaluate(part, frame) for part in parts]
    plain = is_list or not other_arguments(node, "this", "expressions")
    if not plain or not 0 < len(options) <= _DETAILED_BRANCHES or value.type is None:
        return opaque(("in", plain), value, *options, type=BOOLEAN)
    return disjunction([equals(frame.proof, value, option) for option in options])


def _is(node: exp.Expr, frame: Frame) -> Both:
    target = node.expression
    if not isinstance(target, exp.Null | exp.Boolean):
        raise not_understood(node)
    test = is_null if isinstance(target, exp.Null) else is_true if target.this else is_false
    result = each(lambda term: definite(test(term)), evaluate(node.this, frame))
    return negated(result) if node.args.get("negate") else result


def _case(node: exp.Expr, frame: Frame) -> Both:
    branches = node.args["ifs"] if isinstance(node, exp.Case) else [node]
    tests = [evaluate(branch.this, frame) for branch in branches]
    if isinstance(node, exp.Case) and node.this:
        subject = evaluate(node.this, frame)
        tests = [equals(frame.proof, subject, test) for test in tests]
    otherwise = node.args.get("default") or node.args.get("false") or exp.Null()
    results = [evaluate(result, frame) for result in (*(branch.args["true"] for branch in branches), otherwise)]
    if len(branches) > _DETAILED_BRANCHES and all(value.agreed for value in (*tests, *results)):
        return opaque("case", *tests, *results)
    *results, result = of_one_type(frame.proof, results)
    for test, then in zip(reversed(tests), reversed(results), strict=True):
        result = each(choice, each(is_true, test), then, result)
    return result


def _call(node: exp.Expr, frame: Frame) -> Both:
    name = function_name(node)
    if reads_wall_clock(node):
        frame.proof.flaws.append(wall_clock(node))
    elif name not in SCALAR_FUNCTIONS:
        help = "Only functions whose result depends on their arguments alone are proved. Use another, or waive this."
        frame.proof.flaws.append(not_understood(node, f"The function `{name}`", help))
    if name == "left" and (period := _start_of_time(node.expressions[0], node.expressions[1], frame)):
        return period
    values = [evaluate(argument, frame) for argument in node.expressions]
    return opaque(to_sql(node), *values) if name in _SEE_AN_INTEGERS_WIDTH else call(name, values, frame)


def _operator(name: str) -> Callable[[Any, Frame], Both]:
    return lambda node, frame: call(name, [evaluate(node.left, frame), evaluate(node.right, frame)], frame)


def _extract(node: exp.Expr, frame: Frame) -> Both:
    part, value = node.name.lower(), evaluate(node.expression, frame)
    return call("date_part", [shared(constant(part, VARCHAR)), value], frame)


def _at_time_zone(node: exp.Expr, frame: Frame) -> Both:
    return call("timezone", [evaluate(node.args["zone"], frame), evaluate(node.this, frame)], frame)


def _substring(node: exp.Expr, frame: Frame) -> Both:
    from_the_start = node.args.get("start") == exp.Literal.number(1)
    return (from_the_start and _start_of_time(node.this, node.args.get("length"), frame)) or _opaque(node, frame)


def _start_of_time(text: exp.Expr, length: exp.Expr | None, frame: Frame) -> Both | None:
    """The first characters of a time that is cast to text name its year, its month or its day."""
    pattern = _START_OF_TEXT.get(int(length.to_py())) if length and length.is_int else None
    if not pattern or type(text) is not exp.Cast or _CAST_TYPES.get(text.to.this) != VARCHAR:
        return None
    time = evaluate(text.this, frame)
    return call("strftime", [time, shared(constant(pattern, VARCHAR))], frame) if time.type in TIME_TYPES else None


def _operands(node: exp.Expr, frame: Frame) -> list[Both]:
    return [evaluate(operand, frame) for operand in node.flatten(unnest=False)]


_RULES: dict[type[exp.Expr], Callable[[Any, Frame], Both]] = {
    exp.Column: _column,
    exp.Literal: _literal,
    exp.Null: lambda node, frame: shared(NULL),
    exp.Boolean: lambda node, frame: shared(definite(TRUE if node.this else FALSE)),
    exp.Interval: _interval,
    exp.And: lambda node, frame: conjunction(_operands(node, frame)),
    exp.Or: lambda node, frame: disjunction(_operands(node, frame)),
    exp.Not: lambda node, frame: negated(evaluate(node.this, frame)),
    exp.Neg: lambda node, frame: call("*", [evaluate(node.this, frame), shared(constant(-1, "INTEGER"))], frame),
    exp.Add: _operator("+"),
    exp.Sub: _operator("-"),
    exp.Mul: _operator("*"),
    exp.Div: _operator("/"),
    exp.IntDiv: _operator("//"),
    exp.Between: _between,
    exp.In: _in,
    exp.Is: _is,
    exp.Anonymous: _call,
    exp.Extract: _extract,
    exp.AtTimeZone: _at_time_zone,
    exp.Substring: _substring,
    **dict.fromkeys((exp.Paren, exp.Alias, exp.Where), lambda node, frame: evaluate(node.this, frame)),
    **dict.fromkeys((exp.Cast, exp.TryCast), _cast),
    **dict.fromkeys((exp.Case, exp.If), _case),
    **dict.fromkeys((exp.Lambda, exp.Comprehension), _lambda),
    **dict.fromkeys((exp.Identifier, exp.Var, exp.DataType, exp.JSONPath, exp.ByteString, exp.HexString), _word),
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ), _comparison),
}
_BEYOND_THE_ROW = (exp.AnonymousAggFunc, exp.Filter, exp.WithinGroup, exp.Window, exp.Query, exp.Exists, exp.Explode)
_OPAQUE_AND_STRICT = (exp.Mod, exp.Pow, exp.Abs, exp.Like, exp.ILike)
_OPAQUE = (
    *_OPAQUE_AND_STRICT,
    *(exp.Array, exp.Tuple, exp.Struct, exp.PropertyEQ, exp.Kwarg, exp.Map, exp.ToMap, exp.Bracket, exp.Slice, exp.Dot),
    *(exp.DPipe, exp.Glob, exp.RegexpLike, exp.RegexpFullMatch, exp.SimilarTo, exp.Escape, exp.StartsWith),
    *(exp.Trim, exp.StrPosition, exp.Collate, exp.JSONExtract, exp.JSONExtractScalar),
    *(exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseNot, exp.BitwiseLeftShift, exp.BitwiseRightShift),
    *(exp.ArrayOverlaps, exp.ArrayContainsAll, exp.ArrayContainedBy),
)

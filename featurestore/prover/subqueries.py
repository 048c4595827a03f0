"""A subquery used as a value or as a test."""

from collections.abc import Callable

from sqlglot import exp

from featurestore.definitions.catalog import BOOLEAN, TIME_TYPES
from featurestore.definitions.scopes import not_understood
from featurestore.prover.bags import Bag, Site
from featurestore.prover.comparisons import negated
from featurestore.prover.frames import Frame
from featurestore.prover.joins import some_row
from featurestore.prover.relations import Relation
from featurestore.prover.scalars import compare, conjunction, evaluate
from featurestore.prover.terms import Nulls, any_of, negate, variables_of
from featurestore.prover.values import definite, is_false, is_true, truth
from featurestore.prover.worlds import ALWAYS, Both, each, opaque, shared

Interpret = Callable[[exp.Expr, Frame], Relation]


def subquery(node: exp.Expr, frame: Frame, interpret: Interpret) -> Both:
    if isinstance(node, exp.Exists):
        rows = interpret(node.this, frame).reduced_to([])
        return each(definite, some_row(_bag(node, rows), frame))
    if isinstance(node, exp.Query):
        return _scalar(node, interpret(node, frame), frame)
    query = node.args.get("query") or node.expression.this
    if not isinstance(query, exp.Query):  # x = any(a list)
        operands = evaluate(node.this, frame), evaluate(query, frame)
        return opaque((node.key, node.expression.key), *operands, type=BOOLEAN)
    return _quantified(node, interpret(query, frame), frame)


def _bag(node: exp.Expr, rows: Relation) -> Bag:
    correlated = rows.own(rows.exists) != variables_of(rows.exists)
    return Bag(
        rows.exists, rows.first_variable, Site(node, "of a spine row" if correlated or rows.tied else "statistic")
    )


def _values(rows: Relation, frame: Frame) -> list[Both]:
    frame.proof.reads += [read for field in rows.fields.values() for read in field.reads]
    return [field.value for field in rows.fields.values()]


def _scalar(node: exp.Expr, rows: Relation, frame: Frame) -> Both:
    values = _values(rows, frame)
    collected = isinstance(node.parent, exp.Anonymous | exp.Array) and isinstance(node, exp.Select)  # array(select ...)
    if rows.exists == ALWAYS and rows.unique == frozenset() and not rows.variables and not collected:
        return values[0]
    bag, type = _bag(node, rows), None if collected else values[0].type
    result = bag.result(values, type, Nulls.ANY_TIME, picks=type in TIME_TYPES)
    return shared(result) if frame.shows(bag.unchanged(values)) else bag.fold(values, result)


def _quantified(node: exp.Expr, rows: Relation, frame: Frame) -> Both:
    """IN, ANY and ALL."""
    subjects = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
    kind, values = exp.EQ if isinstance(node, exp.In) else type(node), _values(rows, frame)
    if len(subjects) != len(values) or (len(values) > 1 and kind is not exp.EQ):
        raise not_understood(node)
    own = [evaluate(subject, frame) for subject in subjects]
    test = conjunction([compare(kind, a, b, frame) for a, b in zip(own, values, strict=True)])
    for_all = isinstance(node.expression, exp.All)
    test, bag = negated(test) if for_all else test, _bag(node, rows.reduced_to([test]))
    found = some_row(bag.where(each(is_true, test)), frame)
    possible = some_row(bag.where(each(lambda term: negate(is_false(term)), test)), frame)
    result = each(truth, found, each(lambda yes, maybe: negate(any_of(yes, maybe)), found, possible))
    return negated(result) if for_all else result

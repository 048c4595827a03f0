"""SQL values as terms: NULL, three-valued truth, equality and CASE."""

import functools
from collections.abc import Callable, Hashable

from featurestore.definitions.catalog import BOOLEAN, INTEGER_TYPES
from featurestore.prover.terms import (
    FALSE,
    NULL,
    TRUE,
    Nulls,
    Op,
    Symbol,
    Term,
    all_of,
    any_of,
    apply,
    at_most,
    either,
    equivalent,
    flag,
    make,
    negate,
)

_IS_NULL, _IS_TRUE = Symbol("is null"), Symbol("is true")


@functools.lru_cache(maxsize=2**16)
def function(name: Hashable, nulls: Nulls = Nulls.ANY_TIME) -> Symbol:
    return Symbol(str(name), nulls)


@functools.lru_cache(maxsize=2**16)
def _constant_symbol(value: Hashable, type: str | None, spelling: str) -> Symbol:
    return Symbol(repr(value), Nulls.NEVER, meaning=Constant(value))


class Constant:
    def __init__(self, value: Hashable) -> None:
        self.value = value


def constant(value: Hashable, type: str | None, spelling: str = "") -> Term:
    """The spelling tells 1.0 from 1.00, which differ as text."""
    return apply(_constant_symbol(value, type, spelling), type=type)


def constant_value(term: Term) -> object:
    """The literal that the term is, or None."""
    return term.head.meaning.value if term.op is Op.APPLY and isinstance(term.head.meaning, Constant) else None


def truth(true: Term, false: Term) -> Term:
    return make(Op.TRUTH, None, (true, false), BOOLEAN)


def definite(formula: Term) -> Term:
    """The boolean that is never NULL."""
    return truth(formula, negate(formula))


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if then.op is Op.CHOICE and then.args[0] is condition:
        then = then.args[1]
    if otherwise.op is Op.CHOICE and otherwise.args[0] is condition:
        otherwise = otherwise.args[2]
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    return make(Op.CHOICE, None, (condition, then, otherwise), _common_type(then, otherwise))


def _common_type(a: Term, b: Term) -> str | None:
    if a is NULL or b is NULL or a.type == b.type:
        return b.type if a is NULL else a.type
    return "HUGEINT" if {a.type, b.type} <= INTEGER_TYPES else None


def leaves(value: Term) -> list[Term]:
    """What the value can be, choices aside."""
    found: dict[Term, None] = {}
    pending = [value]
    while pending:
        if (term := pending.pop()) not in found:
            found[term] = None
            pending += term.args[:0:-1] if term.op is Op.CHOICE else ()
    return [term for term in found if term.op is not Op.CHOICE]


def _by_cases(rule: Callable[..., Term], values: tuple[Term, ...], join: Callable[..., Term], null: Term) -> Term:
    done: dict[tuple[Term, ...], Term] = {}

    def visit(values: tuple[Term, ...]) -> Term:
        if NULL in values:
            return null
        condition = next((value.args[0] for value in values if value.op is Op.CHOICE), None)
        if condition is None:
            return rule(*values)
        if values not in done:
            split = [v.args[1:] if v.op is Op.CHOICE and v.args[0] is condition else (v, v) for v in values]
            then, otherwise = zip(*split, strict=True)
            done[values] = join(condition, visit(then), visit(otherwise))
        return done[values]

    return visit(values)


def map_cases(rule: Callable[..., Term], *values: Term) -> Term:
    """The value that the rule gives in each case of the arguments, and NULL where one of them is the constant NULL."""
    return _by_cases(rule, values, choice, NULL)


def holds(rule: Callable[..., Term], *values: Term) -> Term:
    """The formula that no argument is NULL, and that the rule's formula holds of them."""
    return _by_cases(lambda *args: all_of(*[negate(is_null(arg)) for arg in args], rule(*args)), values, either, FALSE)


def is_null(value: Term) -> Term:
    if value.null is None:
        value.null = _is_null(value)
    return value.null


def _is_null(value: Term) -> Term:
    if value.op is Op.NULL or (value.op is Op.APPLY and value.head.nulls is Nulls.ALWAYS):
        return TRUE
    if value.op is Op.SHIFT:
        return is_null(value.args[0])
    if value.op is Op.TRUTH:
        return all_of(negate(value.args[0]), negate(value.args[1]))
    if value.op is Op.CHOICE:
        return either(value.args[0], is_null(value.args[1]), is_null(value.args[2]))
    nulls = Nulls.NEVER if value.op is Op.VARIABLE else value.head.nulls
    passed_on = [is_null(arg) for arg in value.args] if nulls.name.startswith("WITH_ARGUMENTS") else []
    alone = [flag(_IS_NULL, value)] if nulls in (Nulls.ANY_TIME, Nulls.WITH_ARGUMENTS_OR_ALONE) else []
    return any_of(*passed_on, *alone)


def is_true(value: Term) -> Term:
    return _is(value, 0)


def is_false(value: Term) -> Term:
    return _is(value, 1)


def _is(value: Term, falsehood: int) -> Term:
    def of_leaf(leaf: Term) -> Term:
        if leaf.op is Op.TRUTH:
            return leaf.args[falsehood]
        return all_of(negate(is_null(leaf)), negate(flag(_IS_TRUE, leaf)) if falsehood else flag(_IS_TRUE, leaf))

    return _by_cases(of_leaf, (value,), either, FALSE)


def equal(a: Term, b: Term) -> Term:
    """That two values of one type, neither a choice nor NULL, are equal."""
    if a is b:
        return TRUE
    if BOOLEAN in (a.type, b.type):
        return equivalent(is_true(a), is_true(b))
    first, second = constant_value(a), constant_value(b)
    if isinstance(first, str | int) and type(first) is type(second) and a.type == b.type:
        return FALSE
    return all_of(at_most(a, b), at_most(b, a))


def same(a: Term, b: Term) -> Term:
    """That two values of one type are not distinct."""
    done: dict[tuple[Term, Term], Term] = {}

    def visit(a: Term, b: Term) -> Term:
        if a is b:
            return TRUE
        if a is NULL or b is NULL:
            return is_null(b if a is NULL else a)
        if (a, b) in done:
            return done[a, b]
        # The second is split first: it is the past's value, which often is the real one under some condition.
        if b.op is Op.CHOICE:
            both = a.args[1:] if a.op is Op.CHOICE and a.args[0] is b.args[0] else (a, a)
            formula = either(b.args[0], visit(both[0], b.args[1]), visit(both[1], b.args[2]))
        elif a.op is Op.CHOICE:
            formula = either(a.args[0], visit(a.args[1], b), visit(a.args[2], b))
        elif BOOLEAN in (a.type, b.type):
            formula = all_of(equivalent(is_true(a), is_true(b)), equivalent(is_false(a), is_false(b)))
        else:
            formula = either(is_null(a), is_null(b), all_of(negate(is_null(b)), equal(a, b)))
        done[a, b] = formula
        return formula

    return visit(a, b)

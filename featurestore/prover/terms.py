"""The language that proofs are written in: formulas, and the values that they are about.

Terms are interned, so two are the same exactly when `a is b`.
"""

import itertools
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any

from featurestore.prover.grids import ANYWHERE, Grid, tighten


class Op(IntEnum):
    # Formulas
    AND = auto()
    OR = auto()
    AT_MOST = auto()  # args[0] - args[1] <= head
    FLAG = auto()  # the predicate `head` holds of args
    NOT_FLAG = auto()
    GATE = auto()  # args[0], unless the solver is told to try another for the culprit `head`
    # Values
    VARIABLE = auto()  # stands for one row, or one choice
    APPLY = auto()  # the function `head` of args
    SHIFT = auto()  # args[0] + head microseconds
    CHOICE = auto()  # args[1] if args[0] else args[2]
    TRUTH = auto()  # a SQL boolean: true if args[0], false if args[1], else NULL
    NULL = auto()


class Nulls(Enum):
    """When a function gives NULL."""

    NEVER = auto()
    ALWAYS = auto()
    WITH_ARGUMENTS = auto()
    WITH_ARGUMENTS_OR_ALONE = auto()
    ANY_TIME = auto()


Pairwise = Callable[["Term", "Term"], tuple["Term", "Term"]]


@dataclass(eq=False)
class Symbol:
    """A function or a predicate, of which nothing is known but what is said here."""

    name: str
    nulls: Nulls = Nulls.ANY_TIME
    grid: Grid = ANYWHERE
    axiom: Callable[[Term], Term] | None = None
    """What holds of each application. For a predicate, what holds where it is true."""
    pairwise: Pairwise | None = None
    """For any two applications: a condition, and what follows from it."""
    meaning: Any = None


class Term:
    __slots__ = ("__weakref__", "args", "head", "negation", "null", "op", "type", "variables")

    def __init__(self, op: Op, head: Any, args: tuple[Term, ...], type: str | None) -> None:
        self.op, self.head, self.args, self.type = op, head, args, type
        self.negation: Term | None = None
        self.null: Term | None = None
        variables: frozenset[int] = frozenset((head,)) if op is Op.VARIABLE else _NO_VARIABLES
        for arg in args:
            if not arg.variables <= variables:
                variables = variables | arg.variables if variables else arg.variables
        self.variables: frozenset[int] = variables

    def __repr__(self) -> str:
        head = getattr(self.head, "name", self.head)
        return f"{self.op.name.lower()}({', '.join(map(str, (head, *self.args) if head is not None else self.args))})"


_NO_VARIABLES: frozenset[int] = frozenset()
_interned: weakref.WeakValueDictionary[tuple[Any, ...], Term] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def make(op: Op, head: Any = None, args: tuple[Term, ...] = (), type: str | None = None) -> Term:
    key = (op, head, args, type)
    term = _interned.get(key)
    if term is None:
        term = _interned[key] = Term(op, head, args, type)
    return term


TRUE, FALSE, NULL = make(Op.AND), make(Op.OR), make(Op.NULL)


def watermark() -> int:
    """A number below those of all the variables to come."""
    return next(_numbers)


def variable(number: int | None = None) -> Term:
    return make(Op.VARIABLE, next(_numbers) if number is None else number)


def apply(symbol: Symbol, *args: Term, type: str | None = None) -> Term:
    return make(Op.APPLY, symbol, args, type)


def flag(symbol: Symbol, *args: Term) -> Term:
    return make(Op.FLAG, symbol, args)


_FREE = Symbol("free")


def free_flag() -> Term:
    """A new formula that may be true or false."""
    return flag(_FREE, variable())


def at_most(a: Term, b: Term, difference: int = 0) -> Term:
    """a - b <= difference. Neither may be a CHOICE. A NULL has some value here too, so ask about it apart."""
    if a.op is Op.SHIFT:
        a, difference = a.args[0], difference - a.head
    if b.op is Op.SHIFT:
        b, difference = b.args[0], difference + b.head
    if a is b:
        return TRUE if difference >= 0 else FALSE
    return make(Op.AT_MOST, tighten(a.head.grid, b.head.grid, difference), (a, b))


def all_of(*formulas: Term) -> Term:
    return _junction(Op.AND, formulas, TRUE, FALSE)


def any_of(*formulas: Term) -> Term:
    return _junction(Op.OR, formulas, FALSE, TRUE)


def _junction(op: Op, formulas: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    parts: dict[Term, None] = {}
    for formula in formulas:
        if formula is decisive:
            return decisive
        for part in formula.args if formula.op is op else (formula,):
            if part.negation in parts:
                return decisive
            parts[part] = None
    if len(parts) < 2:
        return next(iter(parts), neutral)
    return make(op, None, tuple(parts))


def negate(formula: Term) -> Term:
    if formula.negation is None:
        op, args = formula.op, formula.args
        if op is Op.AT_MOST:
            negation = at_most(args[1], args[0], -formula.head - 1)
        elif op is Op.FLAG or op is Op.NOT_FLAG:
            negation = make(Op.NOT_FLAG if op is Op.FLAG else Op.FLAG, formula.head, args)
        else:
            dual = Op.GATE if op is Op.GATE else Op.OR if op is Op.AND else Op.AND
            negation = make(dual, formula.head, tuple([negate(arg) for arg in args]))
        formula.negation, negation.negation = negation, formula
    return formula.negation


def implies(condition: Term, consequence: Term) -> Term:
    return TRUE if consequence in (TRUE, condition) else any_of(negate(condition), consequence)


def equivalent(a: Term, b: Term) -> Term:
    return TRUE if a is b else all_of(implies(a, b), implies(b, a))


def either(condition: Term, then: Term, otherwise: Term) -> Term:
    """The formula `then` where the condition holds, and `otherwise` where it does not."""
    if then is otherwise:
        return then
    if otherwise is TRUE:
        return any_of(negate(condition), then)
    if then is TRUE:
        return any_of(condition, otherwise)
    return any_of(all_of(condition, then), all_of(negate(condition), otherwise))


def parts_of(conjunction: Term) -> tuple[Term, ...]:
    return conjunction.args if conjunction.op is Op.AND else (conjunction,)


def variables_of(terms: Iterable[Term]) -> frozenset[int]:
    return _NO_VARIABLES.union(*(term.variables for term in terms))


class Renaming:
    """Puts other variables in place of some, to speak of a second row where a term speaks of one."""

    def __init__(self, replacements: Mapping[int, Term]) -> None:
        self._replaced = frozenset(replacements)
        self._done = {variable(number): new for number, new in replacements.items()}

    @classmethod
    def fresh(cls, numbers: Iterable[int]) -> Renaming:
        return cls({number: variable() for number in sorted(numbers)})

    @classmethod
    def of_terms(cls, replacements: Mapping[Term, Term]) -> Renaming:
        renaming = cls({number: variable(number) for number in variables_of(replacements)})
        renaming._done |= replacements
        return renaming

    def __call__(self, term: Term) -> Term:
        if self._replaced.isdisjoint(term.variables):
            return term
        renamed = self._done.get(term)
        if renamed is None:
            args = tuple([self(arg) for arg in term.args])
            if term.op is Op.AT_MOST and args[0] is args[1]:
                return at_most(args[0], args[1], term.head)
            renamed = self._done[term] = make(term.op, term.head, args, term.type)
        return renamed

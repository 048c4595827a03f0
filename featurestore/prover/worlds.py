"""The two worlds of the law.

The *real* world has all the data and every spine row. The *past* has one spine row, and the data rewound to its cutoff.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from featurestore.prover.terms import TRUE, Nulls, Term, all_of, apply
from featurestore.prover.values import choice, function, same


class Both(NamedTuple):
    """One value, or one formula, as each world has it."""

    real: Term
    past: Term

    @property
    def agreed(self) -> bool:
        return self.real is self.past

    @property
    def type(self) -> str | None:
        return self.real.type


def shared(term: Term) -> Both:
    return Both(term, term)


ALWAYS = shared(TRUE)


def each(rule: Callable[..., Term], *arguments: Both) -> Both:
    """Apply a rule within each world."""
    real = rule(*[argument.real for argument in arguments])
    if all(argument.real is argument.past for argument in arguments):
        return Both(real, real)
    return Both(real, rule(*[argument.past for argument in arguments]))


def agree(values: Iterable[Both]) -> Term:
    return all_of(*[same(*value) for value in values])


def computed(rule: Callable[..., Term], *arguments: Both) -> Both:
    """Like `each`, for a value: the result also records that equal arguments give equal results."""
    result = each(rule, *arguments)
    return result if result.agreed else Both(result.real, choice(agree(arguments), result.real, result.past))


def opaque(name: Hashable, *arguments: Both, nulls: Nulls = Nulls.ANY_TIME, type: str | None = None) -> Both:
    """A function of which only its name, its type and its NULLs are known."""
    return computed(lambda *terms: apply(function(name, nulls), *terms, type=type), *arguments)

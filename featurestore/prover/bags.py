"""Values computed from many rows: aggregates, windows, subqueries and the absence of a match.

Such a value is the same in both worlds unless some row makes a difference. That row is named by fresh variables only
when the solver gets to it, so it is judged with all that is known at the place where the value is used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp

from featurestore.prover.instants import grid_of
from featurestore.prover.terms import (
    NULL,
    TRUE,
    Nulls,
    Renaming,
    Symbol,
    Term,
    all_of,
    any_of,
    apply,
    at_most,
    equivalent,
    flag,
    implies,
    negate,
    variable,
    variables_of,
)
from featurestore.prover.values import choice, holds, is_null, same
from featurestore.prover.worlds import Both, agree, each, shared


@dataclass(frozen=True)
class Site:
    """Where a bag is written, and what sort it is, to explain a leak through it."""

    node: exp.Expr
    kind: Literal["statistic", "period", "forward", "backward", "of a spine row"]


@dataclass(frozen=True)
class Bag:
    """The rows for which `member` holds. Variables from `first_variable` on range over them."""

    member: Both
    first_variable: int
    site: Site | None = None
    consequence: Term = TRUE
    """What follows from there being a member in both worlds."""

    def where(self, condition: Both) -> Bag:
        return replace(self, member=each(all_of, self.member, condition))

    def unchanged(self, values: Sequence[Both] = ()) -> Term:
        """That the row is a member in both worlds or in neither, and has the same values in both."""
        return all_of(equivalent(*self.member), implies(self.member.real, agree(values)))

    def any(self) -> Both:
        return self._witnessed(self._outer_variables(), lambda _: TRUE, lambda _: TRUE)

    def fold(self, values: Sequence[Both], result: Term, also: Term = TRUE) -> Both:
        """A function of the members' values, whose real value is `result`. It also depends on `also` holding."""
        unknown = apply(replace(result.head, axiom=None), *result.args, type=result.type)
        return self.unless_unchanged(values, Both(result, unknown), also)

    def unless_unchanged(self, values: Sequence[Both], result: Both, also: Term = TRUE) -> Both:
        """The past has the real result if no row makes a difference, and only otherwise its own."""
        changed, outer = negate(self.unchanged(values)), self._outer_variables(*values)
        differs = flag(Symbol("differs", axiom=self._about_one_row(outer, lambda: changed), meaning=self.site), *outer)
        return Both(result.real, choice(all_of(also, negate(differs)), *result))

    def result(self, values: Sequence[Both], type: str | None, nulls: Nulls, picks: bool = False) -> Term:
        """A new real value. If it `picks`, it is NULL or the first of the values of some member."""
        outer = self._outer_variables(*values)
        symbol = Symbol("result", nulls, grid_of(type))
        result = apply(symbol, *outer, type=type)
        if picks:
            symbol.axiom = self._about_one_row(
                outer, lambda: any_of(is_null(result), all_of(self.member.real, same(result, values[0].real)))
            )
        return result

    def extreme(self, time: Both, least: bool) -> Both:
        """The earliest or the latest of the members' times."""
        bag = self.where(each(lambda value: negate(is_null(value)), time))
        outer = bag._outer_variables(time)
        found = [apply(Symbol("extreme", Nulls.NEVER, grid_of(time.type)), *outer, type=time.type) for _ in time]

        def no_better(world: int) -> Term:
            return holds(lambda t: at_most(found[world], t) if least else at_most(t, found[world]), time[world])

        some = bag._witnessed(outer, lambda world: same(found[world], time[world]), no_better)
        return Both(choice(some.real, found[0], NULL), choice(some.past, found[1], NULL))

    def _witnessed(self, outer: list[Term], of_witness: Callable[[int], Term], of_any: Callable[[int], Term]) -> Both:
        """That there is a member, in each world. One world's witness counts in the other if it is a member there."""
        symbols = [Symbol("any", meaning=self.site), Symbol("any", meaning=self.site)]
        some = Both(*(flag(symbol, *outer) for symbol in symbols))

        def witness(world: int) -> Callable[[], Term]:
            other = 1 - world
            return lambda: all_of(
                self.member[world],
                of_witness(world),
                implies(self.member[other], all_of(some[other], of_any(other), self.consequence)),
            )

        for world, symbol in enumerate(symbols):
            symbol.axiom = self._about_one_row(outer, witness(world))
        return some

    def same_in_both(self) -> Both:
        """`any`, for a bag that has been shown to be unchanged."""
        outer = self._outer_variables()
        return shared(flag(Symbol("any", axiom=self._about_one_row(outer, lambda: self.member.real)), *outer))

    def _outer_variables(self, *values: Both) -> list[Term]:
        used = variables_of([*self.member, self.consequence, *(term for value in values for term in value)])
        return [variable(number) for number in sorted(used) if number < self.first_variable]

    @staticmethod
    def _about_one_row(outer: list[Term], statement: Callable[[], Term]) -> Callable[[Term], Term]:
        def axiom(application: Term) -> Term:
            formula = statement()
            fresh = {number: variable() for number in sorted(formula.variables)}
            given = {parameter.head: argument for parameter, argument in zip(outer, application.args, strict=True)}
            return Renaming(fresh | given)(formula)

        return axiom

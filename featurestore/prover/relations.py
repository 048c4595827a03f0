"""Relations, in both worlds at once.

A relation is described by one candidate row. Each setting of its variables is a row, which exists in the real world,
in the past, in both or in neither.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from featurestore.prover.instants import grid_of
from featurestore.prover.proof import Culprit, Proof, Read
from featurestore.prover.solver import TooHard
from featurestore.prover.terms import (
    TRUE,
    Op,
    Renaming,
    Symbol,
    Term,
    all_of,
    apply,
    equivalent,
    flag,
    implies,
    make,
    parts_of,
    variable,
    variables_of,
    watermark,
)
from featurestore.prover.values import same
from featurestore.prover.worlds import ALWAYS, Both, each, shared

SPINE_COLUMN = object()
_DETAILED_VARIABLES = 48
_MOST_VARIABLES = 4000


class Field(NamedTuple):
    value: Both
    outcome: tuple[Culprit, str] | None = None
    """If the field is a source's outcome as it stands: its culprit, and its name there."""
    reads: tuple[Read, ...] = ()


class Padding(NamedTuple):
    """What a left join adds to a row's existence. Some setting of its variables always meets it."""

    exists: Both
    variables: frozenset[int]


@dataclass(frozen=True)
class Relation:
    first_variable: int
    """Variables from this one on are the relation's own. Earlier ones belong to outer rows."""
    fields: dict[tuple[str, str], Field]
    """By table alias and name. The outputs of a query have the alias ""."""
    core: Both = ALWAYS
    paddings: tuple[Padding, ...] = ()
    unique: frozenset[Term] | None = None
    """Values that no two candidates share."""
    tied: bool = False
    """Whether rows belong to spine rows."""

    @cached_property
    def exists(self) -> Both:
        return each(all_of, self.core, *[padding.exists for padding in self.paddings])

    def own(self, terms: Iterable[Term]) -> frozenset[int]:
        return frozenset(number for number in variables_of(terms) if number >= self.first_variable)

    @cached_property
    def variables(self) -> frozenset[int]:
        return self.own([*self.exists, *(term for field in self.fields.values() for term in field.value)])

    @cached_property
    def owners(self) -> list[Term]:
        """The conditions that a row belongs to the one spine row of the past."""
        return [part for part in parts_of(self.core.past) if part.op is Op.GATE and part.head.kind == "spine"]

    @cached_property
    def settled(self) -> bool:
        """Whether the past has exactly the real rows that belong to its spine row."""
        real, past = ({*parts_of(formula), *self.owners} for formula in self.exists)
        return real == past

    def where(self, condition: Both) -> Relation:
        return replace(self, core=each(all_of, self.core, condition))

    def named(self, alias: str, names: list[str]) -> Relation:
        """Under a table alias, with the first columns renamed."""
        names = [*names, *[name for _, name in self.fields][len(names) :]]
        return replace(self, fields=dict(zip(((alias, name) for name in names), self.fields.values(), strict=True)))

    def copy(self) -> Relation:
        """The same rows, with variables of their own."""
        if len(self.variables) > _MOST_VARIABLES:
            raise TooHard([], [])
        first, rename = watermark(), Renaming.fresh(self.variables)
        paddings = tuple(
            Padding(each(rename, exists), variables_of(rename(variable(number)) for number in numbers))
            for exists, numbers in self.paddings
        )
        fields = {name: field._replace(value=each(rename, field.value)) for name, field in self.fields.items()}
        unique = None if self.unique is None else frozenset(map(rename, self.unique))
        return Relation(first, fields, each(rename, self.core), paddings, unique, self.tied)

    def reduced_to(self, values: Iterable[Both]) -> Relation:
        """For asking only whether some row has these values.

        A left join that they do not read makes no difference to that. Nor does a spine column that nothing reads: the
        past's own spine row is a real one too, and will do as well as any other.
        """
        conditions = [part for formula in self.core for part in parts_of(formula) if part not in self.owners]
        used = variables_of([*conditions, *(term for value in values for term in value)])
        kept: list[Padding] = []
        for padding in reversed(self.paddings):
            if not used.isdisjoint(padding.variables):
                kept.insert(0, padding)
                used |= variables_of(padding.exists)

        def on_used_columns(part: Term) -> Term:
            if part not in self.owners or self.own([part]) <= used:
                return part
            exact = all_of(*(test for test in parts_of(part.args[0]) if not used.isdisjoint(test.variables)))
            return make(Op.GATE, part.head, (exact, *part.args[1:]))

        core = Both(self.core.real, all_of(*map(on_used_columns, parts_of(self.core.past))))
        return replace(self, core=core, paddings=tuple(kept))


def settle(rows: Relation, proof: Proof, given: Term, inside_spine_row: bool) -> Relation:
    """Restate the past's rows as the real rows of one spine row, if they are that. Later steps are then easy."""
    if (rows.settled and len(rows.owners) < 2) or not (rows.tied or inside_spine_row):
        return rows
    for owner in _candidate_owners(rows):
        if proof.shows(given, equivalent(rows.exists.past, all_of(rows.exists.real, owner)), may_oblige=True):
            paddings = tuple(Padding(shared(exists.real), numbers) for exists, numbers in rows.paddings)
            return replace(rows, core=Both(rows.core.real, all_of(rows.core.real, owner)), paddings=paddings)
    return rows


def _candidate_owners(rows: Relation) -> Iterator[Term]:
    yield from rows.owners[:3] or [TRUE]
    if len(rows.owners) > 1 and not rows.settled:
        yield all_of(*rows.owners)


def decided_by(rows: Relation, keys: Iterable[Both]) -> bool:
    """Whether rows with the same keys are in the past all together or not at all."""
    spine_keys = (key.real for key in keys if key.real.op is Op.APPLY and key.real.head.meaning is SPINE_COLUMN)
    return rows.settled and rows.own(rows.owners) <= variables_of(spine_keys)


def preferring_the_past(rows: Relation, keys: Sequence[Both]) -> Relation:
    """Without the rows that need not stand for their group, because the past's spine row gives it one as well."""
    owned = all_of(*(owner.args[0] for owner in rows.owners))
    numbers, columns, pending = rows.own([owned]), {}, [owned]
    while pending:
        term = pending.pop()
        pending += term.args
        if term.op is Op.APPLY and term.head.meaning is SPINE_COLUMN and term.variables & numbers:
            columns[term] = apply(term.head, type=term.type)
    of_the_past = Renaming.of_terms(columns)
    twin = [of_the_past(rows.exists.real), *(of_the_past(key.real) for key in keys)]
    if not numbers or numbers != owned.variables or numbers & variables_of(twin):
        return rows
    has_twin = all_of(twin[0], *(same(key.real, other) for key, other in zip(keys, twin[1:], strict=True)))
    return rows.where(shared(implies(has_twin, owned)))


def summarised(rows: Relation) -> Relation:
    """Forget how a large, settled relation was made, so that a chain of CTEs does not grow exponentially."""
    agreed = all(field.value.agreed for field in rows.fields.values())
    if len(rows.variables) <= _DETAILED_VARIABLES or not rows.settled or not agreed:
        return rows
    kept = variables_of(rows.owners)
    row = (variable(), *map(variable, sorted(kept | (variables_of(rows.exists) - rows.variables))))
    exists = flag(Symbol("summary"), *row)

    def summary(value: Term) -> Term:
        if value.variables <= kept:
            return value
        return apply(Symbol("summary", grid=grid_of(value.type)), *row, type=value.type)

    fields = {name: Field(each(summary, field.value)) for name, field in rows.fields.items()}
    return Relation(rows.first_variable, fields, Both(exists, all_of(exists, *rows.owners)), tied=rows.tied)

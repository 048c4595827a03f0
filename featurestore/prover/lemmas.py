"""What is worth proving of a query's result once, so that each query that reads it need not prove it again.

Each function returns the same rows, described so that the solver gets to the point sooner.
"""

import functools
from collections.abc import Iterator
from dataclasses import replace

from featurestore.definitions.catalog import DATE, TIME_TYPES
from featurestore.definitions.durations import DAY, Duration
from featurestore.prover.frames import Frame
from featurestore.prover.instants import add, split
from featurestore.prover.relations import Field, Relation
from featurestore.prover.scans import Cutoff
from featurestore.prover.terms import Op, Term, all_of, either, equivalent, implies
from featurestore.prover.values import choice, map_cases, same
from featurestore.prover.worlds import Both, shared

_MOST_CLOCKS = 3


def with_agreed_fields(rows: Relation, outer: Frame) -> Relation:
    """A field that agrees on all the past's rows."""
    if all(field.value.agreed for field in rows.fields.values()):
        return rows
    frame = outer.over(rows)
    fields = {
        name: Field(shared(field.value.real)) if frame.shows(same(*field.value)) else field
        for name, field in rows.fields.items()
    }
    return replace(rows, fields=fields)


def with_a_clock(rows: Relation, outer: Frame, cutoff: Cutoff) -> Relation:
    """For a rollup or a running window: a row is as it will always be, once a time that it holds has passed."""
    for passed in _clocks(rows, cutoff):
        given = replace(outer, given=all_of(outer.given, passed), tied=True)
        if given.shows(equivalent(*rows.exists)):
            fields = {name: _settled_by(passed, field, rows, given) for name, field in rows.fields.items()}
            if fields != rows.fields or all(field.value.agreed for field in fields.values()):
                exists = Both(rows.exists.real, either(passed, *rows.exists))
                return replace(rows, fields=fields, core=exists, paddings=())
    return rows


def _settled_by(passed: Term, field: Field, rows: Relation, given: Frame) -> Field:
    real, past = field.value
    if real is past or not given.shows(implies(rows.exists.real, same(real, past))):
        return field
    return field._replace(value=Both(real, choice(passed, real, past)))


def _clocks(rows: Relation, cutoff: Cutoff) -> Iterator[Term]:
    """Conditions to try, those that hold soonest first."""
    times = [field.value.real for field in rows.fields.values() if field.value.type in TIME_TYPES]
    for time in list(dict.fromkeys(times))[:_MOST_CLOCKS]:
        if time.type != DATE:
            yield from (cutoff.knows(time, inclusive) for inclusive in (True, False))
        step, months = split(time)[0].head.grid if time.op is not Op.CHOICE else (DAY * (time.type == DATE), 0)
        if step > 1:
            length = Duration(months, micros=-1 if months else step - 1)
            yield cutoff.knows(map_cases(functools.partial(add, length=length), time))

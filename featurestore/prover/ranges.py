"""Whole numbers and intervals of which only the least and the greatest are known, as for the days of a long series."""

import functools
import math
from collections.abc import Hashable
from typing import NamedTuple

from featurestore.definitions.catalog import DATE, TIME_TYPES, TIMESTAMP
from featurestore.definitions.durations import DAY, Duration
from featurestore.prover.grids import Grid
from featurestore.prover.instants import INTERVAL, is_infinite, shift, split
from featurestore.prover.terms import Nulls, Op, Symbol, Term, all_of, apply, at_most
from featurestore.prover.values import constant_value


class Range(NamedTuple):
    """Multiples of `step`. An interval's are in microseconds."""

    least: int
    greatest: int
    step: int = 1

    def times(self, factor: int) -> Range:
        least, greatest = sorted((self.least * factor, self.greatest * factor))
        return Range(least, greatest, abs(self.step * factor) or 1)

    def plus(self, number: int) -> Range:
        return Range(self.least + number, self.greatest + number, math.gcd(self.step, number))


def within(numbers: Range, type: str, name: Hashable, *arguments: Term) -> Term:
    """The function `name` of the arguments."""
    return apply(_symbol(numbers, name), *arguments, type=type)


@functools.lru_cache(maxsize=2**12)
def _symbol(numbers: Range, name: Hashable) -> Symbol:
    return Symbol("within", Nulls.WITH_ARGUMENTS, meaning=numbers)


def range_of(value: Term) -> Range | None:
    return value.head.meaning if value.op is Op.APPLY and isinstance(value.head.meaning, Range) else None


def plus(a: Term, b: Term, sign: int) -> Term | None:
    numbers, count = range_of(a), constant_value(b)
    if numbers and a.type != INTERVAL and isinstance(count, int):
        return within(numbers.plus(sign * count), "HUGEINT", ("+", sign * count), a)
    if not (numbers := range_of(b)) or is_infinite(a):
        return None
    if a.type in TIME_TYPES and b.type == INTERVAL:
        return _moved(a, b, numbers.times(sign), sign, TIMESTAMP)
    return _moved(a, b, numbers.times(sign * DAY), sign, DATE) if a.type == DATE else None


def times(value: Term, factor: Term) -> Term | None:
    numbers, count = range_of(value), constant_value(factor)
    if numbers and isinstance(count, int):
        return within(numbers.times(count), value.type or "", ("*", count), value)
    if numbers and value.type != INTERVAL and isinstance(count, Duration) and not count.months:
        return within(numbers.times(count.fixed_micros), INTERVAL, ("*", count), value)
    return None


def _moved(time: Term, by: Term, micros: Range, sign: int, type: str) -> Term:
    base, offset = split(time)
    grid = Grid(math.gcd(base.head.grid.step, offset, micros.step))
    return apply(_movement(micros, sign, grid), shift(time, 0), by, type=type)


@functools.lru_cache(maxsize=2**12)
def _movement(micros: Range, sign: int, grid: Grid) -> Symbol:
    def brackets(moved: Term) -> Term:
        return all_of(at_most(moved, moved.args[0], micros.greatest), at_most(moved.args[0], moved, -micros.least))

    return Symbol(f"moved {sign:+}", Nulls.WITH_ARGUMENTS, grid, brackets)

"""Restate an aggregate over a range join as SQL over folds."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from sqlglot import exp

from featurestore.definitions.calls import Call, read_call
from featurestore.definitions.catalog import BOOLEAN, INTEGER_TYPES, is_number
from featurestore.definitions.sql import function_name, to_sql, unwrap
from featurestore.sweep.choices import as_type, branches, is_choice, with_value
from featurestore.sweep.conditions import Runs, both, runs_where
from featurestore.sweep.differences import Difference, difference_of, number
from featurestore.sweep.folds import CannotSweep, Fold, Piece, Run
from featurestore.sweep.joins import Order, RangeJoin, is_wide
from featurestore.sweep.sides import reads_spine, shown

_SYNONYMS = {
    "count_star": "count",
    "countif": "sum",
    "count_if": "sum",
    "mean": "avg",
    "bool_or": "max",
    "bool_and": "min",
    "stddev": "stddev_samp",
    "variance": "var_samp",
    "argmax": "arg_max",
    "max_by": "arg_max",
    "argmin": "arg_min",
    "min_by": "arg_min",
    "quantile": "quantile_disc",
}
_SPREADS = ("var_samp", "var_pop", "stddev_samp", "stddev_pop")
_QUANTILES = ("median", "quantile_cont", "quantile_disc")
_CHOICES = ("arg_max", "arg_min", "arg_max_null", "arg_min_null", "first", "last", "any_value")
_SWEPT = (
    "Those that are swept are count, sum, avg, min, max, variance, stddev, bool_and, bool_or, arg_min, "
    "arg_max, median and quantiles."
)


def swept_aggregate(node: exp.Expr, join: RangeJoin, keeps_unmatched: bool) -> str:
    """SQL with the aggregate's value and type. A left join that finds no match aggregates one row of NULLs."""
    call = read_call(node)
    call.name = _SYNONYMS.get(call.name, call.name)
    if call.name.startswith("percentile_") and len(call.order) == 1 and not call.order[0].args.get("desc"):
        call = replace(
            call,
            name=call.name.replace("percentile", "quantile"),
            order=[],
            arguments=[call.order[0].this, *call.arguments],
        )
    aggregate = _Aggregate(node, call, join)
    value = aggregate.value()
    if keeps_unmatched and aggregate.might_count_unmatched():
        return f"(case when {join.has_match()} then {value} else {aggregate.of_unmatched()} end)::{aggregate.type}"
    return value


class _Aggregate:
    def __init__(self, node: exp.Expr, call: Call, join: RangeJoin, within: Runs | None = None) -> None:
        self._node, self._call, self._join, self._sides = node, call, join, join.sides
        self.type = join.sides.type(to_sql(node))
        self._filter = runs_where(call.filter, join.sides) if call.filter else [Run()]
        self._runs = both(join.runs if within is None else within, self._filter)
        self._argument = unwrap(call.arguments[0]) if call.arguments else exp.true()

    def value(self) -> str:
        call, name = self._call, self._call.name
        most_arguments = 2 if name.startswith(("arg_", "quantile")) else 1
        plain = len(call.arguments) <= most_arguments and (not call.distinct or name in ("count", "min", "max"))
        if plain and name in _CHOICES and (call.order or name.startswith("arg_")):
            return self._choice()
        if (
            not plain
            or name not in ("count", "sum", "avg", "min", "max", *_SPREADS, *_QUANTILES)
            or (call.order and name in _QUANTILES)
        ):
            raise CannotSweep(f"{shown(self._node)} has no fold", _SWEPT)
        if name in _QUANTILES and isinstance(fractions := unwrap(call.arguments[-1]), exp.Array):
            parts = (self._of(self._fraction(part), self.type.removesuffix("[]")) for part in fractions.expressions)
            return f"(case when {self._count()} > 0 then [{', '.join(parts)}] end)"
        return self._of(
            self._fraction(call.arguments[-1]) if name.startswith("quantile") else Fraction(1, 2), self.type
        )

    def _of(self, fraction: Fraction, type: str) -> str:
        if reads_spine(self._argument) and (measured := self._measured()):
            return f"({self._of_difference(*measured, fraction)})::{type}"
        if reads_spine(self._argument) and (combined := self._case_by_case()):
            return f"({combined})::{type}"
        name, join = self._call.name, self._join
        if name == "count" and not self._call.distinct:
            return self._count()
        if name in ("count", "min", "max", *_QUANTILES):
            pieces = tuple(piece._replace(order=(join.comparable(piece.value),)) for piece in self._pieces())
            if len(pieces) > 1 and any(piece.order != (piece.value,) for piece in pieces):
                raise CannotSweep(f"{shown(self._argument)} is text that changes with the spine row")
            if name in _QUANTILES:
                return self._quantile(pieces, fraction, type)
            if name == "count":
                return join.fold(Fold("distinct", tuple(piece._replace(value=piece.order[0]) for piece in pieces)))
            return join.fold(Fold("pick", _not_null(pieces), greatest=(name == "max",), nulls_win=(False,)))
        argument_type = self._sides.type(to_sql(self._argument))
        if not is_number(argument_type) and argument_type != BOOLEAN:
            raise CannotSweep(
                f"{shown(self._node)} is over values of type {argument_type}", "Convert them to a number."
            )
        if name in _SPREADS:
            return self._spread(tuple(piece._replace(value=f"({piece.value})::DOUBLE") for piece in self._pieces()))
        return join.fold(Fold("sum" if name == "sum" else "mean", self._pieces()))

    def _case_by_case(self) -> str | None:
        """Where some cases measure up to the spine's time and others do not, each is aggregated apart."""
        cases, name = list(self._cases(self._argument, self._runs)), self._call.name
        type = self._sides.type(to_sql(self._argument))
        mixed = len(cases) > 1 and any(reads_spine(value) for _, value in cases)
        if not mixed or self._call.distinct or type not in (*INTEGER_TYPES, "DOUBLE"):
            return None

        cases = [(runs, value if reads_spine(value) else as_type(value, type, self._sides)) for runs, value in cases]

        def each(name: str) -> list[str]:
            calls = (exp.AnonymousAggFunc(this=name, expressions=[value.copy()]) for _, value in cases)
            parts = (
                _Aggregate(node, read_call(node), self._join, runs)
                for node, (runs, _) in zip(calls, cases, strict=True)
            )
            return [part.value() for part in parts]

        if name in ("min", "max"):
            return f"{'least' if name == 'min' else 'greatest'}({', '.join(each(name))})"
        if name not in ("count", "sum", "avg"):
            return None
        count = f"({' + '.join(each('count'))})"
        if name == "count":
            return count
        total = " + ".join(f"coalesce({part}, 0)" for part in each("sum"))
        return f"case when {count} > 0 then ({total}){f' / {count}' if name == 'avg' else ''} end"

    def _count(self) -> str:
        measured = self._measured() if reads_spine(self._argument) else None
        pieces = [Piece(run, to_sql(measured[0].history)) for run in measured[1]] if measured else self._pieces()
        return self._join.count(piece.run for piece in _not_null(pieces))

    def _spread(self, pieces: tuple[Piece, ...], scale: Fraction = Fraction(1)) -> str:
        variance = self._join.fold(Fold("variance", pieces, sample=self._call.name.endswith("samp")))
        variance = variance if abs(scale) == 1 else f"({variance} * {float(scale**2)!r}::DOUBLE)"
        return f"sqrt({variance})" if self._call.name.startswith("stddev") else variance

    def _quantile(self, pieces: tuple[Piece, ...], fraction: Fraction, type: str) -> str:
        fold, argument_type = Fold("quantile", pieces, fraction=fraction), self._sides.type(to_sql(self._argument))
        if self._call.name == "quantile_disc":
            return self._join.fold(replace(fold, position="discrete"))
        if is_number(argument_type) and not is_wide(argument_type):
            return self._join.fold(fold)
        if self._call.name != "median":
            raise CannotSweep(
                f"{shown(self._node)} is over values of type {argument_type}", "Convert them to a number."
            )
        middle = ", ".join(self._join.fold(replace(fold, position=side)) for side in ("below", "above"))
        return f"list_median([{middle}])::{type}"

    def _fraction(self, node: exp.Expr) -> Fraction:
        fraction = number(node)
        if fraction is None or not 0 <= fraction <= 1 or fraction.denominator > 10**6:
            raise CannotSweep(f"{shown(node)} is not a plain number from 0 to 1")
        return fraction

    def _pieces(self) -> tuple[Piece, ...]:
        if not reads_spine(self._argument):
            return tuple(Piece(run, to_sql(self._argument)) for run in self._runs)
        type = self._sides.type(to_sql(self._argument))
        cases = self._cases(self._argument, self._runs)
        return tuple(Piece(run, f"({self._join.of_history(value)})::{type}") for runs, value in cases for run in runs)

    def _cases(self, node: exp.Expr, runs: Runs) -> Iterator[tuple[Runs, exp.Expr]]:
        """The values that an expression takes, where only its conditions read the spine. NULL is left out."""
        node = unwrap(node)
        if isinstance(node, exp.Null):
            return
        if not reads_spine(node):
            yield runs, node
        elif is_choice(node):
            for within, value in branches(node, runs, self._sides):
                yield from self._cases(value, within) if within else ()
        elif type(node) is exp.Cast and not difference_of(node, self._sides):
            inner = self._sides.type(to_sql(node.this))
            for within, value in self._cases(node.this, runs):
                typed = value if reads_spine(value) else exp.Var(this=f"({to_sql(value)})::{inner}")
                yield within, exp.Cast(this=typed.copy(), to=node.to.copy())
        elif self._sides.type(to_sql(node)) == BOOLEAN:
            yield from (
                (both(runs, runs_where(node, self._sides, truth)), exp.Boolean(this=truth)) for truth in (True, False)
            )
        elif choice := next((part for part in node.walk() if is_choice(part) and reads_spine(part)), None):
            for within, value in branches(choice, runs, self._sides):
                yield from self._cases(with_value(node, choice, value, self._sides), within) if within else ()
        else:
            yield runs, node

    def _measured(self) -> tuple[Difference, Runs, exp.Expr] | None:
        """The argument as a length of time, the runs over which it is not NULL, and the expression for it."""
        cases = list(self._cases(self._argument, self._runs))
        difference = difference_of(cases[0][1], self._sides) if len(cases) == 1 else None
        return (difference, *cases[0]) if difference else None

    def _of_difference(self, difference: Difference, runs: Runs, node: exp.Expr, fraction: Fraction) -> str:
        """The spine's side is the same for the whole group, so the history's side is folded alone."""
        name, join, scale = self._call.name, self._join, difference.scale
        time, counted = to_sql(difference.history), difference.counted(difference.history)
        pieces = _not_null(Piece(run, time, (counted,)) for run in runs)
        pieces = tuple(piece._replace(run=piece.run & Run(frozenset([f"({counted} is not null)"]))) for piece in pieces)
        count = join.count(piece.run for piece in pieces)

        def at(time: str) -> str:
            return to_sql(node.transform(lambda part: exp.Var(this=time) if part == difference.history else part))

        if name == "count":
            return (
                join.fold(Fold("distinct", tuple(p._replace(value=counted) for p in pieces)))
                if self._call.distinct
                else count
            )
        if name in ("min", "max"):
            return at(join.fold(Fold("pick", pieces, greatest=((name == "min") == (scale > 0),), nulls_win=(False,))))
        if not is_number(self._sides.type(to_sql(node))):
            raise CannotSweep(f"{shown(self._node)} is over intervals", "Take `epoch` of them, for seconds.")
        if name in _SPREADS:
            return self._spread(tuple(Piece(piece.run, f"{counted}::DOUBLE") for piece in pieces), scale)
        if name in _QUANTILES:
            # The order of the times is the reverse of that of the lengths.
            ranked = tuple(piece._replace(order=(f"(-{counted})" if scale > 0 else counted,)) for piece in pieces)
            fold = Fold("quantile", ranked, fraction=fraction)
            if name == "quantile_disc":
                return at(join.fold(replace(fold, position="discrete")))
            below, above = (at(join.fold(replace(fold, position=side))) for side in ("below", "above"))
            weight = f"((({count} - 1) * {fraction.numerator}) % {fraction.denominator} / {fraction.denominator})"
            return f"({below}) * (1 - {weight}) + ({above}) * {weight}"
        summed = join.fold(Fold("sum", tuple(Piece(piece.run, counted) for piece in pieces)))
        total = f"({count}::HUGEINT * {difference.counted(difference.spine)} - {summed})"
        if name == "sum" and self._sides.type(to_sql(node)) in INTEGER_TYPES:
            return f"{total} * {math.trunc(scale)}"
        return f"{total}::DOUBLE * {float(scale)!r}::DOUBLE" + (f" / {count}" if name == "avg" else "")

    def _choice(self) -> str:
        call, name, join = self._call, self._call.name, self._join
        pieces = tuple(Piece(run, join.of_history(self._argument)) for run in self._runs)
        pieces = _not_null(pieces) if name in ("arg_max", "arg_min", "any_value") else pieces
        order: Order
        if not name.startswith("arg_"):
            last = name == "last"
            order = [
                (key.this, bool(key.args.get("desc")) != last, bool(key.args.get("nulls_first")) != last)
                for key in call.order
            ]
        elif call.order:
            raise CannotSweep(f"{shown(self._node)} has two orders", "Put all its keys in the second argument.")
        elif isinstance(key := unwrap(call.arguments[1]), exp.Tuple) or function_name(key) == "row":
            order = [(part, "max" in name, "max" in name) for part in key.expressions]
        else:
            order, known = [(key, "max" in name, False)], Run(frozenset([f"(({join.of_history(key)}) is not null)"]))
            pieces = tuple(piece._replace(run=piece.run & known) for piece in pieces)
        return join.pick(pieces, order)

    def might_count_unmatched(self) -> bool:
        argument, is_column = self._argument, self._sides.is_column
        if is_column(to_sql(argument)):
            return False
        measured = reads_spine(argument) and difference_of(argument, self._sides)
        cases = [(self._filter, measured.history)] if measured else self._cases(argument, self._filter)
        for runs, value in cases:
            for run in runs:
                needed = [bound.time for bound in run.bounds if not bound.null_passes]
                needed += [] if reads_spine(value) else [to_sql(value)]
                tests = [*run.guards, *(f"({sql}) is not null" for sql in needed)]
                if not any(map(is_column, needed)) and self._sides.holds_unmatched(tests):
                    return True
        return False

    def of_unmatched(self) -> str:
        """The aggregate of the one row of NULLs."""
        call, name = self._call, self._call.name
        tests = [call.filter or exp.true()]
        tests += [
            exp.Not(this=exp.Is(this=exp.Paren(this=key.copy()), expression=exp.Null())) for key in call.arguments[1:2]
        ]
        kept = " and ".join(map(self._sides.unmatched, tests))
        value = f"(case when {kept} then {self._sides.unmatched(self._argument)} end)"
        if name == "count":
            return f"({value} is not null)::BIGINT"
        if name in _SPREADS:
            return f"case when {value} is not null and {name.endswith('pop')} then 0 end"
        if name in _QUANTILES and isinstance(fractions := unwrap(call.arguments[-1]), exp.Array):
            return f"case when {value} is not null then [{', '.join([value] * len(fractions.expressions))}] end"
        return f"{value}::{self.type}"


def _not_null(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    return tuple(piece._replace(run=piece.run & Run(frozenset([f"(({piece.value}) is not null)"]))) for piece in pieces)

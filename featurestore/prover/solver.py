"""Decide whether a formula can be true: case splitting, over flags and bounds on differences.

It may find a way for a formula to hold that SQL could never produce, which rejects safe SQL. It never misses a way
that exists, which would pass a leak.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from featurestore.prover.grids import tighten
from featurestore.prover.terms import FALSE, Op, Symbol, Term, negate

# A formula's status is one of these two or, if it is false, the set of splits to blame, as bits.
_HOLDS, _OPEN = -1, -2
_AND, _OR, _AT_MOST, _FLAG, _GATE = Op.AND, Op.OR, Op.AT_MOST, Op.FLAG, Op.GATE
Clause = tuple[tuple[Term, ...], int]


class TooHard(Exception):
    """The search used up its steps."""


class _Conflict(Exception):
    def __init__(self, splits: int) -> None:
        self.splits = splits


@dataclass
class Case:
    """One branch of the search. Each fact carries the splits that it rests on."""

    flags: dict[Term, int] = field(default_factory=dict)
    bounds: dict[Term, dict[Term, tuple[int, int]]] = field(default_factory=dict)
    """bounds[a][b] has the least c known with a - b <= c, closed under chaining."""
    clauses: list[Clause] = field(default_factory=list)
    introduced: dict[Term, None] = field(default_factory=dict)
    """The applications whose axioms are in force, in order."""

    def copy(self) -> Case:
        bounds = {node: dict(row) for node, row in self.bounds.items()}
        return Case(dict(self.flags), bounds, list(self.clauses), dict(self.introduced))


class Solver:
    def __init__(self, steps: int, gates: Mapping[Hashable, int] | None = None) -> None:
        """`gates` says which alternative to take at the gates of each culprit. The first is the truth."""
        self.steps_left = steps
        self.gates_met: dict[Hashable, None] = {}
        self._gates = gates or {}
        self._axioms: dict[Term, Term] = {}

    def satisfy(self, *formulas: Term) -> Case | None:
        """A case in which all the formulas hold, if there is one. Splits are tried on the last ones first."""
        if FALSE in formulas:
            return None
        try:
            case = Case()
            for formula in formulas:
                self._assume(case, formula, 0)
            return self._search(case, 1)
        except _Conflict:
            return None

    def _search(self, case: Case, split: int) -> Case:
        while True:
            self._propagate(case)
            if not case.clauses:
                return case
            guess, branch = case.clauses[-1][0][0], case.copy()
            try:
                branch.clauses.pop()
                self._assume(branch, guess, split)
                return self._search(branch, split << 1)
            except _Conflict as conflict:
                if not conflict.splits & split:
                    raise  # The guess had no part in it, so its opposite would fail too.
                options, splits = case.clauses.pop()
                reason = conflict.splits & ~split
                case.clauses.append((options[1:], splits | reason))
                self._assume(case, negate(guess), reason, urgent=False)

    def _propagate(self, case: Case) -> None:
        """Drop what is settled from every clause, and assume each option that is the last one left."""
        while True:
            seen: dict[Term, int] = {}
            undecided: list[Clause] = []
            forced: list[Clause] = []
            for options, splits in case.clauses:
                left = []
                for option in options:
                    status = self._status(case, option, seen)
                    if status == _HOLDS:
                        break
                    if status == _OPEN:
                        left.append(option)
                    else:
                        splits |= status
                else:
                    if not left:
                        raise _Conflict(splits)
                    (forced if len(left) == 1 else undecided).append((tuple(left), splits))
            self.steps_left -= len(seen) + len(case.clauses) + 1
            if self.steps_left < 0:
                raise TooHard
            case.clauses = undecided
            if not forced:
                return
            for (option,), splits in forced:
                self._assume(case, option, splits)

    def _status(self, case: Case, formula: Term, seen: dict[Term, int]) -> int:
        op = formula.op
        if op is _AT_MOST:
            a, b = formula.args
            if a in case.bounds and b in case.bounds:
                if (known := case.bounds[a].get(b)) and known[0] <= formula.head:
                    return _HOLDS
                if (known := case.bounds[b].get(a)) and known[0] + formula.head < 0:
                    return known[1]
            return _OPEN
        if op is _GATE:
            return self._status(case, self._through(formula), seen)
        if op is not _AND and op is not _OR:
            return _HOLDS if formula in case.flags else case.flags.get(formula.negation or negate(formula), _OPEN)
        if (status := seen.get(formula)) is None:
            status = _HOLDS if op is _AND else 0
            for part in formula.args:
                inner = self._status(case, part, seen)
                if inner == _OPEN:
                    status = _OPEN
                elif (inner == _HOLDS) == (op is _OR):
                    status = inner
                    break
                elif op is _OR and status != _OPEN:
                    status |= inner
            seen[formula] = status
        return status

    def _through(self, gate: Term) -> Term:
        self.gates_met[gate.head] = None
        return gate.args[self._gates.get(gate.head, 0)]

    def _assume(self, case: Case, formula: Term, splits: int, urgent: bool = True) -> None:
        op = formula.op
        if op is _AND:
            for part in formula.args:
                self._assume(case, part, splits, urgent)
        elif op is _OR:
            case.clauses.insert(len(case.clauses) if urgent else 0, (formula.args, splits))
        elif op is _GATE:
            self._assume(case, self._through(formula), splits, urgent)
        elif op is _AT_MOST:
            a, b = formula.args
            self._introduce(case, a)
            self._introduce(case, b)
            self._bound(case, a, b, formula.head, splits)
        elif formula not in case.flags:
            if (opposite := case.flags.get(negate(formula))) is not None:
                raise _Conflict(splits | opposite)
            case.flags[formula] = splits
            symbol: Symbol = formula.head
            if op is _FLAG and symbol.axiom:
                case.introduced[formula] = None
                self._assume(case, self._axiom(formula), splits)
            if symbol.pairwise:
                self._pair_up(case, formula if op is _FLAG else negate(formula))

    def _introduce(self, case: Case, value: Term) -> None:
        if value not in case.bounds:
            case.bounds[value] = {}
            if value.head.pairwise:
                self._pair_up(case, value)
            if value.head.axiom:
                case.introduced[value] = None
                self._assume(case, self._axiom(value), 0, urgent=False)

    def _pair_up(self, case: Case, term: Term) -> None:
        others = [other for other in case.introduced if other.head is term.head and other is not term]
        case.introduced[term] = None
        for other in others:
            self._assume(case, term.head.pairwise(other, term), 0, urgent=False)

    def _axiom(self, application: Term) -> Term:
        if application not in self._axioms:
            self._axioms[application] = application.head.axiom(application)
        return self._axioms[application]

    def _bound(self, case: Case, a: Term, b: Term, difference: int, splits: int) -> None:
        """Record a - b <= difference, and all that follows by chaining."""
        bounds, pending = case.bounds, [(a, b, difference, splits)]
        while pending:
            a, b, difference, splits = pending.pop()
            if (known := bounds[a].get(b)) and known[0] <= difference:
                continue
            before = [(a, (0, 0)), *((x, row[a]) for x, row in bounds.items() if a in row)]
            after = [(b, (0, 0)), *bounds[b].items()]
            self.steps_left -= len(before) * len(after)
            if self.steps_left < 0:
                raise TooHard
            for x, (to_a, splits_a) in before:
                row = bounds[x]
                for y, (from_b, splits_b) in after:
                    total, reason = to_a + difference + from_b, splits | splits_a | splits_b
                    if x is y:
                        if total < 0:
                            raise _Conflict(reason)
                    elif y not in row or total < row[y][0]:
                        row[y] = total, reason
                        if (tight := tighten(x.head.grid, y.head.grid, total)) < total:
                            pending.append((x, y, tight, reason))

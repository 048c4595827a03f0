"""Decide whether a formula can be true: a small SMT solver for flags and bounds on differences.

It may find a way for a formula to hold that SQL could never produce, which rejects safe SQL. It never misses a way
that exists, which would pass a leak. Axioms are brought in only when their flag is true or their value is compared.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from featurestore.prover.clauses import Assignment, Clause, Reason
from featurestore.prover.differences import Contradiction, Differences
from featurestore.prover.terms import FALSE, TRUE, Op, Symbol, Term, implies, negate

Case = list[Term]
"""The flags and bounds that are true, in the order in which they became so."""


class TooHard(Exception):
    """The search used up its steps, having got as far as this."""

    def __init__(self, case: Case, gates_met: list[Hashable]) -> None:
        self.case, self.gates_met = case, gates_met


class Solver:
    def __init__(self, steps: int, gates: Mapping[Hashable, int] | None = None) -> None:
        """`gates` says which alternative to take at the gates of each culprit. The first is the truth."""
        self.steps_left = steps
        self.gates_met: dict[Hashable, None] = {}
        self._gates = gates or {}
        self._assignment, self._differences = Assignment(), Differences()
        self._literals: dict[Term, int] = {}
        self._atoms: dict[int, Term] = {}
        self._options: dict[int, Clause] = {}
        """For the literal of an OR, its parts. One has to be true whenever it is."""
        self._bounds_on: dict[tuple[Term, Term], list[tuple[int, int]]] = defaultdict(list)
        self._facts: list[int] = []
        self._axioms: dict[int, int] = {}
        self._paired: set[tuple[Term, Term]] = set()
        self._changes_by_level: list[int] = []
        self._done = 0
        """How much of the trail has been followed up."""
        self._truth = self._literals[TRUE] = self._assignment.new_literal()
        self._literals[FALSE] = self._truth ^ 1
        self._facts.append(self._truth)

    def satisfy(self, *formulas: Term) -> Case | None:
        """A case in which all the formulas hold, if there is one."""
        assignment = self._assignment
        self._facts += [] if FALSE in formulas else map(self._encode, formulas)
        while FALSE not in formulas:
            if self.steps_left < 0:
                raise TooHard(self._case(), list(self.gates_met))
            if (conflict := self._propagate()) is not None:
                if not (learnt := assignment.learn(conflict)):
                    break
                self._back_to(*learnt)
            elif (guess := self._next_guess()) is not None:
                self._changes_by_level.append(len(self._differences.changes))
                assignment.decide(guess)
            elif not self._pair_up():
                return self._case()
        return None

    def _case(self) -> Case:
        return [self._atoms[literal] for literal in self._assignment.trail if literal in self._atoms]

    def _encode(self, formula: Term) -> int:
        """A literal that implies the formula. That of a flag or a bound is also implied by it."""
        if (literal := self._literals.get(formula)) is not None:
            return literal
        assignment, op = self._assignment, formula.op
        self.steps_left -= 1
        if op is Op.GATE:
            self.gates_met[formula.head] = None
            literal = self._literals[formula] = self._encode(formula.args[self._gates.get(formula.head, 0)])
        elif op is Op.AND or op is Op.OR:
            parts = list(dict.fromkeys([self._encode(part) for part in formula.args]))
            literal = self._literals[formula] = assignment.new_literal()
            if op is Op.OR:
                self._options[literal] = parts
            for clause in [[literal ^ 1, *parts]] if op is Op.OR else [[literal ^ 1, part] for part in parts]:
                self._add(clause)
            if formula.negation in self._literals:
                self._add([literal ^ 1, self._literals[formula.negation] ^ 1])
        else:
            literal = assignment.new_literal()
            for own, atom in ((literal, formula), (literal ^ 1, negate(formula))):
                self._literals[atom], self._atoms[own] = own, atom
                if op is Op.AT_MOST:
                    self._bounds_on[atom.args[0], atom.args[1]].append((atom.head, own))
        return literal

    def _add(self, clause: Clause) -> None:
        """The first literal is of a new variable. The second may be false already, so the first is watched for it."""
        true = self._assignment.true
        if true[clause[1] ^ 1]:
            clause[1:] = sorted(clause[1:], key=lambda literal: true[literal ^ 1])
            if true[clause[1] ^ 1] and not true[clause[0]]:
                self._assignment.assign(clause[0], clause)
        self._assignment.watch(clause)

    def _propagate(self) -> Reason | None:
        assignment, trail, facts = self._assignment, self._assignment.trail, 0
        conflict: Reason | None
        while self._done < len(trail) or facts < len(self._facts):
            if facts < len(self._facts):
                conflict, facts = self._require([self._facts[facts]]), facts + 1
            else:
                literal, self._done, self.steps_left = trail[self._done], self._done + 1, self.steps_left - 1
                conflict = assignment.propagate(literal)
                if conflict is None and literal in self._atoms:
                    conflict = self._follow_up(literal, self._atoms[literal])
            if conflict is not None:
                return conflict
        return None

    def _require(self, clause: Clause) -> Clause | None:
        """Make the first literal true, the others being false."""
        if self._assignment.true[clause[0] ^ 1]:
            return clause
        if not self._assignment.true[clause[0]]:
            self._assignment.assign(clause[0], clause)
        return None

    def _follow_up(self, literal: int, atom: Term) -> Reason | None:
        if atom.op is Op.AT_MOST:
            return self._bound(literal, atom)
        if atom.op is Op.NOT_FLAG or not atom.head.axiom:
            return None
        if literal not in self._axioms:
            self._axioms[literal] = self._encode(atom.head.axiom(atom))
        return self._require([self._axioms[literal], literal ^ 1])

    def _bound(self, literal: int, atom: Term) -> Reason | None:
        differences, true = self._differences, self._assignment.true
        for value in atom.args:
            if value not in differences.above:
                differences.include(value)
                self._facts += [self._encode(value.head.axiom(value))] if value.head.axiom else []
        changes = len(differences.changes)
        try:
            self.steps_left -= differences.add(atom.args[0], atom.args[1], atom.head, 1 << literal)
        except Contradiction as contradiction:
            return contradiction.literals
        for a, b, _ in differences.changes[changes:]:
            for limit, implied in self._bounds_on.get((a, b), ()):
                known, because = differences.above[a][b]
                if known <= limit and not true[implied] and not true[implied ^ 1]:
                    self._assignment.assign(implied, because)
        return None

    def _next_guess(self) -> int | None:
        """A part of an OR that has to hold and does not yet: the busiest in conflicts, and else the newest."""
        true, activity, best, most = self._assignment.true, self._assignment.activity, None, -1.0
        self.steps_left -= len(self._options) // 8
        for literal, options in reversed(self._options.items()):
            if true[literal] and not any([true[option] for option in options]):  # noqa: C419 (a list is quicker)
                for option in options:
                    if not true[option ^ 1] and activity[option >> 1] > most:
                        best, most = option, activity[option >> 1]
        return best

    def _back_to(self, clause: Clause, level: int) -> None:
        self._assignment.back_to(level)
        self._differences.undo_to(self._changes_by_level[level])
        del self._changes_by_level[level:]
        self._done = len(self._assignment.trail)
        if len(clause) > 1:
            self._assignment.watch(clause)
        self._assignment.assign(clause[0], clause)

    def _pair_up(self) -> bool:
        """Apply the pairwise axioms whose conditions have come true. They are many, so they wait until the end."""
        flags = (negate(atom) if atom.op is Op.NOT_FLAG else atom for atom in self._case() if atom.op is not Op.AT_MOST)
        unlike: dict[Symbol, list[Term]] = defaultdict(list)
        facts = len(self._facts)
        for term in [term for term in (*self._differences.above, *flags) if term.head.pairwise]:
            # A condition is an equality, so one application stands for all that are like it.
            for other in unlike[term.head]:
                condition, consequence = term.head.pairwise(other, term)
                self.steps_left -= 4
                if self._holds(condition):
                    if (other, term) not in self._paired:
                        self._paired.add((other, term))
                        self._facts.append(self._encode(implies(condition, consequence)))
                    if condition is not TRUE:
                        break
            else:
                unlike[term.head].append(term)
        return len(self._facts) > facts

    def _holds(self, formula: Term) -> bool:
        if formula.op is Op.AND or formula.op is Op.OR:
            return (all if formula.op is Op.AND else any)(map(self._holds, formula.args))
        if formula.op is Op.AT_MOST:
            known = self._differences.above.get(formula.args[0], {}).get(formula.args[1])
            return known is not None and known[0] <= formula.head
        return formula in self._literals and self._assignment.true[self._literals[formula]]

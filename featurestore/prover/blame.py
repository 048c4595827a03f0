"""Find what a failed proof lacks: the fewest things that, were they known, would let it through."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from featurestore.prover.bags import Site
from featurestore.prover.proof import Culprit, Grant, Proof, Read
from featurestore.prover.solver import Case, TooHard
from featurestore.prover.terms import TRUE, Op, Term

Grants = Mapping[Culprit, Grant]
Refutation = tuple[Case | None, list[Culprit]]
_STEPS_BEFORE_STARTING_OVER, _STEPS_TO_EXPLAIN = 6000, 40_000


class Goal(NamedTuple):
    column: str | None
    """None for the goal that the same rows exist."""
    claim: Term
    reads: tuple[Read, ...]
    given: Term = TRUE
    shortcut: Term | None = None
    """A claim that implies this one, and that other goals share."""


class Leak(NamedTuple):
    goal: Goal
    culprit: Culprit | None
    enough: Grant = Grant.EVERYTHING
    """The least that would have to be known."""
    site: Site | None = None
    """The innermost aggregate, window or subquery that the leak passes through."""


class Blame:
    """`goals_given` interprets the query afresh with some things granted, which lets its shortcuts apply."""

    def __init__(
        self, proof: Proof, goals: list[Goal], goals_given: Callable[[Grants], tuple[Proof, list[Goal]]]
    ) -> None:
        self._proof, self._goals, self._goals_given = proof, goals, goals_given
        self._restarts: dict[frozenset[tuple[Culprit, Grant]], tuple[Proof, list[Goal]]] = {}
        self._refutations: dict[tuple[int, frozenset[tuple[Culprit, Grant]]], Refutation] = {}
        self._rejected = False

    def leaks(self) -> list[Leak]:
        shortcuts: dict[Term, bool] = {}
        leaks: list[Leak] = []
        for place, goal in enumerate(self._goals):
            if goal.shortcut and goal.shortcut not in shortcuts:
                shortcuts[goal.shortcut] = self._proof.refute(goal.given, goal.shortcut)[0] is None
            if goal.claim is not TRUE and not (goal.shortcut and shortcuts[goal.shortcut]):
                leaks += self._of(place)
        # That a period's rows are missing says no more than that the period is unfinished.
        sited = {leak.culprit for leak in leaks if leak.site and leak.site.kind == "period"}
        return [leak for leak in leaks if leak.culprit not in sited or (leak.site and leak.site.kind == "period")]

    def _refute(self, place: int, grants: Grants) -> Refutation:
        key = frozenset((culprit, grant) for culprit, grant in grants.items() if grant)
        if (place, key) not in self._refutations:
            try:
                self._refutations[place, key] = self._search(place, key)
            except TooHard as given_up:
                if not self._rejected:
                    raise
                culprits = [gate for gate in given_up.gates_met if isinstance(gate, Culprit)]
                self._refutations[place, key] = given_up.case, culprits
            self._rejected |= self._refutations[place, key][0] is not None
        return self._refutations[place, key]

    def _search(self, place: int, key: frozenset[tuple[Culprit, Grant]]) -> Refutation:
        # Once the verdict is in, the rest is explanation, and a search that drags on counts as one more failure.
        goal, steps = self._goals[place], _STEPS_TO_EXPLAIN if self._rejected else None
        if not key:
            return self._proof.refute(goal.given, goal.claim, steps=steps)
        if key not in self._restarts:
            try:
                return self._proof.refute(goal.given, goal.claim, dict(key), steps=_STEPS_BEFORE_STARTING_OVER)
            except TooHard:
                self._restarts[key] = self._goals_given(dict(key))
        proof, goals = self._restarts[key]
        return proof.refute(goals[place].given, goals[place].claim, steps=steps)

    def _of(self, place: int) -> Iterator[Leak]:
        def passes(grants: Grants) -> bool:
            return self._refute(place, grants)[0] is None

        goal, grants = self._goals[place], dict[Culprit, Grant]()
        while (refutation := self._refute(place, grants))[0] is not None:
            new = [culprit for culprit in refutation[1] if culprit not in grants]
            if not new:
                yield Leak(goal, None)
                return
            # Other spine rows come last: while a source may be to blame, they are seldom the better explanation.
            grants |= dict.fromkeys([culprit for culprit in new if culprit.source] or new, Grant.EVERYTHING)
        for culprit in sorted(grants, key=lambda culprit: culprit.kind != "spine"):
            fewer = {other: grant for other, grant in grants.items() if other != culprit}
            grants = fewer if fewer and passes(fewer) else grants
        for culprit in grants:
            enough = next((grant for grant in _partial(culprit) if passes(grants | {culprit: grant})), Grant.EVERYTHING)
            case, _ = self._refute(place, grants | {culprit: Grant.NOTHING})
            sites = [
                term.head.meaning for term in case or () if term.op is Op.FLAG and isinstance(term.head.meaning, Site)
            ]
            yield Leak(goal, culprit, enough, sites[-1] if sites else None)


def _partial(culprit: Culprit) -> Iterator[Grant]:
    if source := culprit.source:
        yield Grant.AT_THE_CUTOFF
        if culprit.kind == "row" and source.event_time != source.known_at:
            yield Grant.ON_THE_EVENT_CLOCK

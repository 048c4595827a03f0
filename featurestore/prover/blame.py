"""Find what a failed proof lacks: the fewest things that, were they known, would let it through."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from featurestore.prover.bags import Site
from featurestore.prover.proof import Culprit, Grant, Proof, Read
from featurestore.prover.terms import TRUE, Term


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


def blame(proof: Proof, goals: Iterable[Goal]) -> Iterator[Leak]:
    shortcuts: dict[Term, bool] = {}
    for goal in goals:
        if goal.shortcut and goal.shortcut not in shortcuts:
            shortcuts[goal.shortcut] = proof.refute(goal.given, goal.shortcut)[0] is None
        if goal.claim is not TRUE and not (goal.shortcut and shortcuts[goal.shortcut]):
            yield from _leaks(proof, goal)


def _leaks(proof: Proof, goal: Goal) -> Iterator[Leak]:
    def fails(grants: dict[Culprit, Grant]) -> bool:
        return proof.refute(goal.given, goal.claim, grants)[0] is not None

    grants: dict[Culprit, Grant] = {}
    while True:
        case, met = proof.refute(goal.given, goal.claim, grants)
        if case is None:
            break
        if not (new := [culprit for culprit in met if culprit not in grants]):
            yield Leak(goal, None)
            return
        grants |= dict.fromkeys(new, Grant.EVERYTHING)

    # Other spine rows are let off first: with the sources to blame as well, they are seldom the better explanation.
    for culprit in sorted(grants, key=lambda culprit: culprit.kind != "spine"):
        fewer = {other: grant for other, grant in grants.items() if other is not culprit}
        if fewer and not fails(fewer):
            grants = fewer
    for culprit in grants:
        partial = (Grant.AT_THE_CUTOFF, Grant.ON_THE_EVENT_CLOCK) if culprit.source else ()
        enough = next((grant for grant in partial if not fails(grants | {culprit: grant})), Grant.EVERYTHING)
        case, _ = proof.refute(goal.given, goal.claim, grants | {culprit: Grant.NOTHING})
        sites = [term.head.meaning for term in case.introduced if isinstance(term.head.meaning, Site)] if case else []
        yield Leak(goal, culprit, enough, sites[-1] if sites else None)

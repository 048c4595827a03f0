"""The state of one proof: what it may assume, what it has leant on, and how much work it has left."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from sqlglot import exp

from featurestore.definitions.catalog import SourceTable
from featurestore.diagnostics.findings import Flaw
from featurestore.prover.solver import Case, Solver, TooHard
from featurestore.prover.terms import TRUE, Op, Term, all_of, make, negate

STEPS = 5_000_000
_STEPS_FOR_A_SHORTCUT = 10_000


@dataclass(frozen=True)
class OutcomeFollowsRow:
    """An obligation on the data: this outcome is never known before its row is."""

    source: str
    clock: str

    def __str__(self) -> str:
        return f"{self.source}.{self.clock} is never known before its row"


@dataclass(frozen=True)
class CutoffBefore:
    """An obligation on the data: a date that stands for "never" lies after every cutoff."""

    sentinel: str

    def __str__(self) -> str:
        return f"every as_of and matures_at is more than a year before {self.sentinel}"


Obligation = OutcomeFollowsRow | CutoffBefore


class Grant(IntEnum):
    """How much to pretend is known of a culprit, in order to learn what a failed proof lacks."""

    NOTHING = 0
    EVERYTHING = 1
    AT_THE_CUTOFF = 2
    ON_THE_EVENT_CLOCK = 3


@dataclass(frozen=True)
class Culprit:
    """One way for the past to differ: a table's rows or one of its outcomes are missing, or other spine rows are."""

    kind: Literal["row", "outcome", "spine"]
    node: exp.Expr = field(compare=False)
    source: SourceTable | None = field(default=None, compare=False)
    clock: str = ""
    place: int = field(init=False)

    def __post_init__(self) -> None:
        # Two mentions of one table are equal nodes, and yet different culprits.
        object.__setattr__(self, "place", id(self.node))


class Read(NamedTuple):
    """A place where an outcome is read, and might not be known."""

    culprit: Culprit
    node: exp.Expr
    column: str


def if_obliged(obligation: Obligation, formula: Term) -> Term:
    return make(Op.GATE, obligation, (TRUE, formula))


@dataclass
class Proof:
    premise: Term = TRUE
    cutoff: Term = TRUE
    """The last time that the row may see."""
    obligations: dict[Obligation, None] = field(default_factory=dict)
    flaws: list[Flaw] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    steps_left: int = STEPS
    grants: Mapping[Culprit, Grant] = field(default_factory=dict)
    """Only ever set in order to explain a proof that has failed."""

    def assume(self, formula: Term) -> None:
        self.premise = all_of(self.premise, formula)

    def shows(self, given: Term, claim: Term, may_oblige: bool = False) -> bool:
        """Try briefly to prove a claim that would simplify what follows. Failing loses nothing."""
        try:
            steps = min(_STEPS_FOR_A_SHORTCUT, self.steps_left)
            return claim is TRUE or self.refute(given, claim, may_oblige=may_oblige, steps=steps)[0] is None
        except TooHard:
            return False

    def refute(
        self,
        given: Term,
        claim: Term,
        grants: Mapping[Culprit, Grant] | None = None,
        may_oblige: bool = True,
        steps: int | None = None,
    ) -> tuple[Case | None, list[Culprit]]:
        """A case against the claim, if there is one, and the culprits that took part in finding it."""
        formulas = (self.premise, given, negate(claim))
        gates: dict[Hashable, int] = dict(
            [*dict.fromkeys(self.obligations, 1).items(), *(grants or self.grants).items()]
        )
        needed: list[Obligation] = []
        while True:
            case, met = self._satisfy(formulas, gates | dict.fromkeys(needed, 1), steps)
            untried = [gate for gate in met if isinstance(gate, Obligation) and gate not in (*gates, *needed)]
            if case is None or not untried or not may_oblige:
                break
            needed += untried
        if case is None and not grants:
            # Each obligation can stop a build, so none is kept that the proof can do without.
            for obligation in list(needed) if len(needed) > 1 else ():
                fewer = [other for other in needed if other != obligation]
                if self._satisfy(formulas, gates | dict.fromkeys(fewer, 1), steps)[0] is None:
                    needed = fewer
            self.obligations |= dict.fromkeys(needed)
        return case, [gate for gate in met if isinstance(gate, Culprit)]

    def _satisfy(
        self, formulas: tuple[Term, ...], gates: Mapping[Hashable, int], steps: int | None
    ) -> tuple[Case | None, list[Hashable]]:
        allowed = self.steps_left if steps is None else steps
        solver = Solver(allowed, gates)
        try:
            return solver.satisfy(*formulas), list(solver.gates_met)
        finally:
            self.steps_left -= allowed - solver.steps_left

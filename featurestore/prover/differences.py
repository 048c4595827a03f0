"""Bounds on the differences between values, closed under chaining."""

from featurestore.prover.grids import tighten
from featurestore.prover.terms import Term

Known = tuple[int, int]
"""A bound, and the literals that it rests on, as the bits of a number."""


class Contradiction(Exception):
    def __init__(self, literals: int) -> None:
        self.literals = literals


class Differences:
    def __init__(self) -> None:
        self.above: dict[Term, dict[Term, Known]] = {}
        """above[a][b] has the least c known with a - b <= c."""
        self.changes: list[tuple[Term, Term, Known | None]] = []
        """Each pair whose bound has changed, in order, with what it was before."""
        self._below: dict[Term, dict[Term, Known]] = {}

    def include(self, value: Term) -> None:
        self.above[value], self._below[value] = {}, {}

    def add(self, a: Term, b: Term, difference: int, literals: int) -> int:
        """Record a - b <= difference and all that follows. Returns the steps that it took."""
        pending, steps = [(a, b, difference, literals)], 0
        while pending:
            a, b, difference, literals = pending.pop()
            if (known := self.above[a].get(b)) and known[0] <= difference:
                continue
            before, after = [(a, (0, 0)), *self._below[a].items()], [(b, (0, 0)), *self.above[b].items()]
            steps += len(before) * len(after)
            for x, (to_a, literals_a) in before:
                row = self.above[x]
                for y, (from_b, literals_b) in after:
                    total, old = to_a + difference + from_b, row.get(y)
                    if x is y and total < 0:
                        raise Contradiction(literals | literals_a | literals_b)
                    if x is not y and (old is None or total < old[0]):
                        row[y] = self._below[y][x] = total, literals | literals_a | literals_b
                        self.changes.append((x, y, old))
                        if (tight := tighten(x.head.grid, y.head.grid, total)) < total:
                            pending.append((x, y, tight, row[y][1]))
        return steps

    def undo_to(self, changes: int) -> None:
        for a, b, old in reversed(self.changes[changes:]):
            if old:
                self.above[a][b] = self._below[b][a] = old
            else:
                del self.above[a][b], self._below[b][a]
        del self.changes[changes:]

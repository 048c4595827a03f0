"""Boolean search with clause learning. A literal is a number, and `literal ^ 1` is its negation."""

Clause = list[int]
Reason = Clause | int
"""The clause that forced a literal, or else the true literals that did, as the bits of a number."""


class Assignment:
    def __init__(self) -> None:
        self.true: list[bool] = []
        self.trail: list[int] = []
        self.level_starts: list[int] = []
        self.activity: list[float] = []
        """By variable: how much it has had to do with recent conflicts."""
        self._watchers: list[list[Clause]] = []
        self._levels: list[int] = []
        self._reasons: list[Reason] = []
        self._bump = 1.0

    def new_literal(self) -> int:
        self.true += (False, False)
        self._watchers += ([], [])
        self._levels.append(0)
        self._reasons.append(0)
        self.activity.append(0.0)
        return len(self.true) - 2

    def assign(self, literal: int, reason: Reason) -> None:
        self.true[literal] = True
        self._levels[literal >> 1], self._reasons[literal >> 1] = len(self.level_starts), reason
        self.trail.append(literal)

    def decide(self, literal: int) -> None:
        self.level_starts.append(len(self.trail))
        self.assign(literal, 0)

    def watch(self, clause: Clause) -> None:
        """Add a clause of two or more literals, whose first two are the last to be false."""
        self._watchers[clause[0]].append(clause)
        self._watchers[clause[1]].append(clause)

    def propagate(self, literal: int) -> Clause | None:
        """Assign what the literal forces. Returns a clause that it makes false, if there is one."""
        true, false_literal = self.true, literal ^ 1
        watching, self._watchers[false_literal] = self._watchers[false_literal], []
        kept = self._watchers[false_literal]
        for place, clause in enumerate(watching):
            if clause[0] == false_literal:
                clause[0], clause[1] = clause[1], false_literal
            if not true[clause[0]]:
                for other in range(2, len(clause)):
                    if not true[clause[other] ^ 1]:
                        clause[1], clause[other] = clause[other], false_literal
                        self._watchers[clause[1]].append(clause)
                        break
                else:
                    if true[clause[0] ^ 1]:
                        kept += watching[place:]
                        return clause
                    self.assign(clause[0], clause)
            if clause[1] == false_literal:
                kept.append(clause)
        return None

    def learn(self, conflict: Reason) -> tuple[Clause, int] | None:
        """A clause that rules the conflict out, and the level at which it forces its first literal.

        None if the conflict rests on no decision.
        """
        levels, seen, earlier = self._levels, set[int](), list[int]()
        blamed, pending = _false_literals(conflict), 0
        level = max((levels[literal >> 1] for literal in blamed), default=0)
        self._bump *= 1.1
        for cause in reversed(self.trail) if level else ():
            for literal in blamed:
                if literal >> 1 not in seen and levels[literal >> 1]:
                    seen.add(literal >> 1)
                    self.activity[literal >> 1] += self._bump
                    if levels[literal >> 1] == level:
                        pending += 1
                    else:
                        earlier.append(literal)
            blamed = []
            if cause >> 1 in seen and levels[cause >> 1] == level:
                if pending == 1:
                    earlier.sort(key=lambda literal: -levels[literal >> 1])
                    return [cause ^ 1, *earlier], levels[earlier[0] >> 1] if earlier else 0
                blamed, pending = _false_literals(self._reasons[cause >> 1]), pending - 1
        assert not level, "every level starts with a decision, at which the walk above ends"
        return None

    def back_to(self, level: int) -> None:
        start = self.level_starts[level]
        for literal in self.trail[start:]:
            self.true[literal] = False
        del self.trail[start:], self.level_starts[level:]


def _false_literals(reason: Reason) -> Clause:
    if isinstance(reason, list):
        return reason
    literals = []
    while reason:
        lowest = reason & -reason
        literals.append((lowest.bit_length() - 1) ^ 1)
        reason ^= lowest
    return literals

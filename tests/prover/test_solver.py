"""The solver against brute force, over small numbers."""

import itertools
import random

import pytest

from featurestore.prover.grids import Grid
from featurestore.prover.solver import Solver
from featurestore.prover.terms import Op, Symbol, all_of, any_of, apply, at_most, flag, negate

VALUES = {apply(Symbol(f"x{step}{place}", grid=Grid(step))): step for place, step in enumerate([1, 1, 2, 2])}
FLAGS = [flag(Symbol(name)) for name in "pq"]
WORLDS = [
    dict(zip([*VALUES, *FLAGS], values, strict=True))
    for values in itertools.product([0], range(-7, 8), range(-6, 7, 2), range(-6, 7, 2), (True, False), (True, False))
]


def formula(chance, depth):
    if depth:
        return (all_of if depth % 2 == 0 else any_of)(*(formula(chance, chance.randrange(depth)) for _ in range(3)))
    atom = (
        chance.choice(FLAGS)
        if chance.random() < 0.2
        else at_most(*chance.sample(list(VALUES), 2), chance.randint(-1, 1))
    )
    return negate(atom) if chance.random() < 0.5 else atom


def holds(term, world):
    if term.op is Op.AT_MOST:
        return world[term.args[0]] - world[term.args[1]] <= term.head
    if term.op in (Op.FLAG, Op.NOT_FLAG):
        return world[term] if term.op is Op.FLAG else not world[negate(term)]
    return (all if term.op is Op.AND else any)(holds(part, world) for part in term.args)


@pytest.mark.parametrize("seed", range(4))
def test_it_finds_a_case_whenever_there_is_one_and_seldom_otherwise(seed):
    chance, outcomes = random.Random(seed), []
    for _ in range(40):
        parts = [formula(chance, chance.choice([0, 1, 1, 1, 1, 1, 3])) for _ in range(chance.randint(15, 35))]
        shifted = (
            world | {value: world[value] + by for value, step in VALUES.items() if step == 1}
            for world in WORLDS
            for by in (0, 1)
        )
        possible = any(all(holds(part, world) for part in parts) for world in shifted)
        found = Solver(10**6).satisfy(*parts) is not None
        assert found or not possible
        outcomes.append((possible, found))
    assert outcomes.count((False, False)) >= 5 <= outcomes.count((True, True))
    assert outcomes.count((False, True)) <= 2

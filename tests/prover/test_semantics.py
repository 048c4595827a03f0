"""What the prover believes of DuckDB's functions is what DuckDB does."""

import datetime as dt
import os
import random

import duckdb
import pytest

from featurestore.definitions.binding import bind_names
from featurestore.definitions.functions import NULL_SKIPPING_AGGREGATES, STRICT_FUNCTIONS
from featurestore.definitions.sql import DIALECT
from featurestore.prover.frames import Frame
from featurestore.prover.instants import grid_of, instant
from featurestore.prover.proof import Proof
from featurestore.prover.relations import Field
from featurestore.prover.scalars import condition
from featurestore.prover.solver import Solver
from featurestore.prover.terms import Nulls, Symbol, apply, negate
from featurestore.prover.values import equal
from featurestore.prover.worlds import shared

UNITS = ["second", "hour", "day", "week", "month", "quarter", "year"]
TYPES = {"a": "TIMESTAMP", "b": "TIMESTAMP WITH TIME ZONE", "c": "DATE", "d": "DATE"}


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        connection.execute("set TimeZone = 'UTC'")
        yield connection


def a_time(chance, depth=2):
    if not depth or chance.random() < 0.25:
        return chance.choice(list(TYPES))
    inner, count, unit = a_time(chance, depth - 1), chance.randint(-2, 13), chance.choice(UNITS)
    return chance.choice(
        [
            f"({inner} {chance.choice('+-')} interval '{count} {unit}s')",
            f"date_trunc('{unit}', {inner})",
            f"time_bucket(interval '{abs(count) + 1} {unit}s', {inner}::timestamp)",
            f"last_day({inner})",
            f"({inner}::date + {count})",
            f"least({inner}, {a_time(chance, 0)})",
            f"({inner} - to_days({count}))",
            f"date_trunc('{unit}', {inner} - interval '{count} months')",
            f"make_date(year({inner}), {chance.choice([f'month({inner})', 1])}, 1)",
            f"({inner} at time zone 'UTC')",
        ]
    )


def a_comparison(chance):
    a, b, count, unit = a_time(chance), a_time(chance), chance.randint(-2, 2), chance.choice(UNITS)
    operator = chance.choice(["<", "<=", ">", ">=", "="])
    return chance.choice(
        [
            f"{a} {operator} {b}",
            f"{a} {operator} {b}",
            f"date_diff('{unit}', {a}, {b}) {operator} {count}",
            f"date_sub('{unit}', {a}, {b}) {operator} {count}",
            f"{a}::timestamp - {b}::timestamp {operator} interval '{count} days'",
            f"{a}::date - {b}::date + 1 {operator} {count}",
            f"epoch({a}::timestamp - {b}::timestamp) / 3600 {operator} {count * 12}",
            f"epoch({a}) - 86400 {operator} epoch({b})",
            f"date_diff('day', {a}, {b}) // 7 {operator} {count}",
            f"{chance.choice(['floor', 'ceil', 'trunc'])}(epoch({a}::timestamp - {b}) / 86400) {operator} {count}",
            f"extract(day from {a}::timestamp - {b}) {operator} {count}",
            f"least(date_diff('day', a, {a}), date_diff('day', a, {b})) {operator} {count}",
            f"year({a}) - year({b}) {operator} {count}",
            f"(year({a}) - year({b})) * 12 + month({a}) - month({b}) {operator} {count}",
            f"(year({a}) * 12 + month({a})) - (year({b}) * 12 + month({b})) {operator} {count}",
            f"year({a}) = year({b}) and month({a}) {operator} month({b})",
            f"left({a}::varchar, 7) {operator} strftime({b}, '%Y-%m')",
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEMANTICS_SEEDS", "6"))))
def test_arithmetic_on_times_never_rules_out_what_duckdb_answers(database, seed):
    chance, decided = random.Random(seed), 0
    values = {name: apply(Symbol(name, Nulls.NEVER, grid_of(type)), type=type) for name, type in TYPES.items()}
    frame = Frame(Proof(), None, {("t", name): Field(shared(value)) for name, value in values.items()})
    for _ in range(150):
        sql, start = a_comparison(chance), dt.datetime(chance.choice([1969, 2023, 2024]), chance.choice([1, 3, 4]), 1)
        hours = {name: chance.choice([0, 1, 23]) * (type != "DATE") for name, type in TYPES.items()}
        times = {
            name: start + dt.timedelta(days=chance.choice([-31, -2, -1, 0, 6]), hours=hours[name]) for name in TYPES
        }
        row = ", ".join(f"'{time}'::{TYPES[name]} as {name}" for name, time in times.items())
        ((answer,),) = database.execute(f"select {sql} from (select {row})").fetchall()
        query = bind_names(DIALECT.parse(f"select {sql} from raw.t")[0], {"raw.t": list(TYPES)})
        believed = condition(query.expressions[0], frame).real
        facts = [equal(values[name], instant(time)) for name, time in times.items()]
        assert Solver(10**6).satisfy(*facts, believed if answer else negate(believed)) is not None, (sql, times)
        decided += Solver(10**6).satisfy(*facts, negate(believed) if answer else believed) is None
    assert decided > 70


def _overloads(database, names):
    listed = (
        "select function_name, parameter_types from duckdb_functions() where function_name in ? and "
        "parameter_types <> []"
    )
    examples = {
        "VARCHAR": "'day'",
        "DATE": "date '2024-01-31'",
        "TIMESTAMP": "timestamp '2024-01-31'",
        "BOOLEAN": "true",
    }
    examples |= dict.fromkeys(["INTEGER", "BIGINT", "DOUBLE", "ANY"], "1") | {"INTERVAL": "interval 1 day"}
    for name, types in database.execute(listed, [sorted(names)]).fetchall():
        if all(type in examples for type in types):
            yield name, [f"{examples[type]}::{type.replace('ANY', 'INTEGER')}" for type in types]


def _with_one_null(arguments):
    for place, argument in enumerate(arguments):
        yield [*arguments[:place], f"(case when false then {argument} end)", *arguments[place + 1 :]]


def test_strict_functions_give_null_for_a_null(database):
    tried = set()
    for name, arguments in _overloads(database, STRICT_FUNCTIONS):
        for call in _with_one_null(arguments):
            try:
                ((is_null,),) = database.execute(f'select "{name}"({", ".join(call)}) is null').fetchall()
            except duckdb.Error:
                continue
            assert is_null, (name, call)
            tried.add(name)
    assert len(tried) > 80


def test_null_skipping_aggregates_skip_a_row_with_a_null(database):
    tried = set()
    for name, arguments in _overloads(database, NULL_SKIPPING_AGGREGATES):
        for row in _with_one_null(arguments) if len(arguments) <= 2 else ():
            names = ", ".join("xy"[: len(row)])
            try:
                ((is_null,),) = database.execute(
                    f'select "{name}"({names}) is null from (values ({", ".join(row)})) as t({names})'
                ).fetchall()
            except duckdb.Error:
                continue
            assert is_null, (name, row)
            tried.add(name)
    assert len(tried) > 30

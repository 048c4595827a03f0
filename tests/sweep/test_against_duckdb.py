"""The sweep gives what the SQL as written gives: values, NULLs and types."""

import math
import os
import random
import re
from datetime import timedelta

import duckdb
import pyarrow as pa
import pytest

from featurestore.engine import features, strategy
from featurestore.sweep import sweeping
from tests.support import project
from tests.sweep import generator

SEEDS = range(int(os.environ.get("SWEEP_SEEDS", "8")))


def alike(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(alike, a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(a) and math.isnan(b))
    return a == b


def differences(expected, actual):
    for name in expected.column_names:
        want, got = expected[name], actual[name]
        if pa.types.is_interval(want.type):
            lengths = [
                part and timedelta(days=30 * part.months + part.days, microseconds=part.nanoseconds // 1000)
                for part in want.to_pylist()
            ]
            want = pa.array(lengths, pa.duration("us"))
        narrowed = want.type == pa.decimal128(38, 0) and got.type == pa.int64()
        if want.type != got.type and not narrowed:
            yield f"{name}: {got.type}, expected {want.type}"
        wrong = [pair for pair in zip(got.to_pylist(), want.to_pylist(), strict=True) if not alike(*pair)]
        yield from (f"{name}: {got!r}, expected {want!r}" for got, want in wrong[:1])


def as_written(events, requests, text, entity):
    def rendered(text):
        text = re.sub(r'\{\{ ref\("(\w+)"\) \}\}', r"source_\1", text.replace('{{ seed("events") }}', "events"))
        return re.sub(r"\{\{.*?\}\}", "", text.replace("{{ spine() }}", "spine"), flags=re.DOTALL)

    keys = [*entity, "as_of"]
    with duckdb.connect(config={"threads": 1, "arrow_large_buffer_size": True}) as database:
        database.register("events", events)
        database.register("requests", requests.append_column("place", pa.array(range(len(requests)))))
        for name, source in generator.SOURCES.items():
            database.execute(f"create table source_{name} as {rendered(source)}")
        database.execute(f"create table spine as select distinct {', '.join(keys)} from requests")
        on = " and ".join(f"(r.{key} is not distinct from v.{key})" for key in keys)
        values = f"select v.* exclude ({', '.join(keys)}) from requests as r left join ({rendered(text)}) as v on {on}"
        return database.sql(f"{values} order by r.place").to_arrow_table()


@pytest.fixture
def ran_as_sql(monkeypatch):
    """The features that fell back on plain SQL as a whole."""
    names, plain = [], features.FeatureRunner._plain
    monkeypatch.setattr(features.FeatureRunner, "_plain", lambda *args: names.append(args[1].name) or plain(*args))
    return names


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_features(tmp_path, monkeypatch, use_sweep, ran_as_sql, seed):
    chance, plans, plan_of = random.Random(seed), [], strategy.plan_of
    monkeypatch.setattr(strategy, "plan_of", lambda *args: plans.append(plan_of(*args)) or plans[-1])
    monkeypatch.setattr(sweeping, "BLOCK_ROWS", chance.choice([40, 10_000]))
    events, requests = generator.events(chance, 120), generator.requests(chance, 70, dates=seed % 3 == 0)
    cases = {f"f{number}": generator.feature(chance, f"f{number}") for number in range(25)}
    store = project(
        tmp_path, generator.SOURCES | {name: case[0] for name, case in cases.items()}, seeds={"events": events}
    )
    use_sweep()
    actual = store.get_features(requests, cases)
    for text, entity in cases.values():
        assert not list(differences(as_written(events, requests, text, entity), actual)), text
    assert sum(bool(plan.folds) for plan in plans) - len(ran_as_sql) >= 21


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_generated_timelines(tmp_path, use_sweep, ran_as_sql, seed):
    chance = random.Random(seed)
    events, requests = generator.events(chance, 120), generator.requests(chance, 70, dates=seed % 3 == 0)
    timelines = {f"t{number}": generator.timeline(chance, f"t{number}") for number in range(10)}
    store = project(tmp_path, generator.SOURCES | timelines, seeds={"events": events})
    use_sweep()
    actual = store.get_features(requests, timelines)
    assert not ran_as_sql
    use_sweep(False)
    assert not list(differences(store.get_features(requests, timelines), actual))

"""The quick paths give what the general ones do."""

import datetime as dt
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featurestore.engine import histories
from featurestore.storage.arrays import in_order
from featurestore.sweep import kernels
from tests.support import project

FILES = {
    "events": '{{ source(event_time="seen", facts="*") }} select k, t as seen, v from {{ file("events.parquet") }}',
    "latest": '{{ feature(entity="k", event_time="seen", known_at="seen", ttl="3 hours") }} from {{ ref("events") }}',
}
START = dt.datetime(2024, 1, 1)


@pytest.mark.parametrize("spread", [50, 2**62])
def test_in_order_is_a_stable_sort(spread):
    chance = np.random.default_rng(0)
    times = chance.integers(-spread, spread, 20).repeat(50) + chance.integers(0, 3, 1000)
    order, in_time = in_order(times)
    assert order.tolist() == np.argsort(times, kind="stable").tolist()
    assert in_time.tolist() == sorted(times)


@pytest.mark.parametrize("key", [int, str])
@pytest.mark.parametrize("unit", ["us", "ms"])
def test_a_lookup_in_parquet(tmp_path, monkeypatch, use_sweep, key, unit):
    chance, calls = random.Random(0), []

    def spy(module, name):
        call = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: calls.append(name) or call(*args))

    spy(kernels, "latest")
    spy(histories, "read_columns")

    def rows(count):
        keys = [chance.choice([None, *map(key, range(5))]) for _ in range(count)]
        return keys, [START + dt.timedelta(minutes=minute) for minute in chance.sample(range(3000), count)]

    (keys, times), (wanted, cutoffs) = rows(300), rows(300)
    values = [chance.choice([None, chance.random()]) for _ in keys]
    pq.write_table(
        pa.table({"k": keys, "t": pa.array(times, pa.timestamp(unit)), "v": values}), tmp_path / "events.parquet"
    )
    use_sweep()
    found = project(tmp_path, FILES).get_features(pa.table({"k": wanted, "as_of": cutoffs}), "latest")

    def expected(entity, as_of):
        alive = [
            (t, v)
            for k, t, v in zip(keys, times, values, strict=True)
            if k is not None and k == entity and as_of - dt.timedelta(hours=3) <= t < as_of
        ]
        return max(alive)[1] if alive else None

    assert found["v"].to_pylist() == list(map(expected, wanted, cutoffs, strict=True))
    assert "latest" in calls and ("read_columns" in calls or unit == "ms")


FEW = "1, 2, 3, 4, 5, 6, 7, 8"


@pytest.mark.parametrize(
    ("flag", "value", "bound"),
    [
        (f"v in ({FEW})", f"sum(e.flag::int) + 9 * count(e.id) filter (where e.id % 11 in ({FEW}))", ""),
        ("true", f"s.k % 20 + count(e.id) in ({FEW})", ""),
        ("true", "count(e.id)", "and (e.t >= s.as_of - interval 1 day or e.v in (select unnest([1, 2])))"),
    ],
)
def test_rows_stay_lined_up_where_duckdb_would_join(tmp_path, use_sweep, flag, value, bound):
    """Columns are read apart and set side by side, and a join gives its rows in any order."""
    chance, rows = np.random.default_rng(0), 900_000
    times = np.datetime64("2024-01-01", "us") + np.arange(rows) * np.timedelta64(1, "s")
    events = {"id": np.arange(rows), "k": chance.integers(400_000, size=rows), "t": times}
    pq.write_table(pa.table(events | {"v": chance.integers(20, size=rows)}), tmp_path / "e.parquet", 10_000)
    files = {
        "e": '{{ source(event_time="t", facts="*") }}' + f"select *, {flag} as flag " + 'from {{ file("e.parquet") }}',
        "f": '{{ feature(entity="k") }}' + f"select s.k, s.as_of, {value} as x "
        'from {{ spine() }} as s left join {{ ref("e") }} as e '
        f"on e.k = s.k and e.t < s.as_of {bound} group by s.k, s.as_of",
    }
    store, asked = project(tmp_path, files), pa.table({"k": events["k"], "as_of": times})
    use_sweep()
    swept = store.get_features(asked, "f")
    use_sweep(False)
    assert swept["x"].equals(store.get_features(asked, "f")["x"])

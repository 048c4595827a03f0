"""Timefence's `build`, with no store, so it neither hashes nor caches."""

import timefence

from benchmarks.entrants import OUTPUT
from benchmarks.scenarios import TIMELINES, Scenario


def lookup(scenario: Scenario) -> None:
    # A target is the only way to carry a column through.
    requests = timefence.Labels(path="requests.parquet", keys="customer", label_time="as_of", target="id")
    features = [
        timefence.Feature(
            timefence.Source(f"{name}.parquet", keys="customer", timestamp="updated_at"),
            columns=values,
            name=name,
            on_duplicate="keep_any",
        )
        for name, values in TIMELINES.items()
    ]
    # The columns keep their prefixes, since `flatten_columns` would run the last join twice.
    timefence.build(requests, features, OUTPUT, max_lookback="36500d", join="strict")

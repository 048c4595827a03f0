"""Feast's DuckDB offline store. Registering the feature views is not timed."""

import functools
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
from feast.types import Float64, Int64, String

from benchmarks.entrants import OUTPUT
from benchmarks.scenarios import TIMELINES, Scenario


def prepare(scenario: Scenario) -> None:
    value_type, key_type = (ValueType.STRING, String) if scenario.text_keys else (ValueType.INT64, Int64)
    customer = Entity(name="customer", value_type=value_type)
    views = [
        FeatureView(
            name=name,
            entities=[customer],
            schema=[Field(name="customer", dtype=key_type), *(Field(name=value, dtype=Float64) for value in values)],
            source=FileSource(path=str(Path(f"{name}.parquet").resolve()), timestamp_field="updated_at"),
            online=False,
        )
        for name, values in TIMELINES.items()
    ]
    _store().apply([customer, *views])


def lookup(scenario: Scenario) -> None:
    requests = pd.read_parquet("requests.parquet")
    # Feast's bound is inclusive, and the workload's is strict.
    requests["event_timestamp"] = (requests["as_of"] - pd.Timedelta(microseconds=1)).dt.tz_localize("UTC")
    features = [f"{name}:{value}" for name, values in TIMELINES.items() for value in values]
    table = _store().get_historical_features(entity_df=requests, features=features).to_arrow()
    table = table.drop_columns("event_timestamp")
    pq.write_table(table, OUTPUT, compression="snappy", use_dictionary=["customer"], write_statistics=False)


@functools.cache
def _store() -> FeatureStore:
    config = RepoConfig(
        project="benchmark",
        provider="local",
        registry=str(Path("registry.db").resolve()),
        offline_store={"type": "duckdb"},
        online_store=None,
        entity_key_serialization_version=3,
    )
    return FeatureStore(config=config)
